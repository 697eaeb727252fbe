"""What a model computes from a pair of names."""

from collections.abc import Mapping, Sequence
from typing import Protocol, runtime_checkable

from topomatch import engine
from topomatch.storage import Contents


@runtime_checkable
class FeatureSet(Protocol):
    """Features that are the same for (a, b) and (b, a). `unpack` below must know each kind."""

    @property
    def kind(self) -> str: ...

    @property
    def names(self) -> tuple[str, ...]: ...

    def stages(self) -> Sequence[engine.Stage]:
        """The kernels whose columns, in order, are the features."""

    def pack(self) -> Contents:
        """All that a later release needs to compute the same values."""

    @property
    def monotone(self) -> Mapping[str, int]:
        """For XGBoost: 1 where a higher value may never lower the score, -1 for the reverse."""


class MetricFeatures:
    """One feature for each metric, on the names as they are."""

    kind = "metrics"

    def __init__(
        self, names: Sequence[str], k: float = engine.DAS_K, t: float = engine.DAS_T
    ) -> None:
        self.names, self.k, self.t = tuple(names), float(k), float(t)
        self._stage = engine.metric_stage(self.names, k=self.k, t=self.t)

    def stages(self) -> Sequence[engine.Stage]:
        return [self._stage]

    def pack(self) -> Contents:
        return Contents({"names": list(self.names), "k": self.k, "t": self.t}, {})

    @property
    def monotone(self) -> Mapping[str, int]:
        return {}

    @classmethod
    def unpack(cls, contents: Contents) -> "MetricFeatures":
        names = contents.field("names", list)
        k, t = contents.field("k", float), contents.field("t", float)
        try:
            return cls(names, k, t)
        except (ValueError, TypeError) as error:
            raise contents.damaged(str(error)) from None


def pack(features: FeatureSet) -> Contents:
    contents = features.pack()
    return Contents(contents.meta | {"kind": features.kind}, contents.arrays)


def unpack(contents: Contents) -> FeatureSet:
    kind = contents.field("kind", str)
    if kind == MetricFeatures.kind:
        return MetricFeatures.unpack(contents)
    if kind == "full":
        from topomatch.full import FullFeatures

        return FullFeatures.unpack(contents)
    raise contents.damaged(f"it holds an unknown kind of features, {kind!r}")

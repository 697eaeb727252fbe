"""Why a pair of names scored as it did."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topomatch.full import FullFeatures
from topomatch.full_names import FEATURES
from topomatch.model import Model, default_model

SHOWN = 6


class Reason(NamedTuple):
    name: str
    description: str
    value: float
    effect: float  # above 0 for a match: log-odds, or probability for a forest


@dataclass(frozen=True)
class Explanation:
    """`reasons` has every feature that had an effect, strongest first."""

    names: tuple[str, str]
    folded: tuple[str, str]  # the names themselves, if the model does not fold
    score: float
    reasons: list[Reason]

    def __str__(self) -> str:
        lines = [
            f"names   {self.names[0]!r}  {self.names[1]!r}",
            f"folded  {self.folded[0]!r}  {self.folded[1]!r}",
        ]
        if np.isnan(self.score):
            return "\n".join([*lines, "score   none: a name has no letter or digit"])
        lines += [f"score   {self.score:.3f}", "", "effect    value  feature"]
        lines += [
            f"{reason.effect:+6.2f} {reason.value:8.3g}  {reason.name}: {reason.description}"
            for reason in self.reasons[:SHOWN]
        ]
        return "\n".join(lines)


def explain(a: str, b: str, model: Model | None = None) -> Explanation:
    """The score of two names, their folded forms and the features that mattered most."""
    for name in (a, b):
        if not isinstance(name, str):
            raise TypeError(f"explain takes two strings, not {type(name).__name__}")
    model = model or default_model()
    features, folded, descriptions = model.features, (a, b), {}
    if isinstance(features, FullFeatures):
        folded = features.folder.fold(a), features.folder.fold(b)
        descriptions = {name: feature.description for name, feature in FEATURES.items()}
    score = model.score(a, b)
    if np.isnan(score):
        return Explanation((a, b), folded, score, [])
    values = model.feature_matrix(a, b)[0]
    effects = model.ensemble.contributions(values)
    reasons = [
        Reason(name, descriptions.get(name, "similarity of the names"), value, effect)
        for name, value, effect in zip(
            features.names, values.tolist(), effects.tolist(), strict=True
        )
        if effect
    ]
    if descriptions and values[features.names.index("identical")]:
        # The other features are not computed for such a pair; they hold fixed values.
        reasons = [Reason("identical", descriptions["identical"], 1.0, float(effects.sum()))]
    return Explanation((a, b), folded, score, sorted(reasons, key=lambda r: -abs(r.effect)))

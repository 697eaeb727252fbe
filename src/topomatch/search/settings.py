"""How a search ranks its candidates and judges the best."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from topomatch import engine
from topomatch.columns import Column

if TYPE_CHECKING:
    from topomatch.model import Model

MAX_K = 1000
MAX_CANDIDATES = 10_000
# Up to this k the shortlist is the same, so a row's status does not depend on k.
USUAL_K = 10
MODEL_CANDIDATES = 40
METRIC_CANDIDATES = 400


class Options(TypedDict, total=False):
    """The fields of Settings, as keyword arguments."""

    model: Model | None
    metric: str | None
    accept: float
    review: float
    margin: float
    candidates: int | None
    threads: int | None


@dataclass(frozen=True)
class Settings:
    """The options that `search`, `match` and `duplicates` share.

    Attributes:
        model: ranks the candidates; the bundled model by default.
        metric: the name of a metric to rank by instead, on the names as written.
        accept: the least score of an accepted match.
        review: below this score there is no match.
        margin: how far an accepted match must score above the next place.
        candidates: how many names are scored for each query.
        threads: by default, every available core.
    """

    model: Model | None = None
    metric: str | None = None
    accept: float = 0.9
    review: float = 0.5
    margin: float = 0.05
    candidates: int | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.model is not None and self.metric is not None:
            raise ValueError("rank by a model or by a metric, not both")
        if self.metric is not None:
            engine.metric_stage([self.metric])
        for name in ("accept", "review", "margin"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {getattr(self, name)}")
        if self.candidates is not None:
            check_count("candidates", self.candidates, MAX_CANDIDATES)

    def shortlist_size(self, k: int) -> int:
        if self.candidates is not None:
            return max(self.candidates, k, 2)
        return max(MODEL_CANDIDATES if self.metric is None else METRIC_CANDIDATES, 4 * k)

    def score(self, a: Column, b: Column) -> np.ndarray:
        if self.metric is not None:
            stages = [engine.metric_stage([self.metric])]
            return engine.run(a, b, stages, threads=self.threads)[:, 0]
        from topomatch.model import default_model

        return (self.model or default_model()).score(a, b, threads=self.threads)


def check_count(name: str, value: int, limit: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not 1 <= value <= limit:
        raise ValueError(f"{name} must be from 1 to the limit of {limit:,}, not {value:,}")

"""How a search ranks its candidates and judges the best."""

import numbers
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from topomatch import engine
from topomatch.columns import Column
from topomatch.model import Model, default_model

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
    confidence: float
    trust_exact: bool
    candidates: int | None
    threads: int | None


@dataclass(frozen=True)
class Settings:
    """The options that `search`, `match` and `duplicates` share.

    Attributes:
        model: ranks the candidates alone. By default, the bundled model and the index's own
            alignment rank them together.
        metric: the name of a metric to rank by instead, on the names as written.
        accept: the least score of an accepted match.
        review: below this score there is no match.
        confidence: the least confidence of an accepted match; see statuses.py.
        trust_exact: accept the one place that has exactly the query's name, whatever its rivals.
        candidates: how many names are scored for each query.
        threads: by default, every available core.
    """

    model: Model | None = None
    metric: str | None = None
    accept: float = 0.85
    review: float = 0.3
    confidence: float = 0.85
    trust_exact: bool = False
    candidates: int | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.model is not None and self.metric is not None:
            raise ValueError("rank by a model or by a metric, not both")
        if self.metric is not None:
            engine.metric_stage([self.metric])
        for name in ("accept", "review", "confidence"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {getattr(self, name)}")
        if self.candidates is not None:
            check_count("candidates", self.candidates, MAX_CANDIDATES)

    def shortlist_size(self, k: int) -> int:
        if self.candidates is not None:
            return max(self.candidates, k, 2)
        return max(MODEL_CANDIDATES if self.metric is None else METRIC_CANDIDATES, 4 * k)

    def score(self, a: Column, b: Column, closeness: np.ndarray) -> np.ndarray:
        """`closeness` is the index's measure of each pair, from 0 to 1."""
        if self.metric is not None:
            stages = [engine.metric_stage([self.metric])]
            return engine.run(a, b, stages, threads=self.threads)[:, 0]
        if self.model is not None:
            return self.model.score(a, b, threads=self.threads)
        return blend(default_model().score(a, b, threads=self.threads), closeness)


def blend(probability: np.ndarray, closeness: np.ndarray) -> np.ndarray:
    """The model is sure of most names on a shortlist, and closeness tells those apart.

    The weights were fitted to pick the right place on the validation task of bench/. Where the
    model doubts a pair, as for North and South Kivu, no closeness makes up for it. A
    pair that it believes in is worth a review, however far apart the letters are.
    """
    clipped = np.clip(probability, 1e-6, 0.993)
    log_odds = 0.52 * np.log(clipped / (1 - clipped)) + 8.5 * closeness - 6
    blended = np.minimum(1, probability / 0.6) / (1 + np.exp(-log_odds))
    return np.maximum(blended, 0.6 * probability)


def check_count(name: str, value: int, limit: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not 1 <= value <= limit:
        raise ValueError(f"{name} must be from 1 to the limit of {limit:,}, not {value:,}")

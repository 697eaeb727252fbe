"""The way into the kernels: names go through stages, and perhaps a predictor, to an array."""

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from topomatch._kernels import driver
from topomatch._kernels.metrics import MetricStage
from topomatch.columns import Names, as_column
from topomatch.threads import resolve_threads, thread_counter

__all__ = ["Predictor", "Stage", "metric_stage", "predict", "resolve_threads", "run"]

PAPER_METRICS = (
    "damerau_levenshtein",
    "jaro",
    "jaro_winkler",
    "jaro_winkler_reversed",
    "sorted_jaro_winkler",
    "permuted_jaro_winkler",
    "cosine_ngrams",
    "jaccard_ngrams",
    "dice_bigrams",
    "jaccard_skipgrams",
    "monge_elkan",
    "soft_jaccard",
    "davis_de_salles",
)
DAS_METRICS = ("das_word", "das_sentence", "das_name", "das")
METRICS = (*PAPER_METRICS, "levenshtein", "jaccard_tokens", *DAS_METRICS)
DAS_K = 0.8
DAS_T = 0.202
_FLOAT64 = np.dtype(np.float64)


class Stage(Hashable, Protocol):
    def capsule(self) -> object:
        """A pointer to the `Stage` struct of stage.pxd, good while this object lives."""


class Predictor(Protocol):
    def capsule(self) -> object:
        """A pointer to the `Predictor` struct of stage.pxd, good while this object lives."""


def metric_stage(names: Sequence[str], k: float = DAS_K, t: float = DAS_T) -> MetricStage:
    """A stage with one column for each metric named. `k` and `t` are the parameters of DAS."""
    return _metric_stage(tuple(names), k, t)


@functools.lru_cache(maxsize=128)
def _metric_stage(names: tuple[str, ...], k: float, t: float) -> MetricStage:
    if not names:
        raise ValueError("name at least one metric")
    for name in names:
        if name not in METRICS:
            raise ValueError(f"unknown metric {name!r}; the metrics are {', '.join(METRICS)}")
    for label, value in ("k", k), ("t", t):
        if not 0 <= value <= 1:
            raise ValueError(f"{label} must be between 0 and 1, not {value}")
    return MetricStage(names, k, t)


def run(
    a: Names,
    b: Names,
    stages: Sequence[Stage],
    predictor: Predictor | None = None,
    *,
    dtype: DTypeLike = np.float64,
    threads: int | None = None,
) -> np.ndarray:
    """The stages' columns side by side, a row for each pair; or the predictor's score of them.

    A row with a missing name is NaN. With a predictor, so is one where a name has no letter or
    digit. `dtype` is float64 or float32.
    """
    a, b = as_column(a), as_column(b)
    return driver.run(a, b, stages, predictor, is_double(dtype), thread_counter(threads))


def run_metric(a: Names, b: Names, stage: Stage, threads: int | None) -> Any:
    """A stage of one column: a float for two names, or else a flat float64 array."""
    a, b = as_column(a), as_column(b)
    scores = driver.run_one(a, b, stage, _FLOAT64, math.nan, thread_counter(threads))
    return scores.item() if a.is_scalar and b.is_scalar else scores


def is_double(dtype: DTypeLike) -> bool:
    """Tells float64 from float32, and refuses any other type."""
    if dtype is np.float64 or dtype is np.float32:
        return dtype is np.float64
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    return np.dtype(dtype) == np.float64


def predict(matrix: ArrayLike, predictor: Predictor, threads: int | None = None) -> np.ndarray:
    """The predictor's score of each row of features, which are first rounded to float32."""
    features = np.asarray(matrix)
    if features.ndim != 2:
        raise ValueError(f"expected a matrix with a row for each pair, not shape {features.shape}")
    if features.dtype not in (np.float32, np.float64) or not features.flags.aligned:
        features = features.astype(np.float32)
    return driver.predict(features, predictor, thread_counter(threads))

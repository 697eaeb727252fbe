"""Metrics of aligned pairs: one metric as scores, or several as a feature matrix."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from topomatch import engine
from topomatch._kernels import single
from topomatch.columns import Names
from topomatch.engine import DAS_K, DAS_METRICS, DAS_T, PAPER_METRICS


def _similarity(
    a: Names,
    b: Names,
    metric: str = "jaro_winkler",
    *,
    k: float | None = None,
    t: float | None = None,
    threads: int | None = None,
) -> Any:
    """One of `METRICS`: a float for two names, or a float64 array if either is a column.

    A missing name gives NaN. `k` (0.8) and `t` (0.202) are the parameters of the DAS metrics.
    """
    stage = engine.metric_stage((metric,), DAS_K if k is None else k, DAS_T if t is None else t)
    if (k is not None or t is not None) and metric not in DAS_METRICS:
        raise ValueError(f"k and t belong to the DAS metrics, not to {metric}")
    return engine.run_metric(a, b, stage, threads)


# The compiled front answers for two strings without the cost of a Python call.
similarity = single.similarity_function(engine.metric_stage, engine.run_metric, _similarity)
functools.update_wrapper(similarity, _similarity, assigned=("__module__", "__doc__"))
similarity.__qualname__ = "similarity"


@functools.lru_cache(maxsize=128)
def _pair_scorer(stage: engine.Stage) -> single.PairScorer:
    return single.PairScorer((stage,))


def features(
    a: Names,
    b: Names,
    metrics: Sequence[str] = PAPER_METRICS,
    *,
    k: float = DAS_K,
    t: float = DAS_T,
    dtype: DTypeLike = np.float32,
    threads: int | None = None,
) -> np.ndarray:
    """A matrix with a row for each pair and a column for each metric, computed in one pass.

    `dtype` may also be float64. A row with a missing name is NaN.
    """
    stage = engine.metric_stage((metrics,) if isinstance(metrics, str) else metrics, k, t)
    if threads is None and type(a) is str:
        row = _pair_scorer(stage).features(a, b, engine.is_double(dtype))
        if row is not None:
            return row
    return engine.run(a, b, (stage,), dtype=dtype, threads=threads)

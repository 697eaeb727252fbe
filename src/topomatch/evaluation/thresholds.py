"""The threshold sweep of Santos et al.: how well each metric decides alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

import topomatch
from topomatch import engine
from topomatch.columns import as_column
from topomatch.evaluation import quality
from topomatch.labels import parse_labels

STEPS = 20
THRESHOLDS = np.arange(STEPS + 1) / STEPS
ROWS_AT_A_TIME = 1 << 16
CACHED_ROWS = 1 << 11


def sweep(
    a: Any,
    b: Any,
    labels: Any,
    metrics: Sequence[str] = topomatch.METRICS,
    *,
    threads: int | None = None,
) -> pl.DataFrame:
    """Accuracy, precision, recall and F1 of each metric at the thresholds 0, 0.05, ... 1.

    A match is a float64 score at or above the threshold. Pairs with a missing name are left out.
    """
    a, b, labels = as_column(a), as_column(b), parse_labels(labels)
    check_lengths(a, b, labels)
    stages = [engine.metric_stage(metrics)]
    counts = np.zeros((len(metrics), 2, STEPS + 1), np.int64)
    for start in range(0, len(labels), ROWS_AT_A_TIME):
        rows = np.arange(start, min(start + ROWS_AT_A_TIME, len(labels)))
        scores = engine.run(a.take(rows), b.take(rows), stages, threads=threads)
        for at in range(0, len(rows), CACHED_ROWS):
            part = slice(at, at + CACHED_ROWS)
            counts += _histogram(scores[part], labels[rows[part]])
    if not counts.any():
        raise ValueError("there is no pair with two names")

    case_labels = np.repeat([False, True], STEPS + 1)
    decisions = np.tile(THRESHOLDS, 2)[:, None] >= THRESHOLDS
    return pl.concat(
        quality.of_cases(case_labels, decisions, cases.ravel()).select(
            pl.lit(metric).alias("method"), pl.Series("threshold", THRESHOLDS), pl.all()
        )
        for metric, cases in zip(metrics, counts, strict=True)
    )


def best(curves: pl.DataFrame) -> pl.DataFrame:
    """Each metric's row of highest accuracy; the lowest threshold on a tie."""
    top = curves.filter(pl.col("accuracy") == pl.col("accuracy").max().over("method"))
    return top.unique("method", keep="first", maintain_order=True)


def check_lengths(a: Any, b: Any, labels: Any) -> None:
    if not len(a) == len(b) == len(labels):
        raise ValueError(
            f"the columns differ in length: {len(a):,} and {len(b):,} names, {len(labels):,} labels"
        )


def levels(scores: np.ndarray) -> np.ndarray:
    """The index of the highest threshold that each score reaches."""
    nearest = np.rint(scores * STEPS)
    # The product is rounded, so only a comparison with the threshold itself is exact.
    nearest -= scores < nearest / STEPS
    return nearest.astype(np.intp)


def _histogram(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The number of pairs by metric, label and level."""
    if (missing := np.isnan(scores[:, 0])).any():
        scores, labels = scores[~missing], labels[~missing]
    metrics = scores.shape[1]
    cells = levels(scores)
    cells += (2 * np.arange(metrics) + np.arange(2)[:, None])[labels.astype(np.intp)] * (STEPS + 1)
    return np.bincount(cells.ravel(), minlength=metrics * 2 * (STEPS + 1)).reshape(metrics, 2, -1)

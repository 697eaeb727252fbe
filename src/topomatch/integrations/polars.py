"""Polars expressions for the metrics and the model, in eager, lazy and streaming queries."""

import functools
from collections.abc import Sequence

import polars as pl

import topomatch as tm
from topomatch.integrations.batches import Scorer, score_batch
from topomatch.model import Model, default_model

__all__ = ["score", "similarity"]


def similarity(
    a: str | pl.Expr,
    b: str | pl.Expr,
    metric: str = "jaro_winkler",
    *,
    k: float | None = None,
    t: float | None = None,
    threads: int | None = None,
) -> pl.Expr:
    """One of `METRICS` as a Float64 column named after it; null where a name is null.

    A string is the name of a column. For one place name against a column, pass `pl.lit(name)`.
    """
    scorer = functools.partial(tm.similarity, metric=metric, k=k, t=t)
    return _expression(scorer, a, b, threads).alias(metric)


def score(
    a: str | pl.Expr, b: str | pl.Expr, *, model: Model | None = None, threads: int | None = None
) -> pl.Expr:
    """The probability of a match, by `model` or the bundled one, as a column named "score".

    It is null where a name is null, or has no letter or digit.
    """
    return _expression((model or default_model()).score, a, b, threads).alias("score")


def _expression(scorer: Scorer, a: str | pl.Expr, b: str | pl.Expr, threads: int | None) -> pl.Expr:
    scorer((), (), threads=threads)  # bad settings are refused now, not when the query runs
    function = functools.partial(_score_series, scorer, threads)
    return pl.map_batches([a, b], function, return_dtype=pl.Float64, is_elementwise=True)


def _score_series(
    scorer: Scorer, threads: int | None, sides: Sequence[pl.Series], **_: object
) -> pl.Series:
    a, b = sides
    rows = a.len()
    if rows != b.len():  # a literal arrives as one row, however many the other side has
        rows = b.len() if rows == 1 else rows
        a, b = (side.item() if side.len() == 1 else side for side in sides)
    scores = score_batch(scorer, a, b, rows, threads)
    return pl.Series(scores, nan_to_null=True)

"""Every name of one column against every name of another."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from topomatch import engine
from topomatch._kernels import matrix
from topomatch._kernels.forms import MEASURE_OF, FormStage
from topomatch.columns import Column, Names, as_column
from topomatch.model import Model, default_model
from topomatch.pairwise import similarity
from topomatch.threads import thread_counter

_TILE_CELLS = 1 << 18
_TILE_WIDTH = 1 << 9


def similarity_matrix(
    a: Names,
    b: Names = None,
    metric: str = "jaro_winkler",
    *,
    k: float | None = None,
    t: float | None = None,
    dtype: DTypeLike = np.float32,
    threads: int | None = None,
) -> np.ndarray:
    """One of `METRICS`, with a row for each name of `a` and a column for each name of `b`.

    Without `b`, the names of `a` are compared with one another, in half the time. A missing name
    gives NaN. `dtype` may also be float64; `k` and `t` are as for `similarity`.
    """
    score_pairs = functools.partial(similarity, metric=metric, k=k, t=t, threads=threads)
    if metric not in MEASURE_OF or k is not None or t is not None:
        return _by_tiles(score_pairs, a, b, dtype)
    a, b, out = _prepare(a, b, dtype)
    matrix.fill(out, a, b, _plain_form(metric), np.nan, thread_counter(threads))
    return out


def score_matrix(
    a: Names,
    b: Names = None,
    *,
    model: Model | None = None,
    dtype: DTypeLike = np.float32,
    threads: int | None = None,
) -> np.ndarray:
    """As `similarity_matrix`, for the probability of a match by `model` or the bundled one."""
    return _by_tiles(
        functools.partial((model or default_model()).score, threads=threads), a, b, dtype
    )


@functools.cache
def _plain_form(metric: str) -> FormStage:
    return FormStage(engine.metric_stage((metric,)), metric, "normalized_similarity")


def _prepare(a: Names, b: Names, dtype: DTypeLike) -> tuple[Column, Column, np.ndarray]:
    engine.is_double(dtype)
    rows = as_column(a)
    columns = rows if b is None or b is a else as_column(b)
    return rows, columns, np.empty((len(rows), len(columns)), dtype)


def _by_tiles(
    score_pairs: Callable[[Column, Column], np.ndarray], a: Names, b: Names, dtype: DTypeLike
) -> np.ndarray:
    score_pairs(as_column(()), as_column(()))  # refuses bad settings even for an empty matrix
    a, b, out = _prepare(a, b, dtype)
    for x, y in (a, ""), ("", b):  # finds a bad row now, and not after most of the work
        engine.run(x, y, stages=(), threads=1)
    height = max(min(len(a), max(_TILE_WIDTH, _TILE_CELLS // max(len(b), 1))), 1)
    width = _TILE_CELLS // height
    if a is b:
        height, width = _TILE_WIDTH // 8, _TILE_WIDTH * 8  # flat tiles follow the diagonal closely
    for top in range(0, len(a), height):
        rows = np.arange(top, min(top + height, len(a)))
        for left in range(top if a is b else 0, len(b), width):
            columns = np.arange(left, min(left + width, len(b)))
            tile = score_pairs(
                a.take(np.repeat(rows, len(columns))), b.take(np.tile(columns, len(rows)))
            ).reshape(len(rows), len(columns))
            out[top : top + height, left : left + width] = tile
            if a is b:
                out[left : left + width, top : top + height] = tile.T
    return out

"""The search itself: scan, align, score and rank, a block of distinct queries at a time."""

from typing import NamedTuple

import numpy as np

from topomatch import engine
from topomatch._kernels import index_build, index_search
from topomatch.columns import from_utf8
from topomatch.search.filters import Conditions, Filters
from topomatch.search.index import Index, fold
from topomatch.search.settings import USUAL_K, Settings

ALIGNED_KEYS = 320
# A block's work on one thread, in rough units of 50 ns. It bounds memory and the wait for Ctrl-C.
BLOCK_WORK = 4_000_000


class Ranking(NamedTuple):
    """One row a query and one column a place, best first; the padding is -1, or NaN."""

    entries: np.ndarray
    spellings: np.ndarray
    scores: np.ndarray
    is_query: np.ndarray  # Whether the name is the query itself, but for case.


class Facts(NamedTuple):
    """What else a status rests on; one element a query."""

    pools: np.ndarray  # How many entries pass its filter.
    lengths: np.ndarray  # Of its folded text.
    has_key: np.ndarray  # Whether the best name folds to that text.


def rank(
    index: Index,
    filters: Filters,
    names: list[str | None],
    conditions: Conditions | None,
    k: int,
    settings: Settings,
) -> tuple[Ranking, Facts]:
    """At least USUAL_K places for each name."""
    threads = engine.resolve_threads(settings.threads)
    size = settings.shortlist_size(k)
    # A filter may have to try most entries, and a test of distance takes longest.
    entries_a_unit = 400 if conditions is None else 40 if np.isnan(conditions.balls).all() else 10
    work = len(index.rows) // entries_a_unit + 50 * size
    step = max(1, BLOCK_WORK // work) * threads
    shape = len(names), max(k, USUAL_K)
    facts = Facts._make(np.zeros(len(names), kind) for kind in (np.int64, np.int64, bool))
    ranking = Ranking(
        np.full(shape, -1), np.full(shape, -1), np.full(shape, np.nan), np.zeros(shape, bool)
    )
    for start in range(0, len(names) if len(index.rows) else 0, step):
        block = names[start : start + step]
        written, folded = index_build.encode(block), fold(index.folder, block)
        queries = index_search.Queries(written, folded)
        if conditions is not None:
            filters.restrict(queries, conditions.take(np.arange(start, start + len(block))))
        listed, pools = index.searcher.shortlist(
            queries, max(ALIGNED_KEYS, 2 * size), size, max(1, size // shape[1]), threads
        )
        spellings, closeness = np.ascontiguousarray(listed[:, :, 0]), listed[:, :, 1]
        is_listed = spellings >= 0
        scores = np.full(spellings.shape, np.nan)
        scores[is_listed] = settings.score(
            from_utf8(*written).take(np.nonzero(is_listed)[0]),
            index.spellings.take(spellings[is_listed].astype(np.int64)),
            closeness[is_listed] / index_search.SAME_KEY,
        )
        best = Ranking(*index.searcher.rank(queries, spellings, scores, shape[1], threads))
        has_key = (spellings == best.spellings[:, :1]) & (closeness == index_search.SAME_KEY)
        parts = *best, pools, np.diff(folded[1]), has_key.any(axis=1)
        for whole, part in zip((*ranking, *facts), parts, strict=True):
            whole[start : start + step] = part
    return ranking, facts

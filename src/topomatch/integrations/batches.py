"""Scores the batches that a query engine hands over, often from many of its threads at once."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from topomatch.columns import MAX_NAME_LENGTH, Names, NameTooLongError

Scorer = Callable[..., np.ndarray]  # (a, b, *, threads)

_LARGE_BATCH = 200_000  # rows; a streaming engine's batches are smaller


@functools.cache
def _team_leader() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "topomatch")


def score_batch(scorer: Scorer, a: Names, b: Names, rows: int, threads: int | None) -> np.ndarray:
    """With `threads` None, a team of threads is never started from each of the engine's own."""
    try:
        if threads is not None or threading.get_ident() == threading.main_thread().ident:
            return scorer(a, b, threads=threads)
        if rows < _LARGE_BATCH:
            return scorer(a, b, threads=1)
        return _team_leader().submit(scorer, a, b, threads=None).result()
    except NameTooLongError:
        # Its row number counts from the start of the batch, which the user cannot see.
        raise NameTooLongError(
            f"a name is longer than the limit of {MAX_NAME_LENGTH:,} code points"
        ) from None

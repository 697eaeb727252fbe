"""Applies a `processor`. RapidFuzz's own become a table that the kernels' threads read through."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from rapidfuzz import utils

from topomatch._kernels import stand_ins
from topomatch._kernels.cleaned import CleanedColumn
from topomatch.columns import Column, as_column

Processor = Callable[[Any], Any]
Run = Callable[[Any, Any], np.ndarray]

# These map each character by itself and then trim, but look at the neighbours of `_IN_CONTEXT`.
_BY_CHARACTER = [
    getattr(utils, name)
    for name in ("default_process", "default_process_with_marks")
    if hasattr(getattr(utils, name, None), "_RF_Preprocess")
]
_IN_CONTEXT = "Σ\u200c\u200d\uffff"  # the last stands for every code point from there on
_LETTER = ord("a")


def process(values: Any, column: Column, processor: Processor) -> Column | CleanedColumn:
    """The column of processed names; `column` is a view of `values`."""
    if processor in _BY_CHARACTER:
        return CleanedColumn(column, _table(processor))
    processed = stand_ins.map_texts(values, processor) if type(values) is list else None
    return as_column(processed or stand_ins.map_texts(column.to_list(), processor))


def mend_pairs(scores: np.ndarray, a: Any, b: Any, processor: Processor, run: Run) -> None:
    """Scores again the rows with a name that the table could not process."""
    rows = np.union1d(a.skipped_rows(), b.skipped_rows())
    scores[rows] = run(_by_calls(a, rows, processor), _by_calls(b, rows, processor))


def mend_matrix(scores: np.ndarray, a: Any, b: Any, processor: Processor, run: Run) -> None:
    rows, columns = a.skipped_rows(), b.skipped_rows()
    some_a, some_b = _by_calls(a, rows, processor), _by_calls(b, columns, processor)
    scores[rows] = run(some_a, b)
    scores[:, columns] = run(a, some_b)
    scores[np.ix_(rows, columns)] = run(some_a, some_b)


def _by_calls(names: CleanedColumn, rows: np.ndarray, processor: Processor) -> Column:
    return as_column(stand_ins.map_texts(names.column.take(rows).to_list(), processor))


@functools.cache
def _table(processor: Processor) -> np.ndarray:
    table = _map_characters(processor, np.arange(1 << 16, dtype=np.uint32)).astype(np.uint16)
    table[list(map(ord, _IN_CONTEXT))] = 0
    return table


def _map_characters(processor: Processor, points: np.ndarray) -> np.ndarray:
    """What each code point becomes between two letters, or 0 unless that is one of 16 bits."""
    between = np.full(2 * len(points) + 1, _LETTER, np.uint32)
    between[1::2] = points
    text = processor(between.tobytes().decode("utf-32-le", "surrogatepass"))
    mapped = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    if len(mapped) == len(between) and (mapped[::2] == _LETTER).all() and mapped.max() >> 16 == 0:
        return mapped[1::2]
    if len(points) == 1:
        return np.zeros(1, np.uint32)
    return np.concatenate([_map_characters(processor, half) for half in np.split(points, 2)])

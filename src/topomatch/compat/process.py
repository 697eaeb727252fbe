"""`rapidfuzz.process`, with `cdist` and `cpdist` on topomatch's kernels where results are equal.

Whatever the kernels do not take, bad input included, goes to RapidFuzz, so that its results and
its errors both stay as they were.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from rapidfuzz import process as _rapidfuzz
from rapidfuzz import utils as _utils
from rapidfuzz.process import *  # noqa: F403

from topomatch._kernels import driver, matrix, stand_ins
from topomatch._kernels.cleaned import CleanedColumn, Cleaner
from topomatch.columns import Column, as_column
from topomatch.compat.scorers import SCORERS, Plan, is_supported, make_plan

__all__ = list(vars(_rapidfuzz)["__all__"])

_LONG_ROW = 500

# RapidFuzz's own processors look at the neighbours of a capital sigma and of the two joiners only.
_CLEANERS = {
    getattr(_utils, name): Cleaner(getattr(_utils, name), "Σ\u200c\u200d")
    for name in ("default_process", "default_process_with_marks")
    if hasattr(getattr(_utils, name, None), "_RF_Preprocess")
}


def _process(values: Any, column: Column, processor: Callable[[Any], Any]) -> Any:
    """The column of processed names; `column` is a view of `values`."""
    if processor in _CLEANERS:
        return CleanedColumn(column, _CLEANERS[processor])
    processed = stand_ins.map_texts(values, processor) if type(values) is list else None
    return as_column(processed or stand_ins.map_texts(column.to_list(), processor))


def _matrix(a: Any, b: Any, plan: Plan, out: Any, dtype: Any) -> np.ndarray | None:
    if out is None and len(a) == 1 and len(b) >= _LONG_ROW and type(a) is Column:
        # One query does not repay the preparing of panels.
        query = as_column(a.to_list()[0])
        row = driver.run_one(query, b, plan.stage, plan.dtype, plan.missing, plan.count_threads)
        return row.reshape(1, -1)
    if out is None:
        out = np.empty((len(a), len(b)), plan.dtype)
    elif not (
        isinstance(out, np.ndarray)
        and is_supported(out.dtype)
        and (dtype is None or out.dtype == plan.dtype)
    ):
        return None
    matrix.fill(out, a, b, plan.stage, plan.missing, plan.count_threads)
    return out


def _stand_in(original: Any, run: Callable[..., Any]) -> Callable[..., np.ndarray]:
    function = stand_ins.StandIn(original, SCORERS, make_plan, _process, run, run is _matrix)
    functools.update_wrapper(function, original, ("__name__", "__qualname__", "__doc__"), ())
    function.__module__ = __name__
    return function


cdist = _stand_in(_rapidfuzz.cdist, _matrix)
cpdist = _stand_in(_rapidfuzz.cpdist, driver.run_one)

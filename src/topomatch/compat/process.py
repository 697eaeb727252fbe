"""`rapidfuzz.process`, with `cdist` and `cpdist` on topomatch's kernels where results are equal.

Whatever the kernels do not take, bad input included, goes to RapidFuzz, so that its results and
its errors both stay as they were.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from rapidfuzz import process as _rapidfuzz
from rapidfuzz.process import *  # noqa: F403

from topomatch._kernels import driver, matrix, stand_ins
from topomatch.columns import Column, as_column
from topomatch.compat import processors
from topomatch.compat.scorers import SCORERS, Plan, is_supported, make_plan

__all__ = list(vars(_rapidfuzz)["__all__"])

_LONG_ROW = 500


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


def _stand_in(
    original: Any, mend: Callable[..., None], run: Callable[..., Any]
) -> Callable[..., np.ndarray]:
    function = stand_ins.StandIn(
        original, SCORERS, make_plan, processors.process, mend, run, run is _matrix
    )
    functools.update_wrapper(function, original, ("__name__", "__qualname__", "__doc__"), ())
    function.__module__ = __name__
    return function


cdist = _stand_in(_rapidfuzz.cdist, processors.mend_matrix, _matrix)
cpdist = _stand_in(_rapidfuzz.cpdist, processors.mend_pairs, driver.run_one)

"""Turns whatever a user passes as names into a Column that the kernels read in place."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from topomatch._kernels import columns as kernels
from topomatch._kernels.columns import MAX_NAME_LENGTH, Column, NameTooLongError, from_utf8

__all__ = ["MAX_NAME_LENGTH", "Column", "NameTooLongError", "Names", "as_column", "from_utf8"]

# One name, a list, a tuple, a NumPy array, a pandas or Polars series, or any Arrow array.
Names = Any


def as_column(values: Names) -> Column:
    """One name, or one missing value, gives a column that stands for any number of rows."""
    if type(values) is list or type(values) is tuple:
        return kernels.from_sequence(values)
    if type(values) is Column:
        return values
    if isinstance(values, np.ndarray):
        return _from_numpy(values)
    if isinstance(values, (str, bytes, bytearray)):
        return kernels.from_scalar(values)
    if getattr(values, "ndim", 1) > 1:
        raise TypeError("expected one column of names, not a table")
    if hasattr(values, "isna"):
        return _from_pandas(getattr(values, "array", values))
    if hasattr(values, "__arrow_c_array__"):
        return kernels.from_arrow_array(*values.__arrow_c_array__())
    if hasattr(values, "__arrow_c_stream__"):
        return kernels.from_arrow_stream(values.__arrow_c_stream__())
    if isinstance(values, Mapping | Set):
        raise TypeError(f"expected a column of names in order, not a {type(values).__name__}")
    if isinstance(values, Iterable):
        return kernels.from_sequence(list(values))
    return kernels.from_scalar(values)


def _from_numpy(array: np.ndarray) -> Column:
    if array.ndim > 1:
        raise TypeError(f"expected one column of names, not an array of shape {array.shape}")
    if array.ndim == 0 or (type(array) is not np.ndarray and hasattr(array, "mask")):
        return as_column(array.tolist())
    if array.dtype.kind not in "OUT":
        # As objects, NaN reads as missing and anything else is refused by its row.
        array = array.astype(object)
    elif not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder())
    return kernels.from_numpy(array)


def _from_pandas(array: Any) -> Column:
    # pandas would export any series to Arrow, but copies those that are not there already.
    if getattr(array.dtype, "storage", None) == "pyarrow":
        return as_column(array.__arrow_array__())
    return _from_numpy(np.asarray(array))

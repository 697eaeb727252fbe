"""Checks on the look-up tables that come from files, made before a kernel reads them."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import DTypeLike

Tables = Mapping[str, np.ndarray]


def checked(
    tables: Tables, name: str, dtype: DTypeLike, *shape: int | None, below: int | None = None
) -> np.ndarray:
    """The table, if it has this type and shape (None is any size but 0) and values `below`."""
    if name not in tables:
        raise ValueError(f"the table {name} is missing")
    table = tables[name]
    fits = table.ndim == len(shape) and all(
        wanted in (None, size) for wanted, size in zip(shape, table.shape, strict=True)
    )
    if table.dtype != dtype or not fits or not table.size:
        raise ValueError(f"the table {name} has the wrong type or shape")
    require(below is None or table.max() < below, name)
    return np.require(table, requirements=["C", "A"])


def require(is_valid: object, name: str) -> None:
    if not is_valid:
        raise ValueError(f"the table {name} holds a value that is out of range")

"""Joins matches onto a pandas or Polars frame."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from topomatch.search.matches import Matches
from topomatch.search.statuses import NO_MATCH
from topomatch.search.values import MISSING, Coded, named_columns

if TYPE_CHECKING:
    import polars as pl


def columns_of(frame: Any) -> dict[Any, Any]:
    if not (_is_frame(frame, "pandas") or _is_frame(frame, "polars")):
        raise TypeError(f"expected a pandas or Polars DataFrame, not a {type(frame).__name__}")
    return named_columns(frame)


def join(frame: Any, found: Matches, keep: Sequence[str], *, report: bool = True) -> Any:
    """An added column whose name is taken gets another, which `report` logs."""
    import polars as pl

    from topomatch.files.cells import add_columns

    rows, added = _added_columns(found, keep)
    is_repeated = len(rows) > len(found)
    if _is_frame(frame, "polars"):
        columns = pl.DataFrame({name: to_polars(column) for name, column in added.items()})
        return add_columns(frame[rows] if is_repeated else frame, columns, report=report)
    # Only the names pass through Polars, to be made unique by the one rule.
    theirs = pl.DataFrame(schema=list(dict.fromkeys(map(str, frame.columns))))
    names = add_columns(theirs, pl.DataFrame(schema=list(added))).columns[theirs.width :]
    return (frame.iloc[rows] if is_repeated else frame).assign(
        **dict(zip(names, map(_to_pandas, added.values()), strict=True))
    )


def _added_columns(found: Matches, keep: Sequence[str]) -> tuple[np.ndarray, dict[str, Coded]]:
    """The input row of each output row, and the new columns."""
    status = found.coded_status()
    is_shown = (found.rows >= 0) & (status.codes != NO_MATCH)[:, None]
    is_output = is_shown.copy()
    is_output[:, 0] = True
    rows, ranks = np.nonzero(is_output)
    is_empty = ~is_shown[rows, ranks]

    def shown(column: Coded) -> Coded:
        return Coded(np.where(is_empty, MISSING, column.codes[rows, ranks]), column.values)

    own = np.where(is_empty, MISSING, np.arange(len(rows)))
    added = {
        "match_id": shown(found.coded_ids()),
        "match_name": shown(found.coded_names()),
        "score": Coded(own, found.scores[rows, ranks]),
        "rank": Coded(own, ranks + 1),
        "status": status.take(rows),
    }
    for name in dict.fromkeys(keep):
        label = f"match_{name}"
        added[f"{label}_2" if label in added else label] = shown(found.coded_column(name))
    return rows, added


def to_polars(column: Coded) -> pl.Series:
    """The type depends on all the column's values, so that it is the same for every batch."""
    import polars as pl

    values, codes = column.values, column.codes
    if values.dtype != object:
        series = pl.Series(values)
    elif set(map(type, values)) <= {str, type(None)}:
        return pl.Series(column.array().tolist(), dtype=pl.String)
    else:
        try:
            series = pl.Series(values.tolist())
        except (TypeError, OverflowError):
            series = pl.Series(values.tolist(), dtype=pl.Object)
    return series.gather(pl.Series(codes.astype(np.int64)).replace(MISSING, None))


def _to_pandas(column: Coded) -> Any:
    pandas = sys.modules["pandas"]
    if column.values.dtype.kind == "f":
        return pandas.api.extensions.take(column.values, column.codes, allow_fill=True)
    if column.values.dtype == object:
        return column.array()
    # A nullable type, since as floats long ids would lose digits.
    return pandas.array(column.values).take(column.codes, allow_fill=True)


def _is_frame(frame: Any, library: str) -> bool:
    return library in sys.modules and isinstance(frame, sys.modules[library].DataFrame)

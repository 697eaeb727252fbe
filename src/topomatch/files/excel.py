"""Read a sheet of a workbook, with the values that its cells store."""

import datetime
from collections.abc import Sequence
from typing import IO, Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from topomatch.files import header as headers
from topomatch.files.base import Contents, ReadOptions, TableError, first_line, log
from topomatch.files.old_dates import restore_old_dates

DTYPES: dict[frozenset[type], Any] = {
    frozenset([str]): pl.String,
    frozenset([bool]): pl.Boolean,
    frozenset([int]): pl.Int64,
    frozenset([float]): pl.Float64,
    frozenset([int, float]): pl.Float64,
    frozenset([datetime.date]): pl.Date,
    frozenset([datetime.datetime]): pl.Datetime("ms"),
    frozenset([datetime.date, datetime.datetime]): pl.Datetime("ms"),  # Midnight reads as a date.
    frozenset([datetime.time]): pl.Time,
    frozenset([datetime.timedelta]): pl.Duration("ms"),
}
MAX_EXACT_FLOAT = 2**53


def read_excel(stream: IO[bytes], wanted: Sequence[str], options: ReadOptions) -> Contents:
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(stream), wanted, options.sheet)
        rows = _rows(sheet)
        restore_old_dates(rows, stream, sheet.name)
    except BaseException as error:
        # A panic in calamine, as on a duration of 1e300 days, has no class that can be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, CalamineError | OverflowError)):
            raise
        raise TableError(f"cannot read this workbook: {first_line(error)}") from None
    top = _first_rows(sheet)
    at = headers.row_naming(top, wanted) if options.has_header else None
    if at is None:
        at = headers.first_table_row(top, options.has_header)
    header, first, layout = headers.header_and_start(top, at, wanted, options.has_header)
    del rows[:first]
    frame = pl.DataFrame(
        {str(each): _column([row[each] for row in rows]) for each in range(len(header))}
    )
    return Contents(header, iter([frame]), layout, at, first > at, row_count=frame.height)


def _choose_sheet(book: CalamineWorkbook, wanted: Sequence[str], name: str | None) -> CalamineSheet:
    """The sheet asked for, or else the first with the wanted columns, or with any cells."""
    listed = ", ".join(map(repr, book.sheet_names))
    names = [each for each in book.sheet_names if not name or each.lower() == name.lower()]
    if not names:
        raise TableError(f"there is no sheet {name!r}; the sheets are {listed}")
    chosen = None
    for each in names:
        sheet = book.get_sheet_by_name(each, load_merged_cells=False)
        top = _first_rows(sheet)
        if headers.row_naming(top, wanted) is not None:
            chosen = sheet
            break
        if chosen is None and any(map(headers.filled, top)):
            chosen = sheet
    if chosen is None:
        raise TableError("the sheet is empty")
    if len(names) > 1:
        log.warning(f"reading the sheet {chosen.name!r} of {listed}; --sheet chooses another")
    return chosen


def _rows(sheet: CalamineSheet, count: int | None = None) -> list[list[Any]]:
    return sheet.to_python(nrows=count, preserve_errors=True, empty_as_none=True)


def _first_rows(sheet: CalamineSheet) -> list[headers.Row]:
    return [[_as_text(cell) or "" for cell in row] for row in _rows(sheet, headers.SAMPLE_ROWS)]


def _column(cells: list[Any]) -> pl.Series:
    """A column keeps its type if all its cells share it, and is text otherwise."""
    dtype = DTYPES.get(frozenset(map(type, cells)) - {type(None)})
    if dtype is None:
        return pl.Series(list(map(_as_text, cells)), dtype=pl.String)
    if dtype == pl.Datetime:
        cells = [cell and datetime.datetime.fromisoformat(str(cell)) for cell in cells]
    column = pl.Series(cells, dtype=dtype)
    if dtype == pl.Float64 and ((column % 1 == 0) & (column.abs() < MAX_EXACT_FLOAT)).all():
        return column.cast(pl.Int64)
    return column


def _as_text(cell: object) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return str(cell)

"""Write an Excel workbook in which no cell is a formula or loses digits."""

import io
import math
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import polars as pl
import xlsxwriter

from topomatch.files.base import TableError

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
MAX_EXACT_INTEGER = 10**15 - 1  # A spreadsheet keeps 15 digits.
TIME_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}


def write_excel(batches: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    # Checked first, so that a table too large for a sheet is refused before the slow part.
    frames, height = [], 0
    for batch in batches:
        height += batch.height
        _check_fits(batch, height)
        frames.append(batch)
    with tempfile.TemporaryDirectory(prefix="topomatch-") as folder:
        settings = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        # In memory, because after a failed write XlsxWriter leaves its archive open.
        packed = io.BytesIO()
        book = xlsxwriter.Workbook(packed, settings)
        _fill_sheet(book, pl.concat(frames))
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    file.write(packed.getbuffer())


def _check_fits(batch: pl.DataFrame, height: int) -> None:
    advice = "write .csv or .parquet instead"
    if height > MAX_ROWS or batch.width > MAX_COLUMNS:
        raise TableError(f"a sheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns; {advice}")
    for column in batch:
        if column.dtype == pl.String and (column.alias("").str.len_chars() > MAX_CELL_LENGTH).any():
            raise TableError(
                f"column {column.name!r} has a text longer than the {MAX_CELL_LENGTH:,}"
                f" characters that a sheet's cell holds; {advice}"
            )


def _fill_sheet(book: Any, frame: pl.DataFrame) -> None:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    formats = {kind: book.add_format({"num_format": code}) for kind, code in TIME_FORMATS.items()}
    time_formats = [formats.get(dtype.base_type()) for dtype in frame.dtypes]
    bold = book.add_format({"bold": True})
    for column, name in enumerate(frame.columns):
        sheet.write_string(0, column, name, bold)
    for row, values in enumerate(frame.iter_rows(), 1):
        for column, value in enumerate(values):
            if value is None:
                continue
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif _is_exact_number(value):
                sheet.write_number(row, column, value)
            elif time_formats[column] and _is_exact_time(value):
                sheet.write_datetime(row, column, value, time_formats[column])
            else:  # Never `write`, which would make a formula of "=1+1".
                sheet.write_string(row, column, str(value))


def _is_exact_number(value: object) -> bool:
    if isinstance(value, int):
        return abs(value) <= MAX_EXACT_INTEGER
    return isinstance(value, float) and math.isfinite(value)


def _is_exact_time(value: object) -> bool:
    """A sheet has no time zones, and no dates before 1900."""
    return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900

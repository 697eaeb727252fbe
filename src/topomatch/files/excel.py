"""Read and write Excel workbooks."""

import io
import logging
import math
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

import polars as pl

from topomatch.files import header as headers
from topomatch.files.base import Contents, ReadOptions, TableError, first_line, log

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
MAX_EXACT_INTEGER = 10**15 - 1  # A spreadsheet keeps 15 digits.
TIME_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}


def read_excel(stream: IO[bytes], wanted: Sequence[str], options: ReadOptions) -> Contents:
    import fastexcel

    # It warns of each empty column.
    logging.getLogger("fastexcel").setLevel(logging.ERROR)
    try:
        book = fastexcel.read_excel(stream.read())
        sheet, rows = _choose_sheet(book, wanted, options.sheet)
        at = headers.row_naming(rows, wanted) if options.has_header else None
        if at is None:
            at = headers.first_table_row(rows, options.has_header)
        header, first, layout = headers.header_and_start(rows, at, wanted, options.has_header)
        texts = _load(book, sheet, skip_rows=0, dtypes="string").slice(first)
        if texts.height:
            typed = _load(book, sheet, skip_rows=first, schema_sample_rows=None)
            texts = pl.DataFrame(list(map(_as_stored, texts, typed)))
    except fastexcel.FastExcelError as error:
        raise TableError(f"cannot read this workbook: {first_line(error)}") from None
    return Contents(header, iter([texts]), layout, at, first > at, row_count=texts.height)


def _load(book: Any, sheet: str, **options: Any) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, **options).to_polars()


def _choose_sheet(
    book: Any, wanted: Sequence[str], name: str | None
) -> tuple[str, list[headers.Row]]:
    """The sheet asked for, or else the first with the wanted columns, and its first rows."""
    listed = ", ".join(map(repr, book.sheet_names))
    sheets = [each for each in book.sheet_names if not name or each.lower() == name.lower()]
    if not sheets:
        raise TableError(f"there is no sheet {name!r}; the sheets are {listed}")
    chosen = None
    for sheet in sheets:
        top = _load(book, sheet, skip_rows=0, dtypes="string", n_rows=headers.SAMPLE_ROWS)
        rows = [[cell or "" for cell in row] for row in top.iter_rows()]
        if headers.row_naming(rows, wanted) is not None:
            chosen = sheet, rows
            break
        if not chosen and any(map(headers.filled, rows)):
            chosen = sheet, rows
    if not chosen:
        raise TableError("the sheet is empty")
    if len(sheets) > 1:
        log.warning(f"reading the sheet {chosen[0]!r} of {listed}; --sheet chooses another")
    return chosen


def _as_stored(texts: pl.Series, typed: pl.Series) -> pl.Series:
    """A column keeps its type if all its cells share it, and is text otherwise."""
    if typed.dtype == pl.Float64:
        # Among numbers, fastexcel takes TRUE for 1 and the text NA for an empty cell.
        if texts.cast(pl.Float64, strict=False).null_count() != texts.null_count():
            return texts
        is_whole = (typed == typed.round()) & (typed.abs() < 2**53)
        typed = typed.cast(pl.Int64) if is_whole.all() else typed
    elif typed.dtype == pl.Datetime and (typed.dt.year() < 1900).all():
        typed = typed.dt.time()  # A time of day alone falls on the day before Excel's first.
    elif typed.dtype == pl.Datetime and (typed.dt.truncate("1d") == typed).all():
        typed = typed.dt.date()
    is_whole_column = typed.dtype != pl.String and typed.null_count() == texts.null_count()
    return typed.alias(texts.name) if is_whole_column else texts


def write_excel(batches: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    import xlsxwriter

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

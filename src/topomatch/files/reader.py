"""Read a table of any supported format, whole or in batches."""

import csv
import gzip
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice

import polars as pl

from topomatch.files.base import (
    STANDARD_STREAM,
    Contents,
    ReadOptions,
    StrPath,
    TableError,
    counted,
    log,
)
from topomatch.files.cells import column_position, free_name
from topomatch.files.delimited import read_delimited
from topomatch.files.excel import read_excel
from topomatch.files.parquet import read_parquet
from topomatch.files.source import Source, open_source

Keys = dict[str, str | None]
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, csv.Error)


class Table:
    """An open table, to be read once.

    Attributes:
        name: what messages call the file.
        columns: the columns' names, made unique and without outer spaces.
        layout: "pairs", "geonames" or "gns" for a recognised layout, and otherwise None.
        key_columns: the last of them, which come from a part's path and not from its content.
        metadata: what a Parquet output should carry over.
        rows_before: the number of rows before the batch last yielded.
    """

    def __init__(self, name: str, source: Source, contents: Contents, keys: Keys) -> None:
        self.name = name
        self.layout = contents.layout
        self.metadata = contents.metadata
        self.rows_before = self._rows_read = 0
        self._source = source
        self._contents = contents
        self._header = contents.header
        self._batches = contents.batches
        if contents.may_have_padding:
            self._header = [cell.strip() for cell in self._header]
            if not all(self._header):
                self._drop_padding_columns()
        self.key_columns = [key for key in keys if key not in self._header]
        self._keys = [keys[key] for key in self.key_columns]
        self._header = self._header + self.key_columns
        self.columns: list[str] = []
        for position, cell in enumerate(self._header):
            # Pandas leaves its index column unnamed, and expects it back so.
            given = cell or (f"column_{position + 1}" if position else "")
            is_taken = given in self.columns or (given != cell and given in self._header)
            self.columns.append(
                free_name(given, self._header + self.columns) if is_taken else given
            )
            if cell and is_taken:
                log.warning(f"{name}: a second column {cell!r} is now called {self.columns[-1]!r}")

    def column(self, name: str) -> str:
        """The column that a user means by `name`: its name in any case, or its position from 1."""
        with naming(self.name):
            position = column_position(self._header, name)
        if name.isdecimal() and self._header[position] != name:
            self.report_header()
        return self.columns[position]

    def report_header(self) -> None:
        """For when no name of a column has confirmed that the first row is a header."""
        if self._contents.has_header_row:
            log.warning(
                f"{self.name}: took the first row for the header; give --no-header if it is data"
            )

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows in order, a few megabytes at a time. There is always at least one batch."""
        empty_rows = 0
        with naming(self.name):
            for raw in self._batches:
                batch = _without_empty_rows(raw) if self._contents.may_have_padding else raw
                self._rows_read += raw.height
                empty_rows += raw.height - batch.height
                if self._keys:
                    keys = [
                        pl.repeat(key, batch.height, dtype=pl.String, eager=True)
                        for key in self._keys
                    ]
                    batch = batch.hstack(
                        [key.alias(self.key_columns[at]) for at, key in enumerate(keys)]
                    )
                batch.columns = self.columns
                yield batch
                self.rows_before += batch.height
        counts = {"title line": self._contents.title_lines, "empty row": empty_rows}
        if left_out := [counted(count, noun) for noun, count in counts.items() if count]:
            log.warning(f"{self.name}: left out {' and '.join(left_out)}")

    def read(self) -> pl.DataFrame:
        return pl.concat(self.batches())

    def fraction_read(self) -> float | None:
        """Up to the end of the batch last yielded; None for a pipe, whose length is unknown."""
        if self._contents.row_count:
            return self._rows_read / self._contents.row_count
        return self._source.file.tell() / self._source.size if self._source.size else None

    def _drop_padding_columns(self) -> None:
        """Drop columns with no name and no values, if the file is short enough to tell."""
        start = list(islice(self._batches, 3))
        if len(start) < 3:
            start = [pl.concat(start)]
            kept = [
                position
                for position, column in enumerate(start[0])
                if self._header[position] or not _is_blank(column).all()
            ]
            self._header = [self._header[position] for position in kept]
            start = [start[0][:, kept]]
        self._batches = chain(start, self._batches)


@contextmanager
def open_table(
    path: StrPath,
    wanted: Sequence[str] = (),
    options: ReadOptions | None = None,
    keys: Keys | None = None,
) -> Iterator[Table]:
    """Open CSV, TSV, Parquet or xlsx; text may be gzipped or zipped, and "-" is standard input.

    Cells of text files are strings as typed, or null if empty. `wanted` holds names of columns
    that the caller expects, which settles where the header is. `keys` are constant columns to add.
    """
    name = "standard input" if path == STANDARD_STREAM else str(path)
    options = options or ReadOptions()
    with ExitStack() as stack:
        with naming(name):
            source = open_source(path, stack)
            if source.format == "parquet":
                contents = read_parquet(source.stream)
            else:
                read = read_excel if source.format == "excel" else read_delimited
                contents = read(source.stream, wanted, options)
            table = Table(name, source, contents, keys or {})
        yield table


def read_table(
    path: StrPath, wanted: Sequence[str] = (), options: ReadOptions | None = None
) -> pl.DataFrame:
    """The whole of a table; see `open_table`."""
    with open_table(path, wanted, options) as table:
        return table.read()


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Put the file's name before the message of an error in its content."""
    try:
        yield
    except TableError as error:
        raise TableError(f"{file}: {error}") from None
    except DAMAGE as error:
        raise TableError(f"{file}: the file is damaged or cut short ({error})") from None


def _without_empty_rows(batch: pl.DataFrame) -> pl.DataFrame:
    is_empty = None
    for column in batch:
        is_empty = _is_blank(column) if is_empty is None else is_empty & _is_blank(column)
        if not is_empty.any():  # Nearly always so after the first column.
            return batch
    return batch if is_empty is None else batch.filter(~is_empty)


def _is_blank(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.is_null()
    cells = column.alias("")
    # Only a cell that sorts below "!" starts with an ASCII space, and comparing is fast.
    if (cells < "!").any():
        cells = cells.str.strip_chars_start()
    return (cells.str.len_bytes() == 0).fill_null(True)

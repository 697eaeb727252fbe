"""Read a table of any supported format, whole or in batches."""

import csv
import gzip
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice

import polars as pl

from topomatch.files.base import (
    STANDARD_STREAM,
    Batch,
    Contents,
    ReadOptions,
    StrPath,
    TableError,
    Unparsed,
    counted,
    log,
    parsed,
)
from topomatch.files.cells import column_position, free_name
from topomatch.files.delimited import read_delimited
from topomatch.files.parquet import read_parquet
from topomatch.files.source import Source, open_source

Keys = dict[str, str | None]
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, csv.Error)
PADDING_BATCHES = 4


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
        self._keys = {key: value for key, value in keys.items() if key not in self._header}
        self.key_columns = list(self._keys)
        self._header = self._header + self.key_columns
        self.columns = _unique_names(self._header, name)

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
        for batch in self.unparsed_batches():
            with naming(self.name):
                frame = parsed(batch)
            yield frame

    def unparsed_batches(self) -> Iterator[Batch]:
        """As `batches`, but those whose parsing is deferred are left to the caller."""
        completed = partial(_completed, self.columns, self._keys)
        with naming(self.name):
            for batch in self._batches:
                self._rows_read += batch.height
                if isinstance(batch, Unparsed):
                    batch = Unparsed(batch.height, partial(completed, batch))
                elif self._contents.may_have_padding:
                    batch = completed(_without_empty_rows(batch))
                else:
                    batch = completed(batch)
                yield batch
                self.rows_before += batch.height
        empty_rows = self._rows_read - self.rows_before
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
        start: list[Batch] = list(islice(self._batches, PADDING_BATCHES + 1))
        if len(start) <= PADDING_BATCHES:
            whole = pl.concat(map(parsed, start))
            kept = [
                position
                for position, column in enumerate(whole)
                if self._header[position] or not _is_blank(column).all()
            ]
            self._header = [self._header[position] for position in kept]
            start = [whole[:, kept]]
        self._batches = chain(start, self._batches)


@contextmanager
def open_table(
    path: StrPath,
    wanted: Sequence[str] = (),
    options: ReadOptions | None = None,
    keys: Keys | None = None,
    *,
    defers_parsing: bool = False,
) -> Iterator[Table]:
    """Open CSV, TSV, Parquet or xlsx; text may be gzipped or zipped, and "-" is standard input.

    Cells of text files are strings as typed, or null if empty. `wanted` holds names of columns
    that the caller expects, which settles where the header is. `keys` are constant columns to add.
    With `defers_parsing`, `Table.unparsed_batches` leaves text as it is where it can be counted.
    """
    name = "standard input" if path == STANDARD_STREAM else str(path)
    options = options or ReadOptions()
    with ExitStack() as stack:
        with naming(name):
            source = open_source(path, stack)
            if source.format == "parquet":
                contents = read_parquet(source.stream)
            elif source.format == "excel":
                from topomatch.files.excel import read_excel

                contents = read_excel(source.stream, wanted, options)
            else:
                contents = read_delimited(source.stream, wanted, options, defers_parsing)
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


def _unique_names(header: list[str], file: str) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header):
        # Pandas leaves its index column unnamed, and expects it back so.
        given = cell or (f"column_{position + 1}" if position else "")
        is_taken = given in names or (given != cell and given in header)
        names.append(free_name(given, header + names) if is_taken else given)
        if cell and is_taken:
            log.warning(f"{file}: a second column {cell!r} is now called {names[-1]!r}")
    return names


def _completed(columns: list[str], keys: Keys, batch: Batch) -> pl.DataFrame:
    """With the constant columns added, and all of them named."""
    frame = parsed(batch)
    added = [pl.repeat(key, frame.height, dtype=pl.String, eager=True) for key in keys.values()]
    return pl.DataFrame(dict(zip(columns, [*frame, *added], strict=True)))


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
        cells = cells.str.strip_chars_start(" \t\r\n")
    return (cells.str.len_bytes() == 0).fill_null(True)

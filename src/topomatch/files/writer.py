"""Write a table in any supported format, whole or not at all."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from topomatch.atomic import check_writable, is_stream, whole_file, write_through
from topomatch.files.base import STANDARD_STREAM, StrPath, TableError, counted, first_line, log
from topomatch.files.excel import write_excel
from topomatch.files.overlap import used_behind
from topomatch.files.parquet import write_parquet

FORMATS = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".txt": "tsv"}
FORMATS |= {".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx"}
GZIP_LEVEL = 3

FORMULA = r"^\s*[=+\-@]"
# Signed numbers however they are grouped, and a lone dash, are no formulas.
HARMLESS = r"^\s*(?:[+-](?:[.,]?\d[\d.,\s']*(?:[eE][+-]?\d+)?\s*[%°]?)?|-+)\s*$"


@dataclass(frozen=True)
class WriteOptions:
    format: str | None = None  # By default, the path's extension decides.
    escape_formulas: bool = True
    # The paper's layout: tab-separated text has no header and no quoting.
    bare: bool = False
    metadata: dict[str, str] = field(default_factory=dict)


def write_table(
    batches: pl.DataFrame | Iterable[pl.DataFrame],
    path: StrPath | None = None,
    options: WriteOptions | None = None,
) -> None:
    """Write a frame, or one or more batches with one schema. None or "-" is standard output."""
    options = options or WriteOptions()
    format, is_gzip = output_format(path, options.format)
    frames = iter([batches] if isinstance(batches, pl.DataFrame) else batches)
    escaped = 0
    with _open_output(path) as file:
        try:
            if format == "parquet":
                used_behind(partial(write_parquet, file=file, metadata=options.metadata), frames)
            elif format == "xlsx":
                write_excel(map(_flattened, frames), file)
            else:
                write = partial(_write_text, file, format, is_gzip, options)
                # Ctrl-C could not end another thread's wait on a pipe.
                escaped = used_behind(write, frames) if file.seekable() else write(frames)
        except pl.exceptions.PolarsError as error:
            raise TableError(f"cannot write {path or 'the output'}: {first_line(error)}") from None
        file.flush()
    if escaped:
        log.warning(
            f"put ' before {counted(escaped, 'cell')} that a spreadsheet would run as a formula;"
            " --no-escape turns this off"
        )


def output_format(path: StrPath | None, asked: str | None) -> tuple[str, bool]:
    """The format to write, and whether to gzip it."""
    name = "" if path is None else Path(path).name.lower()
    is_gzip = name.endswith(".gz")
    extension = Path(name.removesuffix(".gz")).suffix
    format = asked or (FORMATS.get(extension) if extension else "csv")
    if format is None or (is_gzip and format not in ("csv", "tsv")):
        raise TableError(
            f"cannot write {path}: end its name in .csv, .tsv, .csv.gz, .tsv.gz, .parquet or"
            " .xlsx, or give --format"
        )
    return format, is_gzip


def check_output(path: StrPath | None, inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or that is one of the inputs."""
    if path not in (None, STANDARD_STREAM):
        check_writable(path or ".")
    target = _file_identity(path or STANDARD_STREAM, sys.stdout)
    if target and any(each and _file_identity(each, sys.stdin) == target for each in inputs):
        raise TableError(f"{path or 'the output'} is also an input; write to another file")


def _file_identity(path: StrPath, standard: IO[str]) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(standard.fileno() if path == STANDARD_STREAM else path)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


@contextmanager
def _open_output(path: StrPath | None) -> Iterator[IO[bytes]]:
    if path is None or path == STANDARD_STREAM:
        yield sys.stdout.buffer
    elif is_stream(Path(path)):
        with open(path, "ab") as file:
            yield file
    else:
        with whole_file(path) as temporary, temporary.open("wb") as file:
            yield file


def _flattened(batch: pl.DataFrame) -> pl.DataFrame:
    """Turn into text the Parquet types that a cell cannot hold."""
    for column in batch:
        if column.dtype.is_nested():
            if "Binary" in str(column.dtype):  # Polars cannot write it as JSON.
                raise TableError(f"column {column.name!r} holds {column.dtype}; write .parquet")
            as_json = pl.struct(value=column).struct.json_encode()
            inner = as_json.str.strip_prefix('{"value":').str.strip_suffix("}")
            batch = batch.with_columns(pl.when(column.is_not_null()).then(inner).alias(column.name))
        elif column.dtype == pl.Binary:
            batch = batch.with_columns(column.bin.encode("hex"))
        elif column.dtype == pl.Duration:
            batch = batch.with_columns(column.dt.to_string("iso"))
        elif column.dtype in (pl.Categorical, pl.Enum):
            batch = batch.with_columns(column.cast(pl.String))
    return batch


def _write_text(
    file: IO[bytes],
    format: str,
    is_gzip: bool,
    options: WriteOptions,
    batches: Iterator[pl.DataFrame],
) -> int:
    """Returns the number of cells escaped."""
    is_bare = options.bare and format == "tsv"
    escaped = 0

    def write(rows: pl.DataFrame) -> None:
        nonlocal escaped
        # Polars would take a column's name such as "*" for a pattern.
        columns = [column.alias(str(at)) for at, column in enumerate(rows)]
        if options.escape_formulas:
            for at, column in enumerate(columns):
                columns[at], count = _escape_formulas(column)
                escaped += count
        rows = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
        if is_bare:
            rows = rows.with_columns(pl.col(pl.String).str.replace_all(r"[\t\r\n]", " "))
        # Through a buffer, so that a full disk or a closed pipe raises Python's own error.
        buffer = io.BytesIO()
        rows.write_csv(
            buffer,
            include_header=False,
            separator="\t" if format == "tsv" else ",",
            quote_style="never" if is_bare else "necessary",
            compression="gzip" if is_gzip else "uncompressed",
            compression_level=GZIP_LEVEL if is_gzip else None,
        )
        write_through(file, buffer.getbuffer())

    for number, batch in enumerate(map(_flattened, batches)):
        if number == 0 and not is_bare:
            header = [[name or None for name in batch.columns]]
            write(pl.DataFrame(header, dict.fromkeys(batch.columns, pl.String), orient="row"))
        write(batch)
    return escaped


def _escape_formulas(column: pl.Series) -> tuple[pl.Series, int]:
    """The column, and the number of cells changed."""
    if column.dtype != pl.String:
        return column, 0
    # Comparisons read only a prefix, and rule out most cells far faster than a pattern.
    rows = ((column < ".") | ((column >= "=") & (column < "A"))).arg_true()
    suspects = column.gather(rows)
    rows = rows.filter(suspects.str.contains(FORMULA) & ~suspects.str.contains(HARMLESS))
    if rows.is_empty():
        return column, 0
    return column.clone().scatter(rows, "'" + column.gather(rows)), len(rows)

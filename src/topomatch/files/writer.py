"""Write a table in any supported format, whole or not at all."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, cast

import polars as pl

from topomatch.atomic import check_writable, is_stream, whole_file, write_through
from topomatch.files.base import STANDARD_STREAM, StrPath, TableError, counted, first_line, log
from topomatch.files.overlap import used_behind
from topomatch.files.parquet import write_parquet
from topomatch.files.text_output import Encoded, TextFormat, flattened

FORMATS = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".txt": "tsv"}
FORMATS |= {".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx"}
SEPARATORS = {"csv": ",", "tsv": "\t"}


@dataclass(frozen=True)
class WriteOptions:
    format: str | None = None  # By default, the path's extension decides.
    escape_formulas: bool = True
    # The paper's layout: tab-separated text has no header and no quoting.
    bare: bool = False
    metadata: dict[str, str] = field(default_factory=dict)


def write_table(
    batches: pl.DataFrame | Iterable[pl.DataFrame | Encoded],
    path: StrPath | None = None,
    options: WriteOptions | None = None,
) -> None:
    """Write a frame, or one or more batches with one schema. None or "-" is standard output.

    For text, a batch may already be encoded by the output's `text_format`.
    """
    options = options or WriteOptions()
    format, _ = output_format(path, options.format)
    pieces = iter([batches] if isinstance(batches, pl.DataFrame) else batches)
    frames = cast(Iterator[pl.DataFrame], pieces)
    escaped = 0
    with _open_output(path) as file:
        try:
            if text := text_format(path, options):
                write = partial(_write_text, file, text)
                # Ctrl-C could not end another thread's wait on a pipe.
                escaped = used_behind(write, pieces) if file.seekable() else write(pieces)
            elif format == "parquet":
                used_behind(partial(write_parquet, file=file, metadata=options.metadata), frames)
            else:
                from topomatch.files.excel_output import write_excel

                write_excel(map(flattened, frames), file)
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
    if format is None or (is_gzip and format not in SEPARATORS):
        raise TableError(
            f"cannot write {path}: end its name in .csv, .tsv, .csv.gz, .tsv.gz, .parquet or"
            " .xlsx, or give --format"
        )
    return format, is_gzip


def text_format(path: StrPath | None, options: WriteOptions) -> TextFormat | None:
    """None if the output is not text."""
    format, is_gzip = output_format(path, options.format)
    if format not in SEPARATORS:
        return None
    is_bare = options.bare and format == "tsv"
    return TextFormat(SEPARATORS[format], is_gzip, options.escape_formulas, is_bare)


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


def _write_text(
    file: IO[bytes], text: TextFormat, batches: Iterator[pl.DataFrame | Encoded]
) -> int:
    """Returns the number of cells escaped."""
    escaped = 0
    for number, batch in enumerate(batches):
        rows = batch if isinstance(batch, Encoded) else text.encode(batch)
        for piece in [rows] if number else [text.header(rows.columns), rows]:
            write_through(file, piece.data.data)
            escaped += piece.escaped_cells
    return escaped

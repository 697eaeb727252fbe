"""Read and write Parquet a batch at a time."""

from collections.abc import Iterator
from itertools import chain
from typing import IO, cast

import polars as pl
from polars.io.plugins import register_io_source

from topomatch.files.base import Contents, TableError, first_line

BATCH_CELLS = 1 << 20
DAMAGE = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
ROW_GROUP_ROWS = 1 << 17


def read_parquet(stream: IO[bytes]) -> Contents:
    try:
        table = pl.scan_parquet(stream)
        header = table.collect_schema().names()
        height = table.select(pl.len()).collect().item()
        metadata = pl.read_parquet_metadata(stream)
    except DAMAGE as error:
        raise _unreadable(error) from None
    # Without its entry, a GeoParquet file would lose its geometry's meaning.
    kept = {key: value for key, value in metadata.items() if key == "geo"}
    batches = _batches(table, height, max(1, BATCH_CELLS // max(1, len(header))))
    return Contents(header, batches, may_have_padding=False, row_count=height, metadata=kept)


def _batches(table: pl.LazyFrame, height: int, step: int) -> Iterator[pl.DataFrame]:
    # One query a slice, since a single streaming query keeps the whole file mapped.
    try:
        for start in range(0, max(height, 1), step):
            yield table.slice(start, step).collect()
    except DAMAGE as error:
        raise _unreadable(error) from None


def _unreadable(error: BaseException) -> TableError:
    return TableError(f"cannot read this Parquet file: {first_line(error)}")


def write_parquet(
    batches: Iterator[pl.DataFrame], file: IO[bytes], metadata: dict[str, str]
) -> None:
    """Polars draws on `batches` from threads of its own."""
    first = next(batches)
    rows = register_io_source(lambda *_: chain([first], batches), schema=first.schema)
    sink = _Sink(file)
    try:
        rows.sink_parquet(
            cast(IO[bytes], sink), row_group_size=ROW_GROUP_ROWS, metadata=metadata or None
        )
    finally:
        if sink.error:
            raise sink.error from None


class _Sink:
    """Keeps a write's error, such as a full disk, which Polars would turn into one of its own."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self.file.write(data)
        except OSError as error:
            self.error = error
            raise

    def flush(self) -> None:
        """The file's owner flushes it."""

"""Turn rows into CSV or TSV, and Parquet's richer types into what a cell can hold."""

import io
from dataclasses import dataclass

import numpy as np
import polars as pl

from topomatch.files.base import TableError

GZIP_LEVEL = 3

FORMULA = r"^\s*[=+\-@]"
# Signed numbers however they are grouped, and a lone dash, are no formulas.
HARMLESS = r"^\s*(?:[+-](?:[.,]?\d[\d.,\s']*(?:[eE][+-]?\d+)?\s*[%°]?)?|-+)\s*$"


@dataclass(frozen=True)
class Encoded:
    """Rows as they go into the file. Pieces join end to end, gzipped ones too."""

    data: np.ndarray  # Of bytes, which a cluster passes on without copies.
    columns: list[str]
    height: int
    escaped_cells: int


@dataclass(frozen=True)
class TextFormat:
    separator: str
    is_gzip: bool
    escapes_formulas: bool
    is_bare: bool  # No header and no quoting.

    def header(self, columns: list[str]) -> Encoded:
        rows = [] if self.is_bare else [[name or None for name in columns]]
        return self.encode(pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row"))

    def encode(self, batch: pl.DataFrame) -> Encoded:
        columns, escaped = {}, 0
        for at, column in enumerate(flattened(batch)):
            column = column.alias("")  # Polars would take a name such as "*" for a pattern.
            if self.escapes_formulas and column.dtype == pl.String:
                column, count = _escape_formulas(column)
                escaped += count
            if self.is_bare and column.dtype == pl.String:
                column = column.str.replace_all(r"[\t\r\n]", " ")
            columns[str(at)] = column
        buffer = io.BytesIO()
        pl.DataFrame(columns).write_csv(
            buffer,
            include_header=False,
            separator=self.separator,
            time_format="%H:%M:%S%.f",
            quote_style="never" if self.is_bare else "necessary",
            compression="gzip" if self.is_gzip else "uncompressed",
            compression_level=GZIP_LEVEL if self.is_gzip else None,
        )
        data = np.frombuffer(buffer.getbuffer(), np.uint8)
        return Encoded(data, batch.columns, batch.height, escaped)


def flattened(batch: pl.DataFrame) -> pl.DataFrame:
    """Turn into text the Parquet types that a cell cannot hold."""
    return pl.DataFrame(
        {column.name: _flat(column.alias("value"), column.name) for column in batch}
    )


def _flat(column: pl.Series, name: str) -> pl.Series:
    if isinstance(column.dtype, pl.BaseExtension):  # Such as GeoArrow's.
        if column.dtype.ext_name() == "pandas.period":  # Stored as a count, not as a date.
            raise TableError(f"column {name!r} holds pandas' periods; write .parquet")
        column = column.ext.storage()
    if column.dtype.is_nested():
        if "Binary" in str(column.dtype):  # Polars cannot write it as JSON.
            raise TableError(f"column {name!r} holds {column.dtype}; write .parquet")
        as_json = column.to_frame().to_struct().struct.json_encode()
        inner = as_json.str.strip_prefix('{"value":').str.strip_suffix("}")
        return inner.set(column.is_null(), None)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    return column


def _escape_formulas(column: pl.Series) -> tuple[pl.Series, int]:
    """The column, and the number of cells changed."""
    # Comparisons read only a prefix, and rule out most cells far faster than a pattern.
    rows = ((column < ".") | ((column >= "=") & (column < "A"))).arg_true()
    suspects = column.gather(rows)
    rows = rows.filter(suspects.str.contains(FORMULA) & ~suspects.str.contains(HARMLESS))
    if rows.is_empty():
        return column, 0
    return column.clone().scatter(rows, "'" + column.gather(rows)), len(rows)

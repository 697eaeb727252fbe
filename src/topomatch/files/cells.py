"""Find a column by name, and read its cells as names, numbers or labels."""

from collections.abc import Iterable, Sequence

import polars as pl

from topomatch.columns import MAX_NAME_LENGTH
from topomatch.files.base import TableError, log
from topomatch.files.header import column_key
from topomatch.labels import NUMBERS

MAX_LISTED_COLUMNS = 60
# What a spreadsheet shows, and saves in CSV, for a formula that failed.
ERRORS = ["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
ERRORS += ["#NV", "#N/D", "#N/B", "#Н/Д"]  # #N/A in other languages.
# How R and NumPy write a missing value. As a name or a code, NA is text like any other.
MISSING_NUMBERS = ["NA", "NaN", "nan"]


def find_column(columns: Sequence[str], name: str) -> str:
    """The column that a user means by `name`: its name in any case, or its position from 1."""
    return columns[column_position(columns, name)]


def column_position(columns: Sequence[str], name: str) -> int:
    for key in (str.strip, lambda each: each.strip().casefold(), column_key):
        found = [at for at, column in enumerate(columns) if key(column) == key(name)]
        if len(found) == 1:
            return found[0]
        if found:
            positions = " and ".join(str(at + 1) for at in found)
            raise TableError(f"columns {positions} are each called {name!r}; give a position")
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return int(name) - 1
    raise TableError(f"there is no column {name!r}; the columns are {listed(columns)}")


def listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(column[:80]) for column in columns[:MAX_LISTED_COLUMNS])
    return shown + (", ..." if len(columns) > MAX_LISTED_COLUMNS else "")


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or `name_2` and so on if it is taken. SQL and GIS programs ignore case."""
    used = {each.casefold() for each in taken}
    candidate, number = name, 1
    while candidate.casefold() in used:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def add_columns(frame: pl.DataFrame, added: pl.DataFrame, *, report: bool = True) -> pl.DataFrame:
    """Both side by side. An added column whose name is taken gets another, which is reported."""
    taken = frame.columns
    for name in added.columns:
        taken.append(free_name(name, taken))
        if report and taken[-1] != name:
            log.warning(f"the input has a column {name!r}, so the new one is called {taken[-1]!r}")
    return frame.hstack(
        [each.alias(name) for each, name in zip(added, taken[frame.width :], strict=True)]
    )


def text(column: pl.Series) -> pl.Series:
    """The cells as text without outer spaces; an empty cell or a spreadsheet's error is null."""
    return _nameless_text(column).alias(column.name)


def _nameless_text(column: pl.Series) -> pl.Series:
    """Polars would take a column's name such as "*" for a pattern."""
    try:
        cells = column.alias("").cast(pl.String).str.strip_chars()
    except pl.exceptions.PolarsError:
        raise TableError(f"column {column.name!r} holds {column.dtype}, not text") from None
    # Comparing reads only a prefix, and rules out nearly every cell.
    rows = (cells < "$").arg_true()
    rows = rows.filter(cells.gather(rows).is_in(["", *ERRORS]))
    return cells if rows.is_empty() else cells.scatter(rows, None)


def _number_text(column: pl.Series) -> pl.Series:
    cells = _nameless_text(column)
    return cells.set(cells.is_in(MISSING_NUMBERS), None)


def names(column: pl.Series, rows_before: int = 0) -> pl.Series:
    """As `text`, and a name past the length limit is refused with its row."""
    cells = _nameless_text(column)
    if (cells.str.len_bytes() > MAX_NAME_LENGTH).any():
        problem = f"is longer than the limit of {MAX_NAME_LENGTH:,} characters for a name"
        _refuse_any(column, cells.str.len_chars() > MAX_NAME_LENGTH, rows_before, problem)
    return cells.alias(column.name)


def numbers(column: pl.Series, rows_before: int = 0) -> pl.Series:
    """Finite Float64 or null. A decimal comma is read, unless it could mark thousands."""
    values, is_bad = parse_numbers(column)
    _refuse_any(column, is_bad, rows_before, "is not a plain number such as -1234.5")
    return values.alias(column.name)


def parse_numbers(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The values of `numbers`, and which cells it would refuse."""
    cells = _number_text(column)
    if column.dtype.is_numeric():
        values = column.alias("").cast(pl.Float64).fill_nan(None)
    elif (values := cells.cast(pl.Float64, strict=False)).null_count() > cells.null_count():
        plain = cells.str.normalize("NFKC").str.replace("−", "-", literal=True)
        has_comma = plain.str.contains(r"^[-+]?\d+,\d+$")
        could_be_thousands = plain.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$")
        if (has_comma & ~could_be_thousands).any() and not plain.str.contains(r"\.").any():
            plain = plain.str.replace(",", ".", literal=True)
        values = plain.cast(pl.Float64, strict=False)
    return values, cells.is_not_null() & ~values.is_finite().fill_null(False)


def labels(column: pl.Series, rows_before: int = 0) -> pl.Series:
    """The cells as Boolean: whether the pair is a match. An empty cell is null."""
    cells = _number_text(column)
    codes = cells.str.to_lowercase().replace_strict(NUMBERS, default=None, return_dtype=pl.Int8)
    if codes.null_count() > cells.null_count():  # Such as 1.00 and 1E+00.
        number = cells.str.normalize("NFKC").cast(pl.Float64, strict=False)
        codes = codes.fill_null(number.replace_strict([1, 0, -1], [1, 0, -1], default=None))
    # Beside 0, a -1 tends to mean "not labelled yet", so it is refused.
    values = (codes == 1).set(codes == -1, None) if (codes == 0).any() else codes == 1
    problem = "is not a label; use 1 and 0, true and false, or yes and no"
    _refuse_any(column, cells.is_not_null() & values.is_null(), rows_before, problem)
    return values.alias(column.name)


def _refuse_any(column: pl.Series, is_bad: pl.Series, rows_before: int, problem: str) -> None:
    if is_bad.any():
        at = is_bad.arg_true()[0]
        cell = str(column[at]).strip()
        shown = cell if len(cell) <= 40 else cell[:40] + "..."
        where = f"data row {rows_before + at + 1}, column {column.name!r}"
        raise TableError(f"{where}: {shown!r} {problem}")

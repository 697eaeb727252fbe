"""Columns of ids and attributes, of any type, held as codes into their distinct values.

Only NumPy is used, because Polars can hang in a forked child.
"""

import datetime
import decimal
import re
import sys
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from topomatch import storage
from topomatch._kernels import index_build

MISSING = -1
POLARS_NUMBER = re.compile(r"(U?Int|Float)(8|16|32|64)")
ARROW_NUMBER = re.compile(r"u?int(8|16|32|64)|float|double")
# How values that are not plain numbers are saved as text, and read back.
TEXT_FORMS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "str": (str, str, str),
    "int": (int, str, int),
    "float": (float, str, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
}


@dataclass(frozen=True)
class Coded:
    """Element i is `values[codes[i]]`, or is missing."""

    codes: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, column: Any) -> "Coded":
        """Numbers keep their NumPy type; None, NaN and their kin are missing."""
        items = _items(column)
        if isinstance(items, np.ndarray):
            # Rows of one place come together, so only the first of each run needs sorting.
            starts = np.flatnonzero(np.r_[True, items[1:] != items[:-1]][: len(items)])
            values, codes = np.unique(items[starts], return_inverse=True)
            codes = np.repeat(codes.astype(np.int32), np.diff(starts, append=len(items)))
            if values.dtype.kind == "f" and np.isnan(values[-1:]).any():
                values = values[:-1]
                codes[codes == len(values)] = MISSING
            return cls(codes, values)
        try:
            numbers = dict(zip(dict.fromkeys(items), count(), strict=False))
            codes = np.fromiter(map(numbers.__getitem__, items), np.int32, len(items))
            items = list(numbers)
        except TypeError:  # Lists and the like cannot be hashed, so each stands alone.
            codes = np.arange(len(items), dtype=np.int32)
        is_present = np.array([type(item) is str or not _is_missing(item) for item in items], bool)
        if not is_present.all():
            codes = np.where(is_present, np.cumsum(is_present, dtype=np.int32) - 1, MISSING)[codes]
            items = [item for item, keep in zip(items, is_present, strict=True) if keep]
        return cls(codes, _narrowest(items))

    def take(self, positions: np.ndarray) -> "Coded":
        """A position of -1 gives a missing element."""
        return Coded(take(self.codes, positions, MISSING), self.values)

    def array(self) -> np.ndarray:
        """The elements in their own type, or as objects with None if any is missing."""
        is_missing = self.codes == MISSING
        if not is_missing.any():
            return self.values[self.codes]
        result = np.full(self.codes.shape, None, object)
        result[~is_missing] = self.values[self.codes[~is_missing]]
        return result

    def floats(self, label: str) -> np.ndarray:
        """The elements as float64, with NaN where one is missing or blank."""
        if self.values.dtype != object:
            return take(self.values.astype(np.float64), self.codes, np.nan)
        if set(map(type, self.values)) == {str}:
            return take(_as_in_files(self.values, label), self.codes, np.nan)
        numbers = np.full(len(self.values), np.nan)
        for code, value in enumerate(self.values):
            try:
                numbers[code] = float(value) if str(value).strip() else np.nan
            except (TypeError, ValueError, OverflowError):
                raise ValueError(f"the {label} {value!r} is not a number") from None
        return take(numbers, self.codes, np.nan)

    def pack(self, label: str) -> storage.Contents:
        # The narrowest type that holds every code.
        codes = self.codes.astype(np.min_scalar_type(-max(1, len(self.values))))
        if self.values.dtype != object:
            return storage.Contents({}, {"codes": codes, "values": self.values})
        types = list(set(map(type, self.values)))
        forms = {}
        for each in types:
            fitting = [form for form, (base, _, _) in TEXT_FORMS.items() if issubclass(each, base)]
            if not fitting or each is bool:
                raise ValueError(f"cannot save {label}, which holds a {each.__name__}")
            forms[each] = fitting[0]
        names = sorted(set(forms.values()))
        data, offsets = index_build.encode(
            [TEXT_FORMS[forms[type(value)]][1](value) for value in self.values]
        )
        kinds = np.array([names.index(forms[type(value)]) for value in self.values], np.uint8)
        arrays = {"codes": codes, "text": data, "offsets": offsets, "forms": kinds}
        return storage.Contents({"forms": names}, arrays)

    @classmethod
    def unpack(cls, contents: storage.Contents) -> "Coded":
        values = contents.arrays.get("values")
        values = _unpack_texts(contents) if values is None else values
        codes = contents.arrays.get("codes")
        if (
            codes is None
            or (codes.ndim, values.ndim, codes.dtype.kind) != (1, 1, "i")
            or (len(codes) and not MISSING <= codes.min() <= int(codes.max()) < len(values))
        ):
            raise contents.damaged("a column's codes are out of range")
        return cls(codes, values)


def _as_in_files(texts: np.ndarray, label: str) -> np.ndarray:
    """A gazetteer keeps its columns as typed, decimal commas and `#N/A` included."""
    import polars as pl

    from topomatch.files.cells import parse_numbers

    numbers, is_bad = parse_numbers(pl.Series(texts.tolist()))
    if is_bad.any():
        raise ValueError(f"the {label} {texts[is_bad.arg_true()[0]]!r} is not a number")
    return numbers.to_numpy()


def take(values: np.ndarray, positions: np.ndarray, fill: float) -> np.ndarray:
    """`values[positions]`, with `fill` where a position is -1."""
    if not len(values):
        return np.full(positions.shape, fill, values.dtype)
    result = values[positions]
    result[positions < 0] = fill
    return result


def is_scalar(value: Any) -> bool:
    is_sized = hasattr(value, "__len__") or hasattr(value, "__arrow_c_stream__")
    return isinstance(value, str | bytes) or not is_sized or getattr(value, "ndim", 1) == 0


def named_columns(table: Any) -> dict[Any, Any]:
    """The columns of a mapping, or of a pandas, Polars or Arrow table."""
    if isinstance(table, Mapping):
        return dict(table)
    names = getattr(
        table, "column_names" if hasattr(type(table), "column_names") else "columns", None
    )
    if names is None:
        raise TypeError(f"expected a table or a mapping of columns, not a {type(table).__name__}")
    if len(set(names)) < len(names):
        raise ValueError("two columns of the table have the same name")
    return {name: table[name] for name in names}


def pick(columns: Mapping[Any, Any], name: Any, owner: str) -> Any:
    if name not in columns:
        listed = ", ".join(map(repr, columns)) or "none"
        raise ValueError(f"{owner} has no column {name!r}; its columns are {listed}")
    return columns[name]


def _items(column: Any) -> np.ndarray | list[Any]:
    """An array if the column is of plain numbers, and otherwise a list."""
    if is_scalar(column) or isinstance(column, set | Mapping):
        raise TypeError(f"expected a column, not a {type(column).__name__}")
    if isinstance(column, list | tuple | range):
        return list(column)
    if getattr(column, "ndim", 1) != 1:
        raise ValueError(f"expected a column, not an array of shape {column.shape}")
    if hasattr(column, "mask") and isinstance(column, np.ma.MaskedArray):  # np.ma loads slowly.
        return column.tolist()
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype):
        if dtype.kind in "biuf":
            return np.asarray(column)
        if dtype.kind == "M":  # Finer units would turn into integers.
            column = column.astype("M8[us]") if dtype == "M8[ns]" else column
    elif hasattr(column, "has_nulls") and POLARS_NUMBER.fullmatch(str(dtype)):
        return column.to_list() if column.has_nulls() else column.to_numpy()
    elif hasattr(column, "to_pylist") and ARROW_NUMBER.fullmatch(str(getattr(column, "type", ""))):
        return column.to_pylist() if column.null_count else np.asarray(column)
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return getattr(column, method)()
    return list(column)


def _is_missing(item: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if item is None or (pandas and (item is pandas.NA or item is pandas.NaT)):
        return True
    return isinstance(item, float | np.floating) and item != item


def _narrowest(items: list[Any]) -> np.ndarray:
    """Numbers of one type go in an array of that type, and anything else stays an object."""
    types = set(map(type, items))
    if len(types) == 1 and issubclass(*types, (int, float, np.number, np.bool_)):  # type: ignore[call-arg]
        try:
            return np.array(items, *types)
        except OverflowError:
            pass
    return np.fromiter(items, object, len(items))


def _unpack_texts(contents: storage.Contents) -> np.ndarray:
    data, offsets = contents.array("text", np.uint8), contents.array("offsets", np.int64)
    kinds = contents.array("forms", np.uint8)
    if (
        len(offsets) != len(kinds) + 1
        or (offsets[0], offsets[-1]) != (0, len(data))
        or (offsets[1:] < offsets[:-1]).any()
    ):
        raise contents.damaged("a column's offsets are out of order")
    forms = contents.field("forms", list)
    try:
        items: list[Any] = index_build.decode(data, offsets, np.arange(len(kinds)))
        if forms != ["str"]:
            parsers = [TEXT_FORMS[form][2] for form in forms]
            items = [parsers[kind](text) for kind, text in zip(kinds.tolist(), items, strict=True)]
    except (ValueError, ArithmeticError, LookupError, TypeError):
        raise contents.damaged("a column's values cannot be read") from None
    return np.fromiter(items, object, len(items))

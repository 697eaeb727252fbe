"""Conditions on the places that a query may find: equal columns, and distance from a point."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np

from topomatch._kernels import index_search
from topomatch.search.attributes import Attributes
from topomatch.search.groups import stable_order
from topomatch.search.index import Index
from topomatch.search.values import Coded, is_scalar, pick, take

ANY = index_search.ANY_CODE
NOWHERE = -3  # The code of a value that no place has.
EARTH_RADIUS_KM = 6371.0088
# Two centimetres, so that rounding does not shut out a place that lies on the limit.
CHORD_SLACK = 3e-9
# In degrees, a comma can only be a decimal mark.
SIGNS = str.maketrans(",−", ".-")

log = logging.getLogger("topomatch")


@dataclass(frozen=True)
class EqualColumn:
    numbers: dict[str, int]  # By comparable form.
    codes: np.ndarray  # By entry; -1 is missing.
    order: np.ndarray  # Entries by rising code.
    starts: np.ndarray  # Where each code starts in `order`.


@dataclass(frozen=True)
class Conditions:
    """One row a query."""

    names: list[str]
    wanted: np.ndarray
    balls: np.ndarray  # As in the Filter struct; NaN for no limit.

    def take(self, rows: np.ndarray) -> "Conditions":
        return Conditions(self.names, self.wanted[rows], self.balls[rows])

    def group_numbers(self) -> np.ndarray:
        """A number for each row, equal where the conditions are."""
        numbers = np.zeros(len(self.wanted), np.int64)
        for column in (*self.wanted.T, *self.balls.view(np.int64).T):
            if (column != column[:1]).any():
                values, codes = np.unique(column, return_inverse=True)
                numbers = np.unique(numbers * len(values) + codes, return_inverse=True)[1]
        return numbers


class Filters:
    """Look-up tables over a gazetteer's entries, each made when a search first needs it."""

    def __init__(self, index: Index, columns: Attributes, coordinates: list[str]) -> None:
        self._index = index
        self._columns = columns
        self._coordinates = coordinates
        self._equal: dict[str, EqualColumn] = {}
        self._reported: set[str] = set()

    def conditions(
        self, count: int, where: Mapping[str, Any] | None, near: Any, within_km: Any
    ) -> Conditions | None:
        if (near is None) != (within_km is None):
            raise ValueError("give both a point and a distance (near and within_km), or neither")
        if not where and near is None:
            return None
        names = list(where or ())
        wanted = np.empty((count, len(names)), np.int32)
        for at, (name, values) in enumerate((where or {}).items()):
            wanted[:, at] = self._wanted_codes(name, _for_each(values, count, f"where[{name!r}]"))
        balls = np.full((count, 4), np.nan)
        if near is not None:
            if not self._coordinates:
                raise ValueError(
                    "the gazetteer has no columns latitude and longitude; name its coordinates"
                )
            if is_scalar(near) or len(near) != 2:
                raise ValueError("near must be a pair: (latitudes, longitudes)")
            limits = _for_each(within_km, count, "within_km").floats("within_km")
            if (limits < 0).any():
                raise ValueError("within_km must not be negative")
            latitudes, longitudes = (_for_each(values, count, "near") for values in near)
            balls[:, :3] = _unit_vectors(latitudes, longitudes)
            chords = 2 * np.sin(np.minimum(limits / EARTH_RADIUS_KM, np.pi) / 2)
            balls[:, 3] = (chords + CHORD_SLACK) ** 2
            balls[np.isnan(balls).any(axis=1)] = np.nan
        return Conditions(names, wanted, balls)

    def restrict(self, queries: index_search.Queries, conditions: Conditions) -> None:
        """Gives the kernel the conditions, and for each query the fewest entries to try."""
        columns = [self._column(name) for name in conditions.names]
        orders = [column.order for column in columns]
        spans = []
        for column, codes in zip(columns, conditions.wanted.T, strict=True):
            ends = take(column.starts[1:], np.maximum(codes, -1), 0)
            spans.append((codes != ANY, take(column.starts, np.maximum(codes, -1), 0), ends))
        points, entry_points = np.empty((0, 3)), np.empty(0, np.int32)
        has_ball = ~np.isnan(conditions.balls[:, 0])
        if has_ball.any():
            points, order, entry_points = self._points
            height, reach = conditions.balls[:, 2], np.sqrt(conditions.balls[:, 3])
            orders.append(order)
            spans.append((has_ball, *self._heights.searchsorted([height - reach, height + reach])))
        possible = np.tile([-1, 0, 2**31], (len(has_ball), 1))
        for number, (applies, starts, ends) in enumerate(spans):
            is_fewer = applies & (ends - starts < possible[:, 2] - possible[:, 1])
            possible[is_fewer] = np.c_[np.full(len(starts), number), starts, ends][is_fewer]
        queries.restrict(
            self._index.entry_keys,
            [column.codes for column in columns],
            conditions.wanted,
            points,
            entry_points,
            conditions.balls,
            orders,
            possible,
        )

    def _wanted_codes(self, name: str, values: Coded) -> np.ndarray:
        numbers = self._column(name).numbers
        forms = list(map(comparable, values.values.tolist()))
        codes = np.array([numbers.get(form, NOWHERE) if form else ANY for form in forms], np.int32)
        if NOWHERE in codes and name not in self._reported:
            self._reported.add(name)
            unknown = ", ".join(map(repr, values.values[codes == NOWHERE][:3].tolist()))
            known = ", ".join(map(repr, self._columns[name].values[:3].tolist()))
            log.warning(
                f"no place has {name} {unknown}, so such rows match nothing;"
                f" the gazetteer has values such as {known}"
            )
        return take(codes, values.codes, ANY)

    def _column(self, name: str) -> EqualColumn:
        if name not in self._equal:
            pick(self._columns, name, "the gazetteer")
            column = self._columns.at(name, self._index.rows, self._index.places)
            forms = Coded.of([comparable(value) or None for value in column.values.tolist()])
            codes = take(forms.codes, column.codes, -1)
            order = stable_order(codes + 1).astype(np.int32)
            starts = np.bincount(codes + 1, minlength=len(forms.values) + 1).cumsum()
            numbers = {form: number for number, form in enumerate(forms.values)}
            self._equal[name] = EqualColumn(numbers, codes, order, starts)
        return self._equal[name]

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Unit vectors from south to north, the entry of each, and the vector of each entry."""
        rows, places = self._index.rows, self._index.places
        latitudes, longitudes = (self._columns.at(name, rows, places) for name in self._coordinates)
        points = _unit_vectors(latitudes, longitudes, "gazetteer's ")
        order = np.argsort(points[:, 2]).astype(np.int32)
        entry_points = np.empty_like(order)
        entry_points[order] = np.arange(len(order))
        return points[order], order, entry_points

    @cached_property
    def _heights(self) -> np.ndarray:
        return self._points[0][:, 2].copy()


def usual_coordinates(columns: Iterable[str]) -> list[str]:
    """The columns whose names say latitude and longitude, or none."""
    named = {column.strip().lower(): column for column in columns}
    found = [
        next((named[name] for name in names if name in named), "")
        for names in (("latitude", "lat"), ("longitude", "lon", "lng", "long"))
    ]
    return found if all(found) else []


def comparable(value: Any) -> str:
    """Case and outer spaces do not count, nor does the type: 7, 7.0 and "7" are equal."""
    if isinstance(value, float) and math.isfinite(value) and value.is_integer():
        value = int(value)
    return str(value).strip().casefold()


def _radians(column: Coded, label: str, limit: int) -> np.ndarray:
    if column.values.dtype == object:
        texts = [normalize("NFKC", str(value)).translate(SIGNS) for value in column.values]
        column = Coded(column.codes, np.array(texts, object))
    degrees = column.floats(label)
    is_bad = np.abs(degrees) > limit
    if is_bad.any():
        raise ValueError(
            f"the {label} {degrees[is_bad][0]:g} is not between -{limit} and {limit};"
            " give degrees, with the latitude first"
        )
    return np.radians(degrees)


def _unit_vectors(latitudes: Coded, longitudes: Coded, whose: str = "") -> np.ndarray:
    north = _radians(latitudes, f"{whose}latitude", 90)
    east = _radians(longitudes, f"{whose}longitude", 360)
    return np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]


def _for_each(values: Any, count: int, label: str) -> Coded:
    """One value for each query; a single value stands for all."""
    if is_scalar(values):
        return Coded.of([values]).take(np.zeros(count, np.int32))
    column = Coded.of(values)
    if len(column.codes) != count:
        raise ValueError(f"there are {count:,} queries, but {label} has {len(column.codes):,} rows")
    return column

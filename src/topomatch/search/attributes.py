"""What a gazetteer holds beside its names: ids, columns and coordinates."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from topomatch import storage
from topomatch.search.values import MISSING, Coded


class Attributes(Mapping[str, Coded]):
    """Named columns, each with one element a row or, if that loses nothing, one a place.

    Those of a saved index are unpacked when first used.
    """

    def __init__(
        self, columns: dict[str, Coded | storage.Contents], row_count: int, place_count: int
    ) -> None:
        self._columns = columns
        self.row_count = row_count
        self.place_count = place_count

    @classmethod
    def of(cls, columns: Mapping[Any, Any], places: np.ndarray, place_count: int) -> "Attributes":
        kept: dict[str, Coded | storage.Contents] = {}
        for name, column in zip(map(str, columns), map(Coded.of, columns.values()), strict=True):
            if len(column.codes) != len(places):
                raise ValueError(
                    f"there are {len(places):,} names, but {name!r} has {len(column.codes):,} rows"
                )
            by_place = np.full(
                place_count + 1, MISSING, np.int32
            )  # The last is for rows with no id.
            by_place[places] = column.codes
            is_by_place = place_count < len(places) and (by_place[places] == column.codes).all()
            kept[name] = Coded(by_place[:-1], column.values) if is_by_place else column
        return cls(kept, len(places), place_count)

    def __getitem__(self, name: str) -> Coded:
        column = self._columns[name]
        if isinstance(column, storage.Contents):
            contents, column = column, Coded.unpack(column)
            if len(column.codes) not in (self.row_count, self.place_count):
                raise contents.damaged(f"its column {name!r} has the wrong length")
            self._columns[name] = column
        return column

    def __contains__(self, name: Any) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def at(self, name: str, rows: np.ndarray, places: np.ndarray) -> Coded:
        """The column's elements for these rows, whose places are given too."""
        column = self[name]
        return column.take(rows if len(column.codes) == self.row_count else places)

    def pack(self) -> storage.Contents:
        parts = storage.join(
            **{str(at): self[name].pack(f"the column {name!r}") for at, name in enumerate(self)}
        )
        return storage.Contents({**parts.meta, "names": list(self)}, parts.arrays)

    @classmethod
    def unpack(cls, contents: storage.Contents, row_count: int, place_count: int) -> "Attributes":
        names = contents.field("names", list)
        if not all(isinstance(name, str) for name in names):
            raise contents.damaged("a column's name is not text")
        columns: dict[str, Coded | storage.Contents] = {
            name: contents.section(str(at)) for at, name in enumerate(names)
        }
        return cls(columns, row_count, place_count)

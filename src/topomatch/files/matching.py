"""Matching as a job on a table of names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from topomatch.files import cells
from topomatch.files.base import log
from topomatch.files.jobs import Work
from topomatch.files.reader import Table
from topomatch.search import Gazetteer, frames
from topomatch.search.settings import MAX_K, USUAL_K, Options, Settings, check_count

PLACES_IN_BATCH = 500_000


@dataclass(frozen=True)
class Matching:
    """The arguments of `Gazetteer.match`, with columns named as a user would name them."""

    column: str = "name"
    k: int = 1
    keep: Sequence[str] = ()
    where: Mapping[str, str] = field(default_factory=dict)
    near: Sequence[str] | None = None
    within_km: float | None = None
    options: Options = field(default_factory=Options)

    def __post_init__(self) -> None:
        check_count("k", self.k, MAX_K)
        Settings(**self.options)

    @property
    def max_rows(self) -> int:
        """Each row of a batch holds k places, so a large k means small batches."""
        return PLACES_IN_BATCH // max(self.k, USUAL_K)

    @property
    def wanted(self) -> Sequence[str]:
        return [self.column, *self.where.values(), *(self.near or ())]

    def bind(self, table: Table) -> Work:
        return partial(self._match, {name: table.column(name) for name in self.wanted})

    def _match(
        self,
        columns: dict[str, str],
        batch: pl.DataFrame,
        rows_before: int,
        gazetteer: Gazetteer,
        threads: int | None,
    ) -> pl.DataFrame:
        near = [cells.numbers(batch[columns[name]], rows_before) for name in self.near or ()]
        options: Options = {**self.options, "threads": threads}
        found = gazetteer.search(
            cells.names(batch[columns[self.column]], rows_before),
            self.k,
            where={ours: batch[columns[theirs]] for ours, theirs in self.where.items()},
            near=(near[0], near[1]) if near else None,
            within_km=self.within_km,
            **options,
        )
        if rows_before == 0 and found.exact_in_review and not options.get("trust_exact"):
            log.warning(
                "some exact names are marked review, as the gazetteer has many like them;"
                " narrow it with --where or --near, or give --trust-exact"
            )
        return frames.join(batch, found, self.keep, report=rows_before == 0)

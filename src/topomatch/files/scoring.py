"""Scoring as a job on a table of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from topomatch import engine
from topomatch.columns import as_column
from topomatch.files import cells
from topomatch.files.base import log
from topomatch.files.jobs import Work
from topomatch.files.labelled import NAME_COLUMNS, pair_columns
from topomatch.files.reader import Table
from topomatch.model import Model

SCORES_IN_BATCH = 2_000_000


@dataclass(frozen=True)
class Scoring:
    """Adds `score`, `match` and a column for each metric. A pair that lacks a name gets nulls."""

    columns: Sequence[str] | None = None
    metrics: Sequence[str] = ()
    threshold: float = 0.5

    def __post_init__(self) -> None:
        if self.columns is not None and (isinstance(self.columns, str) or len(self.columns) != 2):
            raise ValueError(f"columns must name two columns, not {self.columns!r}")
        if not 0 <= self.threshold <= 1:
            raise ValueError(f"the threshold must be from 0 to 1, not {self.threshold}")
        if self.metrics:
            engine.metric_stage(self.metrics)  # Refuses an unknown one before any work.

    @property
    def max_rows(self) -> int:
        """Short rows come many to a block, and each metric adds a long number to every one."""
        return SCORES_IN_BATCH // max(1 + len(self.metrics), 4)

    @property
    def wanted(self) -> Sequence[str]:
        return self.columns or NAME_COLUMNS

    def bind(self, table: Table) -> Work:
        return partial(self._score, pair_columns(table, self.columns))

    def _score(
        self,
        columns: tuple[str, str],
        batch: pl.DataFrame,
        rows_before: int,
        model: Model,
        threads: int | None,
    ) -> pl.DataFrame:
        a, b = (as_column(cells.names(batch.get_column(name), rows_before)) for name in columns)
        score = pl.Series(model.score(a, b, threads=threads), nan_to_null=True)
        if score.has_nulls():
            log.warning("rows that lack a name were kept, with no score")
        added = {"score": score, "match": score >= self.threshold}
        if self.metrics:
            values = engine.run(a, b, [engine.metric_stage(self.metrics)], threads=threads)
            for at, name in enumerate(self.metrics):
                added[name] = pl.Series(values[:, at], nan_to_null=True)
        return cells.add_columns(batch, pl.DataFrame(added), report=rows_before == 0)

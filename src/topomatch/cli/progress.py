"""Progress on standard error, shown only on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

    from topomatch.files import Table

# Takes the fraction done, or None if that is unknown, and a few words on where the work stands.
Update = Callable[[float | None, str], None]


@contextmanager
def progress(description: str, *, show: bool = True) -> Iterator[Update]:
    """A bar that lasts as long as the block. Until it is given a fraction, it pulses."""
    if not (show and sys.stderr.isatty()):
        yield lambda fraction, detail: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn(description, markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda fraction, detail: bar.update(
            task, description=detail, completed=fraction, total=None if fraction is None else 1
        )


@contextmanager
def tracked_batches(
    table: Table, description: str, output: str | None
) -> Iterator[Iterator[pl.DataFrame]]:
    """The table's batches, with a bar unless the rows themselves go to the terminal."""
    with progress(description, show=output not in (None, "-") or not sys.stdout.isatty()) as update:

        def batches() -> Iterator[pl.DataFrame]:
            for batch in table.batches():
                yield batch
                update(table.fraction_read(), f"{table.rows_before + batch.height:,} rows")

        yield batches()

"""Progress on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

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

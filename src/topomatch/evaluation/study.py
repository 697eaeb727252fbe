"""What the two studies share."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import polars as pl

from topomatch import atomic
from topomatch.storage import FilePath

# Takes the fraction done, and the name of the step that begins.
Progress = Callable[[float, str], object]


@dataclass(frozen=True)
class Table:
    title: str
    frame: pl.DataFrame
    note: str = ""


@dataclass(frozen=True)
class Study:
    """Tables of results, as Polars frames. `print(study)` shows the main ones."""

    def tables(self) -> list[Table]:
        raise NotImplementedError

    def figures(self) -> dict[str, list[Any]]:
        """Matplotlib figures, under the title of the table that they go with."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Everything, in types that JSON has."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: value.fill_nan(None).to_dicts() if isinstance(value, pl.DataFrame) else value
            for name, value in values.items()
        }

    def write_report(self, path: FilePath, title: str = "topomatch evaluation") -> None:
        """One HTML page with every table and plot in it. Needs the extra `plot`."""
        from topomatch.evaluation.render import as_html

        page = as_html(title, self.tables(), self.figures())
        with atomic.whole_file(path) as temporary:
            temporary.write_text(page, "utf-8", "replace")

    def __str__(self) -> str:
        from topomatch.evaluation.render import as_text

        return as_text(self.tables())

"""What the readers and writers of every format share."""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import polars as pl

StrPath = str | os.PathLike[str]
STANDARD_STREAM = "-"

# Whatever is left out or renamed is reported here, and so reaches standard error by default.
log = logging.getLogger("topomatch")


class TableError(ValueError):
    """A table cannot be read or written; the message says why."""


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    separator: str | None = None
    has_header: bool = True
    sheet: str | None = None


@dataclass(frozen=True)
class Unparsed:
    """Rows of text that are counted, and none of them empty. A cluster sends them as they are."""

    height: int
    parse: Callable[[], pl.DataFrame]


Batch = pl.DataFrame | Unparsed


def parsed(batch: Batch) -> pl.DataFrame:
    return batch.parse() if isinstance(batch, Unparsed) else batch


@dataclass
class Contents:
    """A file's rows as its format's reader finds them: at least one batch, columns by position."""

    header: list[str]
    batches: Iterator[Batch]
    layout: str | None = None
    title_lines: int = 0
    has_header_row: bool = False
    # People edit text files and sheets, so these may have empty rows and columns as padding.
    may_have_padding: bool = True
    row_count: int | None = None
    metadata: dict[str, str] = field(default_factory=dict)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_line(error: BaseException) -> str:
    """A library's message without the advice about its own arguments that follows."""
    return str(error).strip().partition("\n")[0]

"""Tables of pairs: which columns hold the names, and reading labelled ones."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from topomatch.files import cells
from topomatch.files.base import ReadOptions, StrPath, TableError, counted, log
from topomatch.files.header import PAIR_COLUMNS
from topomatch.files.reader import Table, naming, open_table

NAME_COLUMNS, LABEL_COLUMN = PAIR_COLUMNS[:2], PAIR_COLUMNS[2]


@dataclass
class LabelledPairs:
    """Rows that have both names and a label. `frame` holds all their columns, as typed."""

    a: pl.Series
    b: pl.Series
    labels: np.ndarray
    frame: pl.DataFrame


def pair_columns(table: Table, asked: Sequence[str] | None) -> tuple[str, str]:
    """The two columns of names: those asked for, else name_a and name_b, else the only two."""
    if asked:
        return table.column(asked[0]), table.column(asked[1])
    with suppress(TableError):
        return pair_columns(table, NAME_COLUMNS)
    if len(table.columns) == 2:
        table.report_header()
        return table.columns[0], table.columns[1]
    raise TableError(
        f"{table.name}: say which two columns hold the names, with --columns A B;"
        f" the columns are {cells.listed(table.columns)}"
    )


def read_labelled_pairs(
    path: StrPath,
    columns: Sequence[str] | None = None,
    label: str | None = None,
    options: ReadOptions | None = None,
) -> LabelledPairs:
    """Read pairs with labels. Rows that lack a name or a label are left out and reported."""
    with open_table(path, columns or NAME_COLUMNS, options) as table:
        name_columns = pair_columns(table, columns)
        try:
            label = table.column(label or LABEL_COLUMN)
        except TableError as error:
            raise TableError(f"{error}; --label names the column of labels") from None
        if label in name_columns:
            raise TableError(
                f"{table.name}: the column {label!r} cannot hold both names and labels;"
                f" the columns are {cells.listed(table.columns)}"
            )
        frame = table.read()
    with naming(table.name):
        a, b = (cells.names(frame[column]) for column in name_columns)
        has_names = a.str.contains(r"[\p{L}\p{N}]") & b.str.contains(r"[\p{L}\p{N}]")
        has_names = has_names.fill_null(False)
        # A row of units or totals has no names, and what stands under the labels is no label.
        labels = cells.labels(cells.text(frame[label]).set(~has_names, None))
    is_kept = labels.is_not_null()
    if dropped := frame.height - int(is_kept.sum()):
        log.warning(f"{table.name}: left out {counted(dropped, 'row')} with no name or no label")
        a, b, labels = (column.filter(is_kept) for column in (a, b, labels))
        frame = frame.filter(is_kept)
    if not frame.height:
        raise TableError(f"{table.name}: no row has two names and a label")
    return LabelledPairs(a, b, labels.to_numpy(), frame)

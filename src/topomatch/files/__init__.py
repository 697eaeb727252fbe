"""The one table reader and the one table writer that every command uses."""

from topomatch.files.base import ReadOptions, TableError
from topomatch.files.cells import add_columns, find_column, labels, names, numbers, text
from topomatch.files.labelled import LabelledPairs, pair_columns, read_labelled_pairs
from topomatch.files.reader import Table, open_table, read_table
from topomatch.files.writer import WriteOptions, check_output, write_table

__all__ = [
    "LabelledPairs",
    "ReadOptions",
    "Table",
    "TableError",
    "WriteOptions",
    "add_columns",
    "check_output",
    "find_column",
    "labels",
    "names",
    "numbers",
    "open_table",
    "pair_columns",
    "read_labelled_pairs",
    "read_table",
    "text",
    "write_table",
]

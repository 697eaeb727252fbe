"""Options that several commands share, and the files that they describe."""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from topomatch.files import ReadOptions, WriteOptions
    from topomatch.model import Model

FILE_HELP = "CSV, TSV, Parquet or xlsx; text may be gzipped or zipped; - is standard input"


def add_input(parser: argparse.ArgumentParser) -> None:
    """How to read input files; `read_options` collects these."""
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--encoding", default="utf-8", help="such as windows-1252 or utf-16 (default: utf-8)"
    )
    group.add_argument(
        "--separator", type=_separator, metavar="CHAR", help="a character or `tab` (default: found)"
    )
    group.add_argument(
        "--no-header", action="store_true", help="the first row is data; give columns by position"
    )
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")


def add_output(parser: argparse.ArgumentParser) -> None:
    """Where and how to write a table; `write_options` collects these."""
    group = parser.add_argument_group("writing")
    group.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help=".csv, .tsv (either with .gz), .parquet or .xlsx (default: standard output)",
    )
    group.add_argument(
        "--format", choices=["csv", "tsv", "parquet", "xlsx"], help="(default: by extension)"
    )
    group.add_argument(
        "--no-escape",
        action="store_true",
        help="do not put ' before text that a spreadsheet would run as a formula",
    )


def add_pair_columns(parser: argparse.ArgumentParser, *, with_label: bool = False) -> None:
    parser.add_argument(
        "-c",
        "--columns",
        nargs=2,
        metavar=("A", "B"),
        help="the columns of names, by name or position (default: name_a name_b)",
    )
    if with_label:
        parser.add_argument(
            "--label",
            metavar="COLUMN",
            help="the column of 1 or 0, true or false, yes or no (default: label)",
        )


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="FILE", help="a saved model (default: the bundled one)")


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", type=positive, metavar="N", help="(default: every available core)"
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=0, metavar="N", help="(default: 0)")


def load_model(args: argparse.Namespace) -> Model:
    from topomatch.model import Model, default_model

    return Model.load(args.model) if args.model else default_model()


def metric_names(words: Sequence[str]) -> tuple[str, ...]:
    """Distinct names of metrics, from names, lists with commas, `paper` and `all`."""
    import topomatch

    sets = {"paper": topomatch.PAPER_METRICS, "all": topomatch.METRICS}
    names = " ".join(words).lower().replace(",", " ").replace("-", "_").split()
    return tuple(dict.fromkeys(metric for name in names for metric in sets.get(name, [name])))


def read_options(args: argparse.Namespace) -> ReadOptions:
    from topomatch.files import ReadOptions

    # Importing Polars has just made Ctrl-C resume a blocked read or write instead of ending it.
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)
    return ReadOptions(args.encoding, args.separator, not args.no_header, args.sheet)


def write_options(args: argparse.Namespace, *inputs: str | None) -> WriteOptions:
    """Call it before the work: it refuses an output that is unwritable or one of `inputs`.

    Standard output is TSV if the first input is named so, and otherwise CSV.
    """
    from topomatch.files import WriteOptions, check_output
    from topomatch.files.writer import output_format

    check_output(args.output, inputs)
    format = args.format
    if args.output in (None, "-"):
        if inputs and not format and ".tsv" in Path(str(inputs[0]).lower()).suffixes:
            format = "tsv"
        if format in ("parquet", "xlsx") and sys.stdout.isatty():
            raise ValueError(f"{format} is not text; give -o FILE")
    return WriteOptions(output_format(args.output, format)[0], not args.no_escape)


def positive(text: str) -> int:
    """An argument type: a whole number from 1."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def probability(text: str) -> float:
    """An argument type: a number from 0 to 1."""
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)


def _separator(text: str) -> str:
    separator = "\t" if text.lower() in ("tab", "\\t") else text
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one ASCII character or `tab`")
    return separator

"""Index a gazetteer and save it, so that `topomatch match --gazetteer INDEX` starts at once.

topomatch index GB.zip -o gb.index
topomatch index places.csv --name-column town --id-column code -o places.index
"""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING

from topomatch.cli import options
from topomatch.cli.progress import progress

if TYPE_CHECKING:
    from topomatch.files import ReadOptions
    from topomatch.search import Gazetteer

GAZETTEER_HELP = "a table, a GeoNames dump or a GNS file (default: the world's cities)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="GAZETTEER", nargs="?", help=GAZETTEER_HELP)
    parser.add_argument("--gazetteer", dest="named_file", help=argparse.SUPPRESS)
    parser.add_argument("-o", "--output", metavar="INDEX", required=True, help="the file to write")
    add_gazetteer_columns(parser)
    options.add_threads(parser)
    options.add_input(parser)


def run(args: argparse.Namespace) -> None:
    from topomatch.files import check_output

    path = args.file or args.named_file
    if args.output == "-":
        raise ValueError("an index must be a file; give -o FILE")
    check_output(args.output, [path])
    gazetteer = open_gazetteer(path, args, options.read_options(args))
    gazetteer.save(args.output)
    print(f"topomatch: indexed {len(gazetteer):,} places in {args.output}", file=sys.stderr)


def add_gazetteer_columns(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("a gazetteer that is a plain table")
    group.add_argument("--name-column", metavar="N", help="one name a row (default: name)")
    group.add_argument(
        "--id-column",
        metavar="I",
        help="rows that share an id are one place (default: id, or else the row's number)",
    )
    group.add_argument(
        "--weight-column", metavar="W", help="breaks ties between equal names, such as population"
    )
    group.add_argument(
        "--coordinate-columns",
        nargs=2,
        metavar=("LAT", "LON"),
        help="(default: latitude and longitude, or lat and lon)",
    )
    return group


def open_gazetteer(path: str | None, args: argparse.Namespace, reading: ReadOptions) -> Gazetteer:
    """The world's cities, a saved index, or a file indexed now."""
    from topomatch.search import Gazetteer

    if path is None:
        if args.name_column or args.id_column or args.weight_column or args.coordinate_columns:
            raise ValueError("the gazetteer's columns are named, but no gazetteer is given")
        with progress("Opening the world's cities"):
            return Gazetteer.world()
    if _is_saved(path):
        if args.weight_column or args.coordinate_columns:
            raise ValueError(f"{path} is an index; its weights and coordinates are already chosen")
        return Gazetteer.load(path)
    with progress("Indexing"):
        return Gazetteer.read(
            path,
            args.name_column,
            args.id_column,
            weight=args.weight_column,
            coordinates=args.coordinate_columns,
            options=reading,
            threads=args.threads,
        )


def _is_saved(path: str) -> bool:
    from topomatch.storage import MAGIC

    if not os.path.isfile(path):  # Reading from a pipe would use up its start.
        return False
    with open(path, "rb") as file:
        start = file.read(len(MAGIC))
    return bool(start) and MAGIC.startswith(start)

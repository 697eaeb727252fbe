"""Find each name in a gazetteer, and add match_id, match_name, score, rank and status.

Every input row and column is kept, in order. The status is accepted, review, ambiguous (several
places have the name) or no match.

  topomatch match towns.csv --column name -o matched.csv
  topomatch match towns.csv --column name --where country=iso --keep latitude longitude
  topomatch match sites.csv --column site --gazetteer places.csv --name-column n --id-column i
  topomatch match towns.csv --column name --duplicates
"""

from __future__ import annotations

import argparse
import math
from typing import TYPE_CHECKING

from topomatch.cli import index, jobs, options

if TYPE_CHECKING:
    from topomatch.search import Gazetteer
    from topomatch.search.settings import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-c", "--column", default="name", metavar="A", help="the names to find (default: name)"
    )
    parser.add_argument(
        "-g", "--gazetteer", metavar="G", help=f"a saved index, {index.GAZETTEER_HELP}"
    )
    parser.add_argument(
        "-k", type=options.positive, metavar="K", help="the most places for each row (default: 1)"
    )
    parser.add_argument(
        "--keep",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="add these columns of the gazetteer, each as match_COLUMN",
    )
    parser.add_argument(
        "--duplicates",
        action="store_true",
        help="list the pairs of likely duplicates within FILE instead",
    )
    group = parser.add_argument_group("filters; a row that lacks the value is not filtered by it")
    group.add_argument(
        "--where",
        nargs="+",
        action="extend",
        default=[],
        metavar="THEIRS[=OURS]",
        help="the gazetteer's column THEIRS must equal FILE's column OURS",
    )
    group.add_argument("--near", nargs=2, metavar=("LAT", "LON"), help="FILE's columns of degrees")
    group.add_argument("--within-km", type=_distance, metavar="KM", help="the limit for --near")
    group = parser.add_argument_group("ranking and statuses")
    group.add_argument("--model", metavar="FILE", help="a saved model (default: the bundled one)")
    group.add_argument("--metric", metavar="NAME", help="rank by this metric instead of a model")
    group.add_argument(
        "--candidates", type=options.positive, metavar="N", help="names scored for each row"
    )
    for name, meaning in {
        "accept": "the least score of an accepted match",
        "review": "below this score there is no match",
        "confidence": "an accepted match's least share of the evidence, against its rivals",
    }.items():
        group.add_argument(f"--{name}", type=options.probability, metavar="P", help=meaning)
    group.add_argument(
        "--trust-exact",
        action="store_true",
        help="accept the one place with exactly the row's name, even if many names are like it",
    )
    index.add_gazetteer_columns(parser).add_argument(
        "--gazetteer-encoding", default="utf-8", metavar="ENCODING", help="(default: utf-8)"
    )
    jobs.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from dataclasses import replace

    from topomatch.files import ReadOptions, TableError
    from topomatch.files.matching import Matching

    if args.duplicates:
        _list_duplicates(args)
        return
    if (args.near is None) != (args.within_km is None):
        raise ValueError("give both --near and --within-km, or neither")
    transfer = jobs.transfer(args, args.gazetteer, args.model)
    job = Matching(args.column, args.k or 1, (), {}, args.near, args.within_km, _options(args))
    try:
        reading = ReadOptions(args.gazetteer_encoding)
        gazetteer = index.open_gazetteer(args.gazetteer, args, reading)
    except TableError as error:
        raise TableError(str(error).replace("--encoding", "--gazetteer-encoding")) from None
    pairs = [each.partition("=") for each in args.where]
    job = replace(
        job,
        keep=[_column(gazetteer, name) for name in args.keep],
        where={_column(gazetteer, theirs): ours or theirs for theirs, _, ours in pairs},
    )
    jobs.run(args, transfer, job, gazetteer, "Matching")


def _list_duplicates(args: argparse.Namespace) -> None:
    import numpy as np
    import polars as pl

    from topomatch import files
    from topomatch.cli.progress import progress
    from topomatch.search import Gazetteer
    from topomatch.search.frames import to_polars
    from topomatch.search.values import Coded

    if args.gazetteer or args.keep or args.scheduler:
        raise ValueError("--duplicates does not go with --gazetteer, --keep or --scheduler")
    if args.near and args.within_km is None:
        raise ValueError("--near needs --within-km")
    writing = options.write_options(args, args.file, args.model)
    settings = _options(args)
    with progress("Finding duplicates"):
        gazetteer = Gazetteer.read(
            args.file,
            args.name_column or args.column,
            args.id_column,
            coordinates=args.near or args.coordinate_columns,
            options=options.read_options(args),
            threads=args.threads,
        )
        same = [_column(gazetteer, name) for name in args.where]
        found = gazetteer.duplicates(args.k or 10, same=same, within_km=args.within_km, **settings)
    columns = {
        "id_a": found.ids[:, 0],
        "name_a": found.names[:, 0],
        "id_b": found.ids[:, 1],
        "name_b": found.names[:, 1],
        "score": found.scores,
    }
    every_row = np.arange(len(found))
    table = {name: to_polars(Coded(every_row, values)) for name, values in columns.items()}
    files.write_table(pl.DataFrame(table), args.output, writing)


def _options(args: argparse.Namespace) -> Options:
    chosen: Options = {"threads": args.threads, "candidates": args.candidates}
    chosen["trust_exact"] = args.trust_exact
    if args.model:
        chosen["model"] = options.load_model(args)
    if args.metric:
        chosen["metric"] = args.metric.lower().replace("-", "_")
    for name in ("accept", "review", "confidence"):
        if getattr(args, name) is not None:
            chosen[name] = getattr(args, name)
    return chosen


def _column(gazetteer: Gazetteer, name: str) -> str:
    from topomatch.files import find_column
    from topomatch.files.reader import naming

    with naming("the gazetteer"):
        return find_column(gazetteer.columns, name)


def _distance(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of kilometres")

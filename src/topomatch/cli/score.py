"""Add the columns `score` (the probability that two names mean the same place) and `match`.

Every input row and column is kept, in order. A pair that lacks a name gets empty cells.

  topomatch score pairs.csv --columns old_name new_name -o scored.csv
"""

import argparse

from topomatch.cli import jobs, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_pair_columns(parser)
    options.add_model(parser)
    parser.add_argument(
        "--threshold",
        type=options.probability,
        default=0.5,
        metavar="P",
        help="the least score of a match (default: 0.5)",
    )
    parser.add_argument(
        "--metrics",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="add a column for each of these metrics, or for `paper` (13) or `all` (19)",
    )
    jobs.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from topomatch.files.scoring import Scoring

    transfer = jobs.transfer(args, args.model)
    job = Scoring(args.columns, options.metric_names(args.metrics), args.threshold)
    jobs.run(args, transfer, job, options.load_model(args), "Scoring")

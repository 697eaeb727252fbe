"""Draw labelled pairs from a gazetteer, by the recipe of Santos et al. (2018).

Half are two names of one place, and half are names of different places in one country. TSV is
written in the paper's layout: nine columns, with no header and no quoting.

  topomatch pairs -n 100000 -o pairs.tsv
  topomatch pairs GB.zip --negatives similar -o hard.parquet
"""

import argparse
from dataclasses import replace

from topomatch.cli import options
from topomatch.cli.progress import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="GAZETTEER",
        nargs="?",
        help="a table, a GeoNames dump or a GNS file (default: the world's cities)",
    )
    parser.add_argument(
        "-n",
        "--count",
        type=options.positive,
        metavar="N",
        help="the number of pairs (default: two for each place that has several names)",
    )
    parser.add_argument(
        "--negatives",
        choices=["neighbours", "similar"],
        default="neighbours",
        help="draw a non-match from a neighbouring record (the default),"
        " or from the five most similar names of other places",
    )
    options.add_seed(parser)
    group = parser.add_argument_group("a gazetteer that is a plain table")
    group.add_argument("--name-column", metavar="N", help="one name a row (default: name)")
    group.add_argument(
        "--id-column", metavar="I", help="rows that share an id are one place (default: id)"
    )
    options.add_input(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> None:
    import polars as pl

    from topomatch import files, gazetteers
    from topomatch.pairs import make_pairs

    if args.file is None and (args.name_column or args.id_column):
        raise ValueError("the gazetteer's columns are named, but no gazetteer is given")
    if args.output in (None, "-"):
        args.format = args.format or "tsv"
    writing = options.write_options(args, args.file)
    with progress("Drawing pairs"):
        if args.file is None:
            places = gazetteers.world_cities()
        else:
            reading = options.read_options(args)
            places = gazetteers.read_gazetteer(args.file, args.name_column, args.id_column, reading)
        pairs = make_pairs(places, args.count, seed=args.seed, negatives=args.negatives)
    if writing.format == "tsv":
        pairs = pairs.with_columns(pl.col("label").cast(pl.String).str.to_uppercase())
    files.write_table(pairs, args.output, replace(writing, bare=True))

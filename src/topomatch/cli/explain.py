"""Show why a pair scores as it does: the folded names, and the features that mattered most.

topomatch explain "North Kivu" "South Kivu"
"""

import argparse

from topomatch.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="NAME_A")
    parser.add_argument("b", metavar="NAME_B")
    options.add_model(parser)


def run(args: argparse.Namespace) -> None:
    print(options.load_model(args).explain(args.a.strip(), args.b.strip()))

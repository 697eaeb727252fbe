"""Fuzzes the UTF-8 decoder, then the Arrow reader: python fuzz/columns.py SECONDS [SEED]"""

import argparse
import faulthandler
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from damaged_columns import arrow_round, utf8_round


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, help="for each of the two")
    parser.add_argument("seed", type=int, nargs="?", default=int(time.time()))
    args = parser.parse_args()
    faulthandler.enable()
    print(f"seed {args.seed}", flush=True)
    for one_round in utf8_round, arrow_round:
        random = np.random.default_rng(args.seed)
        end = time.monotonic() + args.seconds
        refusals = []
        while time.monotonic() < end:
            refusals.append(one_round(random))
        print(f"{one_round.__name__}: {len(refusals):,} columns, {sum(refusals):,} refused")


if __name__ == "__main__":
    main()

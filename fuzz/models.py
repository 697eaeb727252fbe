"""Loads damaged model files for a given time: python fuzz/models.py SECONDS [SEED]"""

import argparse
import faulthandler
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from model_mutations import is_refused, mutate  # noqa: E402

from topomatch.model import DEFAULT_PATH  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float)
    parser.add_argument("seed", type=int, nargs="?", default=int(time.time()))
    args = parser.parse_args()
    faulthandler.enable()
    random = np.random.default_rng(args.seed)
    # The bundled model is large, so it comes up less often.
    sources = [*sorted(TESTS.glob("fixtures/*.tmm")) * 10, Path(DEFAULT_PATH)]
    target = Path(tempfile.mkdtemp(), "damaged.tmm")
    print(f"seed {args.seed}; a file that fails stays at {target}", flush=True)
    files = refused = 0
    end = time.monotonic() + args.seconds
    while time.monotonic() < end:
        mutate(random, sources[random.integers(len(sources))], target)
        refused += is_refused(target)
        files += 1
    target.unlink(missing_ok=True)
    target.parent.rmdir()
    print(f"{files:,} files: {refused:,} refused, and the rest scored")


if __name__ == "__main__":
    main()

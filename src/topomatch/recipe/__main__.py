"""`python -m topomatch.recipe` rebuilds the bundled model."""

import argparse
import logging

from topomatch import engine
from topomatch.gazetteers import world_cities
from topomatch.model import DEFAULT_PATH
from topomatch.recipe.build import build


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m topomatch.recipe", description="Rebuild the bundled model."
    )
    parser.add_argument("-o", "--output", default=DEFAULT_PATH, help="default: the bundled file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%X")
    build(world_cities(), args.seed, engine.resolve_threads(args.threads)).save(args.output)


if __name__ == "__main__":
    main()

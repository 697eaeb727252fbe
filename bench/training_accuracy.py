"""Prints the table of docs/training.md: what `tm.train` adds to the bundled model."""

import polars as pl
from model_accuracy import SHARED, read

import topomatch as tm
from topomatch.gazetteers import read_gazetteer, world_cities
from topomatch.pairs import make_pairs

TEST_PAIRS = 7000


def sources():
    latin = read("santos-latin-40k.tsv", []).sample(fraction=1, shuffle=True, seed=1)
    yield "santos-latin-40k.tsv", latin, (500, 2500, 33_000)
    britain = read_gazetteer(SHARED / "data" / "geonames" / "GB.zip")
    yield "GeoNames GB", make_pairs(britain, 9000), (500, 2000)
    unused = world_cities().filter(pl.col("id").cast(pl.Int64) % 10 == 0)
    yield "Unused cities", make_pairs(unused, 30_000, seed=3), (500, 20_000)


def accuracy(score, pairs):
    return ((score(pairs["name_a"], pairs["name_b"]) >= 0.5) == pairs["label"].to_numpy()).mean()


def main():
    print("| Source | Training pairs | Bundled | Trained | Shuffled pairs called a match |")
    print("|---|---|---|---|---|")
    for name, pairs, sizes in sources():
        test = pairs.tail(TEST_PAIRS)
        for size in sizes:
            score = tm.train(*pairs.head(size).select("name_a", "name_b", "label")).score
            shuffled = (score(test["name_a"], test["name_b"].shuffle(0)) >= 0.5).mean()
            shares = accuracy(tm.score, test), accuracy(score, test), shuffled
            print(f"| {name} | {size:,} |", *(f"{share:.1%} |" for share in shares))


if __name__ == "__main__":
    main()

"""Pairs that a model with common sense gets right, and the rule for each kind."""

from pathlib import Path

import polars as pl

import topomatch as tm

DATA = Path(__file__).parent / "data"
FRESH = DATA / "sense-fresh.tsv"  # model-labelled, written before the model and never tuned on
DEVELOPMENT = DATA / "sense-development.tsv"  # model-labelled, and read while tuning


def read(path):
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)


def judged(path, score=tm.score):
    """The file's pairs, with their `score` and whether it is `right`."""
    pairs, kind, value = read(path), pl.col("kind"), pl.col("score")
    return pairs.with_columns(score=score(pairs["a"], pairs["b"])).with_columns(
        right=((kind == "same") & (value >= 0.95))
        | ((kind == "variant") & (value >= 0.5))
        | ((kind == "conflict") & (value < 0.5))
        | ((kind == "unrelated") & (value < 0.1))
    )


def share_right(path, score=tm.score):
    return dict(
        judged(path, score).group_by("kind", maintain_order=True).agg(pl.mean("right")).rows()
    )

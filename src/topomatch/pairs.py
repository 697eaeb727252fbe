"""Labelled pairs from a gazetteer, by the recipe of Santos et al. (2018), section 4.1."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import polars as pl

import topomatch
from topomatch.files.header import PAIR_COLUMNS
from topomatch.scripts import main_script

COLUMNS = tuple(PAIR_COLUMNS)
NEGATIVES = ("neighbours", "similar")
SHORTEST_NAME = 3
DISSIMILAR_KEPT = 0.25  # of the non-matches that share no n-gram
MOST_SIMILAR = 5
MAX_ROUNDS = 40
CJK = ["HIRAGANA", "KATAKANA", "HANGUL"]  # as the paper's files name them

Rows = tuple[np.ndarray, np.ndarray]


def make_pairs(
    places: pl.DataFrame,
    count: int | None = None,
    *,
    seed: int = 0,
    negatives: Literal["neighbours", "similar"] = "neighbours",
) -> pl.DataFrame:
    """Distinct pairs of names in random order, half of them matches, with the columns `COLUMNS`.

    `places` has one row a name, with `id`, `name` and, if it is known, `country`. A match is two
    names of one place. A non-match joins places of one country that are close by id or by name,
    or with `negatives="similar"`, a name and one of the five most similar names of other places.
    `count` defaults to two pairs for each place that has several names. A gazetteer that cannot
    give `count` pairs raises ValueError.
    """
    if negatives not in NEGATIVES:
        raise ValueError(f"negatives must be one of {', '.join(NEGATIVES)}, not {negatives!r}")
    if count is not None and count < 1:
        raise ValueError(f"the number of pairs must be at least 1, not {count}")
    sampler = Sampler(places, np.random.default_rng(seed))
    available = sampler.possible_matches()
    if not available or len(sampler.sizes) < 2:
        raise ValueError(
            "pairs need two or more places, one of them with several names of "
            f"{SHORTEST_NAME} or more characters"
        )
    wanted = count or 2 * int((sampler.sizes > 1).sum())
    if wanted - wanted // 2 > available:
        raise ValueError(f"the gazetteer gives at most {2 * available:,} pairs, not {wanted:,}")
    matches = sampler.distinct(sampler.matches, wanted - wanted // 2)
    others = sampler.distinct(getattr(sampler, negatives), wanted // 2)
    found = min(len(matches), len(others))
    if count is None:
        matches, others = matches[:found], others[:found]
    if (not found and wanted > 1) or (count and len(matches) + len(others) < count):
        raise ValueError(f"the gazetteer gives only about {2 * found:,} pairs, not {wanted:,}")
    return sampler.table(sampler.random.permutation(np.concatenate([matches, others])))


class Sampler:
    """Draws pairs of rows of `names`, in which the rows of each place are together."""

    def __init__(self, places: pl.DataFrame, random: np.random.Generator) -> None:
        for column in ("id", "name"):
            if column not in places.columns:
                raise ValueError(f"the gazetteer has no column {column!r}")
        country = pl.col("country") if "country" in places.columns else pl.lit(None)
        self.names = (
            places.select("id", "name", country=country.cast(pl.String).fill_null(""))
            .filter(pl.col("id").is_not_null(), pl.col("name").str.len_chars() >= SHORTEST_NAME)
            .filter(pl.struct("id", pl.col("name").str.to_lowercase()).is_first_distinct())
            .sort("id", maintain_order=True)
        )
        self.random = random
        self.place = self.names["id"].rle_id().to_numpy().astype(np.int64)
        self.sizes = np.bincount(self.place)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.reach = 2  # how many records away a neighbour may be
        self._index: topomatch.Gazetteer | None = None

    def possible_matches(self) -> int:
        return int((self.sizes * (self.sizes - 1) // 2).sum())

    def name_of(self, places: np.ndarray) -> np.ndarray:
        return self.starts[places] + self.random.integers(self.sizes[places])

    def matches(self, count: int, weights: np.ndarray | None = None) -> Rows:
        """`weights` has one for each place; by default every name is as likely as any other."""
        places = self.places(count, (self.sizes if weights is None else weights) * (self.sizes > 1))
        first, sizes = self.name_of(places), self.sizes[places]
        step = self.random.integers(1, sizes)
        return first, self.starts[places] + (first - self.starts[places] + step) % sizes

    def neighbours(self, count: int, weights: np.ndarray | None = None) -> Rows:
        places = self.places(count, self.sizes if weights is None else weights)
        heads = self.names[self.starts].with_row_index()
        orders = np.stack([heads.sort("country", key, "id")["index"] for key in ("id", "name")])
        which = self.random.integers(2, size=count)
        step = self.random.integers(1, self.reach + 1, count) * self.random.choice([-1, 1], count)
        others = orders[which, (orders.argsort()[which, places] + step) % len(heads)]
        countries = heads["country"].rank("dense").to_numpy()
        keep = (countries[places] == countries[others]) & (places != others)
        first, second = self.name_of(places[keep]), self.name_of(others[keep])
        names = self.names["name"]
        overlap = topomatch.similarity(names[first], names[second], "jaccard_ngrams")
        keep = (overlap > 0) | (self.random.random(len(first)) < DISSIMILAR_KEPT)
        return first[keep], second[keep]

    def similar(self, count: int) -> Rows:
        if self._index is None:
            self._index = topomatch.Gazetteer(self.names["name"], self.place)
        first = self.name_of(self.places(count, self.sizes))
        # Drawing each pair's name anew would repeat many searches, and they are the slow part.
        queries, query_of = np.unique(first, return_inverse=True)
        found = self._index.search(
            self.names["name"][queries], MOST_SIMILAR + 1, metric="damerau_levenshtein"
        ).rows
        is_other = (found >= 0) & (self.place[found] != self.place[queries, None])
        found = np.take_along_axis(found, np.argsort(~is_other, kind="stable"), axis=1)
        choices = np.minimum(is_other.sum(axis=1), MOST_SIMILAR)[query_of]
        second = found[query_of, self.random.integers(np.maximum(choices, 1))]
        return first[choices > 0], second[choices > 0].astype(np.int64)

    def distinct(self, draw: Callable[[int], Rows], count: int) -> np.ndarray:
        """Up to `count` pairs of rows, shape (n, 2), no two with the same names."""
        spelling = self.names["name"].rank("dense").to_numpy().astype(np.int64)
        rows = np.empty((0, 2), np.int64)
        for attempt in range(MAX_ROUNDS):
            if len(rows) >= count:
                break
            self.reach = 2 + attempt
            size = min(int((count - len(rows) + 16) * 1.1 * 2**attempt), 2 * count + 4096)
            rows = np.concatenate([rows, np.column_stack(draw(size))])
            a, b = spelling[rows.T]
            keys = pl.Series(np.minimum(a, b) << 32 | np.maximum(a, b))
            rows = rows[keys.is_first_distinct().to_numpy()]
        return rows[:count]

    def table(self, rows: np.ndarray) -> pl.DataFrame:
        used = np.unique(rows)
        names = self.names[used]
        names = names.with_columns(
            script=pl.Series(map(main_script, names["name"]), dtype=pl.String).replace(CJK, "CJK")
        )
        a, b = (names[side] for side in np.searchsorted(used, rows).T)
        return (
            a.select(pl.all().name.suffix("_a"))
            .hstack(b.select(pl.all().name.suffix("_b")))
            .with_columns(label=pl.col("id_a") == pl.col("id_b"))
            .select(COLUMNS)
        )

    def places(self, count: int, weights: np.ndarray) -> np.ndarray:
        return self.random.choice(len(weights), count, p=weights / weights.sum())

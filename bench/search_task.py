"""The search task that the benchmark and the recall report share, and its peers."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from anyascii import anyascii

import topomatch as tm


@dataclass(frozen=True)
class Task:
    names: pl.DataFrame  # The gazetteer, with a column `folded`.
    queries: pl.DataFrame  # Rows like the gazetteer's, with a column `is_listed`.

    def gazetteer(self, **arguments: object) -> tm.Gazetteer:
        return tm.Gazetteer(self.names["name"], self.names["id"], **arguments)

    def recall(self, ids: np.ndarray, k: int) -> float:
        """In per cent. `ids` has a row for each query, in which a place may be repeated."""
        rows = zip(self.queries["id"], ids.tolist(), strict=True)
        return 100 * np.mean([own in list(dict.fromkeys(row))[:k] for own, row in rows])


def fold(name: str) -> str:
    return re.sub("[^a-z0-9]+", " ", anyascii(name).lower()).strip()


def with_folded(names: pl.DataFrame) -> pl.DataFrame:
    folded = pl.Series([fold(name) for name in names["name"]])
    return names.with_columns(folded=folded).filter(pl.col("folded") != "")


def make_task(
    names: pl.DataFrame, count: int, *, remainder: int = 0, absent: float = 0, seed: int = 0
) -> Task:
    """Each query is an alternate name of a different place.

    It is removed from the place, with every name there that folds to the same text. The share
    `absent` of the queries lose their whole place. The bundled model never trains on places whose
    id is divisible by 10: a `remainder` of 0 is for reporting, and of 10 for choosing settings.
    """
    pool = names.filter(~pl.col("is_main"), pl.col("folded").n_unique().over("id") > 1)
    pool = pool.filter(pl.col("id") % 20 == remainder)
    random = np.random.default_rng(seed)
    pool = pool[random.permutation(len(pool))].unique("id", keep="first", maintain_order=True)
    queries = pool[random.permutation(len(pool))[:count]]
    queries = queries.with_columns(is_listed=pl.int_range(pl.len()) >= absent * pl.len())
    rest = names.join(queries, on=["id", "folded"], how="anti", maintain_order="left")
    rest = rest.join(queries.filter(~pl.col("is_listed")), "id", "anti", maintain_order="left")
    return Task(rest, queries)


class Exhaustive:
    """RapidFuzz's `fuzz.ratio` against every folded name."""

    def __init__(self, task: Task) -> None:
        from rapidfuzz import fuzz, process

        self.ids = task.names["id"].to_numpy()
        self.matcher = process.Matcher(task.names["folded"].to_list(), fuzz.ratio)

    def search(self, folded: list[str], names: int) -> np.ndarray:
        return self.ids[self.matcher.topk(folded, k=names, workers=-1).indices]


class Trigrams:
    """The cosine of TF-IDF vectors of trigrams, by sparse_dot_topn."""

    def __init__(self, task: Task) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self.ids = task.names["id"].to_numpy()
        self.vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
        self.matrix = self.vectorizer.fit_transform(task.names["folded"].to_list()).T.tocsr()

    def search(self, folded: list[str], names: int) -> np.ndarray:
        from sparse_dot_topn import sp_matmul_topn

        best = sp_matmul_topn(
            self.vectorizer.transform(folded),
            self.matrix,
            top_n=names,
            sort=True,
            n_threads=tm.engine.resolve_threads(None),
        )
        ids = np.full((len(folded), names), -1)
        ids[np.arange(names) < np.diff(best.indptr)[:, None]] = self.ids[best.indices]
        return ids

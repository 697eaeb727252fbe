"""Each peer's quickest way from its own best input to a NumPy array, with all its threads."""

from functools import cached_property

import duckdb
import polars_ds
import polars_strsim
from rapidfuzz import distance, process

import topomatch as tm

TWELVE = tuple(name for name in tm.PAPER_METRICS if name != "permuted_jaro_winkler")
RAPIDFUZZ = {
    "damerau_levenshtein": distance.OSA.normalized_similarity,
    "levenshtein": distance.Levenshtein.normalized_similarity,
    "jaro": distance.Jaro.similarity,
    "jaro_winkler": distance.JaroWinkler.similarity,
}
POLARS_DS = {
    "damerau_levenshtein": polars_ds.str_osa,
    "levenshtein": polars_ds.str_leven,
    "jaro": polars_ds.str_jaro,
    "jaro_winkler": polars_ds.str_jw,
    "dice_bigrams": polars_ds.str_sorensen_dice,
}
POLARS_STRSIM = ("levenshtein", "jaro", "jaro_winkler")
# DuckDB's Damerau-Levenshtein is the unrestricted distance.
DUCKDB = {
    "damerau_levenshtein": "damerau_levenshtein",
    "levenshtein": "levenshtein",
    "jaro": "jaro_similarity",
    "jaro_winkler": "jaro_winkler_similarity",
}
PEERS = {
    "RapidFuzz": RAPIDFUZZ,
    "polars-ds": POLARS_DS,
    "polars-strsim": POLARS_STRSIM,
    "DuckDB": DUCKDB,
}


class Inputs:
    """The columns `a` and `b` of a Polars frame, in each form, made before the timing starts."""

    def __init__(self, frame):
        self.frame = frame.select("a", "b").rechunk()

    @cached_property
    def lists(self):
        return self.frame["a"].to_list(), self.frame["b"].to_list()

    @cached_property
    def arrow(self):
        return self.frame["a"].to_arrow(), self.frame["b"].to_arrow()

    @cached_property
    def database(self):
        connection = duckdb.connect()
        connection.from_arrow(self.frame.to_arrow()).create("pairs")
        return connection


def peers_of(metric):
    return [peer for peer, metrics in PEERS.items() if metric in metrics]


def peer_call(peer, metric, inputs):
    if peer == "RapidFuzz":
        a, b = inputs.lists
        return lambda: process.cpdist(a, b, scorer=RAPIDFUZZ[metric], workers=-1)
    if peer == "DuckDB":
        database, query = inputs.database, f"SELECT {DUCKDB[metric]}(a, b) AS x FROM pairs"
        return lambda: database.sql(query).fetchnumpy()["x"]
    if peer == "polars-ds":
        expression = POLARS_DS[metric]("a", "b", parallel=True)
    else:
        expression = getattr(polars_strsim, metric)("a", "b")
    return lambda: inputs.frame.select(expression).to_series().to_numpy()

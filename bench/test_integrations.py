"""Each integration beside the library that it stands in for, called in the same way."""

import os
from functools import partial

import polars as pl
import pytest
from peers import DUCKDB, POLARS_DS, RAPIDFUZZ, Inputs
from rapidfuzz import process as rapidfuzz
from rapidfuzz.distance import OSA, JaroWinkler
from rapidfuzz.utils import default_process

import topomatch as tm
from topomatch.compat import process
from topomatch.integrations import polars as expressions
from topomatch.integrations.duckdb import register

PROCESS = {"topomatch": process, "RapidFuzz": rapidfuzz}
WORKERS = sorted({1, os.cpu_count()})
SIDE = 3000  # of a matrix
CASES = {
    **{metric: {"scorer": scorer} for metric, scorer in RAPIDFUZZ.items()},
    "OSA.distance, cutoff 2": {"scorer": OSA.distance, "score_cutoff": 2},
    "jaro_winkler, default_process": {
        "scorer": JaroWinkler.similarity,
        "processor": default_process,
    },
}


@pytest.fixture(scope="module")
def inputs(pairs):
    return Inputs(pairs)


@pytest.mark.parametrize("tool", PROCESS)
@pytest.mark.parametrize("workers", WORKERS)
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("call", ["cpdist", "cdist"])
def test_rapidfuzz(benchmark, inputs, call, case, workers, tool):
    a, b = inputs.lists
    if call == "cdist":
        a, b = (names[:: len(names) // SIDE][:SIDE] for names in (a, b))
    benchmark.group = f"{call}, {case}, workers={workers}"
    function = partial(getattr(PROCESS[tool], call), a, b, workers=workers, **CASES[case])
    assert len(benchmark.pedantic(function, rounds=3)) == len(a)


@pytest.mark.parametrize("tool", PROCESS)
@pytest.mark.parametrize("size", [1, 10, 100])
@pytest.mark.parametrize("call", ["cpdist", "cdist"])
def test_rapidfuzz_small_calls(benchmark, inputs, call, size, tool):
    a, b = inputs.lists
    calls = [(a[at : at + size], b[at : at + size]) for at in range(0, 1000 * size, size)]
    function = partial(getattr(PROCESS[tool], call), scorer=JaroWinkler.similarity)
    benchmark.group = f"{call}, 1,000 calls on lists of {size}"
    assert len(benchmark.pedantic(lambda: [function(*sides) for sides in calls], rounds=5)) == 1000


@pytest.mark.parametrize("tool", ["topomatch", "polars-ds", "polars-ds, parallel"])
@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
@pytest.mark.parametrize("metric", POLARS_DS)
def test_polars(benchmark, inputs, metric, engine, tool):
    if tool == "topomatch":
        expression = expressions.similarity("a", "b", metric)
    else:
        expression = POLARS_DS[metric]("a", "b", parallel=tool.endswith("parallel"))
    query = inputs.frame.lazy().with_columns(x=expression).select(pl.col("x"))
    benchmark.group = f"Polars, {engine}, {metric}"
    found = benchmark.pedantic(partial(query.collect, engine=engine), rounds=3)
    assert found.height == inputs.frame.height


@pytest.mark.parametrize("tool", ["topomatch", "DuckDB"])
@pytest.mark.parametrize("metric", ["levenshtein", "jaro_winkler"])
def test_duckdb(benchmark, inputs, metric, tool):
    database = register(inputs.database)
    function = f"tm_{metric}" if tool == "topomatch" else DUCKDB[metric]
    query = f"SELECT avg({function}(a, b)) FROM pairs"
    benchmark.group = f"DuckDB, {metric}"
    assert benchmark.pedantic(lambda: database.sql(query).fetchall(), rounds=3)[0][0] > 0


@pytest.mark.parametrize("tool", ["topomatch, matrix", "as pairs"])
@pytest.mark.parametrize("metric", ["jaro_winkler", "dice_bigrams"])
def test_matrix(benchmark, inputs, metric, tool):
    a, b = inputs.frame[:1000].get_columns()
    if tool == "as pairs":
        call = partial(tm.similarity, *a.to_frame().join(b.to_frame(), how="cross"), metric)
    else:
        call = partial(tm.similarity_matrix, a, b, metric)
    benchmark.group = f"1,000 by 1,000, {metric}"
    assert benchmark.pedantic(call, rounds=3).size == 1_000_000

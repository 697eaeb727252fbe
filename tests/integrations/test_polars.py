import pickle
import threading

import made_up
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_series_equal

import topomatch as tm
from topomatch.integrations import batches
from topomatch.integrations.polars import score, similarity

A, B = made_up.pairs(1, 3000, range(12))
A[5] = B[5] = B[9] = None
FRAME = pl.DataFrame({"a": A, "b": B})
ENGINES = {
    "eager": lambda frame, expression: frame.select(expression),
    "lazy": lambda frame, expression: frame.lazy().select(expression).collect(engine="in-memory"),
    "streaming": lambda frame, expression: (
        frame.lazy().select(expression).collect(engine="streaming")
    ),
}


@pytest.fixture(params=ENGINES)
def select(request):
    return lambda frame, expression: ENGINES[request.param](frame, expression).to_series()


def check(found, name, scores):
    assert_series_equal(found, pl.Series(name, scores, nan_to_null=True), check_exact=True)


def test_every_metric_and_the_model(select):
    for metric in tm.METRICS:
        check(select(FRAME, similarity("a", "b", metric)), metric, tm.similarity(A, B, metric))
    scores = select(FRAME, score("a", pl.col("b")))
    check(scores, "score", tm.score(A, B))
    assert scores[5] is None and scores[9] is None


def test_settings(select):
    model = tm.Model.load("tests/fixtures/svm.tmm")
    check(select(FRAME, score("a", "b", model=model, threads=2)), "score", model.score(A, B))
    check(select(FRAME, similarity("a", "b", "das", k=0.5)), "das", tm.metrics.das(A, B, k=0.5))
    with pytest.raises(ValueError, match="unknown metric"):
        similarity("a", "b", "jarro")


@pytest.mark.parametrize("rows", [0, 1, 2, 50])
@pytest.mark.parametrize("name", ["ab", None])
def test_a_literal_on_either_side(select, rows, name):
    expected = tm.similarity(A[:rows], name, "jaro")
    for sides in ("a", pl.lit(name)), (pl.lit(name), "a"):
        check(select(FRAME[:rows], similarity(*sides, "jaro")), "jaro", expected)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(sorted(set(A + B) - {None}))])
def test_categories_in_chunks(select, dtype):
    frame = FRAME.cast(dtype)
    frame = pl.concat([frame[:700], frame[700:]], rechunk=False)
    check(select(frame, similarity("a", "b", "jaro")), "jaro", tm.metrics.jaro(A, B))


def test_within_groups_filters_and_sinks(tmp_path):
    jaro = similarity("a", "b", "jaro")
    known = FRAME.with_columns(jaro=pl.Series(tm.metrics.jaro(A, B), nan_to_null=True))
    known = known.with_columns(group=pl.int_range(pl.len()) % 7)
    means = known.group_by("group").agg(jaro.max(), expected=pl.col("jaro").max())
    assert_series_equal(means["jaro"], means["expected"], check_names=False)
    FRAME.write_parquet(tmp_path / "in.parquet")
    query = pl.scan_parquet(tmp_path / "in.parquet").filter(jaro > 0.8).with_columns(jaro)
    assert query.collect_schema()["jaro"] == pl.Float64
    pickle.loads(pickle.dumps(query)).sink_parquet(tmp_path / "out.parquet")
    expected = known.filter(pl.col("jaro") > 0.8).drop("group")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(expected)


def test_bad_columns(select):
    with pytest.raises(TypeError, match="text"):
        select(pl.DataFrame({"a": [1, 2], "b": ["x", "y"]}), similarity("a", "b"))
    with pytest.raises(tm.NameTooLongError, match="a name is longer than the limit of 1,024"):
        select(pl.DataFrame({"a": ["x" * 1025, "x"], "b": ["x", "y"]}), similarity("a", "b"))


def test_an_engines_threads_share_one_team():
    calls = []

    def scorer(a, b, threads):
        calls.append((threads, threading.current_thread() if threads is None else None))

    for rows in 10, 10**6, 10**6:
        thread = threading.Thread(target=batches.score_batch, args=(scorer, A, B, rows, None))
        thread.start()
        thread.join()
    assert calls[0] == (1, None)
    assert calls[1] == calls[2] and calls[1][0] is None


@pytest.mark.parametrize(
    "wrap",
    [
        pl.from_arrow,
        lambda array: pd.Series(pd.arrays.ArrowExtensionArray(array)),
        lambda array: pd.Series(pd.arrays.ArrowStringArray(array)),
    ],
)
def test_a_series_is_read_in_place(wrap):
    text = bytearray(b"Frankfurt am Main")
    buffers = [None, pa.py_buffer(np.array([0, len(text)], np.int64)), pa.py_buffer(text)]
    series = wrap(pa.Array.from_buffers(pa.large_string(), 1, buffers))
    column = tm.columns.as_column(series)
    text[-4:] = b"Oder"
    assert tm.similarity(column, "Frankfurt am Oder") == [1]

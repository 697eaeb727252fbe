import runpy

import duckdb
import made_up
import numpy as np
import pyarrow as pa
import pytest

import topomatch as tm
from topomatch.integrations.duckdb import register

A, B = made_up.pairs(1, 5000, range(12))
A[5] = B[5] = B[2050] = None


@pytest.fixture
def database():
    with register(duckdb.connect()) as connection:
        connection.from_arrow(pa.table({"a": A, "b": B})).create("pairs")
        yield connection


def check(database, call, scores):
    found = [row[0] for row in database.sql(f"SELECT {call} FROM pairs").fetchall()]
    assert found == [None if np.isnan(score) else score for score in scores]


def test_every_metric_and_the_model(database):
    for metric in tm.METRICS:
        check(database, f"tm_{metric}(a, b)", tm.similarity(A, B, metric))
    check(database, "tm_score(a, b)", tm.score(A, B))


def test_constants_and_enums(database):
    check(database, "tm_jaro('ab', b)", tm.metrics.jaro("ab", B))
    check(database, "tm_jaro(a, NULL)", [np.nan] * len(A))
    query = "SELECT tm_jaro('Омск'::ENUM('Омск'), 'Омск'), tm_score('?', '?')"
    assert database.sql(query).fetchall() == [(1, None)]


def test_registering_again_replaces_the_model(database):
    model = tm.Model.load("tests/fixtures/svm.tmm")
    register(database, model=model, prefix="svm_")
    check(database, "svm_score(a, b)", model.score(A, B))
    check(database, "tm_score(a, b)", tm.score(A, B))
    register(database, model=model)
    check(database, "tm_score(a, b)", model.score(A, B))


def test_a_join_on_several_threads(database):
    database.sql("SET threads = 4")
    query = """
        SELECT count(*) FROM (FROM pairs LIMIT 60) x, pairs y WHERE tm_levenshtein(x.a, y.b) > 0.5
    """
    expected = tm.similarity_matrix(A[:60], B, "levenshtein", dtype=np.float64) > 0.5
    assert database.sql(query).fetchall() == [(expected.sum(),)]


def test_an_over_long_name(database):
    with pytest.raises(duckdb.Error, match="longer than the limit of 1,024"):
        database.sql("SELECT tm_jaro(repeat('x', 1025), b) FROM pairs").fetchall()


def test_the_splink_example():
    links = runpy.run_path("examples/link_with_splink.py")["links"]
    found = {(row["name_l"], row["name_r"]) for row in links}
    assert {("Moskva", "Москва"), ("München", "Muenchen")} <= found
    assert ("North Kivu", "South Kivu") not in found

import os
import signal
import threading
import tracemalloc

import made_up
import numpy as np
import pyarrow as pa
import pytest

import topomatch as tm

IN_LANES = ["damerau_levenshtein", "levenshtein", "jaro", "jaro_winkler"]
EDGES = [0, 1, 2, 3, 4, 5, 8, 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 130]


def pair_by_pair(score, a, b):
    return score([x for x in a for _ in b], list(b) * len(a)).reshape(len(a), len(b))


def check(a, b, metric, **options):
    expected = pair_by_pair(lambda x, y: tm.similarity(x, y, metric), a, a if b is None else b)
    found = tm.similarity_matrix(a, b, metric, dtype=np.float64, **options)
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("metric", IN_LANES)
@pytest.mark.parametrize("lengths", [range(12), EDGES, [64], [3, 1024]], ids=str)
def test_cells_have_the_bits_of_the_pairs(metric, lengths):
    a, b = made_up.pairs(1, 20 if 1024 in lengths else 180, lengths)
    a[3] = b[0] = b[-1] = None
    check(a, b, metric)


@pytest.mark.parametrize("metric", ["damerau_levenshtein", "jaro_winkler", "dice_bigrams"])
@pytest.mark.parametrize(
    "shape", [(0, 0), (0, 3), (3, 0), (1, 1), (1, 1500), (1500, 1), (700, 17), (530, 513)], ids=str
)
def test_shapes(metric, shape):
    a, b = made_up.pairs(2, 1500, [*range(20), 70])
    a[::97] = b[::97] = [None] * 16
    check(a[: shape[0]][::-1], b[: shape[1]], metric, threads=3)


@pytest.mark.parametrize("metric", ["levenshtein", "jaro_winkler", "jaccard_ngrams"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_column_against_itself(metric, dtype):
    names = made_up.pairs(3, 1100, [*range(30), 60])[0]
    names[600] = None
    whole = tm.similarity_matrix(names, pa.array(names), metric, dtype=dtype, threads=1)
    half = tm.similarity_matrix(names, metric=metric, dtype=dtype, threads=2)
    np.testing.assert_array_equal(half, whole, strict=True)


@pytest.mark.parametrize("metric", tm.METRICS)
def test_every_metric(metric):
    a, b = made_up.pairs(4, 70, range(25))
    check(a, b[:9], metric)
    check(a, None, metric)


def test_a_panel_in_which_no_letter_repeats():
    letters = iter(range(0x4E00, 0x30000))
    names = ["".join(chr(next(letters)) for _ in range(n)) for n in [17] * 450 + [33] * 200]
    np.testing.assert_array_equal(tm.similarity_matrix(names, list(names)), np.eye(len(names)))


def test_the_model():
    a, b = made_up.pairs(5, 70, range(14))
    a[1] = None
    found = tm.score_matrix(a, b[:9], dtype=np.float64)
    np.testing.assert_array_equal(found, pair_by_pair(tm.score, a, b[:9]))
    np.testing.assert_array_equal(tm.score_matrix(a), tm.score_matrix(a, list(a)))


def test_one_string_is_one_row():
    assert tm.similarity_matrix("Oslo", ["Oslo", "Ulm"], "levenshtein").tolist() == [[1, 0.25]]
    assert tm.similarity_matrix(["Oslo", "Rom"], "Oslo", "dice_bigrams").tolist() == [[1], [0]]


def test_das_settings():
    a, b = made_up.pairs(6, 30, range(25))
    expected = pair_by_pair(lambda x, y: tm.similarity(x, y, "das", k=0.5, t=0.4), a, b)
    found = tm.similarity_matrix(a, b, "das", k=0.5, t=0.4, dtype=np.float64)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("metric", ["jaro", "das"])
@pytest.mark.parametrize("others", [2, 100, 900])
def test_bad_rows_are_named(metric, others):
    names = ["Oslo"] * 700
    with pytest.raises(tm.NameTooLongError, match="row 700 of b"):
        tm.similarity_matrix(["Rom"] * others, [*names, "x" * 1025], metric)
    with pytest.raises(TypeError, match="row 700 of a"):
        tm.similarity_matrix([*names, 7], ["Rom"] * others, metric)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "jarro"}, "unknown metric"),
        ({"k": 0.5}, "belong to the DAS metrics"),
        ({"dtype": np.int8}, "float32 or float64"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        tm.similarity_matrix([], [], **options)


def test_memory_beyond_the_result_is_flat():
    names = made_up.pairs(7, 2000, range(8))[0]
    tracemalloc.start()
    found = tm.similarity_matrix(names, list(names), "dice_bigrams")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - found.nbytes < 12e6


@pytest.mark.parametrize("metric", ["levenshtein", "das"])
def test_ctrl_c_stops_a_matrix_that_would_take_hours(metric):
    names = ["abcdefghi " * 100] * 10_000
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        tm.similarity_matrix(names, list(names), metric)
    check(["ab", "b"], ["ba"], metric)

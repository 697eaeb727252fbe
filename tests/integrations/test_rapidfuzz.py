"""`topomatch.compat.process` gives the bits, the types and the errors of `rapidfuzz.process`."""

import dataclasses
import inspect
import pickle
import random
import sys

import made_up
import numpy as np
import pandas as pd
import polars as pl
import pytest
from rapidfuzz import fuzz
from rapidfuzz import process as rapidfuzz
from rapidfuzz.distance import OSA, Hamming, Jaro, JaroWinkler, Levenshtein
from rapidfuzz.utils import default_process, default_process_with_marks

import topomatch as tm
from topomatch.compat import process, scorers

KINDS = ["distance", "similarity", "normalized_distance", "normalized_similarity"]
SCORERS = [
    pytest.param(getattr(module, kind), id=f"{module.__name__.rpartition('.')[2]}.{kind}")
    for module in (OSA, Levenshtein, Jaro, JaroWinkler)
    for kind in KINDS
]
DTYPES = [None, np.float32, np.float64, "float64", int, *(f"{k}{n}" for k in "iu" for n in "1248")]
both_calls = pytest.mark.parametrize("call", ["cpdist", "cdist"])


def outcome(function, *args, **options):
    try:
        return function(*args, **options)
    except Exception as error:
        return type(error), str(error)


def watched(call, *args, **options):
    """Our outcome, and whether RapidFuzz's own function ran."""
    codes, profiler = set(), sys.getprofile()
    sys.setprofile(lambda frame, *_: codes.add(frame.f_code))
    try:
        found = outcome(getattr(process, call), *args, **options)
    finally:
        sys.setprofile(profiler)
    return found, getattr(rapidfuzz, call).__code__ in codes


def check(call, a, b, *, on_kernels=None, **options):
    expected = outcome(getattr(rapidfuzz, call), a, b, **options)
    found, was_handed_over = watched(call, a, b, **options)
    assert on_kernels in (None, not was_handed_over)
    if isinstance(expected, tuple):
        assert found == expected
    else:
        np.testing.assert_array_equal(found, expected, strict=True, err_msg=str(options))


def gives_integers(scorer):
    return isinstance(scorer("a", "b"), int)


@both_calls
@pytest.mark.parametrize("scorer", SCORERS)
def test_random_settings(call, scorer):
    rng = random.Random(1)
    for seed in range(25):
        count = rng.choice([0, 1, 2, 130 if call == "cdist" else 900])
        a, b = made_up.pairs(seed, count, [*range(20), *range(12), 31, 32, 33, 64, 65])
        if call == "cdist":
            b = rng.choice([a, b, b[:1], b[:7]])
        multipliers = [1, 1, 3, 100, np.int64(255)]
        cutoffs = [None, 0, 1, 2, np.int32(5), 2000]
        if not gives_integers(scorer):
            multipliers += [0.5, 2.55, 1e6]
            cutoffs = [None, 0, 1, 0.5, 0.7, 0.8, np.float32(0.6), rng.random()]
            for row in rng.sample(range(count), count // 7):
                a[row] = rng.choice([None, np.nan, pd.NA, np.float32("nan")])
        check(
            call,
            a,
            b,
            on_kernels=True if count > 2 and len(b) > 7 else None,
            scorer=scorer,
            processor=rng.choice([None, default_process, default_process_with_marks, str.upper]),
            score_cutoff=rng.choice(cutoffs),
            score_hint=rng.choice(cutoffs),
            score_multiplier=rng.choice(multipliers),
            dtype=rng.choice(DTYPES),
            workers=rng.choice([1, 2, 0, -1, -5, 99]),
        )


@both_calls
@pytest.mark.parametrize("scorer", SCORERS)
def test_cutoffs_on_and_beside_a_score(call, scorer):
    a, b = made_up.pairs(2, 1500 if call == "cpdist" else 50, range(14))
    dtype = None if gives_integers(scorer) else np.float64
    scores = np.unique(getattr(rapidfuzz, call)(a, b, scorer=scorer, dtype=dtype))
    for score in scores[:: len(scores) // 20 + 1]:
        near = [] if dtype is None else [np.nextafter(score, 0), np.nextafter(score, 1)]
        for cutoff in score, *near:
            check(call, a, b, on_kernels=True, scorer=scorer, score_cutoff=cutoff, dtype=dtype)


@both_calls
@pytest.mark.parametrize(
    "kind",
    [tuple, np.array, pl.Series, pd.Index, lambda x: pd.Series(x, index=range(len(x), 0, -1))],
)
def test_columns(call, kind):
    a, b = ["Oslo", "Омск", "", "東京"], ["Olso", "Omsk", "", "東京都"]
    check(call, kind(a), kind(b), on_kernels=True, scorer=OSA.distance)


@both_calls
@pytest.mark.parametrize("scorer", [Levenshtein.distance, JaroWinkler.similarity])
@pytest.mark.parametrize(
    "a",
    [
        ["Oslo", "x" * 1025],
        ["Oslo", None],
        [b"Oslo", b"Rom"],
        [["Oslo", "Nord"], ("Rom",)],
        ["Oslo", 7],
        ["Oslo"],
        "ab",
        {"Oslo": 1, "Rom": 2},
        {"Oslo", "Rom"},
        np.array([["a", "b"], ["c", "d"]]),
        pd.DataFrame({"Oslo": ["a", "b"], "Rom": ["c", "d"]}),
        None,
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_input(call, scorer, a):
    check(call, a, ["Olso", "Roma"], scorer=scorer)
    check(call, ["Olso", "Roma"], a, scorer=scorer)
    for processor in default_process, str.lower:
        if isinstance(a, list):
            check(call, ["Olso", "Roma"] * 9, a * 9, scorer=scorer, processor=processor)


@both_calls
@pytest.mark.parametrize("kinds", [(iter, list), (list, iter)])
def test_an_iterator_reaches_rapidfuzz_unspent(call, kinds):
    found, expected = (
        outcome(getattr(module, call), *(x(["Oslo", "Rom"]) for x in kinds), scorer=OSA.distance)
        for module in (process, rapidfuzz)
    )
    np.testing.assert_equal(found, expected)


def test_a_scorer_that_rounds_in_an_unknown_way_is_handed_over(monkeypatch):
    def nudged(a, b):
        return np.nextafter(Jaro.similarity(a, b), 0)

    changed = dataclasses.replace(scorers.SCORERS[Jaro.similarity], function=nudged)
    monkeypatch.setitem(scorers.SCORERS, Jaro.similarity, changed)
    check("cpdist", ["Oslo"], ["Olso"], on_kernels=False, scorer=Jaro.similarity)


def test_our_own_matrices_keep_their_rounding_between_calls():
    a, b = ["Brest"] * 40, ["Bremen"] * 40
    for _ in range(2):
        check("cdist", a, b, on_kernels=True, scorer=JaroWinkler.similarity, dtype=np.float64)
        np.testing.assert_allclose(tm.similarity_matrix(a, b, "jaro_winkler"), 0.79)


@both_calls
@pytest.mark.parametrize("scorer", [Levenshtein.distance, JaroWinkler.similarity])
@pytest.mark.parametrize(
    "options",
    [
        {"scorer": fuzz.WRatio},
        {"scorer": Hamming.distance},
        {"scorer": lambda a, b, **_: len(a)},
        {"scorer": []},
        *({"scorer_kwargs": {"weights": x}} for x in [(1, 1, 1), (1, 1, 2)]),
        *({"scorer_kwargs": {"prefix_weight": x}} for x in [0.1, 0.25, 2]),
        *({"score_cutoff": x} for x in [-1, 0.5, 1.0, 90, 2**64, 10**400, np.nan, True, "1"]),
        {"score_hint": -1},
        *({"score_multiplier": x} for x in [0, -3, 2.5, 2**40, np.inf, None]),
        *({"dtype": x} for x in [bool, np.float16, ">f4", "U3", "nonsense", [("x", "f4")]]),
        *({"workers": x} for x in [1.0, None, np.int8(2)]),
        *({"processor": x} for x in [str.split, str.encode, lambda _: None, int, False]),
        {"limit": 3},
    ],
    ids=lambda options: str(options)[:40].partition(" at 0x")[0],
)
def test_other_settings(call, scorer, options):
    check(call, ["Oslo Nord", "Rom"] * 5, ["Olso", "Roma"] * 5, **{"scorer": scorer, **options})


@pytest.mark.parametrize("query", ["abc", "", None])
@pytest.mark.parametrize("scorer", [OSA.distance, Jaro.distance])
def test_one_query_against_many(query, scorer):
    check("cdist", [query], made_up.pairs(7, 600, range(9))[0], scorer=scorer)


def test_out(tmp_path):
    a, b = made_up.pairs(3, 30, range(9))
    options = {"scorer": Jaro.similarity, "score_multiplier": 255}
    out = np.memmap(tmp_path / "scores", np.uint8, "w+", shape=(30, 30))
    found, was_handed_over = watched("cdist", a, b, out=out, **options)
    assert found is out and not was_handed_over
    np.testing.assert_array_equal(out, rapidfuzz.cdist(a, b, dtype=np.uint8, **options))
    frozen = np.broadcast_to(np.zeros((30, 30)), (30, 30))
    for other in out[:5], out.T, frozen, out.astype(">f4"), out.astype(bool), memoryview(out), []:
        check("cdist", a, b, out=other, **options)
    check("cdist", a, b, out=out, dtype=np.float32, **options)


@pytest.mark.parametrize("convert", [list, pd.Series])
@pytest.mark.parametrize("rows", [1, 30, 700])
def test_names_that_a_processor_reads_in_context(rows, convert):
    rng = random.Random(5)
    a, b = (
        convert([made_up.name(rng, rng.randrange(9), "abcdΣ -\u200c𐐀") for _ in range(count)])
        for count in (rows, 700)
    )
    options = {"on_kernels": True, "scorer": OSA.distance, "processor": default_process}
    check("cdist", a, b, workers=2, **options)
    check("cdist", b, b, **options)
    check("cpdist", b, convert(list(b)[::-1]), workers=2, **options)


@pytest.mark.parametrize("processor", [default_process, default_process_with_marks])
def test_processors_on_every_code_point(processor):
    every = "".join(map(chr, range(0x110000)))
    names = [every[start : start + 17] for start in range(0, len(every), 17)]
    rng = random.Random(4)
    names += [made_up.name(rng, rng.randrange(6), "aΣİ -\u0301\u200c\u200d") for _ in range(3000)]
    cleaned = [processor(name) for name in names]
    for other in cleaned, [""] * len(names):
        check("cpdist", names, other, on_kernels=True, scorer=OSA.distance, processor=processor)
    check(
        "cpdist", ["a", "İ" * 1000] * 5, ["a", "b"] * 5, scorer=Jaro.distance, processor=processor
    )


@both_calls
@pytest.mark.parametrize("scorer", SCORERS)
def test_long_strings(call, scorer):
    a, b = made_up.pairs(5, 160, range(10))
    a[:4], b[2:6] = made_up.pairs(6, 4, [65, 200, 1024])
    for cutoff in None, 60 if gives_integers(scorer) else 0.5:
        check(call, a, b, scorer=scorer, score_cutoff=cutoff)
    check(call, ["x" * 1025], ["x"], on_kernels=False, scorer=scorer)


def test_the_module_stands_in_whole():
    for name in rapidfuzz.__all__:
        ours, theirs = getattr(process, name), getattr(rapidfuzz, name)
        assert ours is theirs or inspect.signature(ours) == inspect.signature(theirs)
    assert pickle.loads(pickle.dumps(process.cdist)) is process.cdist
    check("cdist", ["Oslo"], ["Olso"])
    assert watched("cpdist", queries=["a"], choices=["ab"], scorer=OSA.distance) == ([1], False)
    assert watched("cpdist", ["a"], choices=["ab"], scorer=OSA.distance) == ([1], False)
    with pytest.raises(TypeError, match="multiple values"):
        process.cpdist(["a"], queries=["a"], choices=["ab"], scorer=OSA.distance)

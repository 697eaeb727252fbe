import random

import made_up
import polars as pl
import pytest

import topomatch as tm
from topomatch.pairs import COLUMNS, make_pairs


@pytest.fixture(scope="module")
def places():
    rng, rows = random.Random(0), []
    for place in range(600):
        name = made_up.name(rng, 8, "abdeiklmnorstu")
        names = [name, name.upper(), "ab", *(name + ending for ending in ("a", "ia", "ский"))]
        rows += [(place, name, "ABC"[place % 3]) for name in names]
    return pl.DataFrame(rows, ["id", "name", "country"], orient="row")


@pytest.mark.parametrize("negatives", ["neighbours", "similar"])
def test_pairs_follow_the_recipe(places, negatives):
    pairs = make_pairs(places, 2001, negatives=negatives)
    assert (pairs.columns, len(pairs), pairs["label"].sum()) == (list(COLUMNS), 2001, 1001)
    known = set(places.select("id", "name").rows())
    for a, b, label, id_a, id_b, *_ in pairs.rows():
        assert {(id_a, a), (id_b, b)} <= known
        assert label == (id_a == id_b)
        assert min(len(a), len(b)) > 2
        assert a.lower() != b.lower()
    assert len({frozenset(row[:2]) for row in pairs.rows()}) == len(pairs)
    assert pairs.equals(make_pairs(places, 2001, negatives=negatives))
    assert not pairs.equals(make_pairs(places, 2001, negatives=negatives, seed=1))


def test_neighbours_share_a_country_and_similar_names_are_closer(places):
    near, similar = (
        make_pairs(places, 1000, negatives=kind).filter(~pl.col("label"))
        for kind in ("neighbours", "similar")
    )
    assert (near["country_a"] == near["country_b"]).all()
    near, similar = (tm.metrics.levenshtein(p["name_a"], p["name_b"]) for p in (near, similar))
    assert similar.mean() > near.mean() + 0.1


def test_most_dissimilar_neighbours_are_dropped():
    # Odd places have letters of their own, so only the even ones share n-grams.
    stems = [chr(0x4E00 + place) * 3 if place % 2 else f"aaa{place}" for place in range(4000)]
    rows = [(place, stem * times) for place, stem in enumerate(stems) for times in (1, 2)]
    pairs = make_pairs(pl.DataFrame(rows, ["id", "name"], orient="row"), 2000)
    others = pairs.filter(~pl.col("label"))
    overlap = tm.metrics.jaccard_ngrams(others["name_a"], others["name_b"])
    assert (overlap == 0).mean() == pytest.approx(0.625 / 4 / (0.625 / 4 + 0.375), abs=0.05)
    assert set(pairs["script_a"]) == {"CJK", "LATIN"}


def test_the_default_count_is_balanced(places):
    assert make_pairs(places)["label"].value_counts()["count"].to_list() == [600, 600]


def test_impossible_requests_name_their_cause(places):
    for message, arguments in {
        "at most 7,200 pairs": (places, 10_000),
        "at least 1": (places, 0),
        "several names": (places.unique("id"),),
        "no column 'id'": (places.drop("id"),),
        "only about 0 pairs": (places.with_columns(country="id"),),
    }.items():
        with pytest.raises(ValueError, match=message):
            make_pairs(*arguments)
    with pytest.raises(ValueError, match="neighbours, similar"):
        make_pairs(places, negatives="random")

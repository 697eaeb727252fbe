import datetime
import multiprocessing
import pickle
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import topomatch as tm
from topomatch.model import default_model
from topomatch.search import MAX_K, cascade


def test_one_letter_names_find_themselves():
    names = ["ع", "Å", "Ay", "Ь", "津"]
    found = tm.Gazetteer(names).search(names, k=1)
    assert found.ids.tolist() == [[0], [1], [2], [3], [4]]
    assert found.status.tolist() == ["accepted"] * 5


@pytest.mark.parametrize(
    ("query", "id", "name"),
    [
        ("Guinea", 41, "Guinea"),
        ("St Brieuc", 30, "Saint-Brieuc"),
        ("Omsk", 60, "Омск"),
        ("MUNICH", 20, "Munich"),
        ("Мюнхен", 20, "Мюнхен"),
        ("Виндхук", 70, "Windhoek"),
    ],
)
def test_the_right_place_comes_first(places, query, id, name):
    found = places.search(query)
    assert (found.ids[0, 0], found.names[0, 0]) == (id, name)


def test_statuses(places):
    found = places.search(["Guinea", "Springfield", "Ouagadougou", None, "?"])
    assert found.status.tolist() == ["accepted", "ambiguous", *["no match"] * 3]
    assert np.isnan(found.scores[3:5]).all()


def test_thresholds_are_adjustable(places):
    def status(**options):
        return places.search("Windhuk", metric="levenshtein", **options).status[0]

    assert places.search("Windhuk", metric="levenshtein").scores[0, 0] == 0.75
    assert status() == "review"
    assert status(accept=0.75) == "accepted"
    assert status(accept=0.75, confidence=0.99) == "review"
    assert status(review=0.8) == "no match"


def test_close_rivals_send_a_row_to_review():
    assert tm.Gazetteer(["Kinangop"]).search("Kinangopp").status[0] == "accepted"
    found = tm.Gazetteer(["Kinnangop", "Kinanggop"]).search("Kinangop")
    assert found.status[0] == "review"
    assert found.confidence[0] < 0.8 < found.scores[0, 1]


@pytest.mark.parametrize(
    ("query", "listed"),
    [
        ("North Kivu", "South Kivu"),
        ("Western Highlands Province North", "Western Highlands Province South"),
        ("Municipal District Ward 12", "Municipal District Ward 17"),
    ],
)
def test_a_conflict_is_not_accepted_however_close_the_letters(query, listed):
    assert tm.Gazetteer([listed, "Kinshasa"]).search(query).status[0] != "accepted"


def test_equal_names_go_by_weight_and_then_by_row(places, towns):
    assert places.search("springfield", 3).ids.tolist() == [[11, 10, 12]]
    found = tm.Gazetteer(towns["name"], towns["id"]).search("Springfield", 1)
    assert (found.ids.tolist(), found.status[0]) == ([[10]], "ambiguous")


def test_places_are_distinct_and_a_given_model_ranks_alone(places):
    found = places.search("Muenchen", k=12, model=default_model())
    assert len(set(found.ids[0, :11])) == 11
    assert (found.ids[0, 11], found.rows[0, 11]) == (None, -1)
    np.testing.assert_array_equal(found.scores[0], tm.score("Muenchen", found.names[0]))
    assert (np.diff(found.scores[0, :11]) <= 0).all()


def test_a_place_with_many_similar_names_leaves_room_for_others():
    names = [f"Moskva{a}{b}" for a in "aeiouy" for b in "abcdefghijklmnop"]
    found = tm.Gazetteer([*names, "Moskow", "Minsk"], [0] * len(names) + [1, 2]).search("Moskva", 3)
    assert sorted(found.ids[0]) == [0, 1, 2]


def test_a_name_finds_itself_among_names_that_the_index_cannot_tell_apart():
    names = [f"Upper Saint Bartholomew the Great parish, ward {n}" for n in range(3000)]
    found = tm.Gazetteer(names).search(names[::100], 1)
    assert found.ids[:, 0].tolist() == list(range(0, 3000, 100))


@pytest.mark.parametrize("metric", tm.METRICS)
def test_ranking_by_a_metric(places, towns, metric):
    found = places.search("Guinea Bisau", 1, metric=metric)
    assert found.scores[0, 0] == tm.similarity("Guinea Bisau", towns["name"], metric).max()


@pytest.mark.parametrize(
    "ids",
    [
        ["07", "7"],
        [2**63 - 1, -(2**62) - 1],
        [2**70, 3],
        [1.5, 2.5],
        [1, "1"],
        [(1, "a"), (2, "b")],
        [datetime.date(2000, 1, 1), datetime.date(2000, 1, 2)],
        [uuid.UUID(int=1), uuid.UUID(int=2)],
    ],
)
def test_ids_keep_their_type(ids):
    for k in 1, 3:
        found = tm.Gazetteer(["Oslo", "Bergen"], ids).search(["Oslo", "Bergen"], k).ids[:, 0]
        assert [(id, type(id)) for id in found.tolist()] == [(id, type(id)) for id in ids]


@pytest.mark.parametrize("kind", [np.array, pd.Series, pl.Series, pa.array, tuple])
def test_every_kind_of_column(kind):
    gazetteer = tm.Gazetteer(kind(["Oslo", "Омск"]), kind(np.array([5, 6], np.uint16)))
    found = gazetteer.search(kind(["Omsk", "Oslo"]), 1)
    assert found.ids.tolist() == [[6], [5]]
    assert found.ids.dtype == np.uint16


def test_odd_names():
    names = ["a\0b", "x\ud800y", "𠮷田", "é" * 1024, "ab " * 341, None, "", "-"]
    assert tm.Gazetteer(names).search(names, 1).ids[:, 0].tolist() == [*range(5), *[None] * 3]


def test_nothing_to_search(places):
    assert places.search([]).ids.shape == (0, 10)
    assert places.search([], where={"country": []}, near=([], []), within_km=1).status.size == 0
    for empty in tm.Gazetteer([]), tm.Gazetteer([None, "?"], columns={"c": [1, 2]}):
        assert empty.search("Oslo", 2).ids.tolist() == [[None, None]]


def test_a_filter_applies_before_the_cut(invent):
    names = ["Newton"] * 600 + [f"Newton {name}" for name in invent(9000)] + ["Nyuuton Barro"]
    gazetteer = tm.Gazetteer(names, columns={"country": ["US"] * 9600 + ["NA"]})
    assert gazetteer.search("Newton", 2, where={"country": "NA"}).ids.tolist() == [[9600, None]]


def test_missing_filter_values(places, caplog):
    countries = [" au", None, "", float("nan"), "XX"]
    found = places.search(["Springfield"] * 5, 1, where={"country": countries})
    assert found.ids[:, 0].tolist() == [12, 11, 11, 11, None]
    assert found.status.tolist() == ["accepted", *["ambiguous"] * 3, "no match"]
    assert "no place has country 'XX'" in caplog.text
    assert 80 not in places.search("Atlantis", where={"country": "US"}).ids
    assert 80 not in places.search("Atlantis", near=(0, 0), within_km=30_000).ids


def test_distance(places):
    near = [39.8, -27, None], [-89.64, 153, 0]
    found = places.search(["Springfield"] * 3, 1, near=near, within_km=[0, 100, 5])
    assert found.ids[:, 0].tolist() == [10, 12, 11]
    assert found.column("country").tolist() == [["US"], ["AU"], ["US"]]
    fiji = tm.Gazetteer(["Waiyevo"], columns={"lat": ["−16,79"], "lon": ["-179,98"]})
    assert fiji.search("Waiyevo", 1, near=(-16.8, 179.9), within_km=20).status[0] == "accepted"


def test_a_row_depends_on_nothing_else(invent, monkeypatch):
    zones = np.arange(12_000) % 3
    gazetteer = tm.Gazetteer(invent(12_000), np.arange(12_000) // 2, columns={"zone": zones})
    queries, wanted = invent(300, 1), [0, 1, None] * 100
    whole = gazetteer.search(queries, where={"zone": wanted}, threads=2)
    for row in range(0, 300, 7):
        alone = gazetteer.search(queries[row], 1, where={"zone": wanted[row]})
        assert alone.status[0] == whole.status[row]
        assert (alone.rows[0, 0], alone.scores[0, 0]) == (whole.rows[row, 0], whole.scores[row, 0])
    monkeypatch.setattr(cascade, "BLOCK_WORK", 50_000)

    def search(threads):
        return gazetteer.search(queries, where={"zone": wanted}, threads=threads).rows

    with ThreadPoolExecutor(3) as pool:
        assert all((rows == whole.rows).all() for rows in pool.map(search, [1, 2, 3]))


def test_repeated_queries_are_searched_once(places, monkeypatch):
    rank, searched = cascade.rank, []
    monkeypatch.setattr(cascade, "rank", lambda *args: searched.extend(args[2]) or rank(*args))
    names = ["Guinea", "Omsk", "Munich", "Windhoek", "Atlantis", "Springfield"]
    found = places.search(names * 10_000, 1)
    assert searched == names
    assert found.ids[:, 0].tolist() == [41, 60, 20, 70, 80, 11] * 10_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 0}, "k must be from 1"),
        ({"k": MAX_K + 1}, "limit of 1,000"),
        ({"k": 2.5}, "whole number"),
        ({"metric": "soundex"}, "unknown metric"),
        ({"accept": 95}, "accept must be from 0 to 1"),
        ({"candidates": 10**9}, "limit of 10,000"),
        ({"where": {"state": "x"}}, "no column 'state'; its columns are 'country'"),
        ({"where": {"country": ["US", "AU"]}}, "1 queries, but .* 2 rows"),
        ({"near": (1, 2)}, "within_km"),
        ({"near": (120, 2), "within_km": 1}, "latitude first"),
        ({"near": ("north", 2), "within_km": 1}, "'north' is not a number"),
        ({"near": (1, 2), "within_km": -1}, "negative"),
        ({"queries": ["Oslo", 3]}, "row 1"),
        ({"queries": ["Oslo", "Oslo", "x" * 1025]}, "row 2"),
    ],
)
def test_bad_searches(places, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        places.search(**{"queries": ["Oslo"], **arguments})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ids": [1]}, "2 names but 1 ids"),
        ({"ids": [1, None]}, "row 1 has the name 'Bergen' but no id"),
        ({"weights": [1, "many"]}, "'many' is not a number"),
        ({"columns": {"c": [1]}}, "'c' has 1 rows"),
        ({"coordinates": ["y", "x"]}, "no column 'y'"),
    ],
)
def test_bad_gazetteers(arguments, message):
    with pytest.raises(ValueError, match=message):
        tm.Gazetteer(["Oslo", "Bergen"], **arguments)


def test_the_largest_k(invent):
    found = tm.Gazetteer(invent(5000)).search("lake bada", MAX_K)
    assert len(set(found.ids[0])) == MAX_K
    assert (found.rows >= 0).all()


def test_duplicates():
    names = [
        "Saint-Brieuc",
        "Oslo",
        "St Brieuc",
        "Омск",
        "Omsk",
        "Oslo",
        "North Kivu",
        "South Kivu",
    ]
    columns = {"country": ["FR", "NO", "FR", "RU", None, "US", "CD", "CD"]}
    columns |= {"lat": [48, 60, 48.01, 55, 5, 48, 0, 0], "lon": [0] * 8}
    gazetteer = tm.Gazetteer(names, columns=columns)
    found = gazetteer.duplicates()
    assert sorted(found.ids.tolist()) == [[0, 2], [1, 5], [3, 4]]
    assert found.names.tolist() == np.array(names)[found.ids].tolist()
    assert found.scores.tolist() == sorted(found.scores, reverse=True)
    assert sorted(gazetteer.duplicates(same=["country"]).ids.tolist()) == [[0, 2], [3, 4]]
    assert gazetteer.duplicates(within_km=5).ids.tolist() == [[0, 2]]
    assert len(tm.Gazetteer(["Omsk", "Омск"], [1, 1]).duplicates()) == 0


def test_pickle(places):
    copy = pickle.loads(pickle.dumps(places))
    assert copy.search("Springfield", 1, where={"country": "AU"}).ids.tolist() == [[12]]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_builds_and_searches(invent):
    names = invent(9000)

    def search():
        gazetteer = tm.Gazetteer(names, columns={"c": ["x"] * 9000}, threads=2)
        return gazetteer.search(names[:200], where={"c": "x"}, threads=2).ids.tolist()

    expected = search()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(search() != expected)
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_ctrl_c_stops_a_long_search():
    script = """
import signal, topomatch as tm
names = [f"Town {n}" for n in range(500_000)]
gazetteer = tm.Gazetteer(names[:50_000])
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(1)
gazetteer.search(names, 1, candidates=4000)
"""
    # The search would take an hour.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGINT

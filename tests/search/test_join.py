import datetime

import pandas as pd
import polars as pl
import pytest

import topomatch as tm

ADDED = ["match_id", "match_name", "score", "rank", "status"]
ROWS = {
    "town": ["Omsk", None, "Springfield", "Ouagadougou", "Omsk"],
    "iso": ["RU", "RU", None, None, "US"],
}


def test_polars_left_join(places):
    joined = places.match(pl.DataFrame(ROWS), "town", where={"country": "iso"}, keep=["population"])
    assert joined.columns == [*ROWS, *ADDED, "match_population"]
    assert joined["town", "iso"].equals(pl.DataFrame(ROWS))
    assert joined["match_id", "match_name", "rank", "status", "match_population"].rows() == [
        (60, "Омск", 1, "accepted", 1_100_000),
        (None, None, None, "no match", None),
        (11, "Springfield", 1, "ambiguous", 169_000),
        (None, None, None, "no match", None),
        (None, None, None, "no match", None),
    ]


def test_pandas_keeps_the_index_and_long_ids():
    gazetteer = tm.Gazetteer(["Omsk", "Springfield", "Springfield"], [2**62 + 1, 2, 3])
    frame = pd.DataFrame(ROWS, index=[9, 9, 7, 6, 5])
    joined = gazetteer.match(frame, "town", k=2)
    assert list(frame.columns) == list(ROWS)
    assert joined.index.tolist() == [9, 9, 9, 7, 7, 6, 5, 5]
    assert joined["rank"].tolist() == [1, 2, pd.NA, 1, 2, pd.NA, 1, 2]
    assert joined["match_id"].tolist()[:5] == [2**62 + 1, 2, pd.NA, 2, 3]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_input_columns_are_never_overwritten(places, make):
    joined = places.match(make({"town": ["Omsk"], "score": ["mine"]}), "town")
    assert list(joined["score"]) == ["mine"]
    assert next(iter(joined["score_2"])) > 0.9


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_distance_from_each_row(towns, make):
    places = tm.Gazetteer.from_frame(make(towns))
    frame = make({"town": ["Springfield"] * 2, "y": [37.0, -27.0], "x": [-93.0, 153.0]})
    joined = places.match(frame, "town", near=("y", "x"), within_km=100, keep="country")
    assert list(joined["match_country"]) == ["US", "AU"]
    assert list(joined["status"]) == ["accepted"] * 2


def test_types_do_not_depend_on_what_matched():
    table = {"name": ["Omsk"], "id": ["07"], "founded": [datetime.date(1716, 8, 2)], "n": [[1]]}
    places = tm.Gazetteer.from_frame(pl.DataFrame(table))
    hit, miss, empty = (
        places.match(pl.DataFrame({"t": names}, {"t": pl.String}), "t", keep=["founded", "n"])
        for names in (["Omsk"], [None], [])
    )
    assert hit.schema == miss.schema == empty.schema
    assert hit["match_id", "match_founded", "match_n"].row(0) == ("07", table["founded"][0], [1])


def test_bad_joins(places):
    with pytest.raises(ValueError, match="no column 'name'; its columns are 'town', 'iso'"):
        places.match(pl.DataFrame(ROWS), "name")
    with pytest.raises(ValueError, match="gazetteer has no column 'area'"):
        places.match(pl.DataFrame(ROWS), "town", keep=["area"])
    with pytest.raises(TypeError, match="not a LazyFrame"):
        places.match(pl.LazyFrame(ROWS), "town")

import datetime
import decimal
import gzip
import runpy
import uuid
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import topomatch as tm
from topomatch import storage
from topomatch.search.index import Index

ROOT = Path(__file__).parents[2]
QUERIES = ["Springfeld", "Muenchen", "Omsk", "St Brieuc"]


@pytest.fixture
def saved(places, tmp_path):
    places.save(tmp_path / "places.index")
    return tmp_path / "places.index"


def test_a_saved_index_finds_the_same(places, saved):
    opened = tm.Gazetteer.load(saved)
    assert not opened._index.arrays["tiles"].flags.owndata
    for filters in {}, {"where": {"country": "US"}}, {"near": (48, 5), "within_km": 900}:
        ours, theirs = places.search(QUERIES, **filters), opened.search(QUERIES, **filters)
        for part in "ids", "names", "scores", "rows", "status":
            np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part))
        assert ours.column("population").tolist() == theirs.column("population").tolist()
    before = saved.read_bytes()
    opened.save(saved)
    assert saved.read_bytes() == before


def test_an_index_of_format_1_still_opens(tmp_path):
    path = tmp_path / "towns.index"
    path.write_bytes(gzip.decompress((ROOT / "tests/fixtures/towns-1.index.gz").read_bytes()))
    opened = tm.Gazetteer.load(path)
    assert opened.columns == ["country", "latitude", "longitude", "population"]
    assert opened.search(QUERIES, 1).ids[:, 0].tolist() == [11, 20, 60, 30]
    # With two candidates, the stored keys alone decide what is found.
    assert opened.search(QUERIES, 1, candidates=2).ids[:, 0].tolist() == [11, 20, 60, 30]
    found = opened.search("Springfeld", 1, near=(-27, 153), within_km=99, metric="levenshtein")
    assert (found.column("country")[0, 0], found.scores[0, 0]) == ("AU", pytest.approx(10 / 11))
    # A query is keyed today as the same name was keyed then.
    names = opened._index.spellings
    again = Index.build(names, np.arange(len(names)), None, opened._index.folder, 1)
    for part in "codes", "tiles", "letters":
        np.testing.assert_array_equal(again.arrays[part], opened._index.arrays[part])


def test_types_survive(tmp_path):
    values = ["07", 2**70, 1.5, b"\0\xff", decimal.Decimal("1.10"), uuid.UUID(int=5)]
    values += [datetime.date(2000, 1, 2), datetime.datetime(2000, 1, 2, 3, tzinfo=datetime.UTC)]
    names = [f"Ward {n}" for n in range(len(values))]
    flags = [True, False, None, True] * 2
    tm.Gazetteer(names, values, columns={"a/b": flags}).save(tmp_path / "x")
    found = tm.Gazetteer.load(tmp_path / "x").search(names, 1)
    assert list(map(repr, found.ids[:, 0])) == list(map(repr, values))
    assert found.column("a/b")[:, 0].tolist() == flags


def test_an_empty_gazetteer_can_be_saved(tmp_path):
    tm.Gazetteer([]).save(tmp_path / "x")
    assert tm.Gazetteer.load(tmp_path / "x").search("Oslo").status[0] == "no match"


def test_a_failed_save_keeps_the_earlier_file(saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="cannot save the ids, which holds a tuple"):
        tm.Gazetteer(["Oslo"], [(1, 2)]).save(saved)
    assert saved.read_bytes() == before


def test_accidents_are_named(saved):
    data = saved.read_bytes()
    for damaged, message in [
        (data[:-70], "cut short"),
        (data[:9000] + bytes([data[9000] ^ 1]) + data[9001:], "checksum"),
        (data[:16] + b"\2" + data[17:], "format version 2"),
        (b"id,name\n1,Oslo\n", "not a topomatch index"),
    ]:
        saved.write_bytes(damaged)
        with pytest.raises(storage.FormatError, match=message):
            tm.Gazetteer.load(saved)


@pytest.mark.parametrize(
    "name", ["key_starts", "spelling_starts", "name_offsets", "entries", "rows"]
)
@pytest.mark.parametrize("value", [-1, 10**6])
def test_a_position_out_of_range_is_refused(saved, name, value):
    contents = storage.read(saved, "index")
    array = contents.arrays[f"index/keys/{name}"].copy()
    array[2] = value
    storage.write(saved, "index", contents.meta, contents.arrays | {f"index/keys/{name}": array})
    with pytest.raises(storage.FormatError, match=name):
        tm.Gazetteer.load(saved)


def test_fuzzed_files_are_refused_or_safe(tmp_path):
    outcomes = runpy.run_path(str(ROOT / "fuzz/index_files.py"))["outcomes"]
    assert set(islice(outcomes(tmp_path, 0), 250)) == {"refused", "used"}

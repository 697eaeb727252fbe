import polars as pl
import pytest

import topomatch as tm
from topomatch import gazetteers
from topomatch.cli import main
from topomatch.files.matching import Matching


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, towns):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(towns).rename({"id": "Code", "name": "Town"}).write_csv("places.csv")
    (tmp_path / "in.csv").write_text(
        "Name;iso;y;x\n Omsk ;RU;55;73\nWindhuk;NA;;\nSpringfield;;-27,6;152,9\n;US;;\n"
    )


PLACES = ["--name-column", "town", "--id-column", "code", "--weight-column", "population"]


def match(*arguments, file="in.csv"):
    assert main(["match", file, "-o", "out.csv", *arguments]) == 0
    return pl.read_csv("out.csv", infer_schema=False)


def test_a_gazetteers_coordinates_are_read_as_any_files_numbers(tmp_path):
    (tmp_path / "typed.csv").write_text(
        "name;lat;lon\nSpringfield;#N/A;NA\nSpringfield;37,22;-93,3\nSpringfield;-27,65;152,92\n"
    )
    near = ["--near", "y", "x", "--within-km", "50", "--keep", "lat"]
    joined = match("-g", "typed.csv", "--name-column", "name", *near)
    assert joined["match_id", "match_lat"].row(2) == ("3", "-27,65")


def test_left_join():
    joined = match("-g", "places.csv", *PLACES, "--where", "country=ISO", "--keep", "Latitude")
    assert joined.columns[4:] == [
        *("match_id", "match_name", "score", "rank", "status", "match_latitude")
    ]
    assert joined["Name", "match_id", "match_latitude"].rows() == [
        (" Omsk ", "60", "54.99"),
        ("Windhuk", "70", "-22.56"),
        ("Springfield", "11", "37.22"),
        (None, None, None),
    ]
    assert joined["status"].to_list()[2:] == ["ambiguous", "no match"]


def test_a_saved_index_gives_the_same_rows():
    arguments = ["-k", "3", "--near", "y", "x", "--within-km", "50", "--keep", "country"]
    direct = match("-g", "places.csv", *PLACES, *arguments)
    assert direct.filter(Name="Springfield")["match_id", "status"].rows() == [("12", "accepted")]
    assert direct.filter(Name="Windhuk")["rank"].to_list() == ["1", "2", "3"]
    assert main(["index", "places.csv", *PLACES, "-o", "places.index"]) == 0
    assert match("-g", "places.index", *arguments).equals(direct)


def test_a_metric_and_thresholds():
    joined = match("-g", "places.csv", *PLACES, "--metric", "levenshtein", "--accept", "0.7")
    assert joined["score", "status"].row(1) == ("0.75", "accepted")


def test_duplicates(tmp_path):
    (tmp_path / "in.csv").write_text("town,iso\nOmsk,RU\nOslo,NO\nOslo,US\nОмск,RU\n", "utf-8")
    assert len(match("--column", "town", "--duplicates")) == 2
    found = match("--column", "town", "--duplicates", "--where", "iso")
    assert found.columns == ["id_a", "name_a", "id_b", "name_b", "score"]
    assert found.drop("score").rows() == [("1", "Omsk", "4", "Омск")]


def test_the_world_is_indexed_once(monkeypatch, tmp_path, towns):
    reads = []
    cities = pl.DataFrame(towns).with_columns(is_main=True)
    monkeypatch.setattr(gazetteers, "world_cities", lambda: reads.append(1) or cities)
    monkeypatch.setenv("TOPOMATCH_CACHE", str(tmp_path / "cache"))
    assert match()["match_id"][0] == match()["match_id"][0] == "60"
    assert len(reads) == 1
    (cached,) = (tmp_path / "cache").iterdir()
    cached.write_bytes(cached.read_bytes()[:-100])
    assert len(tm.Gazetteer.world()) == len(tm.Gazetteer.world()) == 11
    assert len(reads) == 2
    monkeypatch.setenv("TOPOMATCH_CACHE", str(tmp_path / "in.csv"))
    assert match()["match_id"][0] == "60"


def test_a_geonames_dump_needs_no_column_names(shared, tmp_path):
    (tmp_path / "in.csv").write_text("name\nSentosa Island\n")
    joined = match("-g", str(shared / "data/geonames/SG.zip"), "--keep", "feature_class")
    assert joined["match_name", "match_feature_class"].row(0) == ("Sentosa Island", "T")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-g", "places.csv"], "no column 'name'; the columns are 'Code', 'Town'"),
        (["-g", "places.csv", *PLACES, "--keep", "area"], "gazetteer: there is no column 'area'"),
        (["-g", "places.csv", *PLACES, "-o", "places.csv"], "also an input"),
        (["-g", "absent.csv"], "absent.csv: No such file"),
        (["-g", "absent.csv", "-k", "1001"], "limit of 1,000"),
        (["--near", "y", "x"], "--within-km"),
        (["--name-column", "town"], "no gazetteer is given"),
    ],
)
def test_errors(capsys, arguments, message):
    assert main(["match", "in.csv", *arguments]) == 1
    assert message in capsys.readouterr().err


def test_a_large_k_means_small_batches():
    assert [Matching(k=k).max_rows for k in (1, 10, 1000)] == [50_000, 50_000, 500]

import zipfile

import polars as pl
import pytest

from topomatch import gazetteers


def dump_line(id, name, alternates, population=0):
    cells = [id, name, name, alternates, 51.5, -0.1, "P", "PPL", "NA", "", "07", "", "", ""]
    return "\t".join(map(str, [*cells, population, "", 10, "Europe/London", "2020-01-01"])) + "\n"


@pytest.mark.parametrize("zipped", [False, True])
def test_geonames_dump(tmp_path, zipped):
    text = dump_line(7, '"Open, quote', "One, Two,One,", 12) + dump_line(3, "None", "")
    path = tmp_path / ("XX.zip" if zipped else "XX.txt")
    if zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("readme.txt", "Notes")
            archive.writestr("XX.txt", text)
    else:
        path.write_text(text)
    frame = gazetteers.read_gazetteer(path)
    assert tuple(frame.columns[:9]) == gazetteers.COLUMNS
    assert frame["id", "name", "is_main"].rows() == [
        (7, '"Open, quote', True),
        (7, "One", False),
        (7, "Two", False),
        (3, "None", True),
    ]
    assert frame.row(0)[3:9] == ("NA", "07", "P", 51.5, -0.1, 12)
    assert gazetteers.read_gazetteer(path, "name", "geonameid").equals(frame)


def test_gns_puts_the_approved_name_first_and_a_border_place_in_its_own_country(tmp_path):
    path = tmp_path / "cy.txt"
    path.write_text(
        "UFI\tUNI\tLAT\tLONG\tCC1\tNT\tFULL_NAME_RO\n"
        "-5\t1\t34.5\t33\tAX,CY\tV\tBurçiu\n"
        "9\t2\t35\t33\tCY\tN\tLefkosía\n"
        "-5\t3\t34.5\t33\tAX,CY\tN\tKolóssi\n",
        encoding="utf-8",
    )
    assert gazetteers.read_gazetteer(path)["id", "name", "is_main", "country"].rows() == [
        (-5, "Kolóssi", True, "CY"),
        (-5, "Burçiu", False, "CY"),
        (9, "Lefkosía", True, "CY"),
    ]


def test_plain_table(tmp_path):
    path = tmp_path / "places.csv"
    path.write_text("Code;Town;Country;name\n07; Oslo;NO;x\n7;Bergen;NO;y\n07;Kristiania;NO;z\n")
    frame = gazetteers.read_gazetteer(path, "town", "code")
    assert frame.columns == ["id", "name", "is_main", "country", "name_2"]
    assert frame["id", "name", "is_main"].rows() == [
        ("07", "Oslo", True),
        ("07", "Kristiania", False),
        ("7", "Bergen", True),
    ]
    assert gazetteers.read_gazetteer(path, "town")["id"].to_list() == [1, 2, 3]


def test_a_name_without_an_id_is_refused(tmp_path):
    path = tmp_path / "places.csv"
    path.write_text("id,name\n1,Oslo\n,Bergen\n")
    with pytest.raises(ValueError, match="row 2 has a name but no id"):
        gazetteers.read_gazetteer(path)


@pytest.mark.parametrize("text", ["id,name\n", "id,name\n1,\n", "UFI\tUNI\tFULL_NAME_RO\n"])
def test_a_file_without_names_is_refused(tmp_path, text):
    (tmp_path / "places.txt").write_text(text)
    with pytest.raises(ValueError, match="'name' has no names"):
        gazetteers.read_gazetteer(tmp_path / "places.txt")


def test_world_cities():
    frame = gazetteers.world_cities(15000)
    assert tuple(frame.columns) == gazetteers.COLUMNS
    oslo = frame.filter(id=3143244)
    assert oslo.row(0)[:4] == (3143244, "Oslo", True, "NO")
    assert "Осло" in oslo["name"]
    assert frame["is_main"].sum() == frame["id"].n_unique() == frame["id"].rle().len()


@pytest.mark.parametrize(
    ("file", "name"), [("geonames/SG.zip", "Sentosa"), ("gns/cy.zip", "Κολόσσι")]
)
def test_real_files(shared, file, name):
    frame = gazetteers.read_gazetteer(shared / "data" / file)
    assert name in frame["name"]
    assert frame["latitude"].dtype == pl.Float64
    assert frame["is_main"].sum() == frame["id"].n_unique() > 500

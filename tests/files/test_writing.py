import datetime
import zipfile

import polars as pl
import pytest

from topomatch import files
from topomatch.files import TableError, WriteOptions, excel_output

NAMES = ["out.csv", "out.TSV", "out.csv.gz", "out.tsv.gz", "out.parquet", "out.xlsx"]
FRAME = pl.DataFrame(
    {
        "id": ["07", "1234567890123456789", "-9.13"],
        "^name.*$": ['"Open', " a,b;\nc ", "東京"],
        "*": ["NA", None, "None"],
    }
)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("batches", [[FRAME], [FRAME[:0], FRAME[:2], FRAME[2:]], [FRAME[:0]]])
def test_round_trip(tmp_path, name, batches):
    files.write_table(iter(batches), tmp_path / name)
    assert files.read_table(tmp_path / name).equals(pl.concat(batches))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_a_failure_halfway_keeps_the_earlier_output(tmp_path, name, error):
    def batches():
        yield from [FRAME] * 3
        raise error

    path = tmp_path / name
    path.write_text("earlier")
    with pytest.raises(error):
        files.write_table(batches(), path)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


FORMULAS = ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t=1", "-cmd|'/c calc'!A0", "-e1"]
HARMLESS = ["-9.13", "-9,13", "+44", "-1e-5", "-1,234.5", "-5%", "-", "a=b", "'s-Hertogenbosch"]


def test_formulas_are_escaped_and_numbers_are_not(tmp_path, caplog):
    path = tmp_path / "out.csv"
    frame = pl.DataFrame({"=name": FORMULAS + HARMLESS})
    files.write_table(frame.cast(pl.Categorical), path)
    expected = [f"'{cell}" for cell in FORMULAS] + HARMLESS
    assert pl.read_csv(path).to_dict(as_series=False) == {"'=name": expected}
    assert "9 cells" in caplog.text
    files.write_table(frame, path, WriteOptions(escape_formulas=False))
    assert pl.read_csv(path).equals(frame)


def test_a_workbook_has_no_formulas_and_loses_no_digits(tmp_path):
    path = tmp_path / "out.xlsx"
    day = datetime.date(2020, 1, 2)
    row = {"=a": "=1+1", "b": "{=A1}", "id": 2**62 + 1, "n": 7, "x": -9.13, "day": day}
    row["time"] = datetime.time(3, 30)
    files.write_table(pl.DataFrame([row | {"old": datetime.date(1086, 8, 1)}]), path)
    assert b"<f" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    expected = row | {"id": str(2**62 + 1), "old": "1086-08-01"}
    assert files.read_table(path).rows(named=True) == [expected]


def test_a_workbook_is_never_cut_short(tmp_path, monkeypatch):
    with pytest.raises(TableError, match="32,767"):
        files.write_table(pl.DataFrame({"a": ["x" * 32768]}), tmp_path / "out.xlsx")
    monkeypatch.setattr(excel_output, "MAX_ROWS", 5)
    with pytest.raises(TableError, match="a sheet holds 5 rows"):
        files.write_table([FRAME, FRAME], tmp_path / "out.xlsx")


def test_parquet_types_become_text_in_csv(tmp_path):
    frame = pl.DataFrame({"^list.*$": [["a"], None], "*": [b"\x01\xff", b"\x02"]})
    files.write_table(frame, tmp_path / "out.csv")
    assert files.read_table(tmp_path / "out.csv").rows() == [('["a"]', "01ff"), (None, "02")]
    with pytest.raises(TableError, match=r"write \.parquet"):
        files.write_table(pl.DataFrame({"list": [[b"a"]]}), tmp_path / "out.csv")


def test_a_time_has_no_needless_zeros(tmp_path):
    times = [datetime.time(3, 30), datetime.time(3, 30, 0, 250_000)]
    files.write_table(pl.DataFrame({"at": times}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "at\n03:30:00\n03:30:00.250\n"


def test_extension_types_in_csv(tmp_path):
    shapes = pl.Series("shape", [b"\x01"]).ext.to(pl.Extension("geoarrow.wkb", pl.Binary))
    files.write_table(shapes.to_frame(), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "shape\n01\n"
    months = pl.Series("month", [600]).ext.to(pl.Extension("pandas.period", pl.Int64))
    with pytest.raises(TableError, match="periods"):
        files.write_table(months.to_frame(), tmp_path / "out.csv")


def test_geoparquet_stays_geoparquet(tmp_path):
    FRAME.write_parquet(tmp_path / "in.parquet", metadata={"geo": "{}"})
    with files.open_table(tmp_path / "in.parquet") as table:
        options = WriteOptions(metadata=table.metadata)
        files.write_table(table.batches(), tmp_path / "out.parquet", options)
    assert pl.read_parquet_metadata(tmp_path / "out.parquet")["geo"] == "{}"


@pytest.mark.parametrize("name", ["out.json", "out.xls", "out.parquet.gz"])
def test_an_unknown_extension_is_refused(tmp_path, name):
    with pytest.raises(TableError, match="--format"):
        files.write_table(FRAME, tmp_path / name)


def test_an_input_is_no_output_under_any_name(tmp_path):
    path = tmp_path / "in.csv"
    path.touch()
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    for name in ("in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(TableError, match="also an input"):
            files.check_output(tmp_path / name, [None, path])

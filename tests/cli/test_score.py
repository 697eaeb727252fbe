import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import topomatch as tm
from topomatch import files
from topomatch.cli import main
from topomatch.files import delimited

EXAMPLE = Path(__file__).parents[2] / "examples" / "pairs.csv"


def test_adds_the_librarys_scores_to_every_row(command, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    monkeypatch.setattr(delimited, "SAMPLE_BYTES", 100)
    outcome = command("score", EXAMPLE)
    assert outcome.status == 0
    assert outcome.err == "topomatch: rows that lack a name were kept, with no score\n"
    given, scored = pl.read_csv(EXAMPLE), pl.read_csv(io.StringIO(outcome.out))
    assert scored.drop("score", "match").equals(given)
    np.testing.assert_array_equal(scored["score"], tm.score(given["name_a"], given["name_b"]))
    assert scored["match"].equals(scored["score"] >= 0.5)
    assert outcome.out.endswith("Timbuktu,,a missing name,,\n")


@pytest.mark.parametrize("source", ["in.csv.gz", "in.tsv", "in.parquet", "in.xlsx"])
@pytest.mark.parametrize("output", ["out.csv", "out.tsv.gz", "out.parquet", "out.xlsx"])
def test_every_format_gives_the_same(command, source, output):
    frame = pl.DataFrame({"Old": [" Oslo ", "NA"], "id": ["07", "1"], "New": ["Oslo", "Омск"]})
    files.write_table(frame, source)
    assert command("score", source, "--columns", "old", "3", "-o", output).status == 0
    scored = files.read_table(output)
    assert scored.drop("score", "match").equals(frame)
    expected = tm.score(["Oslo", "NA"], ["Oslo", "Омск"])
    np.testing.assert_allclose(files.numbers(scored["score"]), expected, rtol=1e-14)


def test_metrics_threshold_and_a_column_called_score(command):
    Path("in.csv").write_text("name_a,name_b,score\n Bergen ,Bergan,mine\n")
    outcome = command("score", "in.csv", "--metrics", "Jaro,das", "paper", "--threshold", "0")
    (row,) = pl.read_csv(io.StringIO(outcome.out)).rows(named=True)
    assert (row["score"], row["score_2"]) == ("mine", tm.score("Bergen", "Bergan"))
    assert row["match"]
    assert len(row) == 5 + 14
    for metric in ("das", *tm.PAPER_METRICS):
        assert row[metric] == tm.similarity("Bergen", "Bergan", metric)
    assert "'score_2'" in outcome.err


def test_a_first_row_that_may_be_data_is_reported(command):
    Path("in.csv").write_text("Oslo,Oslo\nMoss,Moss\n")
    assert "--no-header" in command("score", "in.csv").err
    assert "--no-header" in command("score", "in.csv", "-c", "1", "2").err
    outcome = command("score", "in.csv", "--no-header")
    assert (outcome.out.count("true"), outcome.err) == (2, "")


@pytest.mark.parametrize("header", [["*", "^a.*$", "c"], ["a", "b", "true"]])
def test_awkward_column_names(command, header):
    Path("in.csv").write_text(",".join(header) + "\nOslo,Oslo,1\n")
    lines = command("score", "in.csv", "-c", *header[:2]).out.splitlines()
    assert lines[1:] == [f"Oslo,Oslo,1,{tm.score('Oslo', 'Oslo')},true"]


def test_a_header_alone(command):
    Path("in.csv").write_text("a,b\n")
    assert command("score", "in.csv").out == "a,b,score,match\n"


def test_the_papers_file(command, shared):
    path = shared / "data" / "santos-latin-40k.tsv"
    assert command("score", path, "-o", "out.parquet").status == 0
    scored = pl.read_parquet("out.parquet")
    assert scored["name_a"].to_list() == [row.split("\t")[0] for row in path.open(encoding="utf-8")]
    assert (scored["match"] == (scored["label"] == "TRUE")).mean() > 0.7


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["gone.csv"], 1, "gone.csv: No such file"),
        (["in.csv"], 1, "--columns A B; the columns are 'a', 'b', 'c'"),
        (["in.csv", "-c", "a", "d"], 1, "in.csv: there is no column 'd'; the columns are 'a'"),
        (["in.csv", "-c", "a", "c"], 1, "in.csv: data row 2, column 'c'"),
        (["in.csv", "-c", "a", "b", "-o", "in.csv"], 1, "also an input"),
        (["in.csv", "-c", "a", "b", "-o", "gone/out.csv"], 1, "gone/out.csv: No such file"),
        (["in.csv", "-c", "a", "b", "-o", "out.json"], 1, "--format"),
        (["in.csv", "-c", "a", "b", "--metrics", "soundex"], 1, "jaro_winkler"),
        (["in.csv", "-c", "a", "b", "--model", "in.csv"], 1, "model"),
        (["in.csv", "--threshold", "50"], 2, "from 0 to 1"),
        (["in.csv", "--threads", "0"], 2, "above 0"),
    ],
)
def test_errors(command, arguments, status, message):
    content = f"a,b,c\nOslo,Oslo,Oslo\nOslo,Oslo,{'x' * 1025}\n"
    Path("in.csv").write_text(content)
    outcome = command("score", *arguments)
    assert (outcome.status, outcome.out) == (status, "")
    assert message in outcome.err
    assert [path.read_text() for path in Path().iterdir()] == [content]


def test_geoarrow_columns_stay_so(tmp_path):
    kind = {b"ARROW:extension:name": b"geoarrow.wkb", b"ARROW:extension:metadata": b"{}"}
    fields = [("name_a", pa.string()), ("name_b", pa.string())]
    schema = pa.schema([*fields, pa.field("shape", pa.binary(), metadata=kind)])
    pq.write_table(pa.table([["Oslo"], ["Moss"], [b"\x01"]], schema=schema), tmp_path / "in.pq")
    arguments = [sys.executable, "-m", "topomatch", "score", "in.pq", "-o", "out.pq"]
    assert subprocess.run(arguments, cwd=tmp_path, capture_output=True).stderr == b""
    assert pq.read_schema(tmp_path / "out.pq").field("shape").metadata == kind


@pytest.fixture
def parts(command):
    for name, town in [("k=NA/p.10", "Moss"), ("k=NA/p.2", "Oslo"), ("k=a%20b/p.1", "Ås")]:
        path = Path("in", f"{name}.csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"name_a,name_b\n{town},Oslo\n", encoding="utf-8")
    Path("in/_SUCCESS").touch()
    Path("in/~$open.xlsx").touch()


@pytest.mark.parametrize("source", ["in", "in/*/p.*.csv"])
def test_parts_to_one_file(command, parts, source):
    scored = pl.read_csv(io.StringIO(command("score", source).out))
    assert scored.select("name_a", "k").rows() == [("Oslo", "NA"), ("Moss", "NA"), ("Ås", "a b")]


def test_parts_to_a_new_folder_only(command, parts):
    assert command("score", "in", "-o", "out", "--format", "parquet").status == 0
    assert len(list(Path("out").rglob("*.parquet"))) == 3
    score = tm.score("Moss", "Oslo")
    row = {"name_a": "Moss", "name_b": "Oslo", "score": score, "match": score >= 0.5}
    assert pl.read_parquet("out/k=NA/p.10.parquet").rows(named=True) == [row]
    assert "not empty" in command("score", "in", "-o", "out").err


@pytest.mark.parametrize("output", ["out", "out.csv"])
def test_one_bad_part_leaves_no_output(command, parts, output):
    Path("in/z.csv").write_text("x,y,z\n1,2,3\n")
    assert "z.csv" in command("score", "in", "-o", output).err
    assert list(Path().iterdir()) == [Path("in")]


def test_explain(command):
    outcome = command("explain", "Москва", "Moskva")
    assert outcome.out == f"{tm.explain('Москва', 'Moskva')}\n"
    assert "moskva" in outcome.out


def test_info(command):
    assert tm.__version__ in command("info").out
    assert json.loads(command("info", "--json").out)["version"] == tm.__version__


def test_closed_standard_input_is_reported(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    outcome = command("score", "-")
    assert outcome.status == 1
    assert "empty" in outcome.err


def test_a_cell_that_the_workbook_library_cannot_hold(tmp_path, capsys):
    with xlsxwriter.Workbook(tmp_path / "long.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["name_a", "name_b", "wait"])
        sheet.write_number(1, 2, -1e300, book.add_format({"num_format": "[h]:mm:ss"}))
    assert main(["score", str(tmp_path / "long.xlsx")]) == 1
    assert "cannot read this workbook" in capsys.readouterr().err

import polars as pl
import pytest

from topomatch import files
from topomatch.files import TableError


@pytest.mark.parametrize(
    ("asked", "found"),
    [("name", "name"), ("Name", "Name"), (" place_NAME", "Place name"), ("1", "1"), ("2", "Name")],
)
def test_find_column(asked, found):
    assert files.find_column(["name", "Name", "Place name", "1"], asked) == found


def test_a_missing_column_lists_those_that_exist():
    with pytest.raises(TableError, match="no column 'town'; the columns are 'a', 'b'"):
        files.find_column(["a", "b"], "town")


def test_added_columns_overwrite_nothing(caplog):
    frame = pl.DataFrame({"Score": ["mine"], "score_2": ["too"]})
    joined = files.add_columns(frame, pl.DataFrame({"score": [0.5], "match": [True]}))
    assert joined.rows(named=True) == [
        {"Score": "mine", "score_2": "too", "score_3": 0.5, "match": True}
    ]
    assert "'score_3'" in caplog.text


def test_a_spreadsheets_error_is_no_name():
    cells = pl.Series(["#N/A", " #REF! ", "#1 Mine", "NA"])
    assert files.names(cells).to_list() == [None, None, "#1 Mine", "NA"]
    assert cells[0] == "#N/A"


def test_labels_are_never_taken_for_names(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("name_b,label\nOslo,1\nMoss,0\n")
    with pytest.raises(TableError, match="'label' cannot hold both names and labels"):
        files.read_labelled_pairs(path)


def test_names_lose_outer_spaces_and_have_a_limit():
    longest = "é" * 1024
    cells = pl.Series("town", [" Oslo\xa0", " ", None, f" {longest} "])
    assert files.names(cells).to_list() == ["Oslo", None, None, longest]
    with pytest.raises(TableError, match=r"row 12, column 'town'.*1,024"):
        files.names(pl.Series("town", ["Oslo", longest + "é"]), rows_before=10)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([" 1.5", "-2e1", None, ""], [1.5, -20, None, None]),
        (["48,137", "−9,13"], [48.137, -9.13]),
        (["１２"], [12]),
        ([1.5, float("nan")], [1.5, None]),
        (["1.5", "NA", "NaN", "#DIV/0!"], [1.5, None, None, None]),
    ],
)
def test_numbers(cells, values):
    assert files.numbers(pl.Series(cells)).to_list() == values


@pytest.mark.parametrize("cell", ["1,234", "1.234,5", "n/a", "inf", "(5)"])
def test_doubtful_numbers_are_refused(cell):
    with pytest.raises(TableError, match="row 2"):
        files.numbers(pl.Series(["1", cell]))


@pytest.mark.parametrize(
    "cells",
    [
        [" TRUE", "no", None],
        ["1.00", "0E+00", ""],
        ["１", "-1", ""],
        [1, 0, None],
        ["TRUE", "FALSE", "NA"],
        ["1", "0", "#N/A"],
        [1.0, 0.0, float("nan")],
        [True, False, None],
    ],
)
def test_labels(cells):
    assert files.labels(pl.Series(cells)).to_list() == [True, False, None]


def test_labelled_pairs_leave_out_and_report_incomplete_rows(tmp_path, caplog):
    path = tmp_path / "pairs.csv"
    path.write_text("name_a,name_b,label\n-,-,-\nA, B,1\nC,D,\nE,F,0\nTotal,,7\n")
    pairs = files.read_labelled_pairs(path)
    assert (pairs.b.to_list(), pairs.labels.tolist()) == (["B", "F"], [True, False])
    assert "left out 3 rows" in caplog.text
    path.write_text("name_a,name_b,label\nA,B,1\nC,D,maybe\n")
    with pytest.raises(TableError, match=r"pairs.csv: data row 2, column 'label': 'maybe'"):
        files.read_labelled_pairs(path)

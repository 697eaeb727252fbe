import codecs
import csv
import datetime
import gzip
import io
import lzma
import random
import zipfile

import polars as pl
import pytest
import xlsxwriter

from topomatch import files
from topomatch.files import ReadOptions, TableError, delimited, parquet
from topomatch.files.base import Unparsed, parsed

CLEAN = 'id,name_a,name_b\n07,München,NA\n1234567890123456789,"Paris, Texas",None\n'
ROWS = [("07", "München", "NA"), ("1234567890123456789", "Paris, Texas", "None")]
SEMICOLONS = "id;name_a;name_b\n07;München;NA\n1234567890123456789;Paris, Texas;None\n"
PAIR = "{}\t{}\tTRUE\t1\t1\tLATIN\tLATIN\tNA\tNA\n"


@pytest.fixture
def read(tmp_path):
    def read(content, wanted=(), name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return files.read_table(path, wanted, ReadOptions(**options))

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 23)
    monkeypatch.setattr(delimited, "SAMPLE_BYTES", 120)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return buffer.getvalue()


SAVED_FORMS = {
    "clean": CLEAN,
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no final line break": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "sep line": "sep=:\r\n" + SEMICOLONS.replace(";", ":"),
    "title": "Towns, 2020\n\n" + CLEAN,
    "padded title": "Towns,,\n,,\n" + CLEAN,
    "title with a stray mark": '"Towns\n' + CLEAN,
    "comments": "# Source: survey\n# Year: 2020\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("NA\n", "NA\n\n  \n, ,\n") + ",,\n\n",
    "spaces in the header": CLEAN.replace("name_a", " name_a "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"readme.txt": "notes", "data/towns.csv": CLEAN}),
    "xlsx": workbook(one=[["Towns"], [], ["id", "name_a", "name_b"], ROWS[0], [], ROWS[1]]),
}


@pytest.mark.parametrize("wanted", [(), ["NAME_A"], ["name_a", "Name B"]])
@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_give_the_clean_result(read, form, wanted):
    frame = read(SAVED_FORMS[form], wanted)
    assert frame.columns == ["id", "name_a", "name_b"]
    assert frame.rows() == ROWS


def test_reports_what_it_leaves_out(read, caplog):
    read("Towns\n\n" + CLEAN + ",,\n")
    assert "left out 2 title lines and 1 empty row" in caplog.text


def test_cells_keep_their_spaces(read):
    assert read('a,b\n x , "y, z" \n').rows() == [(" x ", " y, z ")]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "windows-1252"])
@pytest.mark.usefixtures("small_blocks")
def test_other_encodings_need_the_option(read, encoding):
    with pytest.raises(TableError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding).rows() == ROWS


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (" \n\n", {}, "empty"),
        (CLEAN, {"encoding": "klingon"}, "unknown encoding"),
        (CLEAN, {"encoding": "zip"}, "unknown encoding"),
        (CLEAN, {"encoding": "ascii"}, "not ascii text"),
        (CLEAN + "1,a,b\n" * 40 + "8,Paris, Texas,x\n", {}, "line 44 has 4 cells"),
        (CLEAN + '1,"a\n\nb",c\n' * 20 + "8,Paris, Texas,\n", {}, "line 64 has 4 cells"),
        (CLEAN + "1,a,b\n" * 40 + "8,Paris, Texas,", {}, "line 44 has 4 cells"),
        (CLEAN.encode() + b"1,a,b\n" * 40 + b"8,\xe9,x\n", {}, "line 44 is not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "cut short"),
        (zipped({"a.csv": CLEAN})[:-12], {}, "cut short"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), {}, "a.csv, b.csv"),
        (zipped({"a.csv": CLEAN}).replace(b"\x14\0\0\0\0\0", b"\x14\0\0\0\x09\0"), {}, "unzip it"),
        (zipped({"xl/workbook.xml": "<"}), {}, "workbook"),
        (b"PAR1 and no more", {}, "Parquet"),
        ('{\n"type": "FeatureCollection",\n"features": []}', {}, "this is JSON"),
        ('<?xml version="1.0"?>\n<kml/>', {}, "this is XML"),
        (b"SQLite format 3\0\x10\0", {}, "GeoPackage"),
        (b"\x03\x7c\x05\x11\x02\0\0\0a\0", {}, "dBASE"),
        (gzip.compress(b"X\n\0\0\0\3"), {}, "R data file"),
        (lzma.compress(CLEAN.encode()), {}, "unpack it"),
        (workbook(one=[["a"]]), {"sheet": "two"}, "the sheets are 'one'"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
@pytest.mark.usefixtures("small_blocks")
def test_errors_name_the_file_and_the_cause(read, content, options, message):
    with pytest.raises(TableError, match=f"table.csv: .*{message}"):
        read(content, **options)


@pytest.mark.parametrize("row", ["x" * 3000, '"x\n' + "y,z\n" * 1000])
@pytest.mark.usefixtures("small_blocks")
def test_an_endless_row_is_refused(read, monkeypatch, row):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 1000)
    with pytest.raises(TableError, match="line 4 is longer than the limit"):
        read(CLEAN + row)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.usefixtures("small_blocks")
def test_reads_what_the_csv_module_writes_wherever_blocks_end(read, separator, quoting, line_end):
    rng = random.Random(1)
    pieces = ['"', '"', ",", ";", "\n", " ", "é", "東", "x^"]
    rows = [
        (f"x^{at}", *("".join(rng.choices(pieces, k=rng.randrange(6))) or None for _ in "ab"))
        for at in range(150)
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([("id", "a", "b"), *rows])
    assert read(text.getvalue(), ["a", "b"]).rows() == rows


STRAYS = [('"Open', "x"), ('12" Creek', 'Farm "Dawn"'), ('"Dawn" Farm', "y"), ("z", "w")]


@pytest.mark.parametrize("separator", ",\t")
def test_stray_quotation_marks_are_text(read, separator):
    text = "".join(separator.join(row) + "\n" for row in [("a", "b"), *STRAYS * 3])
    assert read(text).rows() == STRAYS * 3


def test_stray_marks_that_look_paired_do_not_join_tab_separated_cells(read):
    rows = [('"Open', "x"), ('Shut"', "y"), ('"Open', 'Shut"')]
    assert read("a\tb\n" + "".join("\t".join(row) + "\n" for row in rows)).rows() == rows
    assert read('a\tb\n"tab\there"\tx\n').rows() == [("tab\there", "x")]


@pytest.mark.parametrize("note", ["a\tb\nc", "a\nb\tc", "\t\n\t\n"])
@pytest.mark.usefixtures("small_blocks")
def test_a_quoted_cell_with_a_tab_and_a_line_break(read, note):
    rows = [("x", "y", note), (note, "y", "z"), ("x", note, "z")] * 9
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows([("a", "b", "c"), *rows])
    assert read(text.getvalue(), ["a", "b"]).rows() == rows


@pytest.mark.parametrize("separator", ",\t")
def test_row_names_that_r_leaves_out_of_the_header(read, separator):
    text = '"a","b"\n"1","Oslo",NA\n"2","Moss",7\n'.replace(",", separator)
    frame = read(text, ["a"])
    assert frame.columns == ["", "a", "b"]
    assert frame.rows() == [("1", "Oslo", "NA"), ("2", "Moss", "7")]
    with pytest.raises(TableError, match="line 2 has 3 cells"):
        read(text.replace('"', ""), ["a"])


@pytest.mark.usefixtures("small_blocks")
def test_unparsed_rows_are_counted_exactly(tmp_path):
    lines = ["a,b\n", "a,b\n", '"a\n\nb",c\n', ",b\n", '"",""\n', '" ",\n', "\r\n", '12" x,y\n']
    path = tmp_path / "table.csv"
    path.write_text("p,q\n" + "".join(random.Random(0).choices(lines, k=600)))
    with files.open_table(path, ["p", "q"], defers_parsing=True) as table:
        batches = list(table.unparsed_batches())
    assert {type(batch) for batch in batches} == {Unparsed, pl.DataFrame}
    assert [batch.height for batch in batches] == [parsed(batch).height for batch in batches]
    rows = {("a", "b"), ("a\n\nb", "c"), (None, "b"), ('12" x', "y")}
    assert set(pl.concat(map(parsed, batches)).rows()) == rows


def test_the_papers_layout_has_no_header_and_no_quoting(read):
    pairs = [*STRAYS, ('"Whole"', 'Shut"')]
    frame = read("".join(PAIR.format(*pair) for pair in pairs), ["name_a", "name_b"])
    assert frame.select("name_a", "name_b").rows() == pairs
    assert frame["country_b"].to_list() == ["NA"] * 5


def test_the_papers_layout_under_a_header_or_a_title(read):
    header = "\t".join("abcdefghi") + "\n"
    assert read(header + PAIR.format("x", "y")).columns == list("abcdefghi")
    assert read("Pairs\n" + PAIR.format("x", "y"))["name_b"].to_list() == ["y"]


def test_a_geonames_dump_in_its_archive(read):
    row = '1\t"Top"\tTop\t"Peak,Crest\t1.5\t-2\tT\tMT\tNA\t\t07\t\t\t\t0\t\t9\tUTC\t2020-01-01\n'
    archive = zipped({"readme.txt": "", "extract.txt": "", "NA.txt": row * 2})
    frame = read(archive, name="NA.zip").select("name", "alternatenames", "admin1_code")
    assert frame.rows() == [('"Top"', '"Peak,Crest', "07")] * 2


@pytest.mark.parametrize(
    ("name", "layout", "height"),
    [
        ("santos-sample-5k.tsv", "pairs", 5000),
        ("geonames/SG.zip", "geonames", 1911),
        ("gns/cy.zip", "gns", 16333),
        ("hdx/global-pcodes-adm-1-2.csv", None, 32767),
    ],
)
def test_public_files(shared, name, layout, height):
    with files.open_table(shared / "data" / name) as table:
        assert (table.layout, table.read().height) == (layout, height)


def test_one_column_whose_names_hold_commas(read):
    frame = read('My towns\nname\nParis, Texas\n"Hull, Quebec"\n', ["name"])
    assert frame.to_dict(as_series=False) == {"name": ["Paris, Texas", "Hull, Quebec"]}


@pytest.mark.parametrize("gap", ["", ",\n"])
def test_a_value_that_equals_the_wanted_name_is_no_header(read, gap):
    assert read(f"name,kind\nOslo,city\n{gap}Moss,town\n", ["town"]).columns == ["name", "kind"]


def test_a_cell_longer_than_the_sample(read):
    shape = "1 2," * 100_000
    content = f'name,wkt\nOslo,"{shape}"\n'
    assert read(content, ["name"]).rows() == [("Oslo", shape)]
    with pytest.raises(TableError, match="line 3 has 3 cells"):
        read(content + "a,b,c\n", ["name"])


def test_no_header(read):
    frame = read("Oslo,,\nMoss,NO,1\n", has_header=False)
    assert frame.rows() == [("Oslo", None, None), ("Moss", "NO", "1")]


def test_unnamed_and_repeated_columns_are_kept(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(",name,name,\n0,a,b,c\n")
    with files.open_table(path, ["name"]) as table:
        assert table.read().rows(named=True) == [
            {"": "0", "name": "a", "name_2": "b", "column_4": "c"}
        ]
        assert table.column("3") == "name_2"
        with pytest.raises(TableError, match="columns 2 and 3 are each called 'name'"):
            table.column("name")


def test_a_workbook_keeps_types_only_where_no_cell_changes(read):
    day = datetime.date(2020, 1, 2)
    rows = [list("abcde"), [1, 0.123456789012, day, 7, 1], [2, 2.0, day, "NA", True]]
    frame = read(workbook(notes=[["About"]], data=rows), ["a"])
    assert frame.rows() == [(1, 0.123456789012, day, "7", "1"), (2, 2.0, day, "NA", "true")]
    assert frame["a"].dtype == pl.Int64


def test_a_mixed_column_of_a_workbook_loses_nothing(read):
    cells = [48.12345678901234, 1.5e-12, 1850, datetime.date(1923, 4, 5), "c. 1850"]
    frame = read(workbook(data=[["a"], *([cell] for cell in cells)]), ["a"])
    assert frame["a"].to_list() == ["48.12345678901234", "1.5e-12", "1850", "1923-04-05", "c. 1850"]


def test_a_workbooks_dates_and_times(read):
    noon, midnight = datetime.datetime(2020, 1, 2, 12), datetime.datetime(2020, 1, 3)
    frame = read(workbook(data=[["a", "b"], [noon, 1], [None, 2], [midnight, 3]]), ["a"])
    assert frame["a"].to_list() == [noon, None, midnight]


@pytest.mark.parametrize(("is_1904", "days"), [(False, -20_000), (True, -21_462)])
def test_dates_before_1900_as_libreoffice_stores_them(read, is_1904, days):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"date_1904": is_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["a", "b", "c"])
        sheet.write_row(3, 1, [days, days + 0.5], book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write(3, 3, 0, book.add_format({"num_format": "hh:mm"}))
    noon = datetime.datetime(1845, 3, 28, 12)
    assert read(buffer.getvalue(), ["a"]).rows() == [(noon.date(), noon, datetime.time())]


def test_a_workbooks_errors_are_kept(read):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write_row(1, 0, ["Oslo", 1])
        sheet.write_formula(2, 0, "=NA()", None, "#N/A")
        sheet.write_formula(2, 1, "=1/0", None, "#DIV/0!")
    assert read(buffer.getvalue(), ["a"]).rows() == [("Oslo", "1"), ("#N/A", "#DIV/0!")]


@pytest.mark.parametrize("height", [0, 25])
def test_parquet_keeps_its_types_and_rows(tmp_path, monkeypatch, height):
    monkeypatch.setattr(parquet, "BATCH_CELLS", 8)
    frame = pl.DataFrame({" id": [2**63 - 1, None] * 20, "name": ["NA", None] * 20}).head(height)
    path = tmp_path / "[1]*.parquet"
    frame.write_parquet(path, row_group_size=7)
    assert files.read_table(path).equals(frame)

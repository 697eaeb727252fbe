import damaged_columns
import made_up
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import topomatch as tm
from topomatch.columns import as_column, from_utf8

NAMES = [name.rstrip("\0") for name in made_up.pairs(7, 1500, [*range(50), 200, 1024])[0]]
WITH_GAPS = [None if i % 7 == 3 else name for i, name in enumerate(NAMES)]


def read_only_and_strided(names, dtype):
    array = np.array([name for name in reversed(names) for _ in range(2)], dtype=dtype)[::-2]
    array.flags.writeable = False
    return array


def in_chunks(array):
    return pa.chunked_array([array[:0], array[:5], array[5:700], array[:0], array[700:]])


def sliced(names, kind):
    return pa.array(["x", None, "y", *names, "z"], kind)[3:-1]


KINDS = {
    "tuple": tuple,
    "iterator": iter,
    "str subclass": lambda names: [name and np.str_(name) for name in names],
    "object array": lambda names: read_only_and_strided(names, object),
    "StringDType": lambda names: read_only_and_strided(
        names, np.dtypes.StringDType(na_object=None)
    ),
    "masked": lambda names: np.ma.array(names, mask=[name is None for name in names]),
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas objects": lambda names: pd.Series(names, dtype=object),
    "pandas python strings": lambda names: pd.Series(names, dtype="string[python]"),
    "pandas Arrow": lambda names: pd.Series(names, dtype=pd.ArrowDtype(pa.string())),
    "pandas categories": lambda names: pd.Series(names, dtype=object).astype("category"),
    "Polars": pl.Series,
    "Polars categories": lambda names: pl.Series(names, dtype=pl.Categorical),
    "string": lambda names: sliced(names, pa.string()),
    "large_string": lambda names: sliced(names, pa.large_string()),
    "string_view": lambda names: sliced(names, pa.string_view()),
    "chunked": lambda names: in_chunks(pa.array(names)),
    "chunked views": lambda names: in_chunks(pa.array(names, pa.string_view())),
    "dictionary": lambda names: in_chunks(pa.array(names).dictionary_encode()),
    "dictionary with a null": lambda names: pa.array(names).dictionary_encode("encode"),
    "int16 dictionary": lambda names: pa.array(names, pa.dictionary(pa.int16(), pa.string())),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_reads_as_a_list_does(kind):
    assert as_column(KINDS[kind](WITH_GAPS)).to_list() == WITH_GAPS
    np.testing.assert_array_equal(
        tm.similarity(KINDS[kind](WITH_GAPS), NAMES[::-1]), tm.similarity(WITH_GAPS, NAMES[::-1])
    )


@pytest.mark.parametrize("kind", ["tuple", "chunked", "dictionary", "StringDType"])
def test_take(kind):
    rows = np.random.default_rng(0).integers(len(NAMES), size=900)
    column = as_column(KINDS[kind](WITH_GAPS))
    assert column.take(rows).to_list() == [WITH_GAPS[row] for row in rows]
    assert column.take(rows).take([2, 0]).to_list() == [WITH_GAPS[rows[2]], WITH_GAPS[rows[0]]]
    assert column.take(rows[:0]).to_list() == []
    with pytest.raises(IndexError):
        column.take([len(NAMES)])


@pytest.mark.parametrize("dtype", ["U1024", ">U1024"])
def test_fixed_width_arrays(dtype):
    assert as_column(read_only_and_strided(NAMES, dtype)).to_list() == NAMES


def test_one_string_dtype_array_on_both_sides():
    names = np.array(NAMES, dtype=np.dtypes.StringDType())
    assert (tm.similarity(names, names) == 1).all()


def test_every_code_point_decodes():
    text = "".join(chr(c) for c in range(0x110000) if not 0xD800 <= c < 0xE000)
    names = [text[i : i + 37] for i in range(0, len(text), 37)]
    assert as_column(pa.array(names)).to_list() == names


@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_missing_values(missing):
    np.testing.assert_array_equal(tm.similarity([missing, "a"], ["a", "a"]), [np.nan, 1])
    assert np.isnan(tm.similarity(missing, "a"))
    assert np.isnan(tm.features(["a", "b"], missing)).all()


@pytest.mark.parametrize(
    "column", [pa.nulls(2), pl.Series([None, None]), pd.Series([np.nan] * 2), pa.nulls(2, "int8")]
)
def test_a_column_of_nothing_but_gaps(column):
    assert np.isnan(tm.similarity(column, ["a", "b"])).all()


def test_one_string_is_broadcast():
    names = ["Oslo", "Olso", "Bergen", ""]
    expected = [tm.similarity(name, "Oslo") for name in names]
    assert (
        tm.similarity(names, "Oslo").tolist() == tm.similarity("Oslo", names).tolist() == expected
    )
    assert tm.similarity("Oslo", []).shape == (0,)


@pytest.mark.parametrize("other", [["a"], ["a"] * 3, []])
def test_other_mismatches_give_both_lengths(other):
    with pytest.raises(ValueError, match=f"a has 4 rows and b has {len(other)}"):
        tm.similarity(["a"] * 4, other)


@pytest.mark.parametrize(
    "column",
    [
        ["a", 7],
        ["a", b"a"],
        ["a", 1.5],
        np.array([np.nan, 2.0]),
        pd.Series(["a", 7]),
        pa.array([None, 7]),
        pa.array([None, b"a"]),
        pl.Series([None, 7]),
    ],
)
def test_numbers_and_bytes_are_refused_by_row(column):
    with pytest.raises(TypeError, match="row 1 of b is not text"):
        tm.similarity(["a", "a"], column)


@pytest.mark.parametrize(
    "values",
    [np.array([["a"]]), pd.DataFrame({"x": ["a"]}), pl.DataFrame({"x": ["a"]}), {"a"}, b"a"],
)
def test_what_is_no_column_is_refused(values):
    with pytest.raises(TypeError, match=r"column|not text"):
        tm.similarity(values, "a")


@pytest.mark.parametrize("kind", [list, pa.array, pl.Series])
@pytest.mark.parametrize("too_long", ["a" * 1025, "東" * 1025, "𠮷" * 1025, "a" * 100_000])
def test_names_past_the_limit_are_refused_by_row(kind, too_long):
    names = ["a"] * 3000
    names[2500] = too_long
    with pytest.raises(ValueError, match=r"row 2500 of a .* limit of 1,024"):
        tm.similarity(kind(names), "a")
    with pytest.raises(tm.NameTooLongError):
        tm.metrics.jaro("a", too_long)


@pytest.mark.parametrize("bad", [b"\x80", b"a\xc3", b"\xc0\x80", b"\xe2\x82", b"\xf5\x80\x80\x80"])
def test_malformed_utf8_is_refused(bad):
    column = from_utf8(np.frombuffer(b"ok" + bad, np.uint8), np.array([0, 2, 2 + len(bad)]))
    with pytest.raises(ValueError, match="row 1 of a is damaged"):
        tm.similarity(column, "a")


def test_a_fixed_width_array_with_no_such_code_point_is_refused():
    with pytest.raises(ValueError, match="row 0 of a is damaged"):
        tm.similarity(np.array([0x110000], np.uint32).view("U1"), "a")


@pytest.mark.parametrize("one_round", [damaged_columns.utf8_round, damaged_columns.arrow_round])
def test_damaged_buffers_are_read_rightly_or_refused(one_round):
    random = np.random.default_rng(9)
    assert 10 < sum(one_round(random) for _ in range(200)) < 190

import datetime
import io
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from pytree._frame.model_frame import formula_design, matrix_design

NA = np.nan
DAYS = [datetime.date(2020, 1, 2), None, datetime.date(1969, 12, 31)]
NOON = pd.to_datetime(["2020-01-02 13:00", None, "2020-01-03 01:00"]).tz_localize("Europe/Paris")
WORDS = ["b", None, "a"]
KINDS = {
    ("numeric", (), (2, NA, 1)): [
        [2, None, 1],
        (Decimal(2), pd.NA, np.int8(1)),
        np.array([2, NA, 1], np.float16),
        np.array([2, NA, 1], ">f8"),
        np.ma.array([2, 0, 1], mask=[0, 1, 0]),
        *(pd.array([2, None, 1], dtype) for dtype in ("UInt8", "Float64", "int32[pyarrow]")),
        pd.arrays.SparseArray([2, NA, 1]),
        *(pl.Series([2, None, 1], dtype=dtype) for dtype in (pl.Int16, pl.Int128, pl.Decimal(5, 1))),
        pa.chunked_array([[2, None], [1]]),
    ],
    ("boolean", (), (1, NA, 0)): [
        make([True, None, False]) for make in (list, pd.array, pl.Series, pa.array)
    ],
    ("boolean", (), (NA, NA, NA)): [[None] * 3, pa.nulls(3)],
    ("numeric", (), (NA, NA, NA)): [pl.Series([None] * 3)],
    ("factor", ("a", "b"), (1, NA, 0)): [
        *(make(WORDS) for make in (list, pd.Series, pd.Categorical, pl.Series, pa.array)),
        ["b", NA, "a"],
        [b"b", None, b"a"],
        *(pd.array(WORDS, dtype) for dtype in ("string[python]", pd.ArrowDtype(pa.string()))),
        pl.Series(WORDS, dtype=pl.Categorical),
        pa.array(WORDS, pa.string_view()),
    ],
    ("factor", ("b", "a"), (0, NA, 1)): [pa.array(WORDS).dictionary_encode()],
    ("ordered", ("b", "a"), (0, NA, 1)): [
        pd.Categorical(WORDS, ["b", "a"], ordered=True),
        pl.Series(WORDS, dtype=pl.Enum(["b", "a"])),
    ],
    ("date", (), (18263, NA, -1)): [
        *(make(DAYS) for make in (list, pd.to_datetime, pl.Series, pa.array)),
        *(np.array(DAYS, f"M8[{unit}]") for unit in ("D", "s", "ns")),
        pd.PeriodIndex(DAYS, freq="D"),
    ],
    ("date", (), (18263.5, NA, 18264)): [NOON, list(NOON), pa.array(NOON), pl.from_pandas(pd.Series(NOON))],
    ("duration", (), (0.5, NA, 0.25)): [
        pd.to_timedelta(["12h", None, "6h"]),
        [datetime.time(12), None, datetime.time(6)],
        pl.Series([datetime.timedelta(hours=12), None, datetime.timedelta(hours=6)]),
    ],
}


@pytest.mark.parametrize(
    ("wanted", "column"), [(key, each) for key, group in KINDS.items() for each in group]
)
def test_every_container_reads_alike(wanted, column):
    design = formula_design("y ~ x", {"y": [1, 2, 3], "x": column}, na_action="pass")
    (variable,) = design.schema.predictors
    assert (variable.kind, variable.levels) == wanted[:2]
    assert_array_equal(design.columns[0], wanted[2])
    assert_array_equal(design.schema.encode({"x": column}).columns[0], wanted[2])
    assert_array_equal(design.schema.encode(design.model_frame()).columns[0], wanted[2])


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.table,
        pa.record_batch,
        dict,
        lambda d: d.to_dict("records"),
        lambda d: d.to_records(False),
    ],
)
def test_every_table_reads_alike(convert):
    frame = pd.DataFrame({"y": [1.0, 2, 3], "g": ["b", "c", "a"], "n": [3, 4, 5], "junk": [[1], [2], [3, 4]]})
    design = formula_design("y ~ . - junk", convert(frame))
    assert_array_equal(design.columns, [[1, 2, 0], [3, 4, 5]])
    assert_array_equal(design.schema.encode(convert(frame[:1])).columns, [[1], [3]])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.ones((3, 2)), "columns have names"),
        (pl.LazyFrame({"y": [1], "x": [1]}), "collect"),
        ({"y": [1, 2], "x": [1, 2, 3]}, "differ in length"),
        ({"y": [1, 2], "x": [[1], [2, 3]]}, "'x' must have one number"),
        ({"y": [1, 2], "x": [1j, 2]}, "'x' holds complex"),
        ({"y": [1, 2], "x": [10**400, 2]}, "too large"),
        ({"y": [1, 2], "x": [NOON[0], pd.Timestamp(0)]}, "time zone"),
        ({"y": [1, 2], "x ": [1, 2]}, "Did you mean 'x '"),
        (pd.read_csv(io.StringIO("y;x;longer\n1;2;3")), "columns are 'y;x;longer'"),
        (pd.DataFrame([[1, 2, 3]], columns=["y", "x", "x"]), "several columns called 'x'"),
        ({"y": [1, 2], "x": [NA, NA]}, "no rows are left.*'x' in 2"),
    ],
)
def test_bad_tables(data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        formula_design("y ~ x", data)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*map(str, range(30)), "?"], r"'x' is text that is nearly all numbers, but for '\?'"),
        ([*range(30), *["-"] * 30], "but for '-'"),
        (["1,5", "2,25", "3"], "but for '1,5', '2,25'"),
        (["$1,200", "$15"], "nearly all numbers"),
        (["1.5", "2"], "all numbers"),
        (["01/02/2024", "13/02/2024"], "looks like dates"),
        (["2 January 2020", "Jan 3, 2020"], "looks like dates"),
        (["Yes", "yes ", "No"], "only by case or surrounding space.*'Yes', 'yes '"),
    ],
)
def test_messy_text_is_reported(values, message):
    with pytest.warns(UserWarning, match=message):
        formula_design("y ~ x", {"y": range(len(values)), "x": values})


@pytest.mark.parametrize("values", [["1", "2", "3"], ["0-9", "10-19", "20+"], pd.Categorical(["1.5", "2.5"])])
def test_codes_and_categoricals_are_not_reported(values):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        design = formula_design("y ~ x", {"y": range(len(values)), "x": values})
    assert design.schema.predictors[0].levels == tuple(values)


def test_an_identifier_is_refused_as_a_response():
    with pytest.raises(ValueError, match=r"'id' has 1,001 classes.*identifier"):
        formula_design("id ~ x", {"id": [f"p{at}" for at in range(1001)], "x": 1})
    paired = formula_design("id ~ x", {"id": [f"p{at // 2}" for at in range(2002)], "x": 1})
    assert len(paired.schema.response.levels) == 1001


@pytest.mark.parametrize(
    ("column", "cut", "text"),
    [
        (DAYS, 18263, "2020-01-02"),
        (DAYS, 18263.5, "2020-01-02 12:00"),
        (DAYS, 18263 + 1 / 86400, "2020-01-02 00:00:01"),
        (DAYS, -np.inf, "-Inf"),
        (NOON, 18263.5, "2020-01-02 13:00 CET"),
        (pd.to_timedelta([1, 2, 3], "D"), -1.5, "-1 days 12:00:00"),
        ([1, 2, 3], 2.5, "2.5"),
    ],
)
def test_cuts_are_written_in_the_column_s_terms(column, cut, text):
    assert matrix_design({"x": column}).schema.predictors[0].format_cut(cut) == text


def test_new_dates_may_change_zone_or_be_text_but_not_lose_the_zone():
    schema = matrix_design({"x": NOON}).schema
    for new in (NOON[:1].tz_convert("Asia/Tokyo"), "2020-01-02 13:00", "2020-01-02T12:00Z"):
        assert schema.encode({"x": new}).columns[0] == 18263.5
    with pytest.raises(ValueError, match="'x' had the time zone Europe/Paris"):
        schema.encode({"x": NOON.tz_localize(None)})
    with pytest.raises(TypeError, match="'x' held dates"):
        schema.encode({"x": 3})


def test_an_array_predicts_by_position_and_a_table_by_name():
    array = np.arange(6).reshape(3, 2)
    schema = matrix_design(array, [1, 2, 3]).schema
    assert schema.names == ["X1", "X2"]
    for new in ([[7, 8]], np.array([7, 8]), {"X2": 8, "X1": 7}, pd.Series([7, 8])):
        assert schema.encode(new).columns == [[7], [8]]
    with pytest.raises(ValueError, match="has 3 columns"):
        schema.encode(np.ones((1, 3)))
    with pytest.raises(TypeError, match="columns have names"):
        matrix_design(pd.DataFrame(array, columns=["a", "b"])).schema.encode(array)


def test_a_list_of_rows_keeps_numbers_beside_text():
    design = matrix_design([[1, "a"], [2.5, "b"]])
    assert [variable.kind for variable in design.schema.predictors] == ["numeric", "factor"]

"""Data and formulas as people bring them."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from pytree import cv_tree, datasets, prune_misclass, tree

CODES = np.arange(60) % 3
Y = CODES * 10.0
IDS = [2**60 + int(code) for code in CODES]
LONG_NUMBERS = {
    "int64": np.array(IDS),
    "uint64": np.array(IDS, np.uint64),
    "list": [*IDS[:-1], None],
    "nullable": pd.array([*IDS[:-1], None], "Int64"),
    "polars": pl.Series([*IDS[:-1], None]),
    "arrow": pa.array([*IDS[:-1], None]),
    "categorical": pd.Categorical(IDS),
}


@pytest.fixture
def cars():
    return datasets.load("mtcars")


@pytest.mark.parametrize("trained", LONG_NUMBERS)
def test_long_identifiers_stay_apart_as_levels(trained):
    fit = tree("y ~ factor(x)", {"y": Y, "x": LONG_NUMBERS[trained]})
    assert fit.schema.predictors[0].values == tuple(IDS[:3])
    for new in LONG_NUMBERS.values():
        assert_array_equal(fit.predict({"x": new})[:-1], Y[:-1])
    assert fit.predict({"x": IDS[1]}).tolist() == [10]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["1.0", "2.0"], [1, 2]),
        (["01", "02"], [1, 2]),
        (["False", "True"], [False, True]),
        (["FALSE", "TRUE"], [0, 1]),
        (np.float32([0.1, 0.2]), [0.1, 0.2]),
        (np.float32([0.1, 0.2]), [Decimal("0.10"), Decimal("0.20")]),
    ],
)
def test_a_level_matches_however_its_number_is_stored(one, other):
    for trained, new in ((one, other), (other, one)):
        fit = tree("y ~ x", {"y": [0, 1] * 10, "x": pd.Categorical(np.tile(trained, 10))})
        assert fit.predict({"x": new}).tolist() == [0, 1]


@pytest.mark.parametrize(("levels", "new"), [(["01", "02"], "1"), (["01", "001"], 1)])
def test_a_doubtful_level_is_unseen(levels, new):
    fit = tree("y ~ x", {"y": [0, 1] * 10, "x": pd.Categorical(levels * 10)})
    with pytest.warns(UserWarning, match="never saw"):
        assert fit.predict({"x": new}).tolist() == [0.5]


def test_stored_row_labels_are_no_predictor(cars):
    for kind in (pa.Table, pa.RecordBatch):
        assert tree("mpg ~ .", kind.from_pandas(cars)).schema.names == list(cars.columns[1:])
    with pytest.warns(UserWarning, match="'index' has different text in every row"):
        tree("mpg ~ .", cars.reset_index())
    read = pd.read_csv(io.StringIO(cars.reset_index(drop=True).to_csv()))
    with pytest.warns(UserWarning, match="index_col=0"):
        tree("mpg ~ .", read)
    assert tree("mpg ~ . - `Unnamed: 0`", read).schema.names == list(cars.columns[1:])


def test_a_name_that_reads_as_an_expression_warns(cars):
    cars["hp-wt"] = cars["disp"]
    with pytest.warns(UserWarning, match="write `hp-wt`"):
        assert tree("mpg ~ hp-wt", cars).schema.names == ["hp"]
    assert tree("mpg ~ `hp-wt`  # not hp-wt\n", cars).schema.names == ["hp-wt"]


def test_a_callback_sees_the_variables_of_the_function_that_holds_it(cars):
    Y = 2  # noqa: F841  The formula reads this one, and not the module's.
    tops = cars.groupby("am")[["mpg", "wt"]].apply(lambda rows: tree("I(mpg * Y) ~ wt", rows).y.max())
    assert tops.tolist() == [48.8, 67.8]


def test_r_column_indexing(cars):
    assert_array_equal(tree("cars[, 'mpg'] ~ wt", cars).y, cars["mpg"])


def test_subsets(cars):
    chosen = tree("mpg ~ wt", cars, subset=np.where(cars["cyl"] > 4))
    assert chosen.y.index.equals(cars.index[cars["cyl"] > 4])
    assert tree("mpg ~ wt", cars, subset="0:19").y.index.equals(cars.index[:20])
    for text in ("1:20", "c(1, 5:20)", "seq(2, 30, 2)"):
        with pytest.raises(ValueError, match="counts from 1"):
            tree("mpg ~ wt", cars, subset=text)


def test_new_rows_as_a_column_or_a_named_tuple(cars):
    fit = tree("mpg ~ wt", cars)
    assert fit.predict(cars["wt"]).equals(fit.predict())
    assert pd.concat(map(fit.predict, cars.itertuples())).to_dict() == fit.predict().to_dict()


@pytest.mark.parametrize("kept", ["abcdefgh", "abc", "ade", "abf", "ach"])
def test_one_row_is_encoded_as_it_is_among_many(kept):
    data = pd.DataFrame(
        {
            "a": np.float32([0.1, np.nan, 3]),
            "b": IDS[:3],
            "c": pd.array([1, 2, None], "Int8"),
            "d": pd.Categorical([5, None, 7], [7, 5], ordered=True),
            "e": [True, False, True],
            "f": pd.to_datetime(["2020-01-02", None, "2021-03-04"]).tz_localize("Europe/Paris"),
            "g": [None, "b", "a"],
            "h": pd.Categorical(["x", "y", None]),
        }
    )[list(kept)]
    terms = " + ".join(kept).replace("b", "factor(b)").replace("d", "d + I(d > 7)")
    fit = tree(f"y ~ {terms}", data.assign(y=[1, 2, 4]), na_action="pass", minsize=2)
    rows = [fit.schema.encode(data.iloc[[at]]).columns for at in range(3)]
    assert_array_equal(np.hstack(rows), fit.design.columns)


def test_rparts_method_must_agree_with_the_response(cars):
    assert str(tree("mpg ~ wt", cars, method="anova")) == str(tree("mpg ~ wt", cars))
    assert tree("factor(am) ~ wt", cars, method="class").classes == ("0", "1")
    with pytest.raises(ValueError, match=r"fit factor\(am\) ~"):
        tree("am ~ wt", cars, method="class")


def test_a_loss_table_is_read_by_its_labels():
    fit = tree("factor(Sales > 8) ~ .", datasets.load("Carseats"))
    table = pd.DataFrame([[0, 5], [1, 0]], [True, False], [True, False])
    assert_array_equal(prune_misclass(fit, loss=table).dev, prune_misclass(fit, loss=[[0, 1], [5, 0]]).dev)


def test_errors_name_the_remedy(cars):
    thirsty = cars["mpg"] < 20  # noqa: F841
    with pytest.raises(ValueError, match="has 32 values; make it a column before"):
        tree("thirsty ~ wt", cars[:20])
    with pytest.raises(ValueError, match="reset_index"):
        tree("mpg ~ wt", cars.set_index("wt"))
    with pytest.raises(TypeError, match="formula comes first"):
        tree(cars, "mpg ~ wt")
    with pytest.raises(TypeError, match="pass FUN="):
        cv_tree(tree("mpg ~ wt", cars), prune_misclass)


def test_a_table_that_is_one_term_matches_its_columns_by_name(cars):
    block = cars[["wt", "hp", "disp"]]
    fit = tree("mpg ~ block", cars)
    for new in (block.iloc[:, ::-1], block.to_numpy()):
        assert_array_equal(fit.predict({"block": new}), fit.predict())
    with pytest.raises(ValueError, match="had the columns 'wt', 'hp', 'disp'"):
        fit.predict({"block": cars[["wt", "hp", "qsec"]]})


def test_a_masked_value_is_a_gap_in_a_removed_variable():
    fit = tree("y ~ . - z", {"y": Y, "x": CODES, "z": np.ma.masked_less(np.arange(60), 2)})
    assert fit.na_action.tolist() == [0, 1]


def test_values_outside_a_domain_are_not_dropped_in_silence(cars):
    with pytest.warns(UserWarning, match=r"log\(carb - 2\) is undefined for -1.0, -1.0, -1.0 and 4 more"):
        assert len(tree("mpg ~ log(carb - 2)", cars).na_action) == 7

import pandas as pd
import pytest

from pytree import datasets


@pytest.mark.parametrize("name", datasets.names())
def test_each_table_has_a_credit_and_only_numbers_and_factors(name):
    table = datasets.load(name)
    assert len(table) >= 20
    assert table.index.is_unique
    assert table.index.name is None
    assert all(isinstance(dtype, pd.CategoricalDtype) or dtype.kind in "if" for dtype in table.dtypes)
    assert datasets.catalogue().loc[name].str.len().gt(2).all()


def test_levels_keep_the_order_of_r():
    glass = datasets.load("fgl")["type"]
    assert list(glass.cat.categories) == ["WinF", "WinNF", "Veh", "Con", "Tabl", "Head"]
    assert datasets.load("esoph")["agegp"].cat.ordered


def test_row_names_are_the_index():
    assert datasets.load("Hitters").index[0] == "-Andy Allanson"
    assert datasets.load("car.test.frame").index[1] == "Ford Escort   4"
    assert isinstance(datasets.load("iris").index, pd.RangeIndex)


def test_only_gaps_are_missing():
    assert datasets.load("Cars93")["AirBags"].eq("None").sum() == 34
    assert datasets.load("airquality").isna().sum().tolist() == [37, 7, 0, 0, 0, 0]


def test_each_call_gives_a_fresh_copy():
    first = datasets.load("iris")
    first.iloc[0, 0] = -1.0
    assert datasets.load("iris").iloc[0, 0] == 5.1


@pytest.mark.parametrize(
    ("typed", "name"), [("carseats", "Carseats"), ("cu_summary", "cu.summary"), ("solder.balance", "solder")]
)
def test_other_spellings(typed, name):
    pd.testing.assert_frame_equal(datasets.load(typed), datasets.load(name))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"Did you mean 'Carseats'.*airquality, biopsy"):
        datasets.load("Carseat")
    with pytest.raises(ValueError, match="The names are"):
        datasets.load("../tables/iris")
    with pytest.raises(TypeError, match="name must be a string"):
        datasets.load(None)

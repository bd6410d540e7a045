import warnings

import numpy as np
import pandas as pd
import pytest

from pytree import datasets, misclass_tree, na_tree_replace, tree, tree_control


@pytest.mark.parametrize(
    ("given", "want"),
    [
        ({}, (5, 10)),
        ({"minsize": 7}, (3, 7)),
        ({"mincut": 8}, (8, 16)),
        ({"minsize": 1}, (1, 2)),
        ({"mincut": 0, "minsize": 0}, (1, 2)),
    ],
)
def test_the_limit_that_is_not_given_yields(given, want):
    control = tree_control(**given)
    assert (control.mincut, control.minsize) == want


def test_a_control_may_be_an_object_a_dict_or_direct_values(seats):
    want = str(tree("Sales ~ .", seats, mindev=0.05))
    assert str(tree("Sales ~ .", seats, control={"mindev": 0.05}, model=True, x=True)) == want
    with pytest.warns(UserWarning, match="minsize has no effect"):
        assert str(tree("Sales ~ .", seats, control=tree_control(400, mindev=0.05), minsize=300)) == want


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("Sales ~ .", {"mincut": 8, "minsize": 10}, "mincut=8"),
        ("Sales ~ .", {"minsize": np.inf}, "minsize must be a finite"),
        ("Sales ~ .", {"mindev": np.nan}, "mindev"),
        ("Sales ~ .", {"min_dev": 0}, "Did you mean 'mindev'"),
        ("Sales ~ .", {"control": 3}, "tree_control"),
        ("Sales ~ .", {"control": {"cp": 0}}, "'cp'"),
        ("Sales ~ .", {"split": "gini"}, r"factor\(Sales\)"),
        ("I(Sales * 1e200) ~ Price", {}, "scale the response"),
        ("US ~ Price + offset(Age)", {}, "offset"),
        ("US ~ I(ifelse(Age > 70, NA, Age))", {"split": "gini", "na_action": "pass"}, "missing"),
    ],
)
def test_bad_arguments_are_named(seats, formula, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tree(formula, seats, **arguments)


@pytest.mark.parametrize(
    ("formula", "arguments", "reason"),
    [
        ("Sales ~ .", {"mindev": 0.9}, "mindev=0.9"),
        ("Sales ~ .", {"minsize": 500}, "number 400, and minsize=500"),
        ("Sales ~ .", {"weights": np.full(400, 1 / 400)}, "weights add up to 1, and minsize=10"),
        ("Sales ~ US", {"mincut": 150}, "mincut=150"),
        ("I(0 * Sales) ~ Price", {}, "same in every row"),
        ("Sales ~ I(0 * Price)", {}, "no split of any predictor"),
        ("Sales ~ 1", {}, "no predictors"),
    ],
)
def test_a_lone_root_warns_once_with_its_cause(seats, formula, arguments, reason):
    with pytest.warns(UserWarning, match=reason) as caught:
        fit = tree(formula, seats, **arguments)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert fit.summary().size == 1
    assert fit.predict(seats.head(2)).tolist() == [fit.frame["yval"].iloc[0]] * 2


def test_two_levels_with_equal_shares_split_where_rs_rounding_does():
    data = {"g": ["a"] * 56 + ["b"] * 8, "y": list("uuuuuvvv") * 8}
    assert tree("y ~ g", data, mindev=0, mincut=3).summary().size == 2


def test_many_levels_with_three_classes_warn_of_the_approximation():
    data = pd.DataFrame({"g": [f"g{i % 30}" for i in range(300)], "y": list("abc") * 100})
    with pytest.warns(UserWarning, match="'g' has too many levels"):
        assert misclass_tree(tree("y ~ g", data)) == 0


def test_rows_without_weight_or_response_are_routed_but_not_fitted(seats):
    unused = np.arange(400) % 3 == 0
    want = tree("Sales ~ .", seats, subset=~unused)
    gaps = seats.assign(Sales=seats.Sales.mask(unused))
    for fit in tree("Sales ~ .", seats, weights=1.0 * ~unused), tree("Sales ~ .", gaps, na_action="pass"):
        assert str(fit) == str(want)
        assert fit.where.equals(want.predict(seats, type="where"))
        assert np.array_equal(fit.weights, ~unused)
    assert np.array_equal(fit.residuals().isna(), unused)


def test_an_offset_is_taken_from_the_response(seats):
    fit, want = tree("Sales ~ Price + offset(Age / 10)", seats), tree("I(Sales - Age / 10) ~ Price", seats)
    assert np.array_equal(fit.y, want.y)
    assert fit.predict(seats[["Price"]]).equals(want.predict(seats))


def test_na_tree_replace_makes_missing_a_level_and_drops_missing_responses():
    data = pd.DataFrame({"g": ["a", "b", None] * 10, "y": [1.0, 1.0, 5.0] * 9 + [np.nan] * 3})
    fit = tree("y ~ g", data, na_action=na_tree_replace)
    assert fit.labels(pretty=0).tolist() == ["root", "g: a,b", "g: NA"]
    assert fit.predict({"g": [None, "a"]}).tolist() == [5, 1]
    assert list(fit.na_action) == [27, 28, 29]
    with pytest.raises(ValueError, match=r"Solar\.R"):
        tree("Temp ~ Solar.R", datasets.load("airquality"), na_action=na_tree_replace)


def test_the_call_names_the_data_without_showing_it(seats):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fit = tree("Sales ~ .", seats, weights=np.ones(400), subset="Age > 30", mindev=0.02)
    assert fit.call == 'tree("Sales ~ .", data=seats, weights=<ndarray>, subset="Age > 30", mindev=0.02)'


def test_threads_do_not_change_the_tree(random_table):
    data = random_table(1, 3, 0.05, size=30_000)
    one, many = (tree("y ~ .", data, na_action="pass", mindev=1e-4, n_jobs=jobs) for jobs in (1, None))
    pd.testing.assert_frame_equal(one.frame, many.frame, check_exact=True)

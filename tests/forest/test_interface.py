"""Arguments, printouts and messages."""

import re

import numpy as np
import pandas as pd
import pytest

from pytree import datasets, get_tree, importance, na_roughfix, random_forest, rfcv, treesize, var_used


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ntree": 0}, "ntree"),
        ({"ntrees": 5}, "Did you mean 'ntree'"),
        ({"nodesize": 0}, "nodesize"),
        ({"maxnodes": 1}, "maxnodes"),
        ({"classwt": [1, 2]}, "needs 3 values"),
        ({"classwt": {"Setosa": 1}}, "Did you mean 'setosa'"),
        ({"classwt": {"setosa": 1}}, "no value for 'versicolor'"),
        ({"classwt": [1, 0, 1]}, "positive"),
        ({"cutoff": [0.5, 0.5, 0.5]}, "at most 1"),
        ({"sampsize": 0.5}, "counts rows"),
        ({"sampsize": 151, "replace": False}, "replace=True"),
        ({"sampsize": [51, 1, 1], "replace": False}, "stratum 'setosa' has 50"),
        ({"sampsize": [2, 2], "strata": ["a", None] * 75}, "strata has missing"),
        ({"weights": -np.ones(150)}, "negative"),
        ({"corr_bias": True}, "numeric response"),
        ({"ytest": ["setosa"]}, "needs xtest"),
        ({"importance": "TRUE"}, "True or False"),
        ({"subset": range(50)}, "only the class 'setosa'"),
    ],
)
def test_bad_arguments_are_named(iris, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        random_forest("Species ~ .", iris, **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"mtry": 9}, "4 is used"), ({"strata": "Species"}, "no effect"), ({"n_perm": 2}, "no effect")],
)
def test_arguments_that_cannot_be_followed_warn(iris, settings, message):
    with pytest.warns(UserWarning, match=message):
        random_forest("Species ~ .", iris, ntree=2, **settings)


def test_calls_that_need_more_say_what(seats):
    fit = random_forest("Sales ~ .", seats, ntree=2, keep_forest=False)
    with pytest.raises(ValueError, match="keep_forest=True"):
        fit.predict(seats)
    with pytest.raises(ValueError, match="importance=True"):
        importance(fit, type=1)
    with pytest.raises(ValueError, match=r"factor\(Sales\)"):
        fit.predict(type="prob")
    with pytest.raises(ValueError, match="cannot predict"):
        random_forest(seats, ntree=2).predict(seats)
    with pytest.raises(ValueError, match="offset"):
        random_forest("Sales ~ Age + offset(Price)", seats)
    with pytest.raises(TypeError, match="needs a forest"):
        treesize(seats)


def test_a_huge_proximity_matrix_is_refused_with_its_size():
    with pytest.raises(ValueError, match=r"80\.0 GB"):
        random_forest(np.arange(100_000.0), ntree=10**6)


def test_every_way_to_give_the_rows_grows_the_same_forest(iris):
    x, y, before = iris.iloc[:, :4], iris["Species"], iris.copy()
    expected = random_forest("Species ~ .", iris, ntree=9, seed=1).err_rate
    for fit in (
        random_forest(data=iris, formula="Species ~ .", ntree=9, seed=1),
        random_forest(x, y[::-1], ntree=9, seed=1),
        random_forest(x.to_numpy(), y.tolist(), ntree=9, seed=1),
    ):
        pd.testing.assert_frame_equal(fit.err_rate, expected)
    pd.testing.assert_frame_equal(iris, before)


def test_unused_classes_are_dropped_with_their_settings(iris):
    fits = [
        random_forest("Species ~ .", iris[50:], ntree=9, classwt=classwt, seed=1)
        for classwt in ([5, 1, 3], [1, 3], {"virginica": 3, "setosa": 5, "versicolor": 1})
    ]
    assert fits[0].classes == ["versicolor", "virginica"]
    assert all(fit.votes.equals(fits[0].votes) for fit in fits)


def test_gaps(seats):
    table = seats.assign(Price=seats["Price"].mask(seats.index == seats.index[1]))
    table.loc[table.index[2], "Sales"] = np.nan
    with pytest.raises(ValueError, match="'Price'"):
        random_forest("Sales ~ .", table)
    assert random_forest("Sales ~ .", table, na_action="exclude").predicted.isna().sum() == 2
    assert len(random_forest("Sales ~ .", table, ntree=5, na_action=na_roughfix).predicted) == 400
    assert list(random_forest("Sales ~ .", table, ntree=5, na_action="pass").na_action) == [table.index[2]]
    fit = random_forest("US ~ Price + Urban", seats, ntree=5)
    for kind in ("response", "prob", "vote"):
        found = fit.predict(table[:3], kind, False, predict_all=True, nodes=True, proximity=True)
        for part in (found.aggregate, found.individual, found.nodes, found.proximity):
            assert pd.DataFrame(part).isna().all(axis=1).tolist() == [False, True, False]
    with pytest.warns(UserWarning, match="Maybe"):
        assert fit.predict({"Price": 100, "Urban": "Maybe"}).isna().all()
    assert len(fit.predict(seats[:0])) == 0


def test_changing_a_result_leaves_the_forest_alone(seats):
    fit = random_forest("Sales ~ .", seats, ntree=5, keep_inbag=True)
    text, predicted, mse = str(fit), fit.predicted, fit.mse
    predicted.iloc[:], mse[:] = -1, -1
    assert str(fit) == text
    assert not (fit.predicted == -1).any()


def test_get_tree_leads_to_the_leaves_that_predict_names(make_table):
    table = make_table(80)
    fit = random_forest("y ~ .", table, ntree=3, seed=1)
    listed, found = get_tree(fit, 2, label_var=True), fit.predict(table, predict_all=True, nodes=True)
    for label, row in table.iterrows():
        node = 1
        while listed["status"][node] != -1:
            name, point = listed["split var"][node], listed["split point"][node]
            value = table[name].cat.codes[label] if name in ("few", "more", "rank") else row[name]
            left = (
                int(point) >> int(value) & 1 if name in ("few", "more") else value + (name == "rank") <= point
            )
            node = listed["left daughter" if left else "right daughter"][node]
        assert (node, listed["prediction"][node]) == (found.nodes[2][label], found.individual[2][label])
    assert treesize(fit, terminal=False)[2] == len(listed)
    assert var_used(fit, by_tree=True)[2].tolist() == listed["split var"].value_counts(sort=False).tolist()


def masked(text):
    """Every figure as a mark that ends where it did."""
    return re.sub(r" *\d+(\.\d+)?", lambda found: "#".rjust(len(found[0])), text)


def test_the_trace_has_rs_layout(iris, capsys):
    random_forest("Species ~ .", iris, iris, iris["Species"], ntree=5, do_trace=2, seed=1)
    random_forest("Sepal.Length ~ .", iris, iris, iris["Sepal.Length"], ntree=3, do_trace=2, seed=1)
    assert masked(capsys.readouterr().out) == masked(
        "ntree      OOB      1      2      3|    Test      1      2      3\n"
        "    2:   8.33%  0.00%  9.52% 15.79%|   4.00%  0.00%  0.00% 12.50%\n"
        "    4:   6.74%  0.00%  6.67% 13.33%|   6.00%  0.00%  0.00% 18.75%\n"
        "     |      Out-of-bag   |       Test set    |\n"
        "Tree |      MSE  %Var(y) |      MSE  %Var(y) |\n"
        "   2 |   0.2084    31.63 |   0.2116    29.14 |\n"
    )


def test_the_printout_and_the_card_show_the_test_set(iris):
    table = iris.assign(Species=iris["Species"].cat.rename_categories({"setosa": "<b>"}))
    fit = random_forest("Species ~ .", table, table, table["Species"], seed=1)
    assert "\n                Test set error rate: 0%\nConfusion matrix:\n" in repr(fit)
    assert "Test set confusion matrix" in fit._repr_html_()
    assert "&lt;b&gt;" in fit._repr_html_()


def test_errors_name_the_argument_that_holds_the_response():
    cars = datasets.load("mtcars")
    x, y = cars[["wt", "hp"]], cars["mpg"]
    with pytest.raises(ValueError, match="ytest has 2 values, but xtest has 32 rows"):
        random_forest(x, y, x, [1.0, 2.0])
    with pytest.raises(ValueError, match="trainy has 2 values, but trainx has 32 rows"):
        rfcv(x, [1.0, 2.0])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_response_keeps_its_own_name(library):
    frame = pytest.importorskip(library).DataFrame({"x": np.arange(20.0), "name": np.arange(20.0)})
    for y in (frame["name"], frame[["name"]]):
        assert random_forest(frame[["x"]], y, ntree=2).schema.response.name == "name"


def test_the_gain_has_no_column_for_a_class():
    fit = random_forest("Species ~ .", datasets.load("iris"), ntree=2, importance=True)
    with pytest.raises(ValueError, match="use type=1"):
        importance(fit, type=2, class_="setosa")

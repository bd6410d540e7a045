"""Each tree against slow, obvious searches, and the rules of drawing rows."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pytree import get_tree, random_forest, treesize, var_used
from pytree._core.nodes import FACTOR, LOW


def impurity(y, weights):
    """`y` has a column for each class, or one for a number."""
    return float((weights[:, None] * (y - np.average(y, 0, weights)) ** 2).sum()) if weights.any() else 0.0


def gain(y, weights, left):
    return impurity(y, weights) - impurity(y[left], weights[left]) - impurity(y[~left], weights[~left])


def best_gains(x, is_factor, y, weights):
    """The gains over all rows of the cuts that are best on the rows that have a value."""
    known = ~np.isnan(x)
    values = np.unique(x[known])
    if is_factor:
        lefts = [np.isin(x, s) for size in range(1, len(values)) for s in combinations(values[1:], size)]
    else:
        lefts = [x <= value for value in values[:-1]]
    found = [gain(y[known], weights[known], left[known]) for left in lefts]
    best = [left for left, own in zip(lefts, found, strict=True) if own >= max(found) - 1e-9]
    return [max(gain(y, weights, left), gain(y, weights, left | ~known)) for left in best]


def goes_left(nodes, split, x):
    if split["kind"] == FACTOR:
        low, high = nodes.level_sides(split)
        left = np.isin(x, low) | (~np.isin(x, high) & (split["unlisted"] == LOW))
    else:
        left = x < split["threshold"]
    return np.where(np.isnan(x), split["fallback"] == LOW, left)


@pytest.mark.parametrize(
    ("rows", "classes", "missing", "settings"),
    [
        (70, 0, 0, {}),
        (70, 0, 0.15, {"nodesize": 1}),
        (60, 2, 0, {"classwt": [1, 4]}),
        (60, 2, 0.15, {}),
        (60, 3, 0, {}),
        (50, 4, 0.15, {"nodesize": 3, "classwt": [1, 2, 3, 4]}),
        (1000, 0, 0, {"maxnodes": 3}),
        (1000, 3, 0, {"maxnodes": 3}),
        (1200, 4, 0.05, {"maxnodes": 2}),
    ],
)
def test_bagged_trees_take_the_best_split_everywhere(make_table, rows, classes, missing, settings):
    table = make_table(rows, classes, missing, seed=rows + classes)
    fit = random_forest(
        "y ~ .", table, ntree=1, mtry=7, keep_inbag=True, na_action="pass", seed=1, **settings
    )
    x, draws = fit.design.columns, fit.inbag[0].to_numpy()
    y, weights = fit.design.response[:, None], draws.astype(float)
    if classes:
        codes, priors = table["y"].cat.codes.to_numpy(), np.array(settings.get("classwt", np.nan))
        y = np.eye(classes)[codes]
        if "classwt" in settings:
            weights *= (priors / priors.sum() * rows / np.bincount(codes))[codes]
    waiting, gains = [(0, np.flatnonzero(draws))], np.zeros(7)
    while waiting:
        node, at = waiting.pop()
        split, means = fit.nodes.splits[node], np.average(y[at], 0, weights[at])
        expected = means.max() if classes else means[0]
        assert (means[fit.values[node]] if classes else fit.values[node]) == pytest.approx(expected)
        size = len(at) if classes else draws[at].sum()
        small = size <= settings.get("nodesize", 1 if classes else 5)
        if split["column"] < 0 and (small or "maxnodes" in settings or impurity(y[at], weights[at]) < 1e-12):
            continue
        options = [best_gains(x[j][at], j in (4, 5), y[at], weights[at]) for j in range(7)]
        if split["column"] < 0:
            assert not any(options)
            continue
        left = goes_left(fit.nodes, split, x[split["column"]][at])
        own = gain(y[at], weights[at], left)
        assert not small
        assert own >= max(min(option) for option in options if option) - 1e-9
        assert np.isclose(own, options[split["column"]]).any()
        gains[split["column"]] += own
        waiting += [(split["low"], at[left]), (split["high"], at[~left])]
    np.testing.assert_allclose(fit.importance.iloc[:, -1], gains, atol=1e-8)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_sorting_the_drawn_columns_gives_the_splits_of_sorted_lists(make_table, classes, monkeypatch):
    table, forests = make_table(1500, classes), []
    for size in (0, 2000):
        monkeypatch.setattr("pytree._forest.growth._sort_below", lambda *_, size=size: size)
        forests.append(random_forest("y ~ .", table, ntree=3, nodesize=60, seed=1))
    np.testing.assert_array_equal(*(fit.nodes.splits["threshold"] for fit in forests))


def test_a_value_at_the_cut_goes_left():
    fit = random_forest(np.repeat([1.0, 3.0], 9), np.repeat(["a", "b"], 9), ntree=1, seed=1)
    assert get_tree(fit)["split point"][1] == 2
    assert fit.predict(np.array([[2.0], [np.nextafter(2, 3)]])).tolist() == ["a", "b"]


def test_infinite_and_neighbouring_values_are_parted():
    x = np.array([-np.inf, -1e308, 1.0, np.nextafter(1, 2), 1e308, np.inf])
    fit = random_forest(x, np.arange(6.0), ntree=1, replace=False, sampsize=6, nodesize=1)
    assert fit.predict(x[:, None]).tolist() == list(range(6))


@pytest.mark.parametrize("rows", [4, 40])
def test_ties_between_columns_and_between_cuts_are_drawn_evenly(rows):
    x = np.repeat(np.arange(4.0), rows // 4)
    table = pd.DataFrame(
        {"a": x, "b": x, "c": np.where(x == 9, np.nan, x), "y": np.where(x % 3, "in", "out")}
    )
    fit = random_forest("y ~ .", table, ntree=900, mtry=3, replace=False, sampsize=rows, maxnodes=2, seed=1)
    np.testing.assert_allclose(var_used(fit), 300, atol=50)
    assert (fit.nodes.splits["threshold"][fit.nodes.roots] < 1).mean() == pytest.approx(0.5, abs=0.06)


def test_classes_split_for_no_gain_and_a_regression_does_not():
    table = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0.0, 1, 1, 0]})
    settings = {"ntree": 5, "mtry": 2, "replace": False, "sampsize": 4, "nodesize": 1}
    assert set(treesize(random_forest("factor(y) ~ .", table, **settings))) == {4}
    with pytest.warns(UserWarning, match="five or fewer"):
        assert set(treesize(random_forest("y ~ .", table, **settings))) == {1}


@pytest.mark.parametrize(("lows", "point"), [(10, 1), (30, 3)])
def test_an_absent_level_is_placed_by_the_whole_mean(lows, point):
    """The split points are R's."""
    x = pd.DataFrame({"f": pd.Categorical(["a"] * lows + ["c"] * (40 - lows), list("abc"))})
    fit = random_forest(x, 10.0 * (x["f"] == "c") + np.arange(40) / 1000, ntree=10, seed=1)
    assert {get_tree(fit, k)["split point"][1] for k in range(10)} == {point}


def test_the_last_and_the_absent_levels_go_right_among_few_classes():
    x = pd.DataFrame({"f": pd.Categorical(list("bd") * 10, list("abcde"))})
    for classes in ("pq", "qp"):
        assert get_tree(random_forest(x, list(classes) * 10, ntree=1, seed=1))["split point"][1] == 2


@pytest.mark.parametrize(("levels", "classes"), [(14, 2), (14, 3), (70, 3), (300, 2), (300, 4)])
def test_many_levels_are_told_apart(levels, classes):
    codes = np.tile(np.arange(levels), 3)
    table = pd.DataFrame({"f": pd.Categorical(codes), "y": pd.Categorical(codes * 7 % 11 % classes)})
    fit = random_forest("y ~ f", table, ntree=2, replace=False, sampsize=len(table), seed=1)
    assert (fit.predict(table) == table["y"]).all()
    point = get_tree(fit)["split point"][1]
    assert isinstance(point, int) == (levels > 53)
    left = [bool(int(point) >> level & 1) for level in range(levels)]
    assert left == goes_left(fit.nodes, fit.nodes.splits[0], np.arange(levels, dtype=float)).tolist()


def test_a_split_that_saw_no_gap_sends_one_to_the_heavier_side():
    table = pd.DataFrame({"x": np.arange(20.0), "y": ["low"] * 6 + ["high"] * 14})
    fit = random_forest("y ~ x", table, ntree=1, replace=False, sampsize=20, na_action="pass")
    assert fit.predict({"x": [np.nan]}).tolist() == ["high"]


def test_rows_are_drawn_in_proportion_to_their_weights():
    x, weights = np.arange(6.0), np.array([0, 1, 1, 2, 4, 8])
    fit = random_forest(x, x, ntree=2000, weights=weights, sampsize=8, keep_inbag=True, seed=1)
    np.testing.assert_allclose(fit.inbag.mean(axis=1), weights / 2, rtol=0.1)
    fit = random_forest(x, x, ntree=4000, weights=weights, sampsize=2, replace=False, keep_inbag=True, seed=1)
    p = weights / 16
    second = [sum(p[j] * p[i] / (1 - p[j]) for j in range(6) if j != i) for i in range(6)]
    np.testing.assert_allclose(fit.inbag.mean(axis=1), p + second, atol=0.025)


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("sampsize", [[5, 0, 30], {"Medium": 30, "Bad": 5, "Good": 0}])
def test_strata_serve_a_regression(seats, replace, sampsize):
    fit = random_forest(
        "Sales ~ Price",
        seats,
        ntree=4,
        strata="ShelveLoc",
        sampsize=sampsize,
        replace=replace,
        keep_inbag=True,
    )
    assert (fit.inbag.groupby(seats["ShelveLoc"], observed=True).sum().T == [5, 0, 30]).all(axis=None)


def test_a_sample_may_exceed_the_rows(seats):
    assert (
        random_forest("Sales ~ .", seats, ntree=2, sampsize=1000, keep_inbag=True).inbag.sum() == 1000
    ).all()


def test_a_sample_of_one_class_is_drawn_again():
    fit = random_forest(np.arange(8.0), ["a"] * 7 + ["b"], ntree=50, keep_inbag=True, seed=1)
    assert (fit.inbag.iloc[7] > 0).all()
    with pytest.raises(ValueError, match="30 samples"):
        random_forest(np.ones(8), ["a", "b"] * 4)

"""Tuning, imputation, prototypes, scaling and plots."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

from pytree import (
    class_center,
    datasets,
    importance,
    margin,
    mds_plot,
    na_roughfix,
    outlier,
    partial_plot,
    random_forest,
    rf_impute,
    rfcv,
    tune_rf,
    var_imp_plot,
)
from pytree._forest.diagnostics import classical_scaling
from pytree._forest.tuning import _search

# From R's classCenter and cmdscale, on the matrix of `kernel`.
CENTRES = [[5, 3.4, 1.5, 0.2], [5.8, 2.8, 4.2, 1.3], [6.5, 3, 5.6, 2]]
EIG = [27.357886, 9.2483684, 1.8547934]
POINTS = [[0.60098223, 0.047225087], [0.22501229, 0.34917483]]


@pytest.fixture
def kernel(iris):
    x = iris.iloc[:, :4].to_numpy() + np.sin(np.arange(600)).reshape(4, 150).T / 100
    return np.exp(-((x[:, None] - x) ** 2).sum(axis=2) / 4)


def test_class_center_gives_rs_prototypes(iris, kernel):
    found = class_center(iris.iloc[:, :4], iris["Species"], kernel)
    np.testing.assert_allclose(found, CENTRES)
    turned = class_center(iris.iloc[::-1], iris["Species"], kernel[::-1, ::-1])
    assert list(turned.index) == list(turned["Species"]) == ["virginica", "versicolor", "setosa"]


def test_scaling_gives_rs_coordinates(iris, kernel):
    found = classical_scaling(1 - kernel, 2, iris.index)
    np.testing.assert_allclose(found.eig[:3], EIG, rtol=1e-6)
    np.testing.assert_allclose(found.points.iloc[[0, 99]].abs(), POINTS, rtol=1e-5)


def test_labelled_rows_are_aligned(iris):
    fit, y = random_forest("Species ~ .", iris, ntree=50, proximity=True, seed=1), iris["Species"]
    pd.testing.assert_series_equal(outlier(fit), outlier(fit.proximity, y[::-1]))
    pd.testing.assert_series_equal(margin(fit), margin(fit.votes.iloc[:, ::-1], y[::-1]))
    pd.testing.assert_frame_equal(
        class_center(iris, y, fit.proximity), class_center(iris[::-1], y, fit.proximity)
    )
    with pytest.raises(ValueError, match="proximity=True"):
        outlier(random_forest("Species ~ .", iris, ntree=2))


def test_the_search_goes_on_while_it_improves_on_the_best(capsys):
    errors = {1: 9, 2: 7.9, 3: 8, 6: 10, 12: 7, 20: 6}
    assert _search(errors.get, 6, 20, 2, 0.05, str) == {2: 7.9, 3: 8, 6: 10, 12: 7, 20: 6}
    assert capsys.readouterr().out.splitlines()[:4] == [
        "mtry = 6  OOB error = 10 ",
        "Searching left ...",
        "mtry = 3 \tOOB error = 8 ",
        "0.2 0.05 ",
    ]


def test_tune_rf_returns_its_table_or_the_best_forest(seats, capsys):
    table = tune_rf("Sales ~ .", seats, trace=False, nodesize=10, seed=1)
    assert plt.gca().lines[0].get_ydata().tolist() == table["OOBError"].tolist()
    best = tune_rf("Sales ~ .", seats, trace=False, plot=False, do_best=True, ntree=9, nodesize=10, seed=1)
    assert (best.mtry, best.ntree, best.settings.nodesize) == (int(table["OOBError"].idxmin()), 9, 10)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("recursive", [False, True])
def test_rfcv_keeps_the_columns_that_matter(recursive):
    x = pd.DataFrame(np.random.default_rng(0).random((200, 8)))
    y = 3 * x[6] + 2 * x[3]
    curve = rfcv(x, y, ntree=20, recursive=recursive, seed=1)
    assert curve.error_cv.idxmin() == 2
    np.testing.assert_allclose(curve.error_cv, (curve.predicted.sub(y, axis=0) ** 2).mean())


def test_rfcv_of_classes_takes_a_forests_arguments(iris):
    curve = rfcv("Species ~ .", iris, ntree=20, strata=np.arange(150) % 2, sampsize=[20, 20], seed=1)
    assert curve.error_cv[4] == (curve.predicted[4] != iris["Species"]).mean() < 0.1


def test_na_roughfix_keeps_types_and_leaves_its_input():
    table = pd.DataFrame(
        {
            "whole": pd.array([1, None, 2, 9], "Int64"),
            "half": pd.array([1, None, 2, None], "Int64"),
            "level": pd.Categorical(["a", None, "z", None], ["z", "a"]),
            "flag": pd.array([True, None, True, False], "boolean"),
            "day": pd.to_datetime(["2020-01-01", None, "2020-01-03", None]),
        },
        index=[7, 7, 1, 0],
    )
    before, filled = table.copy(), na_roughfix(table)
    assert filled.iloc[1].tolist() == [2, 1.5, "z", True, pd.Timestamp("2020-01-02")]
    assert filled.dtypes.iloc[[0, 2, 3]].equals(table.dtypes.iloc[[0, 2, 3]])
    pd.testing.assert_frame_equal(table, before)
    assert na_roughfix(np.array([[1, np.nan], [np.nan, 4]])).tolist() == [[1, 4], [1, 4]]
    with pytest.raises(ValueError, match="'x' has no value"):
        na_roughfix({"x": [np.nan]})


def test_a_round_of_imputation_weighs_by_proximity(make_table, capsys):
    table = make_table(120, classes=2, missing=0.1)
    found = rf_impute("y ~ .", table, iter=1, ntree=60, seed=1)
    assert capsys.readouterr().out.startswith("ntree      OOB")
    near = random_forest(
        "y ~ .", na_roughfix(table), ntree=60, proximity=True, na_action="pass", seed=1
    ).proximity
    assert list(found) == ["y", *table.columns[:-1]]
    gap = table["smooth"].isna()
    weights = near.loc[gap, ~gap]
    np.testing.assert_allclose(found["smooth"][gap], weights @ table["smooth"][~gap] / weights.sum(axis=1))
    np.testing.assert_array_equal(found["smooth"][~gap], table["smooth"][~gap])
    gap = table["few"].isna()
    assert (
        found["few"][gap].tolist()
        == near.loc[:, gap].groupby(table["few"], observed=True).mean().idxmax().tolist()
    )
    assert table["few"].isna().equals(gap)


def test_imputation_needs_the_response():
    with pytest.raises(ValueError, match="response has missing"):
        rf_impute("Ozone ~ .", datasets.load("airquality"))


def test_the_error_plot_has_the_test_curves(iris):
    fit = random_forest("Species ~ .", iris, iris, iris["Species"], ntree=9)
    ax = fit.plot(main="")
    np.testing.assert_array_equal(
        [line.get_ydata() for line in ax.lines], np.c_[fit.err_rate, fit.test.err_rate].T
    )
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["OOB", *fit.classes, "Test"]


def test_var_imp_plot_ranks_each_measure(seats):
    fit = random_forest("Sales ~ .", seats, ntree=20, importance=True)
    table = var_imp_plot(fit, n_var=3)
    pd.testing.assert_frame_equal(table, importance(fit))
    for ax, name in zip(plt.gcf().axes, table, strict=True):
        assert [label.get_text() for label in ax.get_yticklabels()] == list(table[name].nlargest(3).index)


def test_partial_plot_draws_a_curve_or_bars(seats):
    fit = random_forest("Sales ~ .", seats, ntree=5)
    curve = partial_plot(fit, seats, "Price")
    np.testing.assert_array_equal(plt.gca().lines[0].get_xydata(), np.c_[curve.x, curve.y])
    bars = partial_plot(fit, seats, "ShelveLoc")
    assert [bar.get_height() for bar in plt.gca().patches] == bars.y.tolist()
    with pytest.raises(ValueError, match="Did you mean 'Price'"):
        partial_plot(fit, seats, "price")


@pytest.mark.parametrize(("k", "panels"), [(1, 1), (2, 1), (3, 3)])
def test_mds_plot_draws_every_row(iris, k, panels):
    found = mds_plot(random_forest(iris.iloc[:, :4], ntree=20), iris["Species"], k)
    assert found.points.shape == (150, k)
    assert [sum(len(line.get_xdata()) for line in ax.lines) for ax in plt.gcf().axes] == [150] * panels

"""Partial dependence, the diagnostics and their plots."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

from pytree import (
    basehaz_gbm,
    calibrate_plot,
    datasets,
    gbm,
    gbm_perf,
    interact_gbm,
    pretty_gbm_tree,
    rnorm,
    runif,
    set_seed,
)


def walk(table, sides, point, node=0):
    row = table.iloc[node]
    column, left, right = int(row["SplitVar"]), int(row["LeftNode"]), int(row["RightNode"])
    if column < 0:
        return row["Prediction"]
    if column not in point:
        values = [walk(table, sides, point, child) for child in (left, right)]
        return np.average(values, weights=table["Weight"][[left, right]])
    code, value = row["SplitCodePred"], point[column]
    goes_left = sides[int(code)][value] < 0 if isinstance(value, int) else value < code
    return walk(table, sides, point, left if goes_left else right)


def test_a_large_grid_equals_a_walk_of_the_printed_trees(fit):
    grid = fit.plot(["Price", "ShelveLoc", "Age"], n_trees=8, continuous_resolution=30, return_grid=True)
    tables = [pretty_gbm_tree(fit, tree) for tree in range(8)]
    for price, shelf, age, y in grid.assign(ShelveLoc=grid["ShelveLoc"].cat.codes).to_numpy()[::131]:
        point = {4: price, 5: int(shelf), 6: age}
        assert y == pytest.approx(fit.init_f + sum(walk(table, fit.c_splits, point) for table in tables))


def test_dependence_on_every_predictor_is_the_prediction(seats):
    data = seats.assign(
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(seats["Age"], "D"), cheap=seats["Price"] < 99
    )
    fit = gbm("US ~ day + cheap + Advertising + Urban", data, "adaboost", interaction_depth=4, seed=1)
    with pytest.warns(UserWarning, match="three"):
        grid = fit.plot(range(4), continuous_resolution=12, type="response")
    np.testing.assert_allclose(grid["y"], fit.predict(grid, type="response"))
    assert len(fit.plot(["day", "cheap"])) == 2


def test_interaction_is_the_same_for_repeated_rows_with_gaps():
    air = datasets.load("airquality")
    fit = gbm("Temp ~ .", air, "gaussian", interaction_depth=3, seed=1)
    strength = interact_gbm(fit, air, ["Ozone", "Month"])
    assert 0 < strength < 1
    assert interact_gbm(fit, pd.concat([air] * 5), ["Ozone", "Month"]) == pytest.approx(strength)
    with pytest.raises(ValueError, match="interaction_depth=3"):
        interact_gbm(fit, air, range(4))


@pytest.mark.parametrize(
    ("i_var", "message"), [("price", "'Price'"), (10, "from 0"), ([1, 1], "twice"), (range(5), "resolution")]
)
def test_bad_predictors_are_refused(fit, i_var, message):
    with pytest.raises(ValueError, match=message):
        fit.plot(i_var)


@pytest.mark.parametrize(
    ("i_var", "panels", "lines", "xlab"),
    [
        ("Price", 1, 1, "Price"),
        (["Price", "Age"], 1, 0, "Price"),
        (["ShelveLoc", "Price"], 3, 1, "Price"),
        (["ShelveLoc", "US"], 2, 1, "ShelveLoc"),
        (["US", "Price", "ShelveLoc"], 3, 2, "Price"),
        (["Price", "Age", "Income"], 4, 0, "Price"),
    ],
)
def test_each_kind_of_dependence_plot(fit, i_var, panels, lines, xlab):
    drawn = np.ravel(fit.plot(i_var, continuous_resolution=8, main="title"))
    assert (len(drawn), len(drawn[0].lines), drawn[0].get_xlabel()) == (panels, lines, xlab)
    plt.gcf().canvas.draw()


def test_panels_hold_the_grids_values(fit):
    grid = fit.plot(["US", "Price", "ShelveLoc"], return_grid=True).query(
        "US == 'Yes' and ShelveLoc == 'Good'"
    )
    panel = fit.plot(["US", "Price", "ShelveLoc"])[1]
    assert panel.get_title() == "ShelveLoc = Good"
    np.testing.assert_array_equal(panel.lines[1].get_xydata(), grid[["Price", "y"]])


def test_multinomial_has_a_curve_and_an_interaction_for_each_class(seats):
    fit = gbm("ShelveLoc ~ Sales + Price", seats, "multinomial", n_trees=20, interaction_depth=2, seed=1)
    grid = fit.plot(type="response", return_grid=True)
    assert list(grid) == ["Sales", "y.Bad", "y.Good", "y.Medium"]
    np.testing.assert_allclose(grid.iloc[:, 1:].sum(axis=1), 1)
    assert len(fit.plot().lines) == len(fit.plot([0, 1], contour=True)) == 3
    assert list(interact_gbm(fit, i_var=[0, 1]).index) == ["Bad", "Good", "Medium"]


def test_the_summary_draws_its_largest_scores(fit):
    table = fit.summary(c_bars=3, sub="a note")
    assert [bar.get_width() for bar in plt.gca().patches] == list(table["rel.inf"][:3])
    assert plt.gca().get_xlabel() == "Relative influence\na note"
    with pytest.raises(TypeError, match="plot_it"):
        fit.summary(plotit=False, plot_it=False)


def test_the_performance_plot_marks_its_answer(fit, seats):
    best = gbm_perf(fit)
    training, folds, mark = plt.gca().lines
    assert best == fit.cv_error.argmin() + 1 == mark.get_xdata()[0]
    np.testing.assert_array_equal([training.get_ydata(), folds.get_ydata()], [fit.train_error, fit.cv_error])
    for overlay in (True, False):
        gbm_perf(fit, oobag_curve=True, overlay=overlay)
        assert len(plt.gcf().axes) == 2
    with pytest.raises(ValueError, match="train_fraction"):
        gbm_perf(fit, method="test")
    with pytest.raises(ValueError, match="no rows out"):
        gbm_perf(gbm("Sales ~ .", seats, "gaussian", n_trees=2, bag_fraction=1))
    for count in range(1, 9):
        assert 1 <= gbm_perf(gbm("Sales ~ .", seats, "gaussian", n_trees=count), False) <= count


@pytest.fixture
def survival():
    """In R, the same calls after set.seed(1)."""
    set_seed(1)
    return np.ceil(-100 * np.log(runif(150))) / 100, runif(150) < 0.7, rnorm(150)


@pytest.mark.parametrize(
    ("cumulative", "wanted"),
    [
        (False, [0.00584214241, 0.00835450612, 0.00970580639, 0.0245322166]),
        (True, [0.0411425101, 0.220463016, 0.430483704, 0.793108021]),
    ],
)
def test_the_smoothed_hazard_equals_r(survival, cumulative, wanted):
    np.testing.assert_allclose(basehaz_gbm(*survival, [0.1, 0.5, 1, 2], True, cumulative), wanted, rtol=1e-7)


def test_the_steps_of_the_hazard_add_up(survival):
    moments = np.unique(survival[0][survival[1]])
    steps = basehaz_gbm(*survival, moments, cumulative=False)
    np.testing.assert_allclose(steps.cumsum(), basehaz_gbm(*survival, moments))
    with pytest.raises(ValueError, match="f_x has 3 values"):
        basehaz_gbm(*survival[:2], [1, 2, 3])


@pytest.mark.parametrize(
    ("family", "curve", "band"),
    [
        ("bernoulli", [0.991152461, 0.670295699, 0.873140367], [0.457497876, 0.883093523]),
        ("poisson", [1.08332399, 0.678587618, 0.895551516], [0.315214379, 1.04196086]),
        ("gaussian", [1.06878853, 0.677182215, 0.888034586], [0.479676954, 0.874687475]),
    ],
)
def test_the_calibration_curve_equals_r(survival, family, curve, band):
    ax = calibrate_plot(survival[1], 1 / (1 + np.exp(-survival[2])), family)
    np.testing.assert_allclose(ax.lines[0].get_ydata()[[0, 99, 199]], curve, rtol=1e-6)
    outline = ax.collections[0].get_paths()[0].vertices
    np.testing.assert_allclose(
        np.sort(outline[outline[:, 0] == ax.lines[0].get_xdata()[99], 1]), band, rtol=1e-6
    )


def test_calibration_curves_overlay_and_take_few_distinct_predictions():
    y, p = np.tile([0, 1, 1, 1, 0, 0, 0, 1], 10), np.tile(np.repeat([0.7, 0.2], 4), 10)
    ax = calibrate_plot(y, p)
    np.testing.assert_allclose(ax.lines[0].get_ydata()[[0, -1]], [0.25, 0.75])
    assert calibrate_plot(y, 1 - p, replace=False, shade_col=None, line_par={"col": "blue"}) is ax
    assert len(ax.collections) == 1
    with pytest.raises(ValueError, match="from 0 to 1"):
        calibrate_plot(2 * y, p)

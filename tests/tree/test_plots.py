import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.backend_bases import KeyEvent, MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.dates import date2num

from pytree import cplot, datasets, partition_tree, prune_tree, snip_tree, tile_tree, tree

R = json.loads((Path(__file__).parents[1] / "view" / "r_plots.json").read_text())


@pytest.fixture
def iris():
    return prune_tree(tree("Species ~ .", datasets.load("iris")), best=3)


def texts(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("case", R["tree"])
def test_branches_are_drawn_where_r_draws_them(case):
    ax = tree(case["formula"], datasets.load(case["data"])).plot(case["type"])
    at = dict(zip(case["numbers"], zip(case["x"], case["y"], strict=True), strict=True))
    wanted = [
        [at[2 * node], (at[2 * node][0], y), (at[2 * node + 1][0], y), at[2 * node + 1]]
        for node, (_, y) in at.items()
        if 2 * node in at
    ]
    np.testing.assert_allclose(ax.lines[0].get_xydata().reshape(-1, 5, 2)[:, :4], wanted, rtol=1e-7)
    assert not ax.axison


def test_text_writes_conditions_and_values(iris):
    iris.plot()
    conditions = ["Petal.Length < 2.45", "yes", "no", "Petal.Width < 1.75"]
    assert sorted(texts(iris.text())) == sorted([*conditions, "setosa", "versicolor", "virginica"])
    iris.plot()
    assert texts(iris.text(splits=False, label="n", all=True)) == ["150", "50", "100", "54", "46"]
    iris.plot()
    assert texts(iris.text(splits=False, label="virginica", digits=2)) == ["0.000", "0.093", "0.980"]
    with pytest.raises(ValueError, match="Did you mean 'virginica'"):
        iris.text(label="virginia")


def test_text_in_a_later_cell_draws_the_last_plot_again(iris):
    first = iris.plot("u").lines[0].get_xydata()
    plt.close("all")
    np.testing.assert_array_equal(iris.text().lines[0].get_xydata(), first)


def test_text_refuses_the_axes_of_another_tree(iris):
    with pytest.raises(ValueError, match="another tree"):
        iris.text(ax=snip_tree(iris, [3]).plot())


def test_one_predictor_gives_steps():
    fit = tree("y ~ x", {"x": range(30), "y": np.repeat([5.0, 1, 3], 10)})
    line = partition_tree(fit, col="blue", lwd=3).lines[0]
    assert line.get_xydata().tolist() == [[0, 5], [9.5, 5], [9.5, 1], [19.5, 1], [19.5, 3], [29, 3]]
    assert (line.get_color(), line.get_linewidth()) == ("blue", 3)


def test_classes_on_one_predictor_give_a_probability(iris):
    ax = partition_tree(snip_tree(iris, [3]))
    assert ax.lines[0].get_ydata().tolist() == [1, 1, 0, 0]
    assert ax.get_ylabel() == "P(setosa)"


def test_two_predictors_give_cells(iris):
    ax = partition_tree(iris)
    np.testing.assert_allclose([ax.get_xlim(), ax.get_ylim()], [[0.8525, 7.0475], [0.04, 2.56]])
    cuts = ax.lines[0].get_xydata().reshape(-1, 3, 2)[:, :2]
    np.testing.assert_allclose(cuts, [[[2.45, 0.04], [2.45, 2.56]], [[2.45, 1.75], [7.0475, 1.75]]])
    assert texts(ax) == ["setosa", "versicolor", "virginica"]
    assert ax.texts[1].get_position() == pytest.approx((4.74875, 0.895))
    assert partition_tree(iris, ordvars=["Petal.Width", "Petal.Length"]).get_xlabel() == "Petal.Width"


def test_adding_keeps_the_users_plot(iris):
    plt.scatter([2, 3], [1, 2])
    plt.xlabel("mine")
    ax, limits = plt.gca(), plt.axis()
    assert partition_tree(iris, add=True) is ax
    assert (ax.axis(), ax.get_xlabel()) == (limits, "mine")


def test_dates_stand_at_their_dates():
    days = pd.date_range("2024-01-01", periods=20)
    ax = partition_tree(tree("y ~ day", pd.DataFrame({"day": days, "y": [0] * 10 + [1] * 10})))
    assert ax.lines[0].get_xdata()[[0, -1]].tolist() == date2num(days[[0, -1]]).tolist()


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("Sales ~ ShelveLoc + Price", {}, "'ShelveLoc' is a factor"),
        ("Sales ~ Age + Price + CompPrice", {}, "one or two predictors"),
        ("Sales ~ Age + Price", {"ordvars": ["Age"]}, "ordvars must name"),
        ("Sales ~ Age + Price", {"ordvars": ["age", "Price"]}, "Did you mean 'Age'"),
    ],
)
def test_a_partition_that_cannot_be_drawn_says_why(formula, options, message):
    with pytest.raises(ValueError, match=message):
        partition_tree(tree(formula, datasets.load("Carseats")), **options)
    assert not plt.get_fignums()


def test_cplot_colours_rows_by_quartile():
    cars = datasets.load("mtcars")
    ax = cplot(tree("mpg ~ wt + cyl", cars))
    assert [len(line.get_xdata()) for line in ax.lines[:4]] == pd.qcut(cars.mpg, 4).value_counts(
        sort=False
    ).tolist()


def test_tiles_count_as_r_does():
    data = datasets.load("iris")
    counts = tile_tree(tree("Species ~ .", data), data["Sepal.Length"].sample(frac=1, random_state=0))
    assert counts.columns.tolist() == [2, 24, 25, 13, 14, 15]
    assert counts.index.tolist() == ["(3.3,5.1]", "(5.1,5.8]", "(5.8,6.4]", "(6.4,7.9]"]
    assert counts.to_numpy().tolist() == [
        [36, 5, 0, 0, 0, 0],
        [14, 0, 20, 0, 1, 4],
        [0, 0, 15, 4, 5, 11],
        [0, 0, 8, 2, 0, 25],
    ]
    bars = plt.gcf().axes[1].collections[0].get_paths()
    assert max(bar.get_extents().width for bar in bars) == 0.5


def test_a_sequence_shows_its_penalties_on_top(iris):
    sequence = prune_tree(iris)
    ax = sequence.plot()
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), np.column_stack([sequence.size, sequence.dev]))
    assert [text.get_text() for text in ax.child_axes[0].get_xticklabels()] == ["190", "96", "-Inf"]
    assert ax.get_ylabel() == "deviance"


def test_snipping_without_a_window_asks_for_nodes(iris):
    with pytest.raises(ValueError, match="nodes="):
        snip_tree(iris)
    assert not plt.get_fignums()


def test_clicks_snip_and_restore(iris, monkeypatch):
    def clicks(canvas, timeout):
        canvas.draw()
        for point in ((1.75, 0), (2.5, -1), (1.75, 0), (1, -2)):
            x, y = canvas.figure.axes[0].transData.transform(point)
            canvas.callbacks.process("button_press_event", MouseEvent("button_press_event", canvas, x, y, 1))
        canvas.callbacks.process("key_press_event", KeyEvent("key_press_event", canvas, "enter"))

    iris.plot("uniform")
    monkeypatch.setattr("pytree._plot.picking.can_click", lambda: True)
    monkeypatch.setattr(FigureCanvasAgg, "start_event_loop", clicks)
    monkeypatch.setattr(plt.gcf().canvas.manager, "show", lambda: None)
    assert snip_tree(iris).frame.index.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("type", "look"),
    [("s", ("steps-pre", "-", "o")), ("b", ("default", "-", "o")), ("p", ("default", "None", "o"))],
)
def test_a_sequence_takes_rs_types_of_line(iris, type, look):
    ax = prune_tree(iris).plot(type=type)
    line = ax.lines[0]
    assert (line.get_drawstyle(), line.get_linestyle(), line.get_marker()) == look
    assert all(tick.is_integer() for tick in ax.get_xticks())

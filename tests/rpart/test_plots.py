import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex

from pytree import datasets, meanvar, plotcp, rpart, rpart_plot, rsq_rpart, snip_rpart, tree
from pytree._plot.sheet import Sheet
from pytree._view.box_text import short_number

R = json.loads((Path(__file__).parents[1] / "view" / "r_plots.json").read_text())


@pytest.fixture
def kyphosis():
    return rpart("Kyphosis ~ .", datasets.load("kyphosis"), seed=1)


def texts(ax):
    return [text.get_text() for text in ax.texts]


def conditions(ax):
    return [text.get_text() for text in ax.texts if text.get_fontweight() == "bold"]


def boxes(ax):
    (sheet,) = (artist for artist in ax.artists if isinstance(artist, Sheet))
    return [label for label in sheet.labels if label.radius == 0.55]


@pytest.mark.parametrize("case", R["rpart"])
def test_leaves_are_drawn_where_r_draws_them(case):
    ax = rpart(case["formula"], datasets.load(case["data"]), cp=0.002, xval=0).plot(**case["given"])
    at = dict(zip(case["numbers"], zip(case["x"], case["y"], strict=True), strict=True))
    wanted = [[at[2 * node], at[2 * node + 1]] for node in at if 2 * node in at]
    np.testing.assert_allclose(ax.lines[0].get_xydata().reshape(-1, 5, 2)[:, [0, 3]], wanted, atol=1e-7)


@pytest.mark.parametrize(
    "case", R["boxes"], ids=lambda case: f"{case['data']}-{case['extra']}-{case['digits']}"
)
def test_boxes_say_what_rs_do(case):
    fit = rpart(case["formula"], datasets.load(case["data"]), xval=0)
    ax = rpart_plot(fit, extra=case["extra"], digits=case["digits"])
    assert [box.text for box in boxes(ax)] == case["texts"]


def test_conditions_by_type(kyphosis):
    small = kyphosis.prune(0.1)
    assert conditions(rpart_plot(kyphosis)) == ["Start >= 9", "Start >= 15", "Age < 55", "Age >= 111"]
    assert conditions(rpart_plot(small, roundint=False, varlen=3)) == ["Str >= 8.5"]
    assert sorted(conditions(rpart_plot(small, type=4))) == ["< 9", "Start >= 9"]
    assert sorted(conditions(rpart_plot(small, type=5))) == ["< 9", ">= 9"]
    assert conditions(rpart_plot(rpart("mpg ~ am", datasets.load("mtcars")))) == ["am = 0"]


@pytest.mark.parametrize(
    ("value", "text"), [(9999, "9999"), (15743, "16e+3"), (-123456, "-123e+3"), (0.00025, "250e-6"), (0, "0")]
)
def test_short_numbers(value, text):
    assert short_number(value, 2) == text


def test_shades_run_from_pale_to_blue():
    fit = rpart("mpg ~ wt", datasets.load("mtcars"))
    order = np.argsort(fit.frame["yval"].to_numpy())
    for palette, ends in (("auto", ["#f7fbff", "#6baed6"]), (["red", "blue"], ["#ff0000", "#0000ff"])):
        drawn = boxes(rpart_plot(fit, box_palette=palette))
        assert [to_hex(drawn[node].face) for node in order[[0, -1]]] == ends


@pytest.mark.parametrize(
    "options", [{"extra": 4}, {"extra": 200}, {"type": 6}, {"box_palette": "Bluse"}, {"tweak": 0}]
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rpart_plot(rpart("mpg ~ wt", datasets.load("mtcars")), **options)


def test_text_adds_counts(kyphosis):
    kyphosis.plot()
    written = texts(kyphosis.text(use_n=True))
    assert {"Start>=8.5", "absent\n29/0", "present\n8/11"} <= set(written)
    kyphosis.plot(uniform=True, branch=0.4)
    written = texts(kyphosis.text(fancy=True, all=True))
    assert {"Start>=8.5", "Start< 8.5"} <= set(written)
    assert len(written) == 8 + 9


def test_plotcp_marks_one_standard_error(kyphosis):
    ax, table = plotcp(kyphosis), kyphosis.cptable
    curve, dotted = ax.lines
    assert curve.get_ydata().tolist() == table["xerror"].tolist()
    assert dotted.get_ydata()[0] == (table["xerror"] + table["xstd"])[table["xerror"].idxmin()]
    assert [text.get_text() for text in ax.child_axes[0].get_xticklabels()] == ["1", "2", "5"]
    with pytest.raises(ValueError, match="xval"):
        plotcp(rpart("mpg ~ wt", datasets.load("mtcars"), xval=0))
    with pytest.raises(TypeError, match="rpart"):
        plotcp(tree("mpg ~ wt", datasets.load("mtcars")))


def test_rsq_and_meanvar(capsys):
    cars = datasets.load("mtcars")
    fit = rpart("mpg ~ wt", cars, seed=1)
    left, right = rsq_rpart(fit)
    assert "Root node error" in capsys.readouterr().out
    np.testing.assert_allclose(left.lines[0].get_ydata(), 1 - fit.cptable["rel error"])
    np.testing.assert_allclose(right.lines[0].get_ydata(), fit.cptable["xerror"])
    points, groups = meanvar(fit), cars["mpg"].groupby(fit.where)
    np.testing.assert_allclose([points.x, points.y], [groups.mean(), groups.var(ddof=0)])


def test_cuts_on_one_path_are_told_apart():
    fit = tree("y ~ x", {"x": 1.7e9 + np.arange(30), "y": np.repeat([0, 1, 5], 10)})
    assert conditions(rpart_plot(fit)) == ["x < 1.70000002e+9", "x < 1.70000001e+9"]


def test_weights_are_set_against_weights():
    fit = rpart("Kyphosis ~ .", datasets.load("kyphosis"), weights=np.full(81, 2), xval=0)
    assert boxes(rpart_plot(fit, extra=3))[0].text == "absent\n34 / 162"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"clip_facs": True}, ["Bad,Medium"]),
        ({"type": 3}, ["ShelveLoc = Bad,Medium", "Good"]),
        ({"type": 3, "clip_right_labs": False}, ["ShelveLoc = Bad,Medium", "ShelveLoc = Good"]),
        ({"type": 3, "clip_right_labs": False, "clip_facs": True}, ["Bad,Medium", "Good"]),
    ],
)
def test_conditions_are_clipped_on_request(options, expected):
    fit = rpart("Sales ~ ShelveLoc", datasets.load("Carseats"), maxdepth=1, xval=0)
    assert conditions(rpart_plot(fit, **options)) == expected


def test_each_box_casts_one_shadow(kyphosis):
    shadows = rpart_plot(kyphosis, shadow_col="gray40").collections[-1]
    assert len(shadows.get_paths()) == len(kyphosis.frame)
    assert set(map(to_hex, shadows.get_facecolor())) == {"#666666"}
    assert not rpart_plot(kyphosis).collections[-1].get_paths()
    with pytest.raises(ValueError, match="shadow_col"):
        rpart_plot(kyphosis, shadow_col="dusk")


def test_snipping_without_toss_takes_the_nodes_clicked(kyphosis, monkeypatch):
    with pytest.raises(ValueError, match="toss="):
        snip_rpart(kyphosis)
    monkeypatch.setattr("pytree._plot.picking.can_click", lambda: True)
    monkeypatch.setattr("pytree._plot.picking.pick_nodes", lambda drawn: [1])
    assert snip_rpart(kyphosis).frame.index.tolist() == [1, 2, 3]


def test_a_long_class_name_wraps():
    iris = datasets.load("iris")
    iris["Species"] = iris["Species"].cat.rename_categories({"setosa": "the bristle-pointed beach iris"})
    fit = rpart("Species ~ .", iris, xval=0)
    for ax in (rpart_plot(fit, extra=0), fit.text(), tree("Species ~ .", iris).text()):
        assert "the\nbristle-pointed\nbeach iris" in texts(ax)

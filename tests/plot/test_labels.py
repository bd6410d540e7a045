"""Labels are judged by where the renderer puts them."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_rgb

from pytree import datasets, partition_tree, prune_tree, rpart_plot, tile_tree, tree


def grown(leaves, classes=False):
    data = datasets.load("Carseats")
    formula = "cut(Sales, 3) ~ . - Sales" if classes else "Sales ~ ."
    return prune_tree(tree(formula, data, mindev=0, minsize=6), best=leaves)


def assert_readable(ax, smallest):
    ax.figure.canvas.draw()
    texts = [text for text in ax.texts if text.get_text()]
    left, bottom, right, top = np.array([text.get_window_extent().extents for text in texts]).T
    meet = (left[:, None] < right - 0.5) & (bottom[:, None] < top - 0.5)
    pairs = np.argwhere(np.triu(meet & meet.T, 1))
    assert [(texts[a].get_text(), texts[b].get_text()) for a, b in pairs] == []
    x0, y0, x1, y1 = ax.bbox.padded(0.5).extents
    assert min(left) >= x0 and max(right) <= x1 and min(bottom) >= y0 and max(top) <= y1
    assert max(text.get_fontsize() for text in texts) >= smallest


@pytest.mark.parametrize("leaves", [1, 3, 12, 40])
@pytest.mark.parametrize("type", ["proportional", "uniform"])
@pytest.mark.parametrize("classes", [False, True])
def test_a_figure_of_our_own_grows_to_fit(leaves, type, classes):
    fit = grown(leaves, classes)
    fit.plot(type)
    assert_readable(fit.text(pretty=0), smallest=6)


@pytest.mark.parametrize("leaves", [12, 40])
@pytest.mark.parametrize("all", [False, True])
def test_the_users_figure_keeps_its_size(leaves, all):
    figure, ax = plt.subplots(figsize=(9, 5))
    fit = grown(leaves)
    assert fit.plot(ax=ax) is fit.text(pretty=0, all=all, ax=ax) is ax
    assert_readable(ax, smallest=2)
    assert figure.get_size_inches().tolist() == [9, 5]


@pytest.mark.parametrize("type", range(6))
@pytest.mark.parametrize(
    "options", [{}, {"fallen_leaves": False, "nn": True}, {"under": True, "nn": True, "extra": 101}]
)
def test_boxes_never_overlap(type, options):
    assert_readable(rpart_plot(grown(12, classes=True), type=type, **options), smallest=7)


@pytest.mark.parametrize("leaves", [1, 40])
def test_boxes_fit_at_any_size(leaves):
    assert_readable(rpart_plot(grown(leaves)), smallest=6)


def test_labels_follow_a_change_of_size_and_a_zoom():
    ax = grown(12).text()
    ax.figure.set_size_inches(4, 3)
    assert_readable(ax, smallest=3)
    small = ax.texts[0].get_fontsize()
    ax.set(xlim=(1, 3), ylim=np.array(ax.get_ylim()) * [1, 0.7])
    ax.figure.canvas.draw()
    assert ax.get_xlim() == (1, 3)
    assert ax.texts[0].get_fontsize() > small


def test_a_given_size_is_kept():
    for ax, size in ((grown(5).text(cex=0.7), 7), (rpart_plot(grown(5), fontsize=8, tweak=1.5), 12)):
        ax.figure.canvas.draw()
        assert ax.texts[0].get_fontsize() == pytest.approx(size)


def test_cell_labels_shrink_to_their_cells():
    assert_readable(partition_tree(tree("medv ~ lstat + rm", datasets.load("Boston"), mindev=0.002)), 10)


def test_long_level_lists_wrap():
    rng = np.random.default_rng(0)
    codes = rng.integers(300, size=3000)
    fit = tree("y ~ g", pd.DataFrame({"y": codes % 2, "g": [f"level {code}" for code in codes]}))
    for ax in (fit.text(pretty=0), rpart_plot(fit)):
        assert_readable(ax, smallest=8)
        lines = max((text.get_text() for text in ax.texts), key=len).split("\n")
        assert len(lines) == 6
        assert lines[-1] == f"… and {150 - sum(line.count('level') for line in lines)} more"


def test_dollars_stay_text():
    name, classes = r"$\nosuch$", [r"$\a$", "_$b_^$"]
    data = pd.DataFrame({name: range(40), "z": [0, 1] * 20, "y": np.repeat(classes, 20)})
    fit = tree("y ~ .", data)
    tile_tree(fit, "y")
    for ax in (plt.gca(), rpart_plot(fit, main=name), partition_tree(fit)):
        with plt.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(file := io.StringIO(), format="svg")
        assert "nosuch$" in file.getvalue()


def test_dark_styles_get_light_ink():
    with plt.style.context("dark_background"):
        fit = grown(3)
        ax = fit.text()
        assert to_rgb(ax.lines[0].get_color()) == to_rgb(ax.texts[0].get_color()) == (1, 1, 1)
        box, condition = rpart_plot(fit).texts[:2]
        assert max(to_rgb(box.get_color())) < 0.2 < min(to_rgb(condition.get_color()))


def test_a_labelled_figure_pickles():
    figure = pickle.loads(pickle.dumps(rpart_plot(grown(4)).figure))
    assert_readable(figure.axes[0], smallest=8)


def test_the_top_of_a_crowded_tree_stays_legible():
    fit = prune_tree(tree("medv ~ .", datasets.load("Boston"), mindev=0, minsize=2), best=150)
    _, ax = plt.subplots(figsize=(14, 6), dpi=300)
    fit.text(ax=fit.plot("uniform", ax=ax))
    assert_readable(ax, smallest=8)
    assert min(text.get_fontsize() for text in ax.texts) < 3

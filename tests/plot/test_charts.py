import numpy as np
import pytest
from matplotlib import pyplot as plt
from matplotlib.lines import Line2D
from matplotlib.text import Text

from pytree._plot import charts
from pytree._plot.canvas import caption, get_axes, get_panels, keywords

ODD = [r"$\no$", "_b", "c"]


def texts(artists):
    return [text.get_text() for text in artists]


def test_a_second_plot_starts_a_new_figure_unless_it_adds():
    _, users = plt.subplots()
    assert get_axes() is users
    assert get_axes(add=True) is users
    assert get_axes().figure is not users.figure
    users.clear()
    plt.sca(users)
    users.plot([0, 1])
    assert get_axes(blank=True) is not users
    with pytest.raises(TypeError, match="ax must be"):
        get_axes(users.figure)


def test_panels_take_the_place_of_their_axes():
    figure, (kept, taken) = plt.subplots(2)
    panels = get_panels(2, taken)
    assert figure.axes == [kept, *panels]
    assert all(panel.get_position().y1 < kept.get_position().y0 for panel in panels)
    assert get_panels(2, np.array(panels)) == panels
    with pytest.raises(ValueError, match="3 panels"):
        get_panels(3, panels)


def test_keywords_take_rs_names_and_matplotlibs():
    captions, style = keywords("f", {"main": "A", "col": "red", "lw": 2, "lty": 2, "cex": 0.5}, Text, Line2D)
    assert captions == {"main": "A"}
    assert style == {"color": "red", "linewidth": 2, "linestyle": "--", "fontsize": 5}
    with pytest.raises(TypeError, match="Did you mean 'color'"):
        keywords("f", {"colour": "red"}, Line2D)


@pytest.mark.parametrize("chart", [charts.dot_chart, charts.horizontal_bars])
def test_lists_put_the_first_on_top(chart):
    ax = get_axes()
    chart(ax, ODD, [3, 2, 1])
    caption(ax, {"main": ODD[0]}, xlab=ODD[0]).figure.canvas.draw()
    assert texts(ax.get_yticklabels()) == ODD
    assert ax.yaxis_inverted()


def test_curves_name_their_series_and_draw_levels_as_dots():
    ax = get_axes()
    lines = charts.curves(ax, ODD, dict.fromkeys(ODD, (1, 2, 3)))
    ax.figure.canvas.draw()
    assert texts(ax.get_legend().get_texts()) == texts(ax.get_xticklabels()) == ODD
    assert {line.get_linestyle() for line in lines} == {"None"}


def test_maps_and_points_share_their_colours():
    ax = get_axes()
    mesh = charts.class_map(ax, [0.0, 1], [0.0, 1], [[0, 2], [2, 0]], 3)
    charts.scatter_by_class(ax, [0, 1], [0, 0], [0, 2], ODD)
    ax.figure.canvas.draw()
    assert texts(ax.get_legend().get_texts()) == [ODD[0], ODD[2]]
    assert tuple(mesh.to_rgba(2)) == pytest.approx(plt.matplotlib.colors.to_rgba(ax.lines[1].get_color()))


def test_a_heat_map_has_levels_and_a_colour_bar():
    ax = get_axes()
    mesh = charts.heat_map(ax, ODD, [0.0, 1], np.arange(6).reshape(2, 3), label=ODD[0])
    ax.figure.canvas.draw()
    assert texts(ax.get_xticklabels()) == ODD
    assert mesh.colorbar.ax.get_ylabel() == ODD[0]


def test_rs_numbered_colours_symbols_and_fonts():
    assert keywords("plot", {"col": 2, "pch": 19}, Line2D)[1] == {"color": "#DF536B", "marker": "o"}
    assert keywords("plot", {"pch": 2}, Line2D)[1] == {"marker": "^", "fillstyle": "none"}
    bold = {"color": (0.4, 0.4, 0.4), "fontweight": "bold", "fontstyle": "normal", "clip_on": False}
    assert keywords("text", {"col": "gray40", "font": 2, "xpd": True}, Text)[1] == bold
    with plt.style.context("dark_background"):
        assert keywords("text", {"col": 1}, Text)[1] == {"color": "white"}
    with pytest.raises(TypeError, match=r"takes main, .*, cex and matplotlib's keywords"):
        keywords("text", {"zzz": 0}, Text)

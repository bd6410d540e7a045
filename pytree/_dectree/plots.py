"""DecTree's two plots. Each imports matplotlib when first called."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pytree._checks import whole
from pytree._core.route import route
from pytree._dectree.records import NodeList
from pytree._r.numbers import format_each
from pytree._view import TreeView, view_of
from pytree._view.box_text import box_lines, branch_texts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pytree._view.layout import Floats

_FINEST_GRID = 1000


def plot_dt(
    node: Any, title: str | None = None, digits: int = 4, ax: Axes | None = None, **kwargs: Any
) -> Axes:
    """Draw a tree as boxes, each with its number, its prediction and its rows.

    Parameters
    ----------
    node
        A fit from `dec_tree`, or its `node`.
    title
        The title; by default the fit's.
    digits
        The significant digits of means. Thresholds have at least 7.
    ax
        The axes to draw on, by default the current ones.
    **kwargs
        matplotlib's keywords for the text, or R's `cex`. `rpart_plot` draws the same fit with more choices.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from pytree import datasets, dec_tree, plot_dt
    >>> fit = dec_tree("Species ~ .", datasets.load("iris"), maxdepth=2, print=0)
    >>> plot_dt(fit.node).get_title()
    'Classification tree of Species'
    """
    from pytree._plot.boxes import BoxTree, draw_boxes
    from pytree._plot.shades import box_colors

    view, usual_title = _view_and_title("plot_dt", node)
    digits = whole("digits", digits, 1, 22)
    faces, _ = box_colors(view, "auto")
    tree = BoxTree(
        nodes=view.nodes,
        texts=list(map("\n".join, zip(*box_lines(view, 1, -digits, False), strict=True))),
        tags=list(map(str, view.nodes.numbers())),
        branches=branch_texts(view, -max(digits, 7), 0, 0, False),
        faces=faces,
        fallen_leaves=False,
    )
    return draw_boxes(tree, ax, {"main": usual_title if title is None else title, **kwargs}, "plot_dt")


def plot2d_dt(
    y: Any,
    X: Any = None,
    node: Any = None,
    ngrid: int = 50,
    title: str | None = None,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw the borders of a tree on two numeric predictors, over the rows and a grid of predictions.

    A tree on one predictor gives a step line: its mean, or its probability of the first class.

    Parameters
    ----------
    y, X, node
        A fit from `dec_tree` alone, to show the fitted rows. Or the response and the predictors of any
        rows, and then the fit or its `node`.
    ngrid
        The number of dots each way that show the predicted class or mean, or 0 for none. The borders are
        exact whatever it is.
    title
        The title; by default the fit's.
    ax
        The axes to draw on, by default the current ones.
    **kwargs
        matplotlib's keywords for the lines and the text, or R's `col`, `lwd`, `lty`, `cex`, `xlab`, `ylab`,
        `xlim` and `ylim`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from pytree import datasets, dec_tree, plot2d_dt
    >>> iris = datasets.load("iris")
    >>> y, X = iris["Species"], iris[["Petal.Length", "Petal.Width"]]
    >>> plot2d_dt(y, X, dec_tree(y, X, print=0).node, ngrid=30).get_xlabel()
    'Petal.Length'
    """
    from matplotlib.lines import Line2D
    from matplotlib.text import Text

    from pytree._plot import partition
    from pytree._plot.canvas import caption, get_axes, keywords

    if (X is None) != (node is None):
        raise TypeError("plot2d_dt() takes a fit alone, or y, X and the fit's node")
    view, usual_title = _view_and_title("plot2d_dt", y if node is None else node)
    if X is not None:
        view = replace(view, design=view.schema.encode(X, y=y, argument="X"), where=None)
    ngrid, response = whole("ngrid", ngrid, 0, _FINEST_GRID), view.fitted_rows("plot2d_dt").response
    assert response is not None
    numeric = [variable.name for variable in view.schema.predictors if not variable.is_factor]
    columns = partition.plane_columns(view, "plot2d_dt")
    names = [view.schema.names[column] for column in sorted(columns)]
    names = numeric if len(numeric) == 2 else names
    columns = [view.schema.names.index(name) for name in names]
    captions, style = keywords("plot2d_dt", {"main": title, **kwargs}, Text, Line2D)
    ax = get_axes(ax)
    partition.draw_rows(ax, view, columns, response)
    if len(columns) == 1:
        heights = view.value.astype(np.float64) if view.probabilities is None else view.probabilities[:, 0]
        partition.draw_steps(ax, view, columns[0], heights, style)
        height = f"P({view.classes[0]})" if view.classes else view.response_name
        return caption(ax, captions, main=usual_title, xlab=names[0], ylab=height)
    texts = view.predicted_classes() if view.classes else format_each(view.value, 3)
    limits = partition.draw_cells(ax, view, columns, [texts[leaf] for leaf in view.leaves], style)
    if ngrid:
        _draw_grid(ax, view, columns, limits, ngrid)
    return caption(
        ax, captions, main=usual_title, xlab=names[0], ylab=names[1], xlim=limits[0], ylim=limits[1]
    )


def _view_and_title(function: str, given: Any) -> tuple[TreeView, str]:
    fit = given.fit if isinstance(given, NodeList) else given
    view = view_of(function, fit)
    return view, getattr(fit, "title", view.title)


def _draw_grid(ax: Axes, view: TreeView, columns: list[int], limits: Floats, ngrid: int) -> None:
    """Dots in the colour of the predicted class, or from pale to dark grey with the predicted mean."""
    from matplotlib import colormaps, dates
    from matplotlib.colors import Normalize, to_rgba_array

    from pytree._plot.canvas import series_colors

    steps = (np.arange(ngrid) + 0.5) / ngrid
    places = [grid.ravel() for grid in np.meshgrid(*(low + (high - low) * steps for low, high in limits))]
    values = [np.broadcast_to(np.nan, ngrid**2)] * len(view.schema.predictors)
    for column, place in zip(columns, places, strict=True):
        is_date = view.schema.predictors[column].kind == "date"
        values[column] = place - is_date * dates.date2num(np.datetime64("1970-01-01"))
    predicted = view.value[route(view.nodes, values, ngrid**2)]
    if view.classes:
        colors = to_rgba_array(series_colors(len(view.classes)))[predicted.astype(np.intp)]
    else:
        colors = colormaps["Greys"](0.25 + 0.75 * Normalize()(predicted))
    ax.scatter(places[0], places[1], s=min(100 / ngrid, 6), c=colors, alpha=0.45, linewidths=0, zorder=0.5)

"""The plots that are not trees: curves, dot charts, bars, heat maps and points by class.

Each draws on axes from `canvas.get_axes` or `canvas.get_panels`, takes a style from `canvas.keywords`, and
leaves the titles to `canvas.caption`::

    captions, style = keywords("var_imp_plot", kwargs, Line2D)
    ax = get_axes(ax, size=list_size(len(names)))
    dot_chart(ax, names, scores, **style)
    return caption(ax, captions, xlab="IncNodePurity")
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import QuadMesh
from matplotlib.colors import ListedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike, NDArray

from pytree._plot.canvas import PLAIN, ink, legend, name_ticks, series_colors, side_legend


def _places(axis: Axis, values: ArrayLike) -> NDArray[Any]:
    """Where `values` stand on an axis: numbers and dates at themselves, and labels at 0, 1, ..."""
    array = np.asarray(values)
    if array.dtype.kind in "iu" and axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if array.dtype.kind == "M":
        axis.set_major_locator(locator := AutoDateLocator())
        axis.set_major_formatter(ConciseDateFormatter(locator))
    if array.dtype.kind in "iufM":
        return array
    labels = [str(value) for value in array]
    name_ticks(axis, np.arange(len(labels)), labels, most=40)
    if axis is axis.axes.xaxis and len(labels) * max(map(len, labels), default=0) > _room(axis.axes):
        for text in axis.get_ticklabels():
            text.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    return np.arange(len(labels))


def _room(ax: Axes) -> float:
    """About how many characters of tick labels fit along the axes."""
    size = FontProperties(size=mpl.rcParams["xtick.labelsize"]).get_size_in_points()
    return ax.bbox.width * 72 / ax.figure.dpi / (0.7 * size)


def curves(
    ax: Axes,
    x: ArrayLike,
    series: Mapping[Any, ArrayLike],
    *,
    colors: Sequence[ColorType] | None = None,
    **style: Any,
) -> list[Line2D]:
    """A line for each named series, with a legend if there are several. Labels as `x` give dots."""
    places = _places(ax.xaxis, x)
    if np.asarray(x).dtype.kind not in "iufM" or len(places) == 1:
        style = {"marker": "o", "linestyle": "none", **style}
    lines = [
        ax.plot(places, np.asarray(y), **{"color": color, **style})[0]
        for y, color in zip(series.values(), colors or series_colors(len(series)), strict=False)
    ]
    if len(lines) > 8:
        side_legend(ax, [line.get_color() for line in lines], list(series))
    elif len(lines) > 1:
        legend(ax, lines, list(series), loc="best")
    return lines


def error_bars(ax: Axes, x: ArrayLike, y: ArrayLike, error: ArrayLike, **style: Any) -> Line2D:
    """Points joined by a line, each with a bar of `error` above and below it."""
    y, error = np.asarray(y), np.asarray(error)
    (line,) = curves(ax, x, {"": y}, **{"marker": "o", "markersize": 4.5, **style})
    ax.vlines(x, y - error, y + error, color=line.get_color(), linewidth=1, alpha=0.7)
    return line


def tick_axis(
    ax: Axes, positions: ArrayLike, labels: Sequence[str], top: bool = False, title: str | None = None
) -> None:
    """Label `positions` along the bottom or the `top`, leaving out those that would collide."""
    at = np.asarray(positions, np.float64)
    start, end = ax.get_xlim()
    along, kept, free = (at - start) / (end - start) * _room(ax), [], -np.inf
    for place in np.argsort(along, kind="stable").tolist():
        half = len(labels[place]) / 2 + 0.4
        if along[place] - half >= free:
            kept.append(place)
            free = along[place] + half
    axis = ax.secondary_xaxis("top").xaxis if top else ax.xaxis
    axis.set_ticks(at[kept], [labels[place] for place in kept], **PLAIN)
    if title:
        axis.set_label_text(title, **PLAIN)


def list_size(count: int) -> tuple[float, float]:
    """The size of a figure that has room for a dot chart or horizontal bars of `count` rows."""
    width, height = mpl.rcParams["figure.figsize"]
    return width, min(max(0.6 * height, 1.2 + 0.2 * count), 20)


def _list_rows(ax: Axes, labels: Sequence[object]) -> NDArray[np.intp]:
    rows = np.arange(len(labels))
    name_ticks(ax.yaxis, rows, labels, most=100)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    size = FontProperties(size=mpl.rcParams["ytick.labelsize"]).get_size_in_points()
    pitch = ax.bbox.height * 72 / ax.figure.dpi / max(min(len(labels), 100), 1)
    ax.tick_params(axis="y", length=0, labelsize=min(size, 0.85 * pitch))
    return rows


def dot_chart(ax: Axes, labels: Sequence[object], values: ArrayLike, **style: Any) -> Line2D:
    """A dot for each value on a dotted line of its own, the first on top."""
    rows = _list_rows(ax, labels)
    ax.grid(axis="y", linestyle=":", color=ink(ax, "grey"), alpha=0.6)
    ax.set_axisbelow(True)
    return ax.plot(np.asarray(values), rows, **{"marker": "o", "linestyle": "none", **style})[0]


def horizontal_bars(ax: Axes, labels: Sequence[object], values: ArrayLike, **style: Any) -> None:
    """A bar for each value, the first on top. The style is that of a `Rectangle`."""
    ax.barh(_list_rows(ax, labels), np.asarray(values), **style)


def vertical_bars(ax: Axes, labels: Sequence[object], values: ArrayLike, **style: Any) -> None:
    """A bar for each value, from left to right. The style is that of a `Rectangle`."""
    ax.bar(_places(ax.xaxis, [str(label) for label in labels]), np.asarray(values), **style)


def heat_map(
    ax: Axes, x: ArrayLike, y: ArrayLike, values: ArrayLike, *, label: str | None = "", **style: Any
) -> QuadMesh:
    """Colour a grid of `values`, `y` by `x`. An axis has numbers, dates or labels.

    The colour bar has the title `label`; None leaves it out.
    """
    across, up = _places(ax.xaxis, x), _places(ax.yaxis, y)
    ax.grid(False)
    mesh = ax.pcolormesh(across, up, np.asarray(values), **{"shading": "nearest", **style})
    if label is not None:
        ax.figure.colorbar(mesh, ax=ax).set_label(label, **PLAIN)
    return mesh


def class_map(ax: Axes, x: ArrayLike, y: ArrayLike, codes: ArrayLike, n_classes: int) -> QuadMesh:
    """Tint a grid, `y` by `x`, by the class at each point, in the colours of `scatter_by_class`."""
    tints = ListedColormap(series_colors(n_classes))
    return heat_map(ax, x, y, codes, label=None, cmap=tints, vmin=-0.5, vmax=n_classes - 0.5, alpha=0.22)


def scatter_by_class(
    ax: Axes,
    x: ArrayLike,
    y: ArrayLike,
    codes: ArrayLike,
    classes: Sequence[object],
    *,
    colors: Sequence[ColorType] | None = None,
    title: str | None = None,
    key: bool = True,
    **style: Any,
) -> None:
    """Points coloured by their position in `classes`, and a `key` to those present under a `title`.

    The style is that of a `Line2D`.
    """
    x, y, codes = np.asarray(x), np.asarray(y), np.asarray(codes)
    colors = colors or series_colors(len(classes))
    size = float(np.clip(60 / np.sqrt(len(x) + 1), 1.2, 5.5))
    usual = {"marker": "o", "linestyle": "none", "markersize": size, "markeredgewidth": 0, "alpha": 0.8}
    present = [code for code in range(len(classes)) if (codes == code).any()]
    for code in present:
        ax.plot(x[codes == code], y[codes == code], **{**usual, "color": colors[code], **style})
    if key:
        side_legend(ax, [colors[code] for code in present], [classes[code] for code in present], title)

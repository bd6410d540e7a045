"""A tree on one or two numeric predictors, drawn in the space of those predictors."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.dates import ConciseDateFormatter, date2num
from matplotlib.lines import Line2D
from matplotlib.text import Text

from pytree._checks import nearest
from pytree._plot.canvas import Picture, ink, style_for
from pytree._plot.charts import scatter_by_class
from pytree._plot.dendrogram import draw_branches
from pytree._plot.fitting import SMALLEST
from pytree._plot.lettering import Lettering
from pytree._r.numbers import format_each, quantile
from pytree._view import TreeView
from pytree._view.layout import Floats, cells

if TYPE_CHECKING:
    from pytree._frame.schema import Variable


def plane_columns(view: TreeView, purpose: str, order: Sequence[str] | None = None) -> list[int]:
    """The one or two columns of a partition plot: those named in `order`, or else those that split."""
    names, used = view.schema.names, view.used
    listed = ", ".join(repr(names[column]) for column in used)
    if len(used) > 2:
        raise ValueError(
            f"{purpose} draws one or two predictors, and this tree splits on {listed}; "
            "fit it on two of them, or prune it"
        )
    columns = used or [at for at, variable in enumerate(view.schema.predictors) if not variable.is_factor][:1]
    if order is not None:
        wanted = [order] if isinstance(order, str) else list(order)
        for name in wanted:
            if name not in names:
                raise ValueError(f"ordvars names {name!r}, which is not a predictor.{nearest(name, names)}")
        columns = [names.index(name) for name in wanted]
        if not set(used) <= set(columns) or len(set(columns)) != len(columns) or len(columns) not in (1, 2):
            raise ValueError(
                f"ordvars must name one or two predictors, among them those that split: {listed}"
            )
    factors = [names[column] for column in columns if view.schema.predictors[column].is_factor]
    if factors or not columns:
        cause = f"{factors[0]!r} is a factor" if factors else "this tree has none"
        raise ValueError(f"{purpose} needs numeric predictors, and {cause}; use fit.plot() instead")
    return columns


def _origin(axis: Axis, variable: Variable) -> float:
    """What to add to a variable's values to place them on an axis, which shows dates as dates."""
    if variable.kind != "date":
        return 0.0
    axis.axis_date(variable.zone)
    axis.set_major_formatter(ConciseDateFormatter(axis.get_major_locator(), variable.zone))
    return float(date2num(np.datetime64("1970-01-01")))


def _finite_range(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)


def draw_steps(ax: Axes, view: TreeView, column: int, heights: Floats, style: Mapping[str, Any]) -> None:
    """The step line of a tree on one predictor, at each leaf's entry in `heights`."""
    limits = np.array([_finite_range(view.fitted_rows("a partition plot").columns[column])])
    spans = cells(view.nodes, [column], limits)[view.leaves, 0]
    order = np.lexsort((spans[:, 1], spans[:, 0]))
    x = spans[order].ravel() + _origin(ax.xaxis, view.schema.predictors[column])
    usual = {"color": ink(ax), "zorder": 2.5}
    ax.plot(x, np.repeat(heights[view.leaves][order], 2), **{**usual, **style_for(Line2D, style)})


def draw_cells(
    ax: Axes, view: TreeView, columns: Sequence[int], labels: Sequence[str], style: Mapping[str, Any]
) -> Floats:
    """The cuts of a tree on two predictors, and a label in each leaf's cell. Returns the outer limits."""
    design, nodes = view.fitted_rows("a partition plot"), view.nodes
    limits = np.array([_finite_range(design.columns[column]) for column in columns])
    span = np.ptp(limits, axis=1)
    limits += np.outer(np.where(span > 0, 0.025 * span, 0.5), [-1, 1])
    variables = [view.schema.predictors[column] for column in columns]
    origins = np.array([[_origin(ax.xaxis, variables[0])], [_origin(ax.yaxis, variables[1])]])
    boxes = cells(nodes, columns, limits) + origins
    cuts = boxes[nodes.splits["low"][view.inner]]
    each, axis = np.arange(len(cuts)), (nodes.column[view.inner] == columns[1]).astype(np.intp)
    cuts[each, axis, 0] = cuts[each, axis, 1]
    draw_branches(ax, cuts.transpose(0, 2, 1), {"zorder": 2.5, **style_for(Line2D, style)})
    ax.update_datalim(boxes[0].T)
    ax.autoscale_view()
    CellLabels(ax, boxes[view.leaves], labels, Lettering(style_for(Text, style), color=ink(ax)))
    return boxes[0]


class CellLabels(Picture):
    """Text at the centres of cells. Each shrinks, or turns upright, as far as its own cell requires."""

    def __init__(self, ax: Axes, boxes: Floats, labels: Sequence[str], lettering: Lettering) -> None:
        super().__init__()
        self.ax, self.corners = ax, boxes.transpose(0, 2, 1).reshape(-1, 2)
        self.largest = lettering.fixed_size or float(mpl.rcParams["font.size"])
        self.may_turn = "rotation" not in lettering.style
        self.ems = np.array([lettering.measure(label) for label in labels]) + np.array([0.3, 0])
        self.texts = [
            Text(x, y, label, **lettering.style)
            for (x, y), label in zip(boxes.mean(axis=2).tolist(), labels, strict=True)
        ]
        for text in self.texts:
            ax.add_artist(text).set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        corners = self.ax.transData.transform(self.corners).reshape(-1, 2, 2)
        room = np.nan_to_num(np.abs(corners[:, 1] - corners[:, 0])) * 72 / self.ax.figure.dpi
        level, upright = (
            np.minimum((room / ems).min(axis=1), self.largest) for ems in (self.ems, self.ems[:, ::-1])
        )
        turned = self.may_turn & (upright > 1.35 * level)
        for text, size, turn in zip(self.texts, np.where(turned, upright, level), turned, strict=True):
            text.set_fontsize(max(size, SMALLEST))
            if self.may_turn:
                text.set_rotation(90 * turn)


def quartile_groups(values: Floats, variable: Variable, below: float = 0) -> tuple[Floats, list[str]]:
    """The quartile of each value from 0, or NaN, and the labels of the groups, closed on the right.

    The first group starts at the least value, or is open at `below` that.
    """
    breaks = np.unique(quantile(np.where(np.isfinite(values), values, np.nan)))
    breaks[0] -= below * (len(breaks) > 1)
    for digits in range(3, 18):
        if len(set(texts := format_each(breaks, digits))) == len(breaks):
            break
    texts = [variable.format_cut(cut, text) for cut, text in zip(breaks.tolist(), texts, strict=True)]
    labels = [f"({low},{high}]" for low, high in itertools.pairwise(texts)] or texts
    if len(breaks) > 1 and not below:
        labels[0] = "[" + labels[0][1:]
    return np.where(np.isnan(values), np.nan, np.searchsorted(breaks[1:-1], values)), labels


def draw_rows(
    ax: Axes, view: TreeView, columns: Sequence[int], response: Floats, drawn_class: int = 0
) -> None:
    """The fitted rows, coloured by class or by the quartile of their `response`.

    On one predictor their height is the response, or for classes 1 for `drawn_class` and 0 for others.
    """
    design, variable = view.fitted_rows("a partition plot"), view.schema.response
    assert variable is not None
    axes = zip((ax.xaxis, ax.yaxis), columns, strict=False)
    places = [design.columns[at] + _origin(axis, view.schema.predictors[at]) for axis, at in axes]
    x, y = [*places, (response == drawn_class).astype(np.float64) if view.classes else response][:2]
    codes, labels = (response, list(view.classes)) if view.classes else quartile_groups(response, variable)
    colors = None if view.classes else [ink(ax, name) for name in ("black", "red", "green", "blue")]
    scatter_by_class(ax, x, y, codes, labels, colors=colors, title=view.response_name, alpha=0.6)

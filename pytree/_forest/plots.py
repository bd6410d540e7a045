"""The drawing behind a forest's plots. It imports matplotlib, so it is imported on first use."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from pytree._forest.scores import Doubles
from pytree._formula.vector import Vector, level_label
from pytree._frame.schema import Variable
from pytree._plot.canvas import PLAIN, caption, get_axes, get_panels, ink, keywords, legend, series_colors
from pytree._plot.charts import curves, dot_chart, list_size, scatter_by_class, tick_axis, vertical_bars
from pytree._r.numbers import quantile

if TYPE_CHECKING:
    from pytree._forest.model import Forest


def plot_errors(fit: Forest, ax: Axes | None, kwargs: Mapping[str, Any]) -> Axes:
    captions, style = keywords("plot", kwargs, Line2D)
    if fit.scores is None or fit.scores.errors is None:
        raise ValueError("this forest has no error curve, since it is unsupervised or joins different rows")
    ax, trees, names = get_axes(ax), np.arange(1, fit.ntree + 1), ["OOB", *(fit.classes or ())]
    colors = [ink(ax), *series_colors(len(names) - 1)]
    labels = [name if at == 0 or name != "OOB" else "OOB " for at, name in enumerate(names)]
    lines = curves(ax, trees, dict(zip(labels, fit.scores.errors.T, strict=True)), colors=colors, **style)
    if fit.test is not None and fit.test.scores.errors is not None:
        dashed = [
            ax.plot(trees, errors, **{"color": color, **style, "linestyle": "--"})[0]
            for errors, color in zip(fit.test.scores.errors.T, colors, strict=True)
        ]
        legend(ax, [*lines, dashed[0]], [*labels, "Test"], loc="best")
    return caption(ax, captions, xlab="trees", ylab="Error")


def plot_importance(table: pd.DataFrame, sort: bool, n_var: int, ax: Any, kwargs: Mapping[str, Any]) -> None:
    captions, style = keywords("var_imp_plot", kwargs, Line2D)
    count, (width, height) = table.shape[1], list_size(min(n_var, len(table)))
    if ax is None:
        ax = get_axes(size=(width * (1 + 0.4 * (count - 1)), height))
    panels = get_panels(count, ax)
    if count > 1 and "main" in captions:
        panels[0].figure.suptitle(str(captions.pop("main")), **PLAIN)
    for panel, (name, scores) in zip(panels, table.items(), strict=True):
        shown = (scores.sort_values(ascending=False, kind="stable") if sort else scores).iloc[:n_var]
        dot_chart(panel, list(shown.index), shown, **style)
        if name in ("IncNodePurity", "MeanDecreaseGini"):
            panel.set_xlim(left=0)
        caption(panel, captions, xlab=name)


def plot_dependence(
    variable: Variable,
    x: Any,
    y: Doubles,
    rug: Doubles | None,
    ax: Axes | None,
    add: bool,
    kwargs: Mapping[str, Any],
) -> None:
    captions, style = keywords("partial_plot", kwargs, Rectangle if variable.is_factor else Line2D)
    ax = get_axes(ax, add=add)
    if variable.is_factor:
        vertical_bars(ax, variable.levels, y, **({"alpha": 0.6} if add else {}) | style)
    else:
        curves(ax, x, {"": y}, colors=[series_colors(10)[_count_curves(ax) % 10]], **style)
    if rug is not None and not variable.is_factor and len(x) > 1:
        deciles = quantile(rug[np.isfinite(rug)], np.arange(1, 10) / 10)
        places = np.asarray(variable.decode(deciles)) if variable.is_time else deciles
        marks: dict[str, Any] = {"marker": 2, "linestyle": "none", "color": ink(ax, "grey"), "gid": "rug"}
        ax.plot(places, np.zeros(9), transform=ax.get_xaxis_transform(), **marks)
    usual = {} if add else {"main": f"Partial dependence on {variable.name}", "xlab": variable.name}
    caption(ax, captions, **usual)


def _count_curves(ax: Axes) -> int:
    return sum(line.get_gid() != "rug" for line in ax.lines)


def plot_tuning(table: pd.DataFrame, ax: Axes | None) -> None:
    ax = get_axes(ax)
    places = np.log(table["mtry"].to_numpy())
    curves(ax, places, {"": table["OOBError"]}, marker="o")
    tick_axis(ax, places, list(map(str, table["mtry"])))
    caption(ax, xlab="mtry", ylab="OOB error")


def plot_scaling(
    points: pd.DataFrame, classes: Vector | None, palette: Any, ax: Any, kwargs: Mapping[str, Any]
) -> None:
    captions, style = keywords("mds_plot", kwargs, Line2D)
    labels = [""] if classes is None else list(map(level_label, classes.levels))
    codes = np.zeros(len(points), np.intp) if classes is None else classes.codes()
    colors = None if palette is None else [palette] if isinstance(palette, str) else list(palette)
    if colors is not None and len(colors) < len(labels):
        raise ValueError(
            f"palette has {len(colors)} colours, but there are {len(labels)} classes; give one for each"
        )
    if points.shape[1] == 1:
        points = points.assign(row=np.arange(len(points))).iloc[:, ::-1]
    pairs = list(combinations(points.columns, 2))
    for at, (panel, (across, up)) in enumerate(zip(get_panels(len(pairs), ax), pairs, strict=True)):
        key = classes is not None and at == len(pairs) - 1
        scatter_by_class(panel, points[across], points[up], codes, labels, colors=colors, key=key, **style)
        caption(panel, captions, xlab=across, ylab=up)

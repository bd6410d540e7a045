"""The plots of a boosted model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from pytree._boost.dependence import Grid
from pytree._checks import flag, whole
from pytree._frame.schema import Variable
from pytree._plot import charts
from pytree._plot.canvas import PLAIN, caption, get_axes, get_panels, ink, keywords

if TYPE_CHECKING:
    from pytree._boost.model import Gbm

Doubles = NDArray[np.float64]

_MOST_PANELS = 36
_MOST_LEVEL_PANELS = 12
_LOSS_LABELS = {
    "gaussian": "Squared error loss",
    "laplace": "Absolute loss",
    "tdist": "t-distribution deviance",
    "quantile": "Quantile loss",
    "bernoulli": "Bernoulli deviance",
    "adaboost": "AdaBoost exponential bound",
    "huberized": "Hinged loss",
    "poisson": "Poisson deviance",
    "coxph": "Cox partial deviance",
    "multinomial": "Multinomial deviance",
}


def draw_influence(names: Any, scores: Doubles, ax: Any, given: Mapping[str, Any]) -> None:
    """Bars, with the most influential predictor on top."""
    captions, style = keywords("summary", given, Rectangle)
    ax = get_axes(ax, size=charts.list_size(len(names)))
    charts.horizontal_bars(ax, names, scores, **style)
    caption(ax, captions, xlab="Relative influence")


def draw_performance(
    fit: Gbm, best: int, outside: tuple[Doubles, Any] | None, overlay: bool, ax: Any, given: Mapping[str, Any]
) -> None:
    """The deviances by iteration and, from `outside`, the improvement outside the bag and its smooth."""
    captions, style = keywords("gbm_perf", given, Line2D)
    ax, *beside = get_panels(2 if outside and not overlay else 1, ax)
    iterations = np.arange(1, fit.n_trees + 1)
    series = {"training": (fit.train_error, "black")}
    if "test" in fit.best_iterations:
        series["validation"] = fit.valid_error, "red"
    if (error := fit.cv_error) is not None:
        series["cross-validation"] = np.r_[error, np.full(fit.n_trees - len(error), np.nan)], "green"
    colors = [ink(ax, color) for _, color in series.values()]
    charts.curves(
        ax, iterations, {name: curve for name, (curve, _) in series.items()}, colors=colors, **style
    )
    for panel in (ax, *beside):
        panel.axvline(best, color=ink(ax, "blue"), linestyle="--")
    distribution = fit.settings.distribution
    caption(
        ax, captions, xlab="Iteration", ylab=_LOSS_LABELS.get(distribution.name, f"1 - {distribution.metric}")
    )
    if outside and overlay:
        twin = ax.twinx()
        twin.plot(iterations, np.cumsum(outside[0]), color=ink(ax, "blue"))
        twin.set_ylabel("Total improvement outside the bag", color=ink(ax, "blue"))
        twin.grid(False)
        ax.figure.sca(ax)  # or the next plot would take the twin for free axes
    elif outside:
        pair = dict(zip(("each tree", "smoothed"), outside, strict=True))
        charts.curves(beside[0], iterations, pair, colors=[ink(ax, "grey"), ink(ax, "red")])
        beside[0].axhline(0, color=ink(ax), linewidth=0.8)
        caption(beside[0], xlab="Iteration", ylab="Improvement outside the bag")


def draw_calibration(
    points: Doubles,
    mean: Doubles,
    error: Doubles,
    deciles: Doubles,
    family: str,
    add: bool,
    shade: Any,
    ax: Any,
    given: Mapping[str, Any],
) -> Axes:
    """The observed mean against the prediction, in a band that stays within the means possible."""
    captions, style = keywords("calibrate_plot", given, Line2D)
    ax = get_axes(ax, add=add)
    if shade is not None:
        limits = (-np.inf if family == "gaussian" else 0, 1 if family == "bernoulli" else np.inf)
        low, high = np.clip([mean - 2 * error, mean + 2 * error], *limits)
        ax.fill_between(points, low, high, color=shade, alpha=0.25, linewidth=0)
    (line,) = ax.plot(points, mean, **(style if add else {"color": ink(ax), **style}))
    ax.plot(
        deciles,
        np.zeros(len(deciles)),
        marker=2,
        linestyle="none",
        markersize=8,
        color=line.get_color(),
        transform=ax.get_xaxis_transform(),
    )
    if add:
        return caption(ax, captions)
    ax.axline((points[0], points[0]), slope=1, color=ink(ax, "red"), linewidth=1)
    return caption(ax, captions, xlab="Predicted value", ylab="Observed average")


def draw_dependence(grid: Grid, ax: Any, given: Mapping[str, Any]) -> Any:
    """Lines, dots or heat maps of a grid. It returns the axes, or a list of them if there are several."""
    options = dict(given)
    bands = whole("number", options.pop("number", 4), 1, _MOST_PANELS)
    order = sorted(range(len(grid.axes)), key=lambda at: _is_discrete(grid.variables[at]))  # numbers first
    variables, axes = [grid.variables[at] for at in order], [grid.axes[at] for at in order]
    ticks = list(map(_ticks, variables, axes))
    values = grid.values.T.reshape(-1, *map(len, grid.axes[::-1]))
    values = values.transpose(0, *(len(order) - at for at in order[::-1]))
    if len(axes) == 1:
        series = dict(zip(grid.classes or [""], values, strict=True))
        return _draw_curves([("", series)], ticks[0], variables[0].name, grid.label, ax, options)
    parts = list(zip(grid.classes or [""], values, strict=True))
    if len(axes) == 3:
        parts = [
            (f"{title}: {band}" if title else band, part[rows].mean(axis=0))
            for title, part in parts
            for band, rows in _bands(variables[2], axes[2], bands)
        ]
    if len(parts) > _MOST_PANELS:
        raise ValueError(
            f"this plot would have {len(parts)} panels; use fewer predictors, or return_grid=True"
        )
    if not _is_discrete(variables[1]) or len(axes[1]) > _MOST_LEVEL_PANELS:
        return _draw_maps(parts, ticks, variables, grid.label, ax, options)
    titles = [title for title, _ in _bands(variables[1], axes[1], bands)]
    if len(parts) == 1:
        panels = [(title, {"": row}) for title, row in zip(titles, parts[0][1], strict=True)]
    else:
        panels = [(title, dict(zip(titles, part, strict=True))) for title, part in parts]
    return _draw_curves(panels, ticks[0], variables[0].name, grid.label, ax, options)


def _is_discrete(variable: Variable) -> bool:
    return variable.is_factor or variable.kind == "boolean"


def _ticks(variable: Variable, points: Doubles) -> NDArray[Any]:
    if _is_discrete(variable):
        return np.array(variable.levels or ("False", "True"), object)
    return (
        np.asarray(variable.decode(points), "datetime64[us]")
        if variable.kind == "date" and not variable.zone
        else points
    )


def _bands(variable: Variable, points: Doubles, count: int) -> list[tuple[str, NDArray[np.intp]]]:
    """A title and the positions of its points, for each level or for each of `count` ranges."""
    if _is_discrete(variable):
        return [
            (f"{variable.name} = {label}", np.array([at]))
            for at, label in enumerate(_ticks(variable, points))
        ]
    bands = []
    for rows in np.array_split(np.arange(len(points)), min(count, len(points))):
        low, high = (variable.format_cut(point, f"{point:.4g}") for point in points[rows[[0, -1]]])
        bands.append((f"{variable.name} {low} to {high}", rows))
    return bands


def _draw_curves(
    parts: Sequence[tuple[str, Mapping[str, Doubles]]],
    x: Any,
    xlab: str,
    ylab: str,
    ax: Any,
    given: Mapping[str, Any],
) -> Any:
    captions, style = keywords("plot", given, Line2D)
    panels = get_panels(len(parts), ax, share=True)
    for panel, (_, series) in zip(panels, parts, strict=True):
        charts.curves(panel, x, series, **style)
        if panel is not panels[-1] and (key := panel.get_legend()):
            key.remove()
    return _finish(panels, [title for title, _ in parts], captions, xlab, ylab)


def _draw_maps(
    parts: Sequence[tuple[str, Doubles]],
    ticks: Sequence[Any],
    variables: Sequence[Variable],
    label: str,
    ax: Any,
    given: dict[str, Any],
) -> Any:
    contour = flag("contour", given.pop("contour", False))
    captions, style = keywords("plot", given, QuadMesh)
    scale = {"vmin": min(part.min() for _, part in parts), "vmax": max(part.max() for _, part in parts)}
    panels = get_panels(len(parts), ax, share=True)
    for panel, (_, part) in zip(panels, parts, strict=True):
        mesh = charts.heat_map(
            panel, ticks[0], ticks[1], part, label=None, **({} if "norm" in style else scale), **style
        )
        if contour and min(part.shape) > 1:
            x, y = (np.arange(len(along)) if along.dtype == object else along for along in ticks[:2])
            panel.contour(x, y, part, colors="white", linewidths=0.6)
    for panel in panels:  # a bar beside each panel, unseen but for the last, keeps them equal in width
        bar = panel.figure.colorbar(mesh, ax=panel)
        bar.set_label(label, **PLAIN)
        bar.ax.set_visible(panel is panels[-1])
    return _finish(panels, [title for title, _ in parts], captions, variables[0].name, variables[1].name)


def _finish(panels: list[Axes], titles: Sequence[str], captions: dict[str, Any], xlab: str, ylab: str) -> Any:
    if len(panels) == 1:
        return caption(panels[0], captions, xlab=xlab, ylab=ylab, main=titles[0] or None)
    if (main := captions.pop("main", None)) is not None:
        panels[0].figure.suptitle(str(main), **PLAIN)
    for panel, title in zip(panels, titles, strict=True):
        caption(panel, captions, xlab=xlab, ylab=ylab).set_title(title, fontsize="medium", **PLAIN)
        if (place := panel.get_subplotspec()) and not place.is_first_col():
            panel.set_ylabel("")
    return panels

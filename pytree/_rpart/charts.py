"""Charts of an rpart tree's errors. Each imports matplotlib when first called."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice, flag, warn
from pytree._r.numbers import format_each, signif
from pytree._rpart.report import printcp, require_rpart
from pytree._view import view_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ERROR = "X-val Relative Error"


def _validated_table(function: str, fit: Any) -> pd.DataFrame:
    require_rpart(function, fit)
    table = fit.cptable
    if "xerror" not in table:
        raise ValueError(f"{function}() needs cross-validated errors; fit again with xval=10")
    return table


def plotcp(x: Any, minline: bool = True, upper: str = "size", ax: Axes | None = None, **kwargs: Any) -> Axes:
    """Draw the cross-validated error of each subtree in the cp table, as R's ``plotcp`` does.

    Parameters
    ----------
    x
        A fit from `rpart`, with cross-validation.
    minline
        Whether to draw a dotted line one standard error above the least error.
    upper
        What the top axis counts: "size" for leaves, "splits" or "none".
    ax
        The axes to draw on, by default the current ones.
    **kwargs
        matplotlib's keywords for the curve, and R's `main`, `xlab`, `ylab`, `xlim` and `ylim`. As in R,
        `lty` and `col` are for the dotted line.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from pytree import datasets, plotcp, rpart
    >>> ax = plotcp(rpart("Kyphosis ~ .", datasets.load("kyphosis"), seed=1))
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['Inf', '0.059', '0.014']
    """
    from matplotlib.lines import Line2D

    from pytree._plot.canvas import caption, get_axes, ink, keywords
    from pytree._plot.charts import error_bars, tick_axis

    table, upper = _validated_table("plotcp", x), choice("upper", upper, ("size", "splits", "none"))
    _, dotted = keywords("plotcp", {name: kwargs.pop(name, None) for name in ("lty", "col")}, Line2D)
    (captions, style), minline = keywords("plotcp", kwargs, Line2D), flag("minline", minline)
    cp, error, spread = (table[name].to_numpy(np.float64) for name in ("CP", "xerror", "xstd"))
    places = np.arange(1, len(cp) + 1)
    ax = get_axes(ax)
    error_bars(ax, places, error, spread, **style)
    if minline:
        usual: dict[str, Any] = {"linestyle": ":", "color": ink(ax), "linewidth": 1}
        ax.axhline((error + spread)[error.argmin()], **{**usual, **dotted})
    caption(ax, captions, xlab="cp", ylab=_ERROR, xlim=(0.6, len(cp) + 0.4))
    means = np.r_[np.inf, np.sqrt(np.maximum(cp[1:] * cp[:-1], 0))]
    tick_axis(ax, places, format_each(signif(means, 2)))
    if upper != "none":
        sizes = format_each(table["nsplit"].to_numpy(np.intp) + (upper == "size"))
        tick_axis(
            ax, places, sizes, top=True, title="size of tree" if upper == "size" else "number of splits"
        )
    return ax


def rsq_rpart(x: Any, ax: Any = None) -> list[Axes]:
    """Print the cp table, and draw R-square and the cross-validated error against the number of splits.

    Parameters
    ----------
    x
        A fit from `rpart`, with cross-validation. R-square suits the "anova" method; others get a warning.
    ax
        Two axes, or one whose place the two panels take. By default the current ones.

    Returns
    -------
    list of Axes

    Examples
    --------
    >>> from pytree import datasets, rpart, rsq_rpart
    >>> panels = rsq_rpart(rpart("mpg ~ wt", datasets.load("mtcars"), seed=1))  # doctest: +ELLIPSIS
    <BLANKLINE>
    Regression tree:
    ...
    >>> [panel.get_ylabel() for panel in panels]
    ['R-square', 'X Relative Error']
    """
    from pytree._plot.canvas import caption, get_panels, legend
    from pytree._plot.charts import curves, error_bars

    table = _validated_table("rsq_rpart", x)
    printcp(x)
    if x.method != "anova":
        warn(f"R-square may not suit a tree of method {x.method!r}; plotcp shows its errors")
    splits = table["nsplit"].to_numpy(np.intp)
    left, right = panels = get_panels(2, ax)
    lines = curves(
        left, splits, {"Apparent": 1 - table["rel error"], "X Relative": 1 - table["xerror"]}, marker="o"
    )
    lines[1].set_linestyle("--")
    legend(left, lines, ["Apparent", "X Relative"], loc="lower right")
    caption(left, xlab="Number of Splits", ylab="R-square", ylim=(min(left.get_ylim()[0], 0), 1))
    error_bars(right, splits, table["xerror"], table["xstd"])
    caption(right, xlab="Number of Splits", ylab="X Relative Error")
    return panels


@dataclass(frozen=True, eq=False)
class MeanVar:
    """The mean `x`, the mean squared error `y` and the node number `label` of each leaf."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    label: NDArray[Any]


def meanvar(
    tree: Any, xlab: str = "ave(y)", ylab: str = "ave(deviance)", ax: Axes | None = None, **kwargs: Any
) -> MeanVar:
    """Draw each leaf's number at its mean and its variance, as R's ``meanvar`` does.

    Parameters
    ----------
    tree
        A regression tree.
    xlab, ylab
        The captions of the axes.
    ax
        The axes to draw on, by default the current ones.
    **kwargs
        matplotlib's keywords for the text, or R's `col`, `cex`, `main`, `xlim` and `ylim`.

    Returns
    -------
    MeanVar
        `x`, `y` and `label`, with an entry for each leaf.

    Examples
    --------
    >>> from pytree import datasets, meanvar, rpart
    >>> meanvar(rpart("mpg ~ wt", datasets.load("mtcars"), xval=0)).label.tolist()
    [4, 5, 3]
    """
    from matplotlib.text import Text

    from pytree._plot.canvas import caption, get_axes, ink, keywords

    view = view_of("meanvar", tree)
    if view.classes or view.events is not None:
        raise ValueError('meanvar() needs a regression tree, of method "anova"')
    captions, style = keywords("meanvar", kwargs, Text)
    leaves = view.leaves
    points = MeanVar(
        view.value[leaves].astype(np.float64),
        view.risk[leaves] / view.rows[leaves].astype(np.float64),
        tree.node_numbers[leaves].to_numpy(),
    )
    ax = get_axes(ax)
    usual: dict[str, Any] = {"horizontalalignment": "center", "verticalalignment": "center", "color": ink(ax)}
    for across, up, label in zip(points.x, points.y, points.label, strict=True):
        ax.text(across, up, str(label), **{**usual, **style})
    ax.update_datalim(np.column_stack([points.x, points.y]))
    ax.autoscale_view()
    caption(ax, captions, xlab=xlab, ylab=ylab)
    return points

"""The plots of R's rpart and rpart.plot. Each imports matplotlib when first called."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice, flag, number, warn, whole
from pytree._r.numbers import format_each, signif
from pytree._view import TreeView, view_of
from pytree._view.box_text import box_lines, branch_texts, chosen_extra, counts, in_rows
from pytree._view.layout import centred, compressed, rpart_heights
from pytree._view.wording import wrap_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ERROR = "X-val Relative Error"
_BRANCH_NAMES = {"branch_col": "col", "branch_lty": "lty", "branch_lwd": "lwd"}


def plot_rpart(
    fit: Any,
    uniform: bool = False,
    branch: float = 1,
    compress: bool = False,
    nspace: float | None = None,
    margin: float = 0,
    minbranch: float = 0.3,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw the branches of an rpart tree; its `plot` method describes the arguments."""
    from pytree._plot.dendrogram import draw_tree

    view, branch = fit.view(), number("branch", branch, 0, 1)
    if flag("compress", compress):
        x = compressed(view.nodes, branch if nspace is None else number("nspace", nspace, 0, 1e6))
    elif nspace is None:
        x = centred(view.nodes)
    else:
        raise ValueError("nspace is the space kept when compressing; pass compress=True too, or leave it out")
    y = rpart_heights(view.nodes, view.risk, flag("uniform", uniform), number("minbranch", minbranch, 0, 1e6))
    given = {_BRANCH_NAMES.get(name, name): value for name, value in kwargs.items()}
    return draw_tree(view.nodes, x, y, ax, given, branch=branch, margin=number("margin", margin, 0, 100)).ax


def text_rpart(
    fit: Any,
    splits: bool = True,
    all: bool = False,
    pretty: Any = None,
    digits: int = 4,
    use_n: bool = False,
    fancy: bool = False,
    minlength: int = 1,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Label the drawing of an rpart tree; its `text` method describes the arguments."""
    from pytree._plot.dendrogram import label_tree

    view, digits, fancy = fit.view(), whole("digits", digits, 1, 22), flag("fancy", fancy)
    shortening = {"minlength": minlength} if pretty is None else {"pretty": pretty}
    conditions = list(fit.labels(digits=digits, **shortening)) if flag("splits", splits) else None
    if view.classes:
        texts = list(map(wrap_name, view.predicted_classes()))
    else:
        texts = [f"{value:.{digits}g}" for value in view.value]
    if flag("use_n", use_n):
        texts = [f"{text}\n{size}" for text, size in zip(texts, _sizes(view, digits), strict=True)]
    shown = range(len(view)) if flag("all", all) else view.leaves.tolist()
    usual = centred(view.nodes), rpart_heights(view.nodes, view.risk, False, 0.3)
    return label_tree(view.nodes, usual, conditions, {node: texts[node] for node in shown}, ax, kwargs, fancy)


def _sizes(view: TreeView, digits: int) -> list[str]:
    if view.class_weights is not None:
        return in_rows(counts(view.class_weights, digits), len(view.classes), "/")
    if view.events is not None:
        return in_rows(counts(np.column_stack([view.events, view.rows]), digits), 2, "/")
    return [f"n={rows}" for rows in counts(view.rows, digits)]


def _validated_table(function: str, fit: Any) -> pd.DataFrame:
    table = getattr(fit, "cptable", None)
    if table is None:
        raise TypeError(f"{function}() takes a fit from rpart, not a {type(fit).__name__}")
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
    from pytree._rpart.report import printcp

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


def rpart_plot(
    x: Any,
    type: int = 2,
    extra: int | str = "auto",
    under: bool = False,
    fallen_leaves: bool = True,
    digits: int = 2,
    varlen: int = 0,
    faclen: int = 0,
    roundint: bool = True,
    cex: float | None = None,
    tweak: float = 1,
    clip_facs: bool = False,
    clip_right_labs: bool = True,
    box_palette: Any = "auto",
    shadow_col: Any = 0,
    nn: bool = False,
    main: str | None = None,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw a tree as coloured boxes, as R's ``rpart.plot`` does.

    Parameters
    ----------
    x
        A fit from `rpart`, `tree` or `dec_tree`.
    type
        0 boxes the leaves only, and 1 and 2 all nodes, with the condition above or below the box. 3 and 4
        are 0 and 2 with a condition on each branch. 5 is 3 with the predictor's name in the node.
    extra
        What a box shows beside its prediction: 0 nothing; 1 the rows, class weights or events / rows;
        2 correct / all, or the events; 3 wrong / all; 4 each class's probability; 6 the second class's;
        8 the fitted class's; 9 and 10 as 4 and 6, but as shares of all the data. 5, 7 and 11 are 4, 6 and
        10 without the class. Add 100 for the node's share of the weight.
    under
        Whether the extra text goes below the box.
    fallen_leaves
        Whether all leaves stand in the bottom row.
    digits
        Significant digits. A negative number never writes ``16e+3``, and 0 means 7.
    varlen, faclen
        Abbreviate names and levels to this length, or cut them short if it is negative. 0 keeps them.
    roundint
        Whether cuts of a predictor that holds only whole numbers are shown as whole numbers.
    cex, tweak
        The size of text, relative to matplotlib's; by default the largest that fits. `tweak` multiplies it.
    clip_facs
        Whether a condition on a factor shows the levels alone, without the factor's name.
    clip_right_labs
        Whether, in types 3 to 5, the right branch leaves out the predictor's name.
    box_palette
        "auto", one of rpart.plot's palettes ("Blues", "RdGn"; "-Blues" reverses), a matplotlib colormap, a
        colour, a list of colours, or 0 for none. With over two classes a list has an entry for each.
    shadow_col
        The colour of a shadow under each box, or 0 for none.
    nn
        Whether to tag each node with its number.
    main
        A title.
    ax
        The axes to draw on, by default the current ones.
    **kwargs
        matplotlib's keywords for the text, and R's `branch_col`, `branch_lty` and `branch_lwd`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from pytree import datasets, rpart_plot, tree
    >>> ax = rpart_plot(tree("mpg ~ wt", datasets.load("mtcars")), extra=1)
    >>> [text.get_text() for text in ax.texts[:2]]
    ['20\\nn=32', 'wt < 2.3']
    """
    from pytree._plot.boxes import BoxTree, draw_boxes
    from pytree._plot.shades import box_colors, shadow_color

    view, under = view_of("rpart_plot", x), flag("under", under)
    digits = whole("digits", digits, -22, 22) or 7
    heads, details = box_lines(view, chosen_extra(view, extra), digits, under)
    faces, hues = box_colors(view, box_palette)
    lengths = whole("varlen", varlen), whole("faclen", faclen)
    type = whole("type", type, 0, 5)
    clip_facs = flag("clip_facs", clip_facs) and type != 5  # which puts the name in the node
    predicted = [] if hues is None else np.unique(view.value).astype(np.intp).tolist()
    tree = BoxTree(
        nodes=view.nodes,
        texts=heads
        if under
        else ["\n".join(filter(None, pair)) for pair in zip(heads, details, strict=True)],
        notes=details if under else (),
        tags=list(map(str, view.nodes.numbers())) if flag("nn", nn) else (),
        branches=branch_texts(view, digits, *lengths, flag("roundint", roundint), clip_facs),
        faces=faces,
        key=[] if hues is None else [(view.classes[code], tuple(hues[code])) for code in predicted],
        shadow=shadow_color(shadow_col),
        type=type,
        name_right=not flag("clip_right_labs", clip_right_labs),
        fallen_leaves=flag("fallen_leaves", fallen_leaves),
    )
    given = {"cex": cex, "main": main, **kwargs}
    lines = {ours: given.pop(name) for name, ours in _BRANCH_NAMES.items() if name in given}
    return draw_boxes(tree, ax, given, "rpart_plot", number("tweak", tweak, 0.01, 100), lines)

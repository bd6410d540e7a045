"""The plots of R's tree package. Each imports the drawing layer, and so matplotlib, when first called."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pytree._checks import choice, flag, nearest, whole
from pytree._frame.schema import Variable
from pytree._r.numbers import format_each, format_numbers, signif
from pytree._view import TreeView, view_of
from pytree._view.layout import Floats, centred, proportional_heights
from pytree._view.wording import wrap_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pytree._tree.model import Tree

_JOININGS: dict[str, dict[str, str]] = {
    "s": {"drawstyle": "steps-pre"},
    "l": {"marker": "none"},
    "p": {"marker": "o", "linestyle": "none"},
    "b": {"marker": "o"},
    "o": {"marker": "o"},
}


def _places(view: TreeView, type: str = "proportional") -> tuple[Floats, Floats]:
    if choice("type", type, ("proportional", "uniform")) == "uniform":
        return centred(view.nodes), -view.nodes.depth.astype(np.float64)
    return centred(view.nodes), proportional_heights(view.nodes, view.risk)


def plot_tree(fit: Tree, type: str = "proportional", ax: Axes | None = None, **kwargs: Any) -> Axes:
    """Draw the branches of a tree; `Tree.plot` describes the arguments."""
    from pytree._plot.dendrogram import draw_tree

    return draw_tree(fit.nodes, *_places(fit.view(), type), ax, kwargs).ax


def text_tree(
    fit: Tree,
    splits: bool = True,
    label: Any = "yval",
    all: bool = False,
    pretty: int | None = None,
    digits: int = 4,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Label the drawing of a tree; `Tree.text` describes the arguments."""
    from pytree._plot.dendrogram import label_tree

    view = fit.view()
    shown = np.arange(len(view)) if flag("all", all) else view.leaves
    texts = [] if label is None else _node_texts(fit, label, shown, whole("digits", digits, 1, 22))
    conditions = list(map(str, fit.labels(pretty=pretty))) if flag("splits", splits) else None
    values = dict(zip(shown.tolist(), texts, strict=False))
    return label_tree(fit.nodes, _places(view), conditions, values, ax, kwargs)


def _node_values(fit: Tree, label: Any) -> Any:
    """For each node, the column of the frame that `label` names, or the probability of that class."""
    view = fit.view()
    if label == "yval":
        return np.array(view.predicted_classes(), object) if view.classes else view.value
    frame = fit.frame
    if isinstance(label, str) and label in frame.columns:
        return frame[label].to_numpy()
    for names in (view.classes, fit.response.values):
        if view.probabilities is not None and label in names:
            return view.probabilities[:, names.index(label)]
    options = [*frame.columns, *view.classes]
    raise ValueError(
        f"label must name a column of fit.frame or a class, not {label!r}.{nearest(label, options)}"
    )


def _node_texts(fit: Tree, label: Any, nodes: Any, digits: int) -> list[str]:
    values = _node_values(fit, label)[nodes]
    if values.dtype.kind not in "fiu":
        return [wrap_name(str(value)) for value in values]
    return [text.strip() for text in format_numbers(signif(values, digits), max(digits, 7))]


def plot_sequence(
    sequence: Any, ax: Axes | None = None, type: str = "s", order: str = "increasing", **kwargs: Any
) -> Axes:
    """Draw the cost of a sequence of subtrees against their size; its `plot` describes the arguments."""
    from matplotlib.lines import Line2D
    from matplotlib.ticker import MaxNLocator

    from pytree._plot.canvas import caption, get_axes, keywords
    from pytree._plot.charts import curves, tick_axis

    captions, style = keywords("plot", kwargs, Line2D)
    falling = choice("order", order, ("increasing", "decreasing")) == "decreasing"
    joining = _JOININGS[choice("type", type, _JOININGS)]
    ax = get_axes(ax)
    size = np.asarray(sequence.size).astype(np.intp)
    usual = {"marker": "o" if len(size) <= 40 else "none", "markersize": 3.5, **joining}
    by_size = np.argsort(-size, kind="stable")
    curves(ax, size[by_size], {"": np.asarray(sequence.dev)[by_size]}, **{**usual, **style})
    ax.xaxis.set_inverted(falling)
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    caption(ax, captions, xlab="size", ylab=sequence.method)
    tick_axis(ax, size, format_each(signif(sequence.k, 2)), top=True, title="k")
    return ax


def partition_tree(
    tree: Tree,
    label: Any = "yval",
    add: bool = False,
    ordvars: Sequence[str] | None = None,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw how a tree divides one or two numeric predictors, as R's ``partition.tree`` does.

    One predictor gives a step line, and two give a labelled cell for each leaf.

    Parameters
    ----------
    tree
        A tree that splits on at most two predictors, both numeric.
    label
        What a leaf shows: a column of ``tree.frame``, or a class for its probability. The step line of a
        classification tree shows the first class unless told otherwise.
    add
        Whether to draw over the current plot, and keep its limits and captions.
    ordvars
        The names of the horizontal and the vertical predictor. By default the first to split is horizontal.
    ax
        The axes to draw on, by default the current ones.
    **kwargs
        matplotlib's keywords for the lines and the text, or R's `col`, `lwd`, `lty`, `cex`, `main`,
        `xlab`, `ylab`, `xlim` and `ylim`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from pytree import datasets, partition_tree, tree
    >>> ax = partition_tree(tree("mpg ~ wt + hp", datasets.load("mtcars")))
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('wt', 'hp')
    """
    return _partition("partition_tree", tree, label, flag("add", add), ordvars, ax, kwargs)


def cplot(
    tree: Tree,
    label: Any = "yval",
    ordvars: Sequence[str] | None = None,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw a tree's partition over the rows that it was fitted to.

    Rows are coloured by class, or from the lowest quartile of the response to the highest in black, red,
    green and blue. The arguments are those of `partition_tree`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from pytree import cplot, datasets, tree
    >>> ax = cplot(tree("Species ~ Petal.Length + Petal.Width", datasets.load("iris")))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['setosa', 'versicolor', 'virginica']
    """
    return _partition("cplot", tree, label, False, ordvars, ax, kwargs, rows=True)


def _partition(
    function: str,
    fit: Tree,
    label: Any,
    add: bool,
    ordvars: Sequence[str] | None,
    ax: Axes | None,
    given: dict[str, Any],
    rows: bool = False,
) -> Axes:
    from matplotlib.lines import Line2D
    from matplotlib.text import Text

    from pytree._plot import partition
    from pytree._plot.canvas import caption, get_axes, keywords

    view = view_of(function, fit)
    design = view.fitted_rows(function)
    columns = partition.plane_columns(view, function, ordvars)
    captions, style = keywords(function, given, Text, Line2D)
    names = [view.schema.names[column] for column in columns]
    if len(columns) == 1 and view.classes and label == "yval":
        label = view.classes[0]
    values = _node_values(fit, label)
    if len(columns) == 1 and values.dtype.kind not in "fiu":
        raise ValueError(f"a step line needs numbers, and label={label!r} gives text; name a class instead")
    ax = get_axes(ax, add=add)
    kept: dict[str, Any] | None
    kept = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()} if add and ax.has_data() else None
    if rows:
        assert design.response is not None
        response = design.response if design.offset is None else design.response - design.offset
        drawn_class = view.classes.index(label) if label in view.classes else 0
        partition.draw_rows(ax, view, columns, response, drawn_class)
    if len(columns) == 1:
        partition.draw_steps(ax, view, columns[0], values, style)
        height = f"P({label})" if str(label) in view.classes else label
        usual = {"ylab": view.response_name if label == "yval" else height}
    else:
        limits = partition.draw_cells(ax, view, columns, _node_texts(fit, label, view.leaves, 3), style)
        usual = {"ylab": names[1], "xlim": limits[0], "ylim": limits[1]}
    return caption(ax, captions, **(kept or {"xlab": names[0], **usual}))


def tile_tree(tree: Tree, var: Any, axes: bool = True, ax: Axes | None = None) -> pd.DataFrame:
    """Draw under each leaf how its rows divide among the levels of `var`, as R's ``tile.tree`` does.

    The bars go under the tree's drawing, which is made first if it is not on the axes.

    Parameters
    ----------
    tree
        A fitted tree.
    var
        A column of ``tree.model_frame()`` by name, or a value for each row. Numbers are cut at their
        quartiles.
    axes
        Whether to draw a line under each leaf and to name the levels.
    ax
        The axes of the tree, by default the current ones.

    Returns
    -------
    DataFrame
        The counts of rows, with a row for each level and a column for each leaf's node number.

    Examples
    --------
    >>> from pytree import datasets, prune_tree, tile_tree, tree
    >>> fit = prune_tree(tree("Species ~ .", datasets.load("iris")), best=3)
    >>> tile_tree(fit, "Species")
                 2   6   7
    setosa      50   0   0
    versicolor   0  49   1
    virginica    0   5  45
    """
    from pytree._plot.dendrogram import find_tree
    from pytree._plot.partition import quartile_groups
    from pytree._plot.tiles import draw_tiles

    view, axes = view_of("tile_tree", tree), flag("axes", axes)
    vector = tree.design.per_row("var", var)
    if vector.kind == "boolean":
        vector = vector.as_factor()
    variable = Variable.of("var", vector, None)
    codes, levels = vector.values, list(variable.levels)
    known = ~np.isnan(codes)
    if not known.any():
        raise ValueError("var is missing in every fitted row, so there is nothing to count")
    if not variable.is_factor:
        codes, levels = quartile_groups(codes, variable, below=1)
    cell = codes[known].astype(np.intp) * len(view) + tree.stops[known]
    counts = np.bincount(cell, minlength=len(levels) * len(view)).reshape(len(levels), -1)[:, view.leaves]
    drawn = find_tree(tree.nodes, ax) or find_tree(tree.nodes, tree.text(pretty=0, ax=ax))
    assert drawn is not None
    draw_tiles(drawn, counts, levels, axes)
    return pd.DataFrame(counts, pd.Index(levels), tree.node_numbers[view.leaves])

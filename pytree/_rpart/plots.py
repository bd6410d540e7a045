"""Drawings of a tree, as R's rpart and rpart.plot make them. Each imports matplotlib when first called."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pytree._checks import flag, number, whole
from pytree._view import TreeView, view_of
from pytree._view.box_text import box_lines, branch_texts, chosen_extra, counts, in_rows
from pytree._view.layout import centred, compressed, rpart_heights
from pytree._view.wording import wrap_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BRANCH_NAMES = {"branch_col": "col", "branch_lty": "lty", "branch_lwd": "lwd"}


def plot_rpart(
    fit: Any,
    uniform: bool,
    branch: float,
    compress: bool,
    nspace: float | None,
    margin: float,
    minbranch: float,
    ax: Axes | None,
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
    splits: bool,
    all: bool,
    pretty: Any,
    digits: int,
    use_n: bool,
    fancy: bool,
    minlength: int | None,
    ax: Axes | None,
    **kwargs: Any,
) -> Axes:
    """Label the drawing of an rpart tree; its `text` method describes the arguments."""
    from pytree._plot.dendrogram import label_tree

    view, digits, fancy = fit.view(), whole("digits", digits, 1, 22), flag("fancy", fancy)
    conditions = list(fit.labels(digits, minlength, pretty)) if flag("splits", splits) else None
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

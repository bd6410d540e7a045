"""Cost-complexity pruning, and snipping by hand."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice, number, warn, whole
from pytree._core.prune import sequence_costs, weakest_links
from pytree._formula.vector import level_label
from pytree._model import Printed, describe_call, record
from pytree._r.layout import format_vector
from pytree._tree.costs import Costs, Outcome, deviances, misclassifications, outcome_of
from pytree._tree.model import Tree, require_tree
from pytree._tree.plots import plot_sequence
from pytree._tree.predict import held_out_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# R collapses together the links whose strengths are this close.
_TOLERANCE = 1e-4
_LEAST_EPS = 1e-200


@record
class TreeSequence(Printed):
    """Nested subtrees, as `prune_tree` and `cv_tree` return them.

    Attributes
    ----------
    size, dev, k
        Each tree's number of leaves, its cost, and the penalty from which it is the best.
    method
        What the cost is: "deviance" or "misclass".
    """

    size: NDArray[np.intp]
    dev: NDArray[np.float64]
    k: NDArray[np.float64]
    method: str

    def __str__(self) -> str:
        parts = {"size": self.size, "dev": self.dev, "k": self.k, "method": [self.method]}
        listed = "".join(f"${name}\n{format_vector(values)}\n\n" for name, values in parts.items())
        return f'{listed}attr(,"class")\n{format_vector(["prune", "tree.sequence"])}'

    def to_frame(self) -> pd.DataFrame:
        """A row for each tree, with its `size`, `dev` and `k`."""
        return pd.DataFrame({"size": self.size, "dev": self.dev, "k": self.k})

    def plot(self, ax: Axes | None = None, type: str = "s", order: str = "increasing", **kwargs: Any) -> Axes:
        """Draw the cost against the size, with the penalties along the top.

        `type` is "s" for steps, "l" for lines, "p" for points, or "b" or "o" for both. The size falls from
        left to right if `order` is "decreasing". Other keywords style the line.
        """
        return plot_sequence(self, ax, type, order, **kwargs)

    def _repr_html_(self) -> str:
        from pytree._export.html import table_html

        return table_html(self.to_frame(), f"Sequence of subtrees, by {self.method}")


def prune_tree(
    tree: Tree,
    k: Any = None,
    best: Any = None,
    newdata: Any = None,
    nwts: Any = None,
    method: str = "deviance",
    loss: Any = None,
    eps: float = 1e-3,
    *,
    n_jobs: int | None = None,
) -> Any:
    """Prune a tree by cost and complexity, as R's ``prune.tree`` does.

    Parameters
    ----------
    tree
        A fit from `tree`.
    k
        The penalty for each leaf. One number gives the best tree at that penalty, and overrides `best`.
        Several give a sequence with an entry for each.
    best
        A number of leaves. It gives the smallest tree of the sequence that has at least as many.
    newdata, nwts
        Rows on which to measure the sequence's `dev`, and their weights. The trees stay the same.
    method
        The cost: "deviance", or "misclass" for the weight of misclassified rows.
    loss
        For "misclass", a matrix with the cost of each true class (row) and predicted class (column).
    eps
        What a probability of 0 counts as in the deviance of `newdata`.
    n_jobs
        The number of cores that route `newdata`; all by default.

    Returns
    -------
    A tree if `best` or one `k` is given. Otherwise a sequence with `size`, `dev`, `k` and `method`.

    Examples
    --------
    >>> from pytree import datasets, tree
    >>> fit = tree("mpg ~ .", datasets.load("mtcars"))
    >>> prune_tree(fit).size.tolist()
    [5, 4, 3, 2, 1]
    >>> prune_tree(fit, best=3).summary().size
    3
    """
    require_tree("prune_tree", tree)
    method = choice("method", method, ("deviance", "misclass"))
    if method == "misclass":
        tree.require_classes("pruning by misclassification")
    elif loss is not None:
        raise ValueError("loss prices misclassified rows, so it needs method='misclass' or prune_misclass")
    if nwts is not None and newdata is None:
        raise ValueError("nwts weighs the rows of newdata, so it needs newdata")
    if best is not None:
        best = whole("best", np.asarray(best).item() if np.size(best) == 1 else best, low=1)
    loss, eps = _loss_matrix(loss, tree.classes), max(number("eps", eps, low=0, high=1), _LEAST_EPS)

    def costs(stops: NDArray[np.int32], outcome: Outcome) -> Costs:
        if method == "misclass":
            return misclassifications(tree, stops, outcome, loss)
        return deviances(tree, stops, outcome, eps)

    stay, through = costs(tree.stops, tree.outcome)
    through = tree.risks if method == "deviance" else through
    if not np.isfinite(through).all():
        raise ValueError(
            "the tree's deviance is missing or infinite, so it cannot be pruned; check the response"
        )
    steps, penalties = weakest_links(tree.nodes, through, stay, _TOLERANCE, min(1, through[0]))
    sizes = 1 + np.count_nonzero(steps) - np.cumsum(np.bincount(steps[steps > 0], minlength=len(penalties)))

    given = penalties if k is None else _penalties(k)
    # A later penalty can be less than an earlier one by rounding.
    chosen = np.searchsorted(np.minimum.accumulate(penalties[::-1])[::-1], given, side="right") - 1
    if (k is None and best is not None) or (k is not None and len(given) == 1):
        if newdata is not None:
            warn(
                "newdata does not change which tree best or k picks; leave them out to score each tree on it"
            )
        if k is None:
            return _subtree(tree, steps, _step_with(sizes, best), method, best=best)
        return _subtree(tree, steps, chosen[0], method, k=given[0])
    if newdata is not None:
        design, stops = tree.locate(held_out_rows(tree, newdata, nwts), n_jobs)
        stay, through = costs(stops, outcome_of(design, design.weights))
    dev = sequence_costs(tree.nodes, steps, len(sizes), through, stay)
    if k is not None:
        sizes, dev = sizes[chosen], dev[chosen]
    return TreeSequence(size=sizes, dev=dev, k=given, method=method)


def prune_misclass(
    tree: Tree,
    k: Any = None,
    best: Any = None,
    newdata: Any = None,
    nwts: Any = None,
    loss: Any = None,
    eps: float = 1e-3,
    *,
    n_jobs: int | None = None,
) -> Any:
    """`prune_tree` with ``method="misclass"``.

    Examples
    --------
    >>> from pytree import datasets, tree
    >>> prune_misclass(tree("Species ~ .", datasets.load("iris"))).dev.tolist()
    [4.0, 4.0, 6.0, 50.0, 100.0]
    """
    require_tree("prune_misclass", tree)
    return prune_tree(tree, k, best, newdata, nwts, "misclass", loss, eps, n_jobs=n_jobs)


def snip_tree(tree: Tree, nodes: Any = None) -> Tree:
    """A copy of a tree in which the numbered `nodes` are leaves, as R's ``snip.tree`` makes.

    Without `nodes`, click on them in the tree's plot; that needs an interactive matplotlib backend.

    Examples
    --------
    >>> from pytree import datasets, tree
    >>> snip_tree(tree("mpg ~ .", datasets.load("mtcars")), nodes=[6, 7]).frame.index.tolist()
    [1, 2, 3, 6, 7]
    """
    require_tree("snip_tree", tree)
    found = tree.find_nodes("nodes", tree.clicked_nodes("nodes") if nodes is None else nodes)
    is_leaf = tree.nodes.is_leaf
    if leaves := [node for node, position in found.items() if is_leaf[position]]:
        warn(f"nodes {leaves} are already leaves; snip a node's parent to remove it")
    return tree.collapsed(list(found.values()), describe_call("snip_tree", tree, {}, nodes=list(found)))


def _step_with(sizes: NDArray[np.intp], best: int) -> int:
    """The last step that has at least `best` leaves."""
    if best > sizes[0]:
        warn(f"best={best} is more than the tree's {sizes[0]} leaves, so nothing is pruned")
    return max(int(np.count_nonzero(sizes >= best)) - 1, 0)


def _subtree(tree: Tree, steps: NDArray[np.intp], step: int, method: str, **given: float) -> Tree:
    call = describe_call("prune_misclass" if method == "misclass" else "prune_tree", tree, {}, **given)
    return tree.collapsed(np.flatnonzero((steps > 0) & (steps <= step)), call)


def _penalties(k: Any) -> NDArray[np.float64]:
    given = np.atleast_1d(np.asarray(k))
    if given.dtype.kind not in "iuf":
        raise TypeError(f"k must be a penalty or several, as numbers, not {given.dtype.name} values")
    if given.ndim > 1 or not len(given) or np.isnan(given).any():
        raise ValueError("k must be a penalty or a flat list of them, with none missing")
    return given.astype(np.float64)


def _loss_matrix(loss: Any, classes: tuple[str, ...]) -> NDArray[np.float64] | None:
    if loss is None:
        return None
    if isinstance(loss, pd.DataFrame):
        labelled = loss.rename(index=level_label, columns=level_label)
        for axis in (0, 1):
            if set(labelled.axes[axis]) == set(classes):
                labelled = labelled.reindex(list(classes), axis=axis)
        loss = labelled.to_numpy()
    matrix, count = np.asarray(loss), len(classes)
    if matrix.shape != (count, count) or matrix.dtype.kind not in "iuf" or not np.isfinite(matrix).all():
        raise ValueError(
            f"loss must be a {count} by {count} matrix of finite numbers, "
            "with a row for each true class and a column for each predicted class"
        )
    return matrix.astype(np.float64)

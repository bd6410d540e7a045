"""Helpers from Tom Minka's data mining lectures, written from their description there."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._checks import whole
from pytree._frame.model_frame import formula_design
from pytree._model import SingleTree, node_numbers
from pytree._r.numbers import format_number


def cases_tree(tree: SingleTree, node: int | str) -> NDArray[np.intp]:
    """The positions, among the rows fitted, of those that reach a node, given by its number.

    Examples
    --------
    >>> from pytree import datasets, tree
    >>> cases_tree(tree("mpg ~ wt", datasets.load("mtcars")), 2).tolist()
    [17, 18, 19, 25, 26, 27]
    """
    if not isinstance(tree, SingleTree):
        raise TypeError(f"cases_tree needs a fitted tree, not a {type(tree).__name__}")
    numbers = node_numbers("node", node)
    if len(numbers) != 1:
        raise ValueError(f"node must be one node number, not {len(numbers)}")
    position = tree.find_node(numbers[0])
    if position is None:
        raise ValueError(f"node {numbers[0]} is not in this tree; print(fit) shows the numbers")
    return np.flatnonzero((tree.stops >= position) & (tree.stops < tree.nodes.ends[position]))


def break_factor(x: Any, y: Any, n: int = 2) -> NDArray[np.object_]:
    """Merge the levels of `x` into the `n` groups that predict `y` best, and print the sum of squares.

    The groups are runs of the levels sorted by their mean `y`, or of an ordered factor's own order.
    Rows with a missing value are left out.

    Returns
    -------
    The labels of each group's levels, joined by dots.

    Examples
    --------
    >>> from pytree import datasets
    >>> deaths = datasets.load("va_deaths")
    >>> break_factor(deaths["Age"], deaths["Rate"], 2).tolist()
    sum of squares = 2178.565
    ['50-54.55-59.60-64', '65-69.70-74']
    """
    design = formula_design("y ~ as.factor(x)", {"x": x, "y": y}).drop_unused_levels()
    (factor,), response = design.schema.predictors, design.response
    if response is None or design.schema.response is None or design.schema.response.is_factor:
        raise TypeError("y must be numeric; break_factor compares the levels of x by their mean y")
    n = whole("n", n, low=1, high=len(factor.levels))
    codes, centred = design.columns[0].astype(np.intp), response - response.mean()
    counts = np.bincount(codes)
    order = np.arange(len(counts))
    if factor.kind != "ordered":
        order = np.argsort(np.bincount(codes, response) / counts, kind="stable")
    runs = np.split(order, _best_breaks(counts[order], np.bincount(codes, centred)[order], n))
    groups = np.repeat(np.arange(n), list(map(len, runs)))[np.argsort(order)][codes]
    residuals = centred - (np.bincount(groups, centred) / np.bincount(groups))[groups]
    print(f"sum of squares = {format_number(float(residuals @ residuals))}")
    return np.array([".".join(factor.levels[level] for level in run) for run in runs], object)


def _best_breaks(counts: NDArray[np.intp], sums: NDArray[Any], n: int) -> list[int]:
    """Where the runs after the first start, so as to explain the most, by dynamic programming."""
    count, total, size = np.r_[0, counts.cumsum()], np.r_[0, sums.cumsum()], len(counts)
    explained = np.r_[-np.inf, total[1:] ** 2 / count[1:]]  # by the runs so far, over each prefix
    starts = np.zeros((n - 1, size + 1), np.intp)
    for run in range(n - 1):
        earlier, explained = explained, np.full(size + 1, -np.inf)
        for end in range(size if run == n - 2 else run + 2, size + 1):
            options = earlier[:end] + (total[end] - total[:end]) ** 2 / (count[end] - count[:end])
            starts[run, end] = options.argmax()
            explained[end] = options[starts[run, end]]
    breaks = [size]
    for choices in starts[::-1]:
        breaks.append(int(choices[breaks[-1]]))
    return breaks[:0:-1]

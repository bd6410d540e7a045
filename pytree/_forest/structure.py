"""Tables of a forest's trees."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import flag, whole
from pytree._core.nodes import FACTOR, LOW, NUMERIC, Nodes
from pytree._forest.model import Forest, checked_forest
from pytree._forest.walks import level_order

_EXACT_BITS = 53


def get_tree(fit: Forest, k: int = 0, label_var: bool = False) -> pd.DataFrame:
    """One tree as R's ``getTree`` lists it: nodes from 1, level by level.

    A row goes left if its value is at most the split point. A factor's split point is the sum of ``2**i``
    over the levels ``i`` (from 0) that go left. The status of a leaf is -1.

    Parameters
    ----------
    fit
        A forest.
    k
        The position of the tree, from 0.
    label_var
        Whether to name the columns and classes. If not, they count from 1, and 0 means none.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> fit = random_forest("mpg ~ wt", datasets.load("mtcars"), maxnodes=2, seed=1)
    >>> get_tree(fit, 0)["left daughter"].tolist()
    [2, 0, 0]
    """
    nodes, values = checked_forest("get_tree", fit).trees("get_tree()")
    k, label_var = whole("k", k, 0, fit.ntree - 1), flag("label_var", label_var)
    start, end = np.r_[nodes.roots, len(nodes)][k : k + 2]
    own = nodes.splits[start:end].copy()
    own["low"] -= start
    own["high"] -= start
    numbers = level_order(own, np.zeros(1, np.int32)).astype(np.int64)
    order = np.argsort(numbers)
    splits, values = own[order], values[start:end][order]
    inner, column = splits["column"] >= 0, splits["column"].astype(np.int64)
    prediction: Any = values
    if fit.classes is not None:
        classes = np.where(inner, -1, values).astype(np.int64)
        prediction = fit._classes.categorical(classes) if label_var else classes + 1
    table = {
        "left daughter": numbers[splits["low"]] * inner,
        "right daughter": numbers[splits["high"]] * inner,
        "split var": pd.Categorical.from_codes(column, pd.Index(fit.schema.names))
        if label_var
        else column + 1,
        "split point": _split_points(fit, nodes, splits),
        "status": np.where(inner, -3 if fit.classes is None else 1, -1),
        "prediction": prediction,
    }
    return pd.DataFrame(table, pd.RangeIndex(1, len(splits) + 1))


def _split_points(fit: Forest, nodes: Nodes, splits: NDArray[np.void]) -> NDArray[Any]:
    predictors = fit.schema.predictors
    from_one = np.array([variable.kind == "ordered" for variable in predictors])
    cuts = np.nextafter(splits["threshold"], -np.inf) + from_one[splits["column"]]
    points: NDArray[Any] = np.where(splits["kind"] == NUMERIC, cuts, 0)
    if any(variable.kind == "factor" and len(variable.levels) > _EXACT_BITS for variable in predictors):
        points = points.astype(object)
    for at in np.flatnonzero(splits["kind"] == FACTOR):
        left = np.full(len(predictors[splits["column"][at]].levels), splits["unlisted"][at] == LOW)
        low, high = nodes.level_sides(splits[at])
        left[low], left[high] = True, False
        points[at] = int.from_bytes(np.packbits(left, bitorder="little").tobytes(), "little")
    return points


def treesize(fit: Forest, terminal: bool = True) -> NDArray[np.int64]:
    """The number of leaves in each tree.

    Parameters
    ----------
    fit
        A forest.
    terminal
        If false, count all the nodes.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> treesize(random_forest("mpg ~ .", datasets.load("mtcars"), ntree=3, maxnodes=4, seed=1)).tolist()
    [4, 4, 4]
    """
    nodes, _ = checked_forest("treesize", fit).trees("treesize()")
    sizes = np.diff(np.r_[nodes.roots, len(nodes)]).astype(np.int64)
    return (sizes + 1) // 2 if flag("terminal", terminal) else sizes


def var_used(fit: Forest, by_tree: bool = False, count: bool = True) -> Any:
    """How many splits use each predictor, as an array in the order of the predictors.

    Parameters
    ----------
    fit
        A forest.
    by_tree
        Whether to give each tree apart: a table of predictors by trees, or a list of arrays.
    count
        If false, give the positions of the predictors that are used.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> var_used(random_forest("mpg ~ wt", datasets.load("mtcars"), ntree=10, maxnodes=2, seed=1)).tolist()
    [10]
    """
    nodes, _ = checked_forest("var_used", fit).trees("var_used()")
    by_tree, count = flag("by_tree", by_tree), flag("count", count)
    parts = np.split(nodes.column, nodes.roots[1:]) if by_tree else [nodes.column]
    counts = [np.bincount(part + 1, minlength=len(fit.gains) + 1)[1:] for part in parts]
    if not count:
        counts = [np.flatnonzero(splits) for splits in counts]
    if not by_tree:
        return counts[0]
    return pd.DataFrame(np.column_stack(counts), fit.schema.names) if count else counts

"""Cross-validation of a pruning sequence."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice, flag, whole
from pytree._core.columns import Columns
from pytree._formula.limits import ROWS
from pytree._frame.rows import Origin
from pytree._frame.schema import Design
from pytree._model import rank_columns
from pytree._parallel import map_tasks
from pytree._progress import Progress
from pytree._r.random import stream_for
from pytree._tree.control import SETTINGS, TreeControl, merge_control
from pytree._tree.costs import Outcome
from pytree._tree.fit import SPLITS, as_tree, check_design, grow
from pytree._tree.model import Tree, require_tree
from pytree._tree.pruning import TreeSequence, prune_misclass, prune_tree

_PRUNERS: dict[str, Callable[..., Any]] = {"prune_tree": prune_tree, "prune_misclass": prune_misclass}
# Growth reads each cell at each level of the tree.
_PASSES = 10


class Folds(NamedTuple):
    """What all folds share."""

    design: Design
    columns: Columns
    outcome: Outcome
    labels: NDArray[np.intp]
    control: TreeControl
    split: str
    prune: Callable[..., Any]
    options: dict[str, Any]
    n_jobs: int | None


def cv_tree(
    object: Tree,
    rand: Any = None,
    FUN: Callable[..., Any] | str = prune_tree,
    K: int = 10,
    control: TreeControl | dict[str, float] | None = None,
    split: str | None = None,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **kwargs: Any,
) -> TreeSequence:
    """Estimate by cross-validation the cost of each tree of a pruning sequence, as R's ``cv.tree`` does.

    Parameters
    ----------
    object
        A fit from `tree`.
    rand
        A fold label for each fitted row. By default they are drawn as in R, from `K` folds.
    FUN
        `prune_tree`, `prune_misclass`, or a function that passes its arguments on to one of them.
    control, split
        The settings that folds are grown with; by default the fit's. R always uses ``tree_control()``
        and "deviance".
    seed
        Draws the folds that ``set_seed(seed)`` would.
    n_jobs
        The number of cores to use; all by default. It never changes the result.
    progress
        Whether to show a progress bar during long work.
    **kwargs
        `mincut`, `minsize` and `mindev` in place of `control`. The rest, such as `loss`, go to `FUN`.

    Returns
    -------
    The fit's sequence, with `dev` summed over the held-out rows.

    Examples
    --------
    >>> from pytree import datasets, tree
    >>> cv = cv_tree(tree("Species ~ .", datasets.load("iris")), FUN=prune_misclass, seed=1)
    >>> cv.size.tolist()
    [6, 4, 3, 2, 1]
    """
    require_tree("cv_tree", object)
    design, outcome = object.training("cv_tree"), object.outcome
    settings = {name: kwargs.pop(name) for name in SETTINGS if name in kwargs}
    control = merge_control(control, settings, object.control)
    split = object.split if split is None else choice("split", split, SPLITS)
    check_design(design, split)
    prune = FUN if callable(FUN) else _PRUNERS[choice("FUN", _snake_case(FUN), _PRUNERS)]
    for name in kwargs.keys() & {"newdata", "nwts"}:
        raise TypeError(f"cv_tree holds out its own rows, so it takes no {name}; pass that to prune_tree")
    start = prune(object, **kwargs)
    if not isinstance(start, TreeSequence):
        raise ValueError("FUN must give a sequence of trees, so cv_tree takes neither best nor a single k")
    labels = _fold_labels(design, rand, K, seed)
    count = int(labels.max()) + 1
    if np.count_nonzero(np.bincount(labels, outcome.weights)) < 2:
        raise ValueError(
            "all the rows are in one fold, which leaves none to fit; give rand two or more labels"
        )
    # The last penalty is there so that even a lone root's single one gives a sequence.
    options = kwargs | {"k": np.append(start.k, np.inf)}
    unlabelled = _unlabelled(replace(design, weights=outcome.weights), slice(None))
    folds = Folds(
        unlabelled, rank_columns(design, n_jobs), outcome, labels, control, split, prune, options, n_jobs
    )
    work = _PASSES * count * len(labels) * len(design.columns)
    with Progress("cv_tree", count, flag("progress", progress)) as bar:
        costs = map_tasks(
            held_out_cost, folds, range(count), n_jobs=n_jobs, work=work, progress=bar, portable=True
        )
        return replace(start, dev=sum(costs, np.zeros(len(start.k))))


def held_out_cost(folds: Folds, label: int) -> NDArray[np.float64]:
    """Grow a tree without one fold, and score the fold at each penalty."""
    design, (response, weights) = folds.design, folds.outcome
    held = folds.labels == label
    outcome = Outcome(response, np.where(held, 0.0, 1.0 if weights is None else weights))
    grown = grow(folds.columns, design.schema, outcome, folds.control, folds.split, folds.n_jobs)
    # The fold's model keeps the held-out rows at weight 0, where they cost nothing wherever they stop.
    rest, stops = replace(design, weights=outcome.weights), np.maximum(grown.where, 0)
    fit = as_tree(grown, "fold", rest, stops, folds.control, folds.split, ~held)
    return folds.prune(fit, newdata=_unlabelled(design, np.flatnonzero(held)), **folds.options).dev[:-1]


def _unlabelled(design: Design, rows: NDArray[np.intp] | slice) -> Design:
    """Like `Design.take`, without the labels, which cost more to take than a small fold does to grow."""
    response, weights, offset = (
        None if values is None else values[rows]
        for values in (design.response, design.weights, design.offset)
    )
    assert response is not None
    index = pd.RangeIndex(len(response))
    columns = [column[rows] for column in design.columns]
    return Design(design.schema, columns, response, weights, offset, index, Origin(index))


def _snake_case(name: Any) -> Any:
    return name.replace(".", "_") if isinstance(name, str) else name


def _fold_labels(design: Design, rand: Any, K: int, seed: int | None) -> NDArray[np.intp]:
    """Each row's fold, numbered in order of first appearance."""
    if rand is None:
        count = whole("K", K, 2, ROWS)
        return pd.factorize(stream_for(seed).sample(count, design.n_rows, replace=True))[0]
    if isinstance(rand, Real) or callable(rand):
        meant = "a way to prune, pass FUN=" if callable(rand) else f"a number of folds, pass K={rand}"
        raise TypeError(f"rand takes a fold label for each row; for {meant}")
    labels = pd.factorize(design.per_row("rand", rand).values)[0]
    if (labels < 0).any():
        raise ValueError("rand lacks the fold of some fitted rows; give each a label")
    return labels

"""A boosted model as text, as HTML, and tree by tree as tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._boost.influence import boosted
from pytree._checks import whole
from pytree._core.nodes import FACTOR, LEAF, Nodes

if TYPE_CHECKING:
    from pytree._boost.model import Gbm

_METHODS = {"cv": "cross-validation", "test": "test-set"}
_MOST_INFLUENTIAL = 15


def printout(fit: Gbm) -> str:
    """What R prints for a fit."""
    best = fit.best_iterations
    gains = fit.trees.influence(fit.default_trees, len(fit.var_names))
    lines = [
        fit.call,
        f"A gradient boosted model with {_loss_name(fit)} loss function.",
        f"{fit.n_trees} iterations were performed.",
        *(f"The best {words} iteration was {best[key]}." for key, words in _METHODS.items() if key in best),
        f"There were {len(gains)} predictors of which {np.count_nonzero(gains)} had non-zero influence.",
    ]
    return "\n".join(lines)


def _loss_name(fit: Gbm) -> str:
    distribution = fit.settings.distribution
    if distribution.metric is None:
        return distribution.name
    cutoff = f", max.rank={distribution.max_rank}" if distribution.max_rank else ""
    return f"pairwise (metric={distribution.metric}{cutoff})"


def card(fit: Gbm) -> str:
    """What a notebook shows for a fit."""
    from pytree._export.html import card_html

    best = fit.best_iterations
    curves = {"cv": fit.cv_error, "test": fit.valid_error}
    facts: dict[str, object] = {
        "loss": _loss_name(fit),
        "iterations": fit.n_trees,
        "splits in a tree": fit.interaction_depth,
        "shrinkage": fit.shrinkage,
        "bag fraction": fit.bag_fraction,
        "training rows": fit.n_train,
        "training deviance": float(fit.errors[-1, 0]),
    }
    for key, curve in curves.items():
        if key in best and curve is not None:
            facts[f"best {_METHODS[key]} iteration"] = best[key]
            facts[f"{_METHODS[key]} deviance there"] = float(curve[best[key] - 1])
    table = fit.summary(n_trees=fit.default_trees, plotit=False)[["rel.inf"]].head(_MOST_INFLUENTIAL)
    tables = {f"Relative influence over {fit.default_trees} trees": table.round(2)}
    return card_html(f"Gradient boosted model for {fit.response.name}", facts, tables, fit.call)


def _listing(nodes: Nodes, tree: int) -> list[int]:
    """The nodes of a tree in R's order: each node, and then its left, right and missing subtrees."""
    lows, listed, waiting = nodes.splits["low"], [], [int(nodes.roots[tree])]
    while waiting:
        listed.append(node := waiting.pop())
        if (low := int(lows[node])) != node:
            waiting += [low + 2, low + 1, low]
    return listed


def factor_splits(fit: Gbm) -> list[NDArray[np.int64]]:
    """The side of each level at each factor split."""
    nodes, sides = fit.trees.nodes, []
    on_factor = nodes.splits["kind"] == FACTOR
    for tree in np.flatnonzero(np.add.reduceat(on_factor, nodes.roots, dtype=np.intp)).tolist():
        listed = np.array(_listing(nodes, tree))
        for split in nodes.splits[listed[on_factor[listed]]]:
            sides.append(np.ones(len(fit.schema.predictors[split["column"]].levels), np.int64))
            sides[-1][nodes.level_sides(split)[0]] = -1
    return sides


def pretty_gbm_tree(fit: Gbm, i_tree: int = 0) -> pd.DataFrame:
    """One tree as R's table, with a row for each node.

    `SplitCodePred` is a cut, a position in `fit.c_splits`, or a leaf's prediction. A leaf has -1 for its
    column and its children.

    Parameters
    ----------
    i_tree
        The tree's position, from 0. A multinomial iteration has one tree for each class.

    Examples
    --------
    >>> from pytree import datasets, gbm
    >>> fit = gbm("mpg ~ wt", datasets.load("mtcars"), "gaussian", bag_fraction=1)
    >>> pretty_gbm_tree(fit)["Weight"].tolist()
    [32.0, 16.0, 16.0, 32.0]
    """
    trees = boosted(fit).trees
    nodes = trees.nodes
    listed = np.array(_listing(nodes, whole("i_tree", i_tree, 0, len(nodes.roots) - 1)))
    root, splits = listed[0], nodes.splits[listed]
    leaf, on_factor = splits["kind"] == LEAF, splits["kind"] == FACTOR
    code = np.where(leaf, trees.steps[listed], splits["threshold"])
    code[on_factor] = np.count_nonzero(nodes.splits["kind"][:root] == FACTOR) + np.arange(on_factor.sum())
    place = np.r_[np.argsort(listed), -1, -1]
    children = {
        name: np.where(leaf, -1, place[splits["low"] - root + side])
        for side, name in enumerate(("LeftNode", "RightNode", "MissingNode"))
    }
    return pd.DataFrame(
        {
            "SplitVar": splits["column"].astype(np.int64),
            "SplitCodePred": code,
            **children,
            "ErrorReduction": trees.gains[listed],
            "Weight": trees.weights[listed],
            "Prediction": trees.steps[listed],
        }
    )

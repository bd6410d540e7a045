"""What plots and exports need to know about a single tree, whichever learner grew it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pytree._core.nodes import Nodes
from pytree._frame.schema import Design, Schema, with_predictors


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeView:
    """A single tree, depth first. It only refers to its learner's arrays, so it is cheap to build.

    Attributes
    ----------
    nodes, schema
        The structure, and the predictors that its columns stand for.
    rows, weight
        Each node's size as the learner prints it (`n`), and its sum of weights.
    risk
        Each node's deviance, loss or impurity, as a total over its rows.
    value
        Each node's prediction: a mean, a rate, or the position of a class in `classes`.
    classes
        The class labels; empty unless the tree classifies.
    probabilities, class_weights
        Nodes by classes, for a tree that classifies.
    events
        Each node's number of events, for a tree of rates.
    title, response_name, risk_name
        Captions, such as "Regression tree", "log(Salary)" and "deviance".
    dropped
        The number of rows left out for missing values.
    inclusive
        Whether the learner's rule is ``x <= cut``, with the next float above the cut as threshold.
    design, where
        The fitted rows and the node at which each stops, if the model still has them.
    """

    nodes: Nodes
    schema: Schema
    rows: NDArray[np.number]
    weight: NDArray[np.number]
    risk: NDArray[np.float64]
    value: NDArray[np.number]
    classes: tuple[str, ...] = ()
    probabilities: NDArray[np.float64] | None = None
    class_weights: NDArray[np.float64] | None = None
    events: NDArray[np.float64] | None = None
    title: str = "Tree"
    response_name: str = "y"
    risk_name: str = "deviance"
    dropped: int = 0
    inclusive: bool = False
    design: Design | None = None
    where: NDArray[np.integer] | None = None

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def leaves(self) -> NDArray[np.intp]:
        """The positions of the leaves, from left to right."""
        return np.flatnonzero(self.nodes.is_leaf)

    @property
    def inner(self) -> NDArray[np.intp]:
        """The positions of the nodes that split."""
        return np.flatnonzero(~self.nodes.is_leaf)

    @property
    def share(self) -> NDArray[np.float64]:
        """Each node's share of the root's weight."""
        return np.asarray(self.weight, np.float64) / (self.weight[0] or 1)

    @property
    def used(self) -> list[int]:
        """The columns that the tree splits on, in order of first appearance."""
        return list(dict.fromkeys(self.nodes.column[self.inner].tolist()))

    def predicted_classes(self) -> list[str]:
        """The label of each node's class."""
        return [self.classes[code] for code in self.value.astype(np.intp).tolist()]

    def fitted_rows(self, purpose: str) -> Design:
        """The fitted rows, which `purpose` cannot do without."""
        return with_predictors(self.design, purpose)


def view_of(function: str, fit: object) -> TreeView:
    """The view of the single tree that a user passed to `function`."""
    view = getattr(fit, "view", None) if hasattr(fit, "nodes") else None
    if view is None:
        raise TypeError(f"{function}() takes a fit from tree, rpart or dec_tree, not a {type(fit).__name__}")
    return view()

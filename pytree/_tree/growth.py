"""Grow one of R's trees from arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pytree._core.columns import Columns
from pytree._core.nodes import Nodes
from pytree._core.parts import grow_in_parts
from pytree._core.rows import Rows
from pytree._core.target import Target
from pytree._tree.grower import TreeGrower


@dataclass(frozen=True)
class Grown:
    """A tree with each node's weight, deviance and value: its mean, or the weight of each class.

    `where` is -1 for a row that took no part. `approximated` lists the factors whose search was not exact.
    """

    nodes: Nodes
    weight: NDArray[np.float64]
    deviance: NDArray[np.float64]
    value: NDArray[np.float64]
    where: NDArray[np.int32]
    approximated: list[int]


def grow_tree(
    columns: Columns,
    response: NDArray[np.float64],
    n_classes: int,
    weights: NDArray[np.float64] | None,
    rows: NDArray[np.int32] | None,
    ordered: Sequence[bool],
    *,
    gini: bool,
    mincut: float,
    minsize: float,
    mindev: float,
    n_jobs: int | None,
) -> Grown:
    """Grow on `rows`, which are rising, not empty and of positive weight, or on all."""
    if n_classes:
        target = Target("gini" if gini else "entropy", response.astype(np.int32), n_classes, weights)
    else:
        target = Target("squares", response, weights=weights)

    def make_grower(chosen: Rows, target: Target, root: NDArray[np.float64] | None) -> TreeGrower:
        root_deviance = -1.0 if root is None else root[1]
        return TreeGrower(chosen, target, ordered, mincut, minsize, mindev, root_deviance)

    most_leaves = 1 / mindev if mindev > 0 and not gini else columns.n_rows
    grown = grow_in_parts(make_grower, columns, target, rows, n_jobs, most_leaves)
    where = np.full(columns.n_rows, -1, np.int32)
    where[grown.rows] = grown.stops
    numbers = grown.statistics
    weight, deviance, value = numbers[:, 0].copy(), numbers[:, 1].copy(), numbers[:, 2:].copy()
    return Grown(grown.nodes, weight, deviance, value, where, grown.approximated)

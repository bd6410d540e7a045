"""Where the nodes of a tree stand in a drawing, and the cells into which it divides a plane."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pytree._core.nodes import Nodes

Floats = NDArray[np.float64]


def centred(nodes: Nodes) -> Floats:
    """Leaves at 1, 2, ... and each parent midway between its children."""
    x = np.cumsum(nodes.is_leaf, dtype=np.float64).tolist()
    inner = np.flatnonzero(~nodes.is_leaf)[::-1]
    for node, right in zip(inner.tolist(), nodes.right[inner].tolist(), strict=True):
        x[node] = (x[node + 1] + x[right]) / 2
    return np.array(x)


def _path_sums(nodes: Nodes, steps: Floats) -> Floats:
    """For each node, the sum of `steps` over itself and its ancestors, the root excepted."""
    total, above = np.r_[0.0, steps[1:]], np.maximum(nodes.parent, 0)
    while above.any():  # the stride doubles in each round
        total, above = total + total[above], above[above]
    return total


def _gains(nodes: Nodes, risk: Floats) -> Floats:
    """Each inner node's risk less that of its children."""
    return risk - risk[nodes.left] - risk[nodes.right]


def proportional_heights(nodes: Nodes, risk: Floats) -> Floats:
    """The root at its risk, and children below their parent by what its split gained."""
    return risk[0] - _path_sums(nodes, _gains(nodes, risk)[nodes.parent])


def rpart_heights(nodes: Nodes, risk: Floats, uniform: bool, minbranch: float) -> Floats:
    """The heights of rpart's plot, which gives splits that gain little a branch of some length."""
    deepest = int(nodes.depth.max())
    if uniform or not deepest:
        return (1 + deepest - nodes.depth) / max(deepest, 4)
    shortest = minbranch * np.ptp(proportional_heights(nodes, risk)) / deepest
    drops = _gains(nodes, risk)
    last = nodes.is_leaf[nodes.left] & nodes.is_leaf[nodes.right]
    y = risk[0] - _path_sums(nodes, np.where(last, drops, np.maximum(drops, shortest))[nodes.parent])
    return y / (y.max() or 1)


@dataclass
class _Edge:
    """One side of a subtree, deepest row first. A row lies `shift` plus its entry from the top node."""

    rows: list[float]
    shift: float = 0.0

    def at(self, row: int) -> float:
        """The edge in a row counted from the top. The deepest row stands for those below it."""
        return self.rows[max(len(self.rows) - 1 - row, 0)] + self.shift

    def over(self, other: _Edge) -> _Edge:
        """This edge, continued by `other` where that goes deeper, in time that the shorter one sets."""
        if len(self.rows) >= len(other.rows):
            return self
        other.rows[-len(self.rows) :] = [row + self.shift - other.shift for row in self.rows]
        return other


def packed(
    nodes: Nodes,
    reach: Floats,
    *,
    gap: float = 1.0,
    nspace: float = 1.0,
    spread: Floats | None = None,
    foot: float | None = None,
    start: Floats | None = None,
) -> Floats:
    """Positions, with the root at 0, at which subtrees are as close as their outlines allow.

    A node takes up `reach` on either side, or `nspace` of the way to its children if that is more.
    Neighbours in a row stay `gap` apart, and the children of a node at least its `spread`. With a
    `foot`, every leaf falls to the bottom row, and takes up that much on either side on its way. From a
    `start`, subtrees only ever move closer, and as in R a node stays put unless its own subtrees do.
    """
    offset = [0.0] * len(nodes)
    right, reaches = nodes.right.tolist(), reach.tolist()
    spreads = [0.0] * len(nodes) if spread is None else spread.tolist()
    tops = None if start is None else start.tolist()
    finished: list[tuple[_Edge, _Edge]] = []
    for node in reversed(range(len(nodes))):
        own = reaches[node]
        if right[node] == node:
            rows = [own] if foot is None else [foot, own]
            finished.append((_Edge([-row for row in rows]), _Edge(rows)))
            continue
        (west, inner_west), (inner_east, east) = finished.pop(), finished.pop()
        shared = (min if foot is None else max)(len(inner_west.rows), len(inner_east.rows))
        clash = max(inner_west.at(row) - inner_east.at(row) for row in range(shared))
        half = max(clash + gap, spreads[node]) / 2
        to_left, to_right = -half, half
        if tops and tops[right[node]] - tops[node + 1] > 2 * half + 1e-9:
            tops[node] = tops[node + 1] + half
        elif tops:
            to_left, to_right = tops[node + 1] - tops[node], tops[right[node]] - tops[node]
        offset[node + 1], offset[right[node]] = to_left, to_right
        for edge, move in ((west, to_left), (inner_west, to_left), (inner_east, to_right), (east, to_right)):
            edge.shift += move
        if foot is None:
            west, east = west.over(inner_east), east.over(inner_west)
        west.rows.append(min(-own, nspace * to_left) - west.shift)
        east.rows.append(max(own, nspace * to_right) - east.shift)
        finished.append((west, east))
    return _path_sums(nodes, np.array(offset))


def compressed(nodes: Nodes, nspace: float) -> Floats:
    """The horizontal positions of rpart's plot under `compress`."""
    x = packed(nodes, np.zeros(len(nodes)), nspace=nspace, start=centred(nodes))
    return x - x[nodes.is_leaf.argmax()] + 1


def branch_lines(nodes: Nodes, x: Floats, y: Floats, branch: float = 1.0) -> Floats:
    """Four points for each split: its left child, the ends of its bar, and its right child."""
    inner = np.flatnonzero(~nodes.is_leaf)
    left, right = nodes.left[inner], nodes.right[inner]
    inset = (1 - branch) * (x[right] - x[left]) / 2
    across = np.column_stack([x[left], x[left] + inset, x[right] - inset, x[right]])
    return np.stack([across, np.column_stack([y[left], y[inner], y[inner], y[right]])], axis=-1)


def cells(nodes: Nodes, columns: Sequence[int], limits: Floats) -> Floats:
    """The part of `limits`, a low and a high end for each of `columns`, that each node covers.

    The tree has only numeric splits on those columns. The result is nodes by columns by the two ends.
    """
    boxes = np.empty((len(nodes), len(columns), 2))
    boxes[0] = limits
    inner = np.flatnonzero(~nodes.is_leaf)
    fields = (nodes.splits[name][inner].tolist() for name in ("column", "threshold", "low", "high"))
    for node, column, threshold, low, high in zip(inner.tolist(), *fields, strict=True):
        axis = columns.index(column)
        start, end = boxes[node, axis].tolist()
        boxes[low] = boxes[high] = boxes[node]
        boxes[low, axis, 1] = boxes[high, axis, 0] = min(max(threshold, start), end)
    return boxes

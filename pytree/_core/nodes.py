"""The structure of one tree or many, as plain arrays. What each node predicts is kept by its learner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pytree._core.audit import shape_fault, split_fault

# `kind` of a split, and the ways that a row can go. split.pxd has the same numbers for kernels.
LEAF, NUMERIC, FACTOR = 0, 1, 2
LOW, HIGH, NEITHER, THIRD = 0, 1, 2, 3

SPLIT = np.dtype(
    [
        ("threshold", np.float64),
        ("low", np.int32),
        ("high", np.int32),
        ("column", np.int32),
        ("kind", np.uint8),
        ("fallback", np.uint8),
        ("unlisted", np.uint8),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Nodes:
    """Where rows go at each node.

    Attributes
    ----------
    splits
        One `SPLIT` record for each node. `low` and `high` are the positions of its children, which
        follow it. A `LEAF` is its own child on both sides and has column -1. A `NUMERIC` split sends
        ``x < threshold`` low and the rest high. A `FACTOR` split has in `threshold` the place of its
        list in `levels`, and sends a level that is not listed to the side `unlisted`, where `NEITHER`
        means that it counts as missing. A missing value tries the node's surrogates and then goes to
        `fallback`: `LOW`, `HIGH`, `NEITHER` (it stays) or `THIRD` (the node at ``high + 1``).
    levels
        The lists of factor splits. Each is its length, then ``2 * level + side`` by rising level.
    roots
        The position of each tree's root. A tree's nodes are contiguous.
    surrogates, surrogate_start
        More `SPLIT` records, whose `low` and `high` are the children of the node that they serve. Node
        ``i`` has ``surrogate_start[i]:surrogate_start[i + 1]``. Both are empty if no node has any.

    Notes
    -----
    A model that is a single tree lists its nodes depth first, as R's frames do, so the left child of
    node ``i`` is ``i + 1``, whether that is its low or its high side. `parent`, `depth`, `ends`, `left`,
    `right`, `numbers` and `collapse` are for such trees.
    """

    splits: NDArray[np.void]
    levels: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    roots: NDArray[np.int32] = field(default_factory=lambda: np.zeros(1, np.int32))
    surrogates: NDArray[np.void] = field(default_factory=lambda: np.empty(0, SPLIT))
    surrogate_start: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))

    def __len__(self) -> int:
        return len(self.splits)

    @property
    def column(self) -> NDArray[np.int32]:
        """The column that each node splits on, or -1."""
        return self.splits["column"]

    @property
    def is_leaf(self) -> NDArray[np.bool_]:
        return self.splits["kind"] == LEAF

    @property
    def left(self) -> NDArray[np.int32]:
        return np.minimum(self.splits["low"], self.splits["high"])

    @property
    def right(self) -> NDArray[np.int32]:
        return np.maximum(self.splits["low"], self.splits["high"])

    @cached_property
    def parent(self) -> NDArray[np.intp]:
        """The position of each node's parent, or -1."""
        parent = np.full(len(self), -1, np.intp)
        inner = np.flatnonzero(~self.is_leaf)
        parent[self.splits["low"][inner]] = inner
        parent[self.splits["high"][inner]] = inner
        return parent

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        """Node ``i`` and its descendants are the positions ``i:ends[i]``."""
        last = self.right.astype(np.intp)
        while not np.array_equal(further := last[last], last):  # the stride doubles in each round
            last = further
        return last + 1

    @cached_property
    def depth(self) -> NDArray[np.intp]:
        """The number of ancestors of each node."""
        closed = np.cumsum(np.bincount(self.ends, minlength=len(self) + 1))
        return np.arange(len(self)) - closed[:-1]

    def numbers(self) -> list[int]:
        """R's node numbers: 1 for the root, and ``2i`` and ``2i + 1`` for the children of ``i``."""
        numbers = [1] * len(self)
        for node, parent in enumerate(self.parent[1:].tolist(), 1):
            numbers[node] = 2 * numbers[parent] + (node != parent + 1)
        return numbers

    def level_sides(self, split: np.void) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The levels that a factor split lists as low, and as high."""
        start = int(split["threshold"])
        entries = self.levels[start + 1 : start + 1 + self.levels[start]]
        return entries[entries & 1 == LOW] >> 1, entries[entries & 1 == HIGH] >> 1

    def surrogates_of(self, node: int) -> NDArray[np.void]:
        """The surrogates of a node, in the order that they are tried."""
        if not len(self.surrogates):
            return self.surrogates
        return self.surrogates[self.surrogate_start[node] : self.surrogate_start[node + 1]]

    def collapse(self, positions: ArrayLike) -> tuple[Nodes, NDArray[np.intp], NDArray[np.intp]]:
        """Turn the nodes at `positions` into leaves.

        Returns the smaller tree, the old position of each of its nodes, and for each old node the new
        position of itself or of the leaf that took it in.
        """
        tops = np.unique(np.asarray(positions, np.intp))
        size = len(self) + 1
        covered = np.cumsum(
            np.bincount(tops + 1, minlength=size) - np.bincount(self.ends[tops], minlength=size)
        )
        keep = covered[:-1] == 0
        kept, moved = np.flatnonzero(keep), np.cumsum(keep) - 1
        splits = renumber(self.splits[kept], moved)
        cut = moved[tops[keep[tops]]]
        splits[cut] = leaves(cut)
        if not len(self.surrogates):
            return Nodes(splits, self.levels), kept, moved
        serving = keep.copy()
        serving[tops] = False
        counts = np.diff(self.surrogate_start)
        surrogates = renumber(self.surrogates[np.repeat(serving, counts)], moved)
        starts = np.r_[0, np.cumsum((counts * serving)[kept])].astype(np.int32)
        if not len(surrogates):
            starts = starts[:0]
        return replace(self, splits=splits, surrogates=surrogates, surrogate_start=starts), kept, moved

    def validate(self, n_columns: int, n_levels: Sequence[int] | None = None) -> None:
        """Raise `ValueError` unless the router, which checks no bounds, can follow these arrays.

        With each column's `n_levels`, the levels that splits list must exist too.
        """
        for name, dtype in _ARRAY_TYPES.items():
            array = getattr(self, name)
            _require(array.dtype == dtype and array.ndim == 1, f"{name} has the wrong type")
        size, roots, starts = len(self), self.roots, self.surrogate_start
        rising = (np.diff(roots.astype(np.int64), append=size) > 0).all()
        _require(len(roots) and roots[0] == 0 and rising, "bad roots")
        counts = np.full(n_columns, 2**30 if n_levels is None else n_levels, np.int32)
        fault = shape_fault(self.splits, roots) or split_fault(self.splits, self.levels, counts)
        fault = fault or split_fault(self.surrogates, self.levels, counts)
        _require(not fault, fault)
        if len(starts) or len(self.surrogates):
            fits = len(starts) == size + 1 and starts[0] == 0 and starts[-1] == len(self.surrogates)
            _require(fits and (np.diff(starts.astype(np.int64)) >= 0).all(), "bad surrogate offsets")
            served, own = np.repeat(self.splits, np.diff(starts)), Nodes(self.surrogates)
            same = (own.left == Nodes(served).left) & (own.right == Nodes(served).right)
            _require((same & ~own.is_leaf & (served["kind"] != LEAF)).all(), "a child is out of place")


_ARRAY_TYPES = {
    "splits": SPLIT,
    "levels": np.int32,
    "roots": np.int32,
    "surrogates": SPLIT,
    "surrogate_start": np.int32,
}


def _require(condition: object, fault: str | None) -> None:
    if not condition:
        raise ValueError(f"the tree's nodes are damaged: {fault}")


def leaves(positions: ArrayLike) -> NDArray[np.void]:
    """The records of leaves at these positions."""
    own = np.asarray(positions)
    splits = np.zeros(len(own), SPLIT)
    splits["low"] = splits["high"] = own
    splits["column"] = -1
    splits["fallback"] = splits["unlisted"] = NEITHER
    return splits


def renumber(splits: NDArray[np.void], moved: NDArray[np.intp]) -> NDArray[np.void]:
    """Point `splits`, in place, at the new positions of their children."""
    splits["low"], splits["high"] = moved[splits["low"]], moved[splits["high"]]
    return splits


def concatenate(parts: list[Nodes], consume: bool = False) -> Nodes:
    """One `Nodes` with all the trees of `parts`, which have no surrogates.

    With `consume` the list is emptied as it is copied, so that a large forest is never held twice.
    """
    size, waiting = sum(map(len, parts)), parts[::-1]
    if size >= 2**31:
        raise ValueError(
            f"the trees have {size:,} nodes, and the limit is {2**31 - 1:,}; grow fewer or smaller ones"
        )
    splits, levels = np.empty(size, SPLIT), np.concatenate([part.levels for part in parts])
    if consume:
        parts.clear()
    roots = []
    start = listed = 0
    while waiting:
        part = waiting.pop()
        block = splits[start : start + len(part)]
        block.view(np.uint8)[:] = np.ascontiguousarray(part.splits).view(np.uint8)  # not field by field
        block["low"] += start
        block["high"] += start
        if len(part.levels):
            block["threshold"] += listed * (block["kind"] == FACTOR)
        roots.append(part.roots + start)
        start += len(part)
        listed += len(part.levels)
    return Nodes(splits, levels, np.concatenate(roots))

"""The conditions that lead to the nodes of a tree, as data."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pytree._core.nodes import HIGH, LOW, NUMERIC
from pytree._view.tree_view import TreeView


class Condition(NamedTuple):
    """The values of one predictor that lead somewhere.

    For a factor, ordered or not, they are `levels`: level numbers, rising. Otherwise `levels` is None
    and they are ``lower <= x < upper``, or ``lower < x <= upper`` in a view that is `inclusive`. A
    bound that does not apply is None, since a cut may itself be infinite.
    """

    column: int
    lower: float | None = None
    upper: float | None = None
    levels: tuple[int, ...] | None = None

    def merge(self, other: Condition) -> Condition:
        """The values that meet both conditions, which are on the same predictor."""
        if self.levels is not None:
            allowed = set(self.levels)
            return other._replace(levels=tuple(level for level in other.levels or () if level in allowed))
        lower = max((bound for bound in (self.lower, other.lower) if bound is not None), default=None)
        upper = min((bound for bound in (self.upper, other.upper) if bound is not None), default=None)
        return Condition(self.column, lower, upper)


def split_sides(view: TreeView, split: np.void) -> tuple[Condition, Condition]:
    """The conditions of the low and the high side of a split or a surrogate."""
    column, threshold = int(split["column"]), float(split["threshold"])
    variable = view.schema.predictors[column]
    if not variable.is_factor:
        return _numeric_sides(column, threshold, view.inclusive)
    sides: list[np.ndarray]
    if split["kind"] == NUMERIC:
        every = np.arange(len(variable.levels))
        sides = [every[every < threshold], every[every >= threshold]]
    else:
        sides = list(view.nodes.level_sides(split))
        if (side := int(split["unlisted"])) in (LOW, HIGH):
            sides[side] = np.setdiff1d(np.arange(len(variable.levels)), sides[1 - side], assume_unique=True)
    low, high = (Condition(column, levels=tuple(levels.tolist())) for levels in sides)
    return low, high


def _numeric_sides(column: int, threshold: float, inclusive: bool) -> tuple[Condition, Condition]:
    cut = math.nextafter(threshold, -math.inf) if inclusive else threshold
    return Condition(column, None, cut), Condition(column, cut, None)


def node_conditions(view: TreeView, parents: Sequence[int] | None = None) -> dict[int, Condition]:
    """The condition that leads to each node but the root, or to each child of `parents`, by position."""
    splits = view.nodes.splits[view.inner if parents is None else np.array(parents, np.intp)]
    is_factor = [variable.is_factor for variable in view.schema.predictors]
    fields = (splits[name].tolist() for name in ("column", "threshold", "low", "high"))
    conditions = {}
    for place, (column, threshold, low, high) in enumerate(zip(*fields, strict=True)):
        if is_factor[column]:
            conditions[low], conditions[high] = split_sides(view, splits[place])
        else:
            conditions[low], conditions[high] = _numeric_sides(column, threshold, view.inclusive)
    return conditions


def path_conditions(view: TreeView) -> Iterator[tuple[int, dict[int, Condition]]]:
    """Each node's position and the tightest conditions on the way to it, depth first.

    The conditions are keyed by column, in order of first appearance from the root. Each node costs
    time in proportion to its own conditions, however deep it lies.
    """
    conditions = node_conditions(view)
    right = view.nodes.right.tolist()
    waiting: list[tuple[int, dict[int, Condition]]] = [(0, {})]
    while waiting:
        node, path = waiting.pop()
        yield node, path
        if right[node] != node:
            for child in (right[node], node + 1):
                step = conditions[child]
                earlier = path.get(step.column)
                waiting.append((child, {**path, step.column: earlier.merge(step) if earlier else step}))


def leaf_conditions(view: TreeView) -> list[dict[int, Condition]]:
    """The tightest conditions of each leaf, from left to right."""
    is_leaf = view.nodes.is_leaf.tolist()
    return [path for node, path in path_conditions(view) if is_leaf[node]]

"""The trees of a boosted model, and the sums over them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._boost.walk import mix_trees
from pytree._core.nodes import FACTOR, Nodes, concatenate
from pytree._core.route import Router
from pytree._parallel import map_tasks

Doubles = NDArray[np.float64]

_POINTS_IN_A_TASK = 8192
_POINTS_WORTH_MERGING = 500


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A constant and a sequence of trees: for each iteration, one for each class.

    Attributes
    ----------
    nodes
        The children of a split stand together: left, right and missing.
    steps
        What each node adds to the fit, with the shrinkage applied.
    gains, weights
        The gain of each node's split, and the weight of its rows in the bag.
    """

    initial: float
    n_classes: int
    nodes: Nodes
    steps: Doubles
    gains: Doubles
    weights: Doubles

    def end(self, n_iterations: int) -> int:
        """The number of nodes in the first iterations."""
        tree = n_iterations * self.n_classes
        return int(self.nodes.roots[tree]) if tree < len(self.nodes.roots) else len(self.nodes)

    def followed_by(self, later: Ensemble) -> Ensemble:
        pairs = ((self.steps, later.steps), (self.gains, later.gains), (self.weights, later.weights))
        nodes = concatenate([self.nodes, later.nodes])
        return Ensemble(self.initial, self.n_classes, nodes, *map(np.concatenate, pairs))

    def influence(self, n_iterations: int, n_columns: int) -> Doubles:
        """The sum of each column's gains."""
        end = self.end(n_iterations)
        sums = np.bincount(self.nodes.column[:end] + 1, self.gains[:end], n_columns + 1)
        return sums[1:].astype(np.float64)

    @cached_property
    def classes(self) -> NDArray[np.int32] | None:
        """The class that each node serves, if there are several."""
        if self.n_classes == 1:
            return None
        roots = self.nodes.roots
        served = np.arange(len(roots), dtype=np.int32) % self.n_classes
        return np.repeat(served, np.diff(roots, append=len(self.nodes)))

    def predict(
        self, columns: Sequence[Doubles], counts: Sequence[int], n_jobs: int | None, alone: bool = False
    ) -> Doubles:
        """The fit after each count of iterations, or that one's term `alone`: counts by rows by classes."""
        router = Router(self.nodes, columns, len(columns[0]))
        result = np.empty((len(counts), router.n_rows, self.n_classes))
        before, done = self.initial, 0
        for at in sorted(range(len(counts)), key=counts.__getitem__):
            result[at] = 0 if alone else before
            first = counts[at] - 1 if alone else done
            trees = range(first * self.n_classes, counts[at] * self.n_classes)
            router.add(result[at], self.steps, self.classes, trees, n_jobs)
            before, done = result[at], counts[at]
        return result

    def dependence(
        self, chosen: Sequence[int], points: Sequence[Doubles], n_iterations: int, n_jobs: int | None
    ) -> Doubles:
        """The partial dependence, points by classes, on the `chosen` columns, which have these values."""
        if len(points[0]) < _POINTS_WORTH_MERGING:
            return self._walk(chosen, points, n_iterations, n_jobs)
        cells = np.zeros(len(points[0]), np.int64)
        for column, values in zip(chosen, points, strict=True):  # points that no cut parts have one value
            codes = self._codes(column, values)
            cells = pd.factorize(cells * (int(codes.max()) + 1) + codes)[0]
        examples = np.empty(cells.max() + 1, np.intp)
        examples[cells] = np.arange(len(cells))
        return self._walk(chosen, [values[examples] for values in points], n_iterations, n_jobs)[cells]

    def _codes(self, column: int, values: Doubles) -> NDArray[np.int64]:
        splits = self.nodes.splits[self.nodes.column == column]
        if len(splits) and splits["kind"][0] == FACTOR:
            return np.nan_to_num(values + 1).astype(np.int64)
        return np.searchsorted(np.unique(np.r_[splits["threshold"], np.nan]), values, side="right")

    def _walk(
        self, chosen: Sequence[int], points: Sequence[Doubles], n_iterations: int, n_jobs: int | None
    ) -> Doubles:
        places = np.full(max(self.nodes.column.max(), *chosen) + 1, -1, np.int32)
        places[list(chosen)] = np.arange(len(chosen))
        table = np.column_stack(points)

        def walk(_: None, task: tuple[int, int]) -> Doubles:
            which, start = task
            trees = range(which, n_iterations * self.n_classes, self.n_classes)
            block = table[start : start + _POINTS_IN_A_TASK]
            return mix_trees(self.nodes, self.steps, self.weights, places, block, trees)

        tasks = [
            (k, start) for k in range(self.n_classes) for start in range(0, len(table), _POINTS_IN_A_TASK)
        ]
        sums = map_tasks(walk, None, tasks, n_jobs=n_jobs, work=len(table) * self.end(n_iterations) / 5)
        return self.initial + np.concatenate(list(sums)).reshape(self.n_classes, -1).T

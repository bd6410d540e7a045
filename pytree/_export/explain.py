"""Why each row stops where it does."""

from __future__ import annotations

from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._core.nodes import FACTOR, NEITHER
from pytree._export.rules import predictions, sentence
from pytree._frame.schema import Design
from pytree._view import TreeView
from pytree._view.conditions import split_sides

# A detour is what happened at a node whose own split could not place a row: the detour before it on the
# row's path (0 for none), the node, whether the value was missing, and the surrogate that decided (or -1).
Detour = tuple[int, int, bool, int]


def explanations(
    view: TreeView, numbers: pd.Index, design: Design, stops: NDArray[np.int32], digits: int
) -> pd.DataFrame:
    """A row for each row of `design`. Those that take the same way share their texts."""
    detours, last = _find_detours(view, design, stops)
    ways, way_of_row = np.unique(last * len(view) + stops, return_inverse=True)
    teller = _Teller(view, numbers, detours, digits)
    told = [teller.tell(*divmod(way, len(view))) for way in ways.tolist()]
    conditions, gaps = np.array(told, dtype=object).reshape(-1, 2).T
    columns = {
        "node": pd.Series(numbers.to_numpy()[stops], design.index, dtype=numbers.dtype),
        "prediction": predictions(view, stops),
        "conditions": pd.Series(conditions[way_of_row], design.index, dtype=object),
        "gaps": pd.Series(gaps[way_of_row], design.index, dtype=object),
    }
    return design.pad(pd.DataFrame(columns, design.index))


def _places(view: TreeView, split: np.void, values: NDArray[np.float64]) -> NDArray[np.bool_]:
    if split["kind"] == FACTOR and split["unlisted"] == NEITHER:
        return np.isin(values, np.concatenate(view.nodes.level_sides(split)))
    return ~np.isnan(values)


def _find_detours(
    view: TreeView, design: Design, stops: NDArray[np.int32]
) -> tuple[list[Detour], NDArray[np.int64]]:
    """All the detours that rows took, and the position of each row's last one among them."""
    nodes, columns = view.nodes, design.columns
    detours: list[Detour] = [(0, -1, False, -1)]
    last = np.zeros(len(stops), np.int64)
    gappy = [column for column in view.used if np.isnan(columns[column]).any()]
    doubtful = np.flatnonzero(np.isin(nodes.column, gappy) | (nodes.splits["kind"] == FACTOR))
    order = np.argsort(stops)  # the rows that pass through a node then stand together
    starts, ends = np.searchsorted(stops[order], [doubtful, nodes.ends[doubtful]])
    for node, start, end in np.column_stack([doubtful, starts, ends])[starts < ends].tolist():
        split, rows = nodes.splits[node], order[start:end]
        rows = rows[~_places(view, split, columns[split["column"]][rows])]
        if not len(rows):
            continue
        surrogates, decider = nodes.surrogates_of(node), np.zeros(len(rows), np.int64)
        for rank, surrogate in reversed(list(enumerate(surrogates, 1))):
            decider[_places(view, surrogate, columns[surrogate["column"]][rows])] = rank
        missing, width = np.isnan(columns[split["column"]][rows]), len(surrogates) + 1
        kinds, kind_of_row = np.unique((last[rows] * 2 + missing) * width + decider, return_inverse=True)
        last[rows] = len(detours) + kind_of_row
        detours += [(k // width // 2, node, bool(k // width % 2), k % width - 1) for k in kinds.tolist()]
    return detours, last


class _Teller:
    def __init__(self, view: TreeView, numbers: pd.Index, detours: list[Detour], digits: int) -> None:
        self.view, self.numbers, self.detours, self.digits = view, numbers, detours, digits
        self.parent = view.nodes.parent.tolist()
        self.condition, self.note = cache(self._condition), cache(self._note)

    def tell(self, last: int, stop: int) -> tuple[str, str]:
        """The conditions met on the way to `stop`, and the notes on its detours, from the root down."""
        conditions, notes = [], []
        child, node = -1, stop
        while node >= 0:
            before, place, missing, surrogate = self.detours[last]
            if place == node:
                notes.append(self.note(node, child, missing, surrogate))
                last = before
                if surrogate >= 0 and child >= 0:
                    conditions.append(self.condition(child, surrogate))
            elif child >= 0:
                conditions.append(self.condition(child, -1))
            child, node = node, self.parent[node]
        return " & ".join(reversed(conditions)), "; ".join(reversed(notes))

    def _condition(self, child: int, surrogate: int) -> str:
        nodes, node = self.view.nodes, self.parent[child]
        split = nodes.splits[node] if surrogate < 0 else nodes.surrogates_of(node)[surrogate]
        return sentence(self.view, self.digits, split_sides(self.view, split)[int(split["high"] == child)])

    def _note(self, node: int, child: int, missing: bool, surrogate: int) -> str:
        variable = self.view.schema.predictors[self.view.nodes.column[node]]
        if not missing:
            cause = "has a level that no fitted row had here"
        else:
            cause = "is missing or new" if variable.is_factor else "is missing"
        if child < 0:
            outcome = "the row stops"
        elif surrogate < 0:
            outcome = "the row follows the majority"
        else:
            outcome = f"the surrogate {self.condition(child, surrogate)} decides"
        return f"node {self.numbers[node]}: {variable.name} {cause}, so {outcome}"

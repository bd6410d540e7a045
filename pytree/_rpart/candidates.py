"""The splits that a fit keeps at each node (primary, competitors, surrogates), and R's tables of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._core.nodes import FACTOR, HIGH, LOW, NEITHER, Nodes
from pytree._frame.schema import Variable
from pytree._r.text import collation_key
from pytree._rpart.methods import Doubles

PRIMARY, COMPETITOR, SURROGATE = range(3)  # placing.pxd has the same numbers
LEFT, ABSENT, RIGHT = 1, 2, 3  # the ways of a level in `csplit`


@dataclass(frozen=True, eq=False)
class Candidates:
    """One entry for each split, by node and then by rank.

    Attributes
    ----------
    split
        `SPLIT` records, whose children are not set. Their level lists are those of the tree's `Nodes`.
    count
        The rows searched, or the rows that a surrogate placed.
    improve
        For a surrogate, its agreement.
    """

    split: NDArray[np.void]
    node: NDArray[np.int32]
    role: NDArray[np.uint8]
    low_is_left: NDArray[np.bool_]
    count: NDArray[np.int32]
    improve: Doubles
    adj: Doubles

    @classmethod
    def of(cls, records: NDArray[np.void]) -> Candidates:
        return cls(*(records[field.name].copy() for field in fields(cls)))

    @property
    def column(self) -> NDArray[np.int32]:
        return self.split["column"]

    def within(self, nodes: Nodes, kept: NDArray[np.intp], moved: NDArray[np.intp]) -> Candidates:
        """Those that are left in the tree that `Nodes.collapse` gave."""
        node = moved[self.node]
        left = (kept[node] == self.node) & ~nodes.is_leaf[node]
        chosen = Candidates(*(getattr(self, field.name)[left] for field in fields(self)))
        return replace(chosen, node=node[left].astype(np.int32))

    def per_node(self, role: int, size: int) -> NDArray[np.intp]:
        """How many splits with this role each of `size` nodes has."""
        return np.bincount(self.node[self.role == role], minlength=size)


def for_new_rows(
    nodes: Nodes, candidates: Candidates, sizes: NDArray[np.intp], ordered: Sequence[bool], usesurrogate: int
) -> Nodes:
    """Finish a grown tree, in place, with R's rules for new rows, which are not quite those of growth."""
    splits = nodes.splits
    if any(ordered):  # a level that lies on the cut goes low
        for records in (splits, candidates.split):
            chosen = np.append(ordered, False)[records["column"]]
            records["threshold"][chosen] = np.floor(records["threshold"][chosen]) + 0.5
    if usesurrogate == 2:
        low, high = sizes[splits["low"]], sizes[splits["high"]]
        splits["fallback"] = np.where(low == high, NEITHER, np.where(low > high, LOW, HIGH))
    chosen = np.flatnonzero(candidates.role == SURROGATE)
    if not usesurrogate or not len(chosen):
        return nodes
    surrogates, served = candidates.split[chosen], candidates.node[chosen]
    low_is_left = candidates.low_is_left[chosen]
    left, right = served + 1, nodes.right[served]
    surrogates["low"], surrogates["high"] = (
        np.where(low_is_left, left, right),
        np.where(low_is_left, right, left),
    )
    starts = np.searchsorted(served, np.arange(len(nodes) + 1)).astype(np.int32)
    return replace(nodes, surrogates=surrogates, surrogate_start=starts)


def level_ways(nodes: Nodes, split: np.void, low_is_left: bool, n_levels: int) -> NDArray[np.intp]:
    """Where each level of a factor goes: `LEFT`, `RIGHT` or `ABSENT`."""
    low, high = (LEFT, RIGHT) if low_is_left else (RIGHT, LEFT)
    if split["kind"] != FACTOR:
        return np.where(np.arange(n_levels) < split["threshold"], low, high)
    ways = np.full(n_levels, ABSENT)
    lows, highs = nodes.level_sides(split)
    ways[lows], ways[highs] = low, high
    return ways


def factor_splits(candidates: Candidates, predictors: Sequence[Variable], snipped: bool) -> NDArray[np.intp]:
    """The positions of the rows of `csplit`. R lists ordered factors last, until a tree is snipped."""
    chosen = np.flatnonzero(np.array([variable.is_factor for variable in predictors])[candidates.column])
    return (
        chosen if snipped else chosen[np.argsort(candidates.split["kind"][chosen] != FACTOR, kind="stable")]
    )


def csplit_width(candidates: Candidates, predictors: Sequence[Variable]) -> int:
    """The most levels of an unordered predictor, or of any factor if an ordered one has a split."""
    ordered = [column for column, variable in enumerate(predictors) if variable.kind == "ordered"]
    with_ordered = bool(ordered) and np.isin(candidates.column, ordered).any()
    return max((len(v.levels) for v in predictors if with_ordered or v.kind == "factor"), default=0)


def split_table(candidates: Candidates, predictors: Sequence[Variable], snipped: bool) -> pd.DataFrame:
    factors = factor_splits(candidates, predictors, snipped)
    ncat, index = np.where(candidates.low_is_left, -1, 1), candidates.split["threshold"].copy()
    ncat[factors] = np.array([len(variable.levels) for variable in predictors])[candidates.column[factors]]
    index[factors] = np.arange(1, len(factors) + 1)
    columns = {
        "count": candidates.count.astype(np.intp),
        "ncat": ncat,
        "improve": candidates.improve,
        "index": index,
        "adj": candidates.adj,
    }
    return pd.DataFrame(columns, pd.Index([variable.name for variable in predictors])[candidates.column])


def level_table(
    nodes: Nodes, candidates: Candidates, predictors: Sequence[Variable], snipped: bool, width: int
) -> pd.DataFrame | None:
    factors = factor_splits(candidates, predictors, snipped)
    table = np.full((len(factors), width), ABSENT)
    for row, at in zip(table, factors.tolist(), strict=True):
        n_levels = len(predictors[candidates.column[at]].levels)
        row[:n_levels] = level_ways(nodes, candidates.split[at], candidates.low_is_left[at], n_levels)
    return pd.DataFrame(table, range(1, len(table) + 1), range(1, width + 1)) if len(table) else None


def importance(candidates: Candidates, names: Sequence[str], scales: Doubles | None) -> pd.Series:
    """Each predictor's credit for its primary and surrogate splits. `scales` multiplies each node's."""
    primary, credited = candidates.role == PRIMARY, candidates.role != COMPETITOR
    credit = candidates.improve[primary][np.cumsum(primary) - 1]
    if scales is not None:
        credit = credit * scales[candidates.node]
    credit = np.where(primary, credit, credit * candidates.adj)[credited]
    columns = candidates.column[credited]
    totals = np.bincount(columns, credit)
    alphabetical = np.array(sorted(set(columns.tolist()), key=lambda column: collation_key(names[column])))
    falling = np.sort(totals[alphabetical])[::-1]
    tiers = falling[np.append(True, falling[1:] < falling[:-1] * (1 - 1e-14))]  # equal but for rounding
    order = alphabetical[np.argsort(np.searchsorted(-tiers, -totals[alphabetical], "right"), kind="stable")]
    return pd.Series(totals[order], [names[column] for column in order])

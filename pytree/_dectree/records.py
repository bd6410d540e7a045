"""DecTree's list of nodes."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._dectree.growth import ENDINGS

if TYPE_CHECKING:
    from pytree._dectree.model import DecTree


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class Node:
    """One node. Positions count from 0, and what does not apply is None.

    Attributes
    ----------
    number
        Its number in printouts, plots and rules: 1 for the root, and ``2i`` and ``2i + 1`` below ``i``.
    parent, left, right
        Positions in the list of nodes.
    nobs, depth
        Its rows, and its distance from the root.
    j, th
        The position of the predictor that divides it, and the threshold. Values below that go left, unless
        it is `switched`. A factor's threshold is on the scale of its quantification.
    k, nqx
        The position of that quantification, among so many distinct ones.
    valxj, valxj_r
        The levels that go left, and right.
    score, imp_measure, scoreimp
        Its impurity times `nobs`; its impurity; and how far its division lowers the score.
    switched
        1 if ``switch=1`` exchanged its children.
    wins
        The number of resamples that its predictor won, in a majestic tree.
    yhat, stop
        A leaf's prediction, and why it is one: "pure", "minnobs", "maxdepth", "maxdivide", "eps" or
        "empty side".
    """

    number: int
    parent: int | None
    nobs: int
    depth: int
    impfuncname: str
    score: float
    imp_measure: float
    scoreimp: float
    j: int | None = None
    k: int | None = None
    th: float | None = None
    nqx: int | None = None
    valxj: tuple[Any, ...] | None = None
    valxj_r: tuple[Any, ...] | None = None
    left: int | None = None
    right: int | None = None
    switched: int = 0
    wins: int | None = None
    yhat: Any = None
    stop: str | None = None
    _rows: NDArray[np.intp] = field(repr=False)
    _counts: NDArray[np.float64] = field(repr=False)
    _classes: tuple[str, ...] = field(repr=False)

    @property
    def set(self) -> NDArray[np.intp]:
        """The positions of its rows among those fitted, rising."""
        return np.sort(self._rows)

    @property
    def prob(self) -> pd.Series | None:
        """The share of each class in a leaf."""
        if not self._classes or self.stop is None:
            return None
        return pd.Series(self._counts / self.nobs, list(self._classes))


class NodeList(list[Node]):
    """The nodes, depth first from the root. It knows its `fit`, so that the plots can take it."""

    fit: DecTree


def list_nodes(fit: DecTree) -> NodeList:
    """The record of each node."""
    figures, nodes = fit.figures, fit.nodes
    order = np.argsort(fit.stops, kind="stable")  # the rows of a subtree then stand together
    starts = np.searchsorted(fit.stops[order], np.arange(len(nodes))).tolist()
    predictions = list(fit.response.categorical(fit.values)) if fit.ncaty else fit.values.tolist()
    columns = (
        fit.node_numbers,
        nodes.parent,
        figures.rows,
        nodes.depth,
        figures.score,
        fit.gains,
        figures.ending,
    )
    listed = NodeList()
    listed.fit = fit
    for at, (number, parent, rows, depth, score, gain, ending) in enumerate(
        zip(*(column.tolist() for column in columns), strict=True)
    ):
        node = Node(
            number=number,
            parent=parent if at else None,
            nobs=rows,
            depth=depth,
            impfuncname=fit.impfuncname,
            score=score,
            imp_measure=score / rows,
            scoreimp=gain,
            _rows=order[starts[at] : starts[at] + rows],
            _counts=figures.value[at],
            _classes=fit.response.levels,
            **({"yhat": predictions[at], "stop": ENDINGS[ending]} if ending else _division(fit, at)),
        )
        listed.append(node)
    return listed


def _division(fit: DecTree, at: int) -> dict[str, Any]:
    figures, split = fit.figures, fit.nodes.splits[at]
    low, high, threshold = int(split["low"]), int(split["high"]), float(figures.threshold[at])
    found: dict[str, Any] = {"j": int(split["column"]), "left": min(low, high), "right": max(low, high)}
    found |= {"switched": int(high < low), "wins": int(figures.wins[at]) or None}
    found["th"] = None if math.isnan(threshold) else threshold
    if figures.quantifications[at]:
        found |= {"k": int(figures.number[at]), "nqx": int(figures.quantifications[at])}
    variable = fit.schema.predictors[found["j"]]
    if variable.is_factor:
        names = variable.values or variable.levels
        sides = [tuple(names[level] for level in side.tolist()) for side in fit.nodes.level_sides(split)]
        found["valxj"], found["valxj_r"] = sides[::-1] if high < low else sides
    return found

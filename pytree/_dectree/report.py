"""What `dec_tree` prints: the result, the history of its divisions, and its records."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pytree._dectree.growth import ENDINGS
from pytree._dectree.settings import IMPURITIES
from pytree._r.layout import format_matrix, format_named
from pytree._r.numbers import format_each, format_number
from pytree._r.text import escape
from pytree._view.conditions import node_conditions
from pytree._view.wording import relation

if TYPE_CHECKING:
    from pytree._dectree.model import DecTree
    from pytree._dectree.records import Node

_DIGITS = 4
_MOST_LEVELS_SHOWN = 12
_REASONS = {
    "pure": "its response is constant",
    "minnobs": "it has no more than minnobs rows",
    "maxdepth": "it is at maxdepth",
    "maxdivide": "maxdivide divisions had been made",
    "eps": "the relative improvement is not above eps",
    "empty side": "one side would be empty",
}


@dataclass(frozen=True)
class Shown:
    """The levels of output that a call asked for."""

    print: int
    plot: int
    debug: int


def show(fit: DecTree) -> None:
    """Print and draw what the call asked for."""
    if fit.shown.debug:
        print(*(f"node[{at}] = {node}" for at, node in enumerate(fit.node)), sep="\n", end="\n\n")
    if fit.shown.print > 1:
        print("History", *_history(fit, detailed=fit.shown.print > 2), sep="\n", end="\n\n")
    if fit.shown.print:
        print(fit)
    if fit.shown.plot:
        fit.plot()


def result(fit: DecTree) -> str:
    """The tree, the importance of its predictors, and its fit."""
    omitted = f" ({len(fit.na_action)} left out for missing values)" if len(fit.na_action) else ""
    facts = f"n = {fit.n}{omitted}, leaves = {fit.nleaf}, depth = {fit.max_depth}"
    head = [fit.title, f"{facts}, score = {IMPURITIES[fit.impfuncname]}"]
    if fit.settings.majestic:
        head.append(_majestic_note(fit))
    if note := unfinished(fit):
        head.append(note)
    blocks = ["\n".join(head), _outline(fit)]
    if fit.nleaf > 1:
        used = fit.fimport[fit.fimport > 0].sort_values(ascending=False, kind="stable")
        blocks.append("Importance\n" + format_named(used.index, used, _DIGITS))
    if fit.ncaty:
        blocks.append("Observed (rows) by predicted (columns)\n" + format_matrix(fit.tab))
        blocks.append(format_matrix(fit.sct, digits=_DIGITS))
    names = ["tprecision", "macro_f1", "weighted_f1", "gini"] if fit.ncaty else ["cor"]
    lines = []
    for line in (names, ["mllh", "nparam", "aic", "bic"]):
        lines.append(", ".join(f"{name} = {_short(getattr(fit, name))}" for name in line))
    return "\n\n".join([*blocks, "\n".join(lines)])


def unfinished(fit: DecTree) -> str:
    """A note on the leaves that `maxdivide` left unsearched, if there are any."""
    rows = fit.figures.rows[fit.figures.ending == ENDINGS.index("maxdivide")].sum()
    if not rows:
        return ""
    return f"maxdivide={fit.settings.maxdivide} ended the growth before it reached the last {rows} rows"


def _short(value: float) -> str:
    return format_number(value, _DIGITS)


def _majestic_note(fit: DecTree) -> str:
    settings = fit.settings
    drawn = f", each with {settings.nxvar_m} of the {fit.nx} predictors" if settings.rf else ""
    return f"majestic: {settings.nrep_m} resamples of {settings.psample_m:g}% of a node{drawn}"


def _conditions(fit: DecTree) -> list[str]:
    """The condition that leads to each node, with a long list of levels cut short."""
    texts = ["root"] * len(fit.nodes)
    for node, condition in node_conditions(fit.view()).items():
        variable, more = fit.schema.predictors[condition.column], ""
        if condition.levels and len(condition.levels) > _MOST_LEVELS_SHOWN:
            more = f",... ({len(condition.levels)} levels)"
            condition = condition._replace(levels=condition.levels[:_MOST_LEVELS_SHOWN])
        texts[node] = escape(f"{variable.name} {relation(variable, condition)}{more}")
    return texts


def _outline(fit: DecTree) -> str:
    figures, view = fit.figures, fit.view()
    cells = [_conditions(fit), format_each(figures.rows), format_each(figures.score, _DIGITS)]
    if fit.ncaty:
        cells.append(list(map(escape, view.predicted_classes())))
        cells.append([f"({' '.join(map(str, row))})" for row in figures.value.astype(np.int64).tolist()])
    else:
        cells.append(format_each(fit.values))
    legend = "node), split, nobs, score, yhat" + (", (rows of each class)" if fit.ncaty else "")
    return f"{legend}\n      * denotes terminal node\n\n{fit.outline(*cells)}"


def _history(fit: DecTree, detailed: bool) -> Iterator[str]:
    conditions, count = _conditions(fit), 0
    for node in fit.node:
        if node.left is not None:
            count += 1
            scores = f"score {_short(node.score)} to {_short(max(node.score - node.scoreimp, 0))}"
            yield f"{count:4}. node {node.number} by {conditions[node.left]}: {scores}"
            if detailed:
                yield "      " + "; ".join(_details(fit, node))
        elif detailed:
            yield f"      node {node.number} is a leaf: {_REASONS[str(node.stop)]}"


def _details(fit: DecTree, node: Node) -> Iterator[str]:
    assert node.left is not None and node.right is not None
    yield f"{fit.node[node.left].nobs} rows left and {fit.node[node.right].nobs} right"
    yield f"relative improvement {_short(node.scoreimp / node.score)}"
    if node.wins:
        yield f"won {node.wins} of {fit.settings.nrep_m} resamples"
    elif node.k is not None and node.th is not None:
        yield f"quantification {node.k + 1} of {node.nqx}, cut at {_short(node.th)}"
    elif node.valxj:
        yield "the best of all subsets"
    if node.switched:
        yield "sides switched"

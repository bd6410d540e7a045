"""The long description of an rpart tree, node by node."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pytree._checks import number
from pytree._model import Printed, record
from pytree._r.layout import format_named
from pytree._r.numbers import format_each, format_numbers, r_round, signif
from pytree._r.text import pad
from pytree._rpart.candidates import COMPETITOR, level_ways
from pytree._rpart.report import checked_digits, count_line, cp_text
from pytree._view.box_text import in_rows

if TYPE_CHECKING:
    from pytree._rpart.model import Rpart

_WAYS = np.frombuffer(b" L-R", np.uint8)
_WIDEST_PADDED = 24


@record
class RpartSummary(Printed):
    """What an rpart tree's `summary` returns: R's text, which `print` and the prompt show."""

    text: str

    def __str__(self) -> str:
        return self.text


def summarise(fit: Rpart, cp: float, digits: int) -> RpartSummary:
    cp, digits = number("cp", cp), checked_digits(digits)
    blocks = [f"Call:\n{fit.call}\n  {count_line(fit)}", cp_text(fit, digits)]
    if (importance := fit.variable_importance) is not None:
        percent = np.rint(100 * importance.to_numpy() / importance.to_numpy().sum()).astype(np.intp)
        if percent.any():
            blocks.append(
                "Variable importance\n" + format_named(importance.index[percent > 0], percent[percent > 0])
            )
    return RpartSummary(text="\n\n".join([*blocks, *_node_blocks(fit, cp, digits)]) + "\n")


def _node_blocks(fit: Rpart, cp: float, digits: int) -> list[str]:
    nodes, numbers, sizes = fit.nodes, fit.number_texts(), fit.sizes.tolist()
    shown = np.flatnonzero((fit.complexity[nodes.parent] > cp) | (nodes.parent < 0))
    shown = shown[np.argsort(nodes.depth[shown], kind="stable")]  # which is by node number
    right, complexity = nodes.right.tolist(), fit.complexity.tolist()
    complexities = format_each(signif(fit.complexity[shown], digits), digits)
    lists = _SplitLists(fit, digits)
    blocks = []
    for node, written, fitted in zip(
        shown.tolist(), complexities, _predictions(fit, shown, digits), strict=True
    ):
        inner, name = right[node] != node, numbers[node]
        lines = [f"Node number {name}: {sizes[node]} observations", fitted]
        if inner and complexity[node] >= cp:
            lines[0] += f",    complexity param={written}"
        if inner and complexity[node] > cp:
            first, second = node + 1, right[node]
            sons = f"  left son={numbers[first]} ({sizes[first]} obs)"
            sons += f" right son={numbers[second]} ({sizes[second]} obs)"
            if rest := sizes[node] - sizes[first] - sizes[second]:
                sons += f", {rest} observations remain" if rest > 1 else ", 1 observation remains"
            lines += [sons, *lists.lines(node, sizes[node])]
        blocks.append("\n".join(lines))
    return blocks


def _predictions(fit: Rpart, shown: NDArray[np.intp], digits: int) -> list[str]:
    """The lines that say what each node predicts."""

    def written(values: NDArray[np.float64], form: str = f".{digits}g") -> list[str]:
        return [format(value, form) for value in values[shown].ravel().tolist()]

    if not (classes := fit.classes):
        values, risks = written(fit.values), written(fit.risks / fit.masses)
        if fit.method == "anova":
            return list(map("  mean={}, MSE={} ".format, values, risks))
        line = "  events={},  estimated rate={} , mean deviance={} "
        return list(map(line.format, written(fit.tallies[:, 0], ".7g"), values, risks))
    shares = fit.tallies[:, -1] / fit.masses[0]
    with np.errstate(invalid="ignore"):
        losses = written(fit.risks / (fit.masses[0] * shares))
    counts = in_rows(written(fit.tallies[:, :-1], "5g"), len(classes), " ")
    probabilities = in_rows(written(fit.probabilities, "5.3f"), len(classes), " ")
    names = pad(classes[code] for code in fit.values[shown].tolist())
    lines = "  predicted class={}  expected loss={}  P(node) ={}\n    class counts: {}\n   probabilities: {} "
    return list(map(lines.format, names, losses, written(shares), counts, probabilities))


class _SplitLists:
    """The text of each node's primary splits and surrogates."""

    def __init__(self, fit: Rpart, digits: int) -> None:
        candidates, names = fit.candidates, fit.schema.names
        self.digits, self.counts = digits, candidates.count.tolist()
        self.names, self.cuts = [names[column] for column in candidates.column.tolist()], _cuts(fit, digits)
        self.improve = signif(candidates.improve, digits)
        self.agree, self.adj = r_round(candidates.improve, 3), r_round(candidates.adj, 3)
        starts = np.searchsorted(candidates.node, np.arange(len(fit.nodes) + 1))
        self.starts = starts.tolist()
        self.middles = (starts[:-1] + 1 + candidates.per_node(COMPETITOR, len(fit.nodes))).tolist()

    def lines(self, node: int, rows: int) -> list[str]:
        own = slice(self.starts[node], self.middles[node])
        cells = zip(
            self._heads(own), format_numbers(self.improve[own], self.digits), self.counts[own], strict=True
        )
        lines = ["  Primary splits:"]
        lines += [f"{head} improve={improve}, ({rows - count} missing)" for head, improve, count in cells]
        own = slice(own.stop, self.starts[node + 1])
        if own.start < own.stop:
            agree, adj = (
                format_numbers(self.agree[own], self.digits),
                format_numbers(self.adj[own], self.digits),
            )
            lines.append("  Surrogate splits:")
            lines += map(
                "{} agree={}, adj={}, ({} split)".format, self._heads(own), agree, adj, self.counts[own]
            )
        return lines

    def _heads(self, own: slice) -> list[str]:
        cuts = self.cuts[own]
        cuts = pad(cuts) if max(map(len, cuts)) <= _WIDEST_PADDED else cuts
        return [f"      {name} {cut}" for name, cut in zip(pad(self.names[own]), cuts, strict=True)]


def _cuts(fit: Rpart, digits: int) -> list[str]:
    """Each split without its predictor's name."""
    candidates, predictors = fit.candidates, fit.schema.predictors
    thresholds, low_is_left = candidates.split["threshold"], candidates.low_is_left.tolist()
    texts, numeric = format_each(signif(thresholds, digits), digits), []
    for at, column in enumerate(candidates.column.tolist()):
        variable = predictors[column]
        if variable.is_factor:
            ways = level_ways(fit.nodes, candidates.split[at], low_is_left[at], len(variable.levels))
            texts[at] = f"splits as  {_WAYS[ways].tobytes().decode()},"
        else:
            numeric.append(at)
            if variable.is_time:
                texts[at] = variable.format_cut(thresholds[at])
    for at, cut in zip(numeric, pad(texts[at] for at in numeric), strict=True):
        texts[at] = f"< {cut} to the left, " if low_is_left[at] else f"< {cut} to the right,"
    return texts

"""An rpart tree as a list of rules, laid out as rpart.plot's ``rpart.rules`` does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice, flag
from pytree._frame.schema import Variable
from pytree._model import Printed, record
from pytree._r.numbers import format_numbers, r_round
from pytree._r.text import escape, pad
from pytree._rpart.report import checked_digits, require_rpart
from pytree._view.box_text import in_rows, rounding
from pytree._view.conditions import Condition, leaf_conditions

if TYPE_CHECKING:
    from pytree._rpart.model import Rpart

Column = tuple[str, list[str]]  # a heading, and a cell for each rule
Clause = list[str]  # the name, the operator, the first value, "to" and the last value


@record
class RpartRules(Printed):
    """What `rpart_rules` returns. It prints as in R, and `frame` has its cells, indexed by node number."""

    text: str
    frame: pd.DataFrame

    def __str__(self) -> str:
        return self.text


def rpart_rules(
    x: Rpart,
    style: str = "wide",
    cover: bool = False,
    nn: bool = False,
    roundint: bool = True,
    digits: int = 2,
    *,
    extra: int | str = "auto",
) -> RpartRules:
    """A rule for each leaf, in order of its prediction, as rpart.plot's ``rpart.rules`` gives them.

    Parameters
    ----------
    x
        A fit from `rpart`.
    style
        "wide" for a line to a rule, or "tall" for a line to a condition.
    cover, nn
        Whether to show each leaf's share of the weight, and its number.
    roundint
        Round up the cuts of a predictor whose values are all whole.
    digits
        The significant digits of numbers.
    extra
        4 shows the class and each class's probability, which "auto" does only for three classes or more.

    Examples
    --------
    >>> from pytree import datasets, rpart
    >>> rpart_rules(rpart("Kyphosis ~ Start", datasets.load("kyphosis")), cover=True)
     Kyphosis                    cover
         0.10 when Start >= 9      77%
         0.58 when Start <  9      23%
    """
    require_rpart("rpart_rules", x)
    style, digits = choice("style", style, ("wide", "tall")), checked_digits(digits)
    view, is_brief = x.view(), _is_brief(x, extra)
    order = _rule_order(x, view.leaves)
    leaves, paths = view.leaves[order], leaf_conditions(view)
    clauses = _clauses(x, [paths[at] for at in order], flag("roundint", roundint), digits)
    numbers = x.node_numbers[leaves]
    labels = np.array(x.number_texts(), object)[leaves].tolist() if flag("nn", nn) else []
    covers = [f"{100 * share:.0f}%" for share in view.share[leaves].tolist()] if flag("cover", cover) else []
    values = _value_columns(x, leaves, digits, is_brief)
    columns = [("nn", labels), *values, *_condition_columns(clauses, len(leaves)), ("  cover", covers)]
    columns = [(heading, cells) for heading, cells in columns if any(cells)]
    frame = pd.DataFrame(
        np.array([cells for _, cells in columns], object).T, numbers, [c[0] for c in columns]
    )
    if style == "tall":
        return RpartRules(text=_tall(values, clauses, labels, covers), frame=frame)
    padded = (pad(map(escape, [heading, *cells]), right=True) for heading, cells in columns)
    return RpartRules(text="\n".join(" " + " ".join(line) for line in zip(*padded, strict=True)), frame=frame)


def _is_brief(fit: Rpart, extra: Any) -> bool:
    """Whether the second class's probability stands for the whole prediction."""
    if extra != "auto" and not (fit.classes and extra == 4):
        raise ValueError(f"extra must be 'auto' or, for a classification tree, 4, not {extra!r}")
    return len(fit.classes) == 2 and extra == "auto"


def _rule_order(fit: Rpart, leaves: NDArray[np.intp]) -> NDArray[np.intp]:
    keys = [r_round(fit.values[leaves], 10)]
    if fit.classes:
        shares = r_round(fit.probabilities[leaves], 10)
        keys.insert(0, shares[:, 1] if len(fit.classes) == 2 else shares.max(axis=1))
    return np.lexsort(keys)


def _value_columns(fit: Rpart, leaves: NDArray[np.intp], digits: int, is_brief: bool) -> list[Column]:
    name, classes = "Surv" if fit.response.kind == "surv" else fit.response.name, fit.classes
    if not classes:
        return [(name, format_numbers(r_round(fit.values[leaves], 10), digits))]
    shares = r_round(fit.probabilities[leaves], 10)
    if is_brief:
        return [(name, [f"{share:.2f}" for share in shares[:, 1].tolist()])]
    cells = [f"{share:.2f}".removeprefix("0") for share in shares.ravel().tolist()]
    width = max(map(len, cells))
    if len(classes) != 2:
        cells = pad(cells, right=True)
    heading = "".join(f"{level[:width]:>{width}} " for level in classes)
    rows = [f"[{row}]" for row in in_rows(cells, len(classes), " ")]
    return [(name, [classes[code] for code in fit.values[leaves].tolist()]), (heading, rows)]


def _clauses(
    fit: Rpart, paths: Sequence[dict[int, Condition]], roundint: bool, digits: int
) -> list[dict[int, Clause]]:
    """For each predictor, the most used first, its clause in each rule that has one."""
    uses = Counter(column for path in paths for column in path)
    listed = [column for column in dict.fromkeys(fit.candidates.column.tolist()) if column in uses]
    view, clauses = fit.view(), []
    for column in sorted(listed, key=lambda column: -uses[column]):
        variable = fit.schema.predictors[column]
        own = {rule: path[column] for rule, path in enumerate(paths) if column in path}
        if variable.is_factor:
            levels = (" or ".join(variable.levels[at] for at in c.levels or ()) for c in own.values())
            cells = [["is", text, "", ""] for text in levels]
        else:
            cells = _ranges(variable, list(own.values()), rounding(view, column, roundint), digits)
        clauses.append({rule: [variable.name, *clause] for rule, clause in zip(own, cells, strict=True)})
    return clauses


def _ranges(
    variable: Variable, conditions: Sequence[Condition], kind: str | None, digits: int
) -> list[Clause]:
    if kind == "binary":
        return [["is", str(int(condition.upper is None)), "", ""] for condition in conditions]

    def written(bounds: list[float | None]) -> list[str]:
        cuts = np.array([bound for bound in bounds if bound is not None])
        numbers = format_numbers((np.ceil(cuts) if kind else cuts) + 10.0 ** -(digits + 8), digits)
        texts = map(variable.format_cut, cuts.tolist(), map(str.strip, numbers))
        return ["" if bound is None else next(texts) for bound in bounds]

    bounds = list(
        zip(written([c.lower for c in conditions]), written([c.upper for c in conditions]), strict=True)
    )
    has_interval = any(lower and upper for lower, upper in bounds)
    clauses = []
    for lower, upper in bounds:
        if lower and upper:
            clauses.append(["is", lower, "to", upper])
        elif lower:
            clauses.append([">=", "", "", lower] if has_interval else [">=", lower, "", ""])
        else:
            clauses.append(["< ", upper, "", ""])
    return clauses


def _condition_columns(clauses: Sequence[dict[int, Clause]], n_rules: int) -> list[Column]:
    columns: list[Column] = [("", ["when" if clauses else "null model"] * n_rules)]
    begun: set[int] = set()
    for own in clauses:
        rows = [["&" * (rule in begun), *own[rule]] if rule in own else [""] * 6 for rule in range(n_rules)]
        columns += [("", list(cells)) for cells in zip(*rows, strict=True)]
        begun |= own.keys()
    return columns


def _tall(
    values: list[Column], clauses: Sequence[dict[int, Clause]], labels: list[str], covers: list[str]
) -> str:
    (name, fitted), *shares = values
    tags = pad(f"[{label}] " for label in labels) or [""] * len(fitted)
    heads = [f"{tag}{name} is {value}" for tag, value in zip(tags, pad(fitted), strict=True)]
    top = ""
    for heading, rows in shares:
        top = f"{' ' * len(heads[0])}  {heading}\n"
        heads = list(map("{} {}".format, heads, rows))
    if covers:
        heads = list(map("{} with cover {}".format, heads, covers))
    indent = "\n" + " " * (4 + len(tags[0]))
    rules = []
    for rule, head in enumerate(heads):
        lines = [" ".join(filter(None, map(str.strip, own[rule]))) for own in clauses if rule in own]
        rules.append(indent.join([f"{head} {'when' if clauses else 'null model'}", *lines]))
    return top + "\n\n".join(rules)

"""What a forest prints, while it grows and afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pytree._forest.scores import Doubles, Scored, Scorer, divide
from pytree._r.layout import format_matrix
from pytree._r.numbers import format_number, r_round

if TYPE_CHECKING:
    from pytree._forest.model import Forest


def _rounded(value: float) -> str:
    return format_number(r_round(float(value), 2))


def _facts(fit: Forest) -> list[tuple[str, str]]:
    return [
        ("Type of random forest", fit.type),
        ("Number of trees", str(fit.ntree)),
        ("No. of variables tried at each split", str(fit.mtry)),
    ]


def _errors(results: Scored | None, test: bool) -> list[tuple[str, str]]:
    if results is None or results.scores is None or results.scores.errors is None:
        return []
    last = float(results.scores.errors[-1, 0])
    if results.scores.votes is not None:
        return [
            ("Test set error rate" if test else "OOB estimate of  error rate", f"{_rounded(100 * last)}%")
        ]
    error = ("Test set MSE", _rounded(last)) if test else ("Mean of squared residuals", format_number(last))
    return [error, ("% Var explained", _rounded(100 * results.rsq[-1]))]


def printout(fit: Forest) -> str:
    lines = ["", "Call:", f" {fit.call} ", *(f"{name:>36}: {value}" for name, value in _facts(fit)), ""]
    for results in (fit, fit.test):
        lines += [f"{name:>35}: {value}" for name, value in _errors(results, results is not fit)]
        if results is not None and (confusion := results.confusion) is not None:
            lines += ["Confusion matrix:", format_matrix(confusion)]
    if fit.coefs is not None:
        intercept, slope = map(format_number, fit.coefs.tolist())
        lines += ["  Bias correction applied:", f"  Intercept:  {intercept} ", f"      Slope:  {slope} "]
    return "\n".join(lines)


def card(fit: Forest) -> str:
    """The view in a notebook."""
    from pytree._export.html import card_html

    facts = dict([*_facts(fit)[1:], *_errors(fit, False)])
    facts |= {name.replace("% Var", "Test set % var"): value for name, value in _errors(fit.test, True)}
    tables = {"Confusion matrix": fit.confusion, "Test set confusion matrix": fit.test and fit.test.confusion}
    shown = {name: table for name, table in tables.items() if table is not None}
    return card_html(f"Random forest: {fit.type}", facts, shown, note=fit.call)


def print_trace(scorer: Scorer, done: int, every: int) -> None:
    """R's table of errors, for those of the latest trees that are due. `done` trees came before them."""
    curves = scorer.curves(latest=True)
    n_classes = scorer.settings.n_classes
    if not done:
        print(_class_heading(n_classes, len(curves)) if n_classes else _regression_heading(len(curves)))
    for at in range(-(done + 1) % every, len(curves[0]), every):
        errors = [curve[at] for curve in curves]
        line = _class_line(errors) if n_classes else _regression_line(errors, scorer.responses)
        print(f"{done + at + 1:{5 if n_classes else 4}d}{line}", flush=True)


def _class_heading(n_classes: int, sets: int) -> str:
    numbers = "".join(f"{number:7d}" for number in range(1, n_classes + 1))
    return f"ntree      OOB{numbers}" + f"|    Test{numbers}" * (sets - 1)


def _class_line(errors: Sequence[Doubles]) -> str:
    return ":" + "|".join(" " + "".join(f"{100 * rate:6.2f}%" for rate in rates) for rates in errors)


def _regression_heading(sets: int) -> str:
    return (
        "     |      Out-of-bag   |"
        + "       Test set    |" * (sets - 1)
        + "\nTree |"
        + "      MSE  %Var(y) |" * sets
    )


def _regression_line(errors: Sequence[Doubles], responses: Sequence[Doubles]) -> str:
    cells = (
        f" {mse:8.4g} {100 * divide(mse, np.var(response)):8.2f} |"
        for (mse,), response in zip(errors, responses, strict=False)
    )
    return " |" + "".join(cells)

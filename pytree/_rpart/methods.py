"""rpart's four methods: which one suits a response, and its parameters."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice, nearest, number, warn, whole
from pytree._formula.vector import listed
from pytree._frame.schema import Design, Variable
from pytree._frame.screening import screen_classes

Doubles = NDArray[np.float64]

METHODS = ("anova", "poisson", "class", "exp")
_IMPURITIES = ("gini", "information")
_RATE_ERRORS = ("deviance", "sqrt")


@dataclass(frozen=True, eq=False)
class Parameters:
    """A method's `parms`, checked. R numbers `split` and `method` from 1. No `loss` means 1 a mistake."""

    prior: Doubles | None = None
    loss: Doubles | None = None
    split: int | None = None
    shrink: float | None = None
    method: int | None = None


def choose_method(method: Any, design: Design) -> tuple[str, Design]:
    """The method, given or implied by the response, and the design with a response that suits it."""
    variable, values = design.schema.response, design.response
    assert variable is not None and values is not None
    implied = {"factor": "class", "ordered": "class", "surv": "exp", "matrix": "poisson"}
    method = implied.get(variable.kind, "anova") if method is None else choice("method", method, METHODS)
    name = f"the response {variable.name!r}"
    refuse_rows(np.isnan(values), design, f"{name} is missing", "leave na_action at its default to drop them")
    if design.offset is not None:
        refuse_rows(np.isnan(design.offset), design, "the offset is missing", "use na_action='omit'")
    if method == "exp" and variable.kind != "surv":
        raise ValueError(f"method='exp' needs a response such as Surv(time, status), not {variable.name!r}")
    if method == "poisson" and variable.is_factor:
        raise ValueError(f"method='poisson' needs counts, and {name} is a factor; use method='class'")
    if values.ndim == 2 and (method in ("anova", "class") or values.shape[1] != 2):
        raise ValueError(
            f"{name} has {values.shape[1]} columns, which method={method!r} cannot fit; give one column, "
            "or cbind(exposure, events) for method='poisson'"
        )
    if method == "class" and design.offset is not None:
        raise ValueError("an offset has no meaning for method='class'; remove it from the formula")
    if method == "class" and not variable.is_factor:
        classes = variable.vector(values).as_factor()
        screen_classes(variable.name, classes)
        schema = replace(design.schema, response=Variable.of(variable.name, classes, variable.expression))
        design = replace(design, schema=schema, response=classes.doubles().values)
    return method, design


def refuse_rows(bad: NDArray[np.bool_], design: Design, fault: str, remedy: str) -> None:
    if bad.any():
        rows = design.index[np.unique(bad.nonzero()[0])]
        raise ValueError(f"{fault} in rows {listed(rows.tolist())}; {remedy}")


def read_parameters(method: str, parms: Any, design: Design) -> Parameters:
    """Check the user's `parms`, and fill in the defaults."""
    parms = {} if parms is None else parms
    if not isinstance(parms, Mapping):
        raise TypeError(f"parms must be a dict such as {{'split': 'information'}}, not {reprlib.repr(parms)}")
    if method == "anova":
        if parms:
            warn("parms has no effect on a regression tree; for classes, pass method='class'")
        return Parameters()
    known = ("prior", "loss", "split") if method == "class" else ("shrink", "method")
    given = {}
    for name, value in parms.items():
        matches = [option for option in known if name and option.startswith(str(name))]
        if not matches:
            hint = nearest(name, known) or f" It takes {', '.join(map(repr, known))}."
            raise ValueError(f"parms has no entry {name!r} under method={method!r}.{hint}")
        if matches[0] in given:
            raise ValueError(f"parms names {matches[0]!r} twice; keep one of the entries")
        given[matches[0]] = value
    if method == "class":
        return _class_parameters(given, design)
    error = _numbered("parms['method']", given.get("method"), _RATE_ERRORS)
    shrink = 2 - error if given.get("shrink") is None else given["shrink"]
    if 0 < (shrink := number("parms['shrink']", shrink, low=0)) < 1e-100:
        raise ValueError(f"parms['shrink'] must be 0, for no shrinking, or at least 1e-100, not {shrink!r}")
    return Parameters(shrink=shrink, method=error)


def _numbered(argument: str, value: Any, options: Sequence[str]) -> int:
    """An option's number from 1. The number itself passes too, so that `fit.parms` can be given again."""
    if isinstance(value, str):
        return options.index(choice(argument, value, options)) + 1
    return 1 if value is None else whole(argument, value, 1, len(options))


def class_totals(design: Design, n_classes: int = 0) -> Doubles:
    """The weight of each class, up to the last that occurs or to `n_classes`."""
    assert design.response is not None
    classes = design.response.astype(np.intp)
    counts = np.bincount(classes, minlength=n_classes)
    if design.weights is None:
        return counts.astype(np.float64)
    totals = np.zeros(len(counts), np.longdouble)  # as R adds
    np.add.at(totals, classes, design.weights.astype(np.longdouble))
    return totals.astype(np.float64)


def _class_parameters(given: Mapping[str, Any], design: Design) -> Parameters:
    assert design.schema.response is not None
    totals, levels = class_totals(design), design.schema.response.levels
    prior, loss = (
        _class_table(name, given.get(name), ndim, design.schema.response, len(totals))
        for name, ndim in (("prior", 1), ("loss", 2))
    )
    size = max(len(table) for table in (totals, prior, loss) if table is not None)
    if prior is None:
        prior = np.r_[totals / totals.sum(), np.zeros(size - len(totals))]
    elif abs(prior.sum() - 1) > 1e-8:
        raise ValueError(f"parms['prior'] must sum to 1, not {prior.sum():.10g}; divide it by its sum")
    elif not (prior[: len(totals)] * totals).any():
        raise ValueError("parms['prior'] is 0 for every class that occurs; give one of them a share")
    if loss is not None:
        _check_loss(loss, len(prior), levels)
    return Parameters(prior, loss, _numbered("parms['split']", given.get("split"), _IMPURITIES))


def _check_loss(loss: Doubles, n_classes: int, levels: Sequence[str]) -> None:
    if len(loss) != n_classes:
        raise ValueError(f"parms['prior'] has {n_classes} classes, but parms['loss'] has {len(loss)}")
    if np.diagonal(loss).any():
        raise ValueError("parms['loss'] must be 0 on its diagonal, since a right answer loses nothing")
    if n_classes > 1 and not loss.any(axis=1).all():
        name = levels[int(loss.any(axis=1).argmin())]
        raise ValueError(f"parms['loss'] is 0 for every mistake on class {name!r}; give that row a cost")


def _class_table(name: str, value: Any, ndim: int, response: Variable, occurring: int) -> Doubles | None:
    """A prior or a loss, in level order. Labels that name the classes decide the order."""
    if value is None:
        return None
    argument, levels = f"parms[{name!r}]", response.levels
    if isinstance(value, Mapping) and ndim == 1:
        value = pd.Series(value)
    if isinstance(value, (pd.Series, pd.DataFrame)):
        value = value.to_numpy()[np.ix_(*(_level_order(argument, axis, response) for axis in value.axes))]
    table = nonnegative(argument, value)
    if table.shape not in ((occurring,) * ndim, (len(levels),) * ndim):
        wanted = "a share for each" if ndim == 1 else "a row (true) and a column (predicted) for each"
        raise ValueError(
            f"{argument} needs {wanted} of the {occurring} classes {listed(list(levels[:occurring]))}, "
            f"but has the shape {table.shape}"
        )
    return table


def _level_order(argument: str, labels: pd.Index, response: Variable) -> NDArray[np.intp]:
    for names in (response.values, response.levels):
        places = [names.index(label) for label in labels if label in names]
        if sorted(places) == list(range(len(labels))):
            return np.argsort(places)
    if isinstance(labels, pd.RangeIndex):
        return np.arange(len(labels))
    raise ValueError(
        f"{argument} is labelled {listed(labels.tolist())}, but the classes are "
        f"{listed(list(response.levels))}; use those labels, or a plain list in that order"
    )


def nonnegative(argument: str, value: Any) -> Doubles:
    """A copy of `value` as an array of finite numbers, none below 0."""
    try:
        table = np.array(value, np.float64, order="C")
    except (TypeError, ValueError):
        raise ValueError(f"{argument} must hold numbers, not {reprlib.repr(value)}") from None
    if not (np.isfinite(table) & (table >= 0)).all():
        raise ValueError(f"{argument} must hold finite numbers, none negative, not {reprlib.repr(value)}")
    return table

"""The table of what a formula may call. Each `np.` name is listed here, and is never an attribute look-up."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._formula import limits, operators, transforms
from pytree._formula.transforms import flag, mean, number, whole
from pytree._formula.vector import Vector, factor_of, level_label
from pytree._r.numbers import quantile, r_round, signif

Doubles = NDArray[np.float64]

CONSTANTS: dict[str, float | bool] = {
    **{"T": True, "F": False, "pi": math.pi},
    **{"np.pi": math.pi, "np.e": math.e, "np.inf": math.inf, "np.nan": math.nan},
}


@dataclass(frozen=True)
class Function:
    """An entry of the table.

    Attributes
    ----------
    run
        Takes and returns vectors. If its first parameter is `state`, it learns from the training rows.
    rows
        How many of its leading parameters may have a value for each row. The rest are constants.
    summary
        Whether it pools the rows. Its result is then remembered from training.
    restricted
        Whether it is a function of one number that may be undefined there, as the log of -1 is.
    """

    run: Callable[..., Vector]
    rows: int = 1
    summary: bool = False
    restricted: bool = False

    @cached_property
    def learns(self) -> bool:
        """Whether it takes a `State`."""
        return "state" in inspect.signature(self.run).parameters

    @cached_property
    def signature(self) -> inspect.Signature:
        """The parameters that a formula may give, in lower case and with "_" for R's "."."""
        return inspect.Signature(list(inspect.signature(self.run).parameters.values())[self.learns :])


def _each(apply: Callable[[Doubles], Any]) -> Function:
    return Function(lambda x: Vector(apply(x.numbers("x"))), restricted=True)


def _pair(apply: Callable[[Doubles, Doubles], Any]) -> Function:
    return Function(lambda x, y: Vector(apply(x.numbers("x"), y.numbers("y"))), rows=2)


def _test(apply: Callable[[Doubles], Any]) -> Function:
    return Function(lambda x: Vector(apply(x.single("x").values).astype(np.float64), "boolean"))


def _rounding(apply: Callable[[Doubles, int], Any], default: int) -> Function:
    return Function(
        lambda x, digits=None: Vector(apply(x.numbers("x"), whole("digits", digits, default, -308, 308)))
    )


def _special(name: str) -> Function:
    def run(x: Vector) -> Vector:
        from scipy import special

        return Vector(getattr(special, name)(x.numbers("x")))

    return Function(run, restricted=True)


def _log(x: Vector, base: Vector | None = None) -> Vector:
    values, radix = x.numbers("x"), number("base", base, math.e)
    exact = {math.e: np.log, 10: np.log10, 2: np.log2}.get(radix)
    return Vector(exact(values) if exact else np.log(values) / np.log(radix))


def _pooled(vectors: tuple[Vector, ...]) -> Vector:
    """R's `c`."""
    if not vectors:
        return Vector(np.empty(0))
    if len(vectors) == 1:
        return vectors[0].single("each value")
    if all(vector.text and len(vector) == len(vector.levels) == 1 for vector in vectors):
        return factor_of(np.arange(len(vectors)), [vector.levels[0] for vector in vectors], text=True)
    united = operators.unite(vectors)
    return united[0].holding(np.concatenate([vector.values for vector in united]))


def _parallel(plain: Any, skipping: Any) -> Function:
    def run(*values: Vector, na_rm: Vector | None = None) -> Vector:
        if not values:
            raise ValueError("it needs at least one value")
        united = operators.unite(values)
        columns = [vector.numbers("each value") for vector in united]
        return united[0].holding(reduce(skipping if flag("na.rm", na_rm) else plain, columns))

    return Function(run)


def _summarise(apply: Callable[[Doubles], Any], x: Vector, skip: bool, dated: bool) -> Vector:
    values = x.numbers("x")
    present = values[~np.isnan(values)]
    known = len(present) and (skip or len(present) == len(values))
    result = np.array(apply(present) if known else np.nan, dtype=np.float64, ndmin=1)
    return x.holding(result) if dated and x.kind != "boolean" else Vector(result)


def _summary(apply: Callable[[Doubles], Any], dated: bool = False, skip: bool = False) -> Function:
    """A summary of one vector. If `dated`, that of dates is a date."""
    return Function(
        lambda x, *, na_rm=None: _summarise(apply, x, flag("na.rm", na_rm, skip), dated), summary=True
    )


def _pooling(apply: Callable[[Doubles], Any], dated: bool = False) -> Function:
    """A summary of all its arguments together."""
    return Function(
        lambda *values, na_rm=None: _summarise(apply, _pooled(values), flag("na.rm", na_rm), dated),
        summary=True,
    )


def _quantile(whole_share: float, skip: bool) -> Function:
    def run(x: Vector, probs: Vector | None = None, na_rm: Vector | None = None) -> Vector:
        shares = np.linspace(0, 1, 5) if probs is None else probs.numbers("probs") / whole_share
        if not ((shares >= 0) & (shares <= 1)).all():
            raise ValueError(f"probs must be from 0 to {whole_share:g}")
        if np.isnan(x.values).any() and not flag("na.rm", na_rm, skip):
            raise ValueError("x has missing values; add na.rm = TRUE")
        return _summarise(lambda values: quantile(values, shares), x, True, True)

    return Function(run, summary=True)


def _variance(values: Doubles) -> float:
    return float(np.square(values - mean(values)).sum(dtype=np.longdouble) / (len(values) - 1))


def _total(values: Doubles) -> float:
    return float(values.sum(dtype=np.longdouble))


def _unique(x: Vector) -> Vector:
    first = np.unique(x.single("x").values, return_index=True)[1]
    return x.holding(x.values[np.sort(first)])


def _steps(start: float, stop: float, step: float) -> Vector:
    count = (stop - start) / step if step else -1
    if not count >= 0:
        raise ValueError("by must lead from the first number to the last")
    limits.check("the length of the range", count + 1, limits.CONSTANT_VALUES, "compare with its two ends")
    # R allows for rounding, so that seq(0, 0.3, 0.1) reaches its end and does not pass it.
    values = start + step * np.arange(int(count + 1e-10) + 1)
    return Vector(np.minimum(values, stop) if step > 0 else np.maximum(values, stop))


def _seq(from_: Vector, to: Vector, by: Vector | None = None, length_out: Vector | None = None) -> Vector:
    start, stop = number("the start", from_), number("the end", to)
    if length_out is None:
        return _steps(start, stop, number("by", by, 1.0 if stop >= start else -1.0))
    if by is not None:
        raise ValueError("give by or length.out, not both")
    return Vector(np.linspace(start, stop, whole("length.out", length_out, 0, 0, limits.CONSTANT_VALUES)))


def _as_character(x: Vector) -> Vector:
    factor = x.as_factor()
    return factor_of(factor.codes(), list(map(level_label, factor.levels)), text=True)


def _as_logical(x: Vector) -> Vector:
    values = x.numbers("x")
    return operators.truth(values != 0, np.isnan(values))


def _xor(x: Vector, y: Vector) -> Vector:
    return operators.compare("!=", _as_logical(x), _as_logical(y))


def _interaction(*factors: Vector, sep: Vector | None = None) -> Vector:
    """A level for each combination, with the first factor's varying fastest."""
    if not factors or not (sep is None or (sep.text and len(sep) == 1)):
        raise ValueError("it needs at least one factor, and one string as sep")
    between, result = "." if sep is None else sep.levels[0], factors[0].as_factor()
    for factor in map(Vector.as_factor, factors[1:]):
        count = len(result.levels)
        limits.check("the number of combinations", count * len(factor.levels), limits.PRODUCTS)
        firsts, seconds = (list(map(level_label, each.levels)) for each in (result, factor))
        labels = [first + between + second for second in seconds for first in firsts]
        result = factor_of(Vector(result.values + count * factor.values).codes(), labels)
    return result


def _cbind(*columns: Vector) -> Vector:
    if not columns:
        raise ValueError("it needs at least one column")
    return transforms.matrix([column.numbers("each column") for column in columns])


def _clip(x: Vector, a_min: Vector | None, a_max: Vector | None) -> Vector:
    low = -np.inf if a_min is None else a_min.numbers("the lower end")
    return Vector(np.clip(x.numbers("x"), low, np.inf if a_max is None else a_max.numbers("the upper end")))


_MATHEMATICS: dict[str, Any] = {
    **{"abs": np.abs, "sqrt": np.sqrt, "exp": np.exp, "expm1": np.expm1, "sign": np.sign},
    **{"log2": np.log2, "log10": np.log10, "log1p": np.log1p, "floor": np.floor, "trunc": np.trunc},
    **{"sin": np.sin, "cos": np.cos, "tan": np.tan, "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh},
}
_INVERSES: dict[str, Any] = {
    **{"sin": np.arcsin, "cos": np.arccos, "tan": np.arctan},
    **{"sinh": np.arcsinh, "cosh": np.arccosh, "tanh": np.arctanh},
}
_NUMPY_SUMMARIES: dict[str, tuple[Any, bool]] = {
    **{"mean": (mean, True), "median": (np.median, True), "min": (np.min, True), "max": (np.max, True)},
    **{"sum": (_total, False), "prod": (np.prod, False), "var": (np.var, False), "std": (np.std, False)},
}

FUNCTIONS: dict[str, Function] = {
    "(": Function(lambda x: x),
    ":": Function(lambda from_, to: _seq(from_, to), rows=0),
    "%in%": Function(operators.is_in),
    "I": Function(lambda x: x),
    "c": Function(lambda *values: _pooled(values), summary=True),
    "seq": Function(_seq, rows=0),
    "cbind": Function(_cbind),
    "ifelse": Function(operators.ifelse, rows=3),
    "xor": Function(_xor, rows=2),
    "pmin": _parallel(np.minimum, np.fmin),
    "pmax": _parallel(np.maximum, np.fmax),
    "is.na": _test(np.isnan),
    "is.finite": _test(np.isfinite),
    "is.infinite": _test(np.isinf),
    # Conversions, and functions that learn
    "factor": Function(transforms.factor),
    "as.factor": Function(lambda state, x: x if x.is_factor and not x.text else transforms.factor(state, x)),
    "ordered": Function(transforms.ordered),
    "droplevels": Function(lambda state, x: transforms.factor(state, x)),
    "relevel": Function(transforms.relevel),
    "interaction": Function(_interaction),
    "as.numeric": Function(transforms.as_numeric),
    "as.integer": Function(transforms.as_integer),
    "as.character": Function(_as_character),
    "as.logical": Function(_as_logical),
    "as.Date": Function(transforms.as_date),
    "cut": Function(transforms.cut),
    "scale": Function(transforms.scale),
    "poly": Function(transforms.poly),
    "bs": Function(transforms.bs),
    "Surv": Function(transforms.surv, rows=3),
    # Mathematics
    **{prefix + name: _each(apply) for name, apply in _MATHEMATICS.items() for prefix in ("", "np.")},
    **{prefix + name: _each(apply) for name, apply in _INVERSES.items() for prefix in ("a", "np.arc")},
    "log": Function(_log, restricted=True),
    "ceiling": _each(np.ceil),
    "round": _rounding(r_round, 0),
    "signif": _rounding(signif, 6),
    "atan2": _pair(np.arctan2),
    "gamma": _special("gamma"),
    "lgamma": _special("gammaln"),
    "plogis": _special("expit"),
    "qlogis": _each(lambda p: np.log(p / (1 - p))),
    "np.log": _each(np.log),
    "np.exp2": _each(np.exp2),
    "np.cbrt": _each(np.cbrt),
    "np.square": _each(np.square),
    "np.round": Function(
        lambda x, decimals=None: Vector(x.numbers("x").round(whole("decimals", decimals, 0, -308, 308)))
    ),
    "np.power": _pair(np.power),
    "np.mod": _pair(np.mod),
    "np.hypot": _pair(np.hypot),
    "np.clip": Function(_clip, rows=3),
    # Summaries
    "mean": _summary(mean, dated=True),
    "median": _summary(np.median, dated=True),
    "var": _summary(_variance),
    "sd": _summary(lambda values: np.sqrt(_variance(values))),
    "IQR": _summary(lambda values: np.diff(quantile(values, [0.25, 0.75]))),
    "mad": _summary(lambda values: 1.4826 * np.median(np.abs(values - np.median(values)))),
    "min": _pooling(np.min, dated=True),
    "max": _pooling(np.max, dated=True),
    "range": _pooling(lambda values: [values.min(), values.max()], dated=True),
    "sum": _pooling(_total),
    "prod": _pooling(np.prod),
    "quantile": _quantile(1, skip=False),
    "length": Function(lambda x: Vector(np.array([float(len(x))])), summary=True),
    "unique": Function(_unique, summary=True),
    **{f"np.{name}": _summary(*entry) for name, entry in _NUMPY_SUMMARIES.items()},
    **{f"np.nan{name}": _summary(*entry, skip=True) for name, entry in _NUMPY_SUMMARIES.items()},
    "np.nanquantile": _quantile(1, skip=True),
    "np.percentile": _quantile(100, skip=False),
    "np.nanpercentile": _quantile(100, skip=True),
}
_TWINS = {
    **{"C": "factor", "as.ordered": "ordered", "as.double": "as.numeric", "np.absolute": "abs"},
    **{"np.ceil": "ceiling", "np.arctan2": "atan2", "np.where": "ifelse", "np.isin": "%in%"},
    **{"np.minimum": "pmin", "np.maximum": "pmax", "np.quantile": "quantile", "np.isnan": "is.na"},
    **{"np.isfinite": "is.finite", "np.isinf": "is.infinite"},
    **{"splines::bs": "bs", "stats::poly": "poly", "survival::Surv": "Surv"},
}
FUNCTIONS.update({twin: FUNCTIONS[name] for twin, name in _TWINS.items()})

"""The formula's arithmetic in SQL, with NumPy's answers where the engines would raise or give NULL."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from pytree._export.sql.dialects import Dialect, NoSqlForm, defined, double

_PLAIN = {
    **{name: name.upper() + "({0})" for name in ("abs", "floor", "trunc", "atan", "sinh", "cosh", "tanh")},
    **{"ceiling": "CEIL({0})", "ceil": "CEIL({0})", "absolute": "ABS({0})", "asinh": "ASINH({0})"},
    **{name: f"CASE WHEN ABS({{0}}) <= 1 THEN {name.upper()}({{0}}) END" for name in ("asin", "acos")},
    **{
        name: f"CASE WHEN ABS({{0}}) < {{inf}} THEN {name.upper()}({{0}}) END"
        for name in ("sin", "cos", "tan")
    },
    "acosh": "CASE WHEN {0} >= 1 THEN ACOSH({0}) END",
    "atanh": "CASE WHEN ABS({0}) < 1 THEN ATANH({0}) WHEN ABS({0}) = 1 THEN {0} * {inf} END",
    "sign": double("SIGN({0})"),
    "sqrt": "CASE WHEN {0} >= 0 THEN SQRT({0}) END",
    "square": "POWER({0}, 2)",
    "log": "CASE WHEN {0} > 0 THEN LN({0}) WHEN {0} = 0 THEN -{inf} END",
    "exp": "CASE WHEN {0} > 709.782712893384e0 THEN {inf} WHEN {0} < -745.13e0 THEN 0 ELSE EXP({0}) END",
    # To the even neighbour at a half; the engines' ROUND differ from each other there.
    "rint": "(FLOOR({0}) + CASE WHEN {0} - FLOOR({0}) = 0.5e0 THEN FLOOR({0}) - 2 * FLOOR({0} / 2)"
    " WHEN {0} - FLOOR({0}) > 0.5e0 THEN 1 ELSE 0 END)",
    "atan2": "ATAN2({0}, {1})",
    "hypot": "SQRT(POWER({0}, 2) + POWER({1}, 2))",
}
_LONGEST = 200_000


def bounded(sql: str) -> str:
    """Guards repeat their argument, so nested ones grow fast."""
    if len(sql) > _LONGEST:
        raise NoSqlForm(f"it would take over {_LONGEST:,} characters")
    return sql


class Mathematics:
    """Functions of pieces of SQL that are numbers. A `known` argument is its value, if it is constant."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.number, self.inf = dialect, dialect.number, dialect.number(math.inf)
        self.composed: dict[str, Callable[..., str]] = {
            "log2": lambda x: self.log(x, 2),
            "log10": lambda x: self.log(x, 10),
            "log1p": self.log1p,
            "expm1": self.expm1,
            "exp2": lambda x: self.power("2e0", x, None),
            "plogis": lambda x: f"(1 / (1 + {self.call('exp', f'(-{x})')}))",
            "qlogis": self.logit,
        }

    def has(self, name: str) -> bool:
        return name in _PLAIN or name in self.composed

    def call(self, name: str, *arguments: str) -> str:
        if name in self.composed:
            return self.composed[name](*arguments)
        return _PLAIN[name].format(*arguments, inf=self.inf)

    def run(self, operator: str, operands: Sequence[str]) -> str:
        """A sum, a difference or a product."""
        return defined(f" {operator} ".join(operands))

    def divide(self, a: str, b: str, known: float | None) -> str:
        if known:
            return defined(f"{a} / {b}")
        by_zero = f"{a} * {self.inf} * ATAN2({b}, -1)"  # the angle has the sign of the zero
        return defined(by_zero if known == 0 else f"CASE WHEN {b} = 0 THEN {by_zero} ELSE {a} / {b} END")

    def power(self, a: str, b: str, known: float | None) -> str:
        if known == 0.5:
            return self.call("sqrt", a)
        if known is not None and known > 0 and known % 1 == 0:
            return f"POWER({a}, {b})"
        odd = f"{b} - 2 * FLOOR({b} / 2) = 1"
        return (
            f"CASE WHEN {a} = 1 OR {b} = 0 THEN 1"
            f" WHEN {a} = 0 AND {b} < 0 THEN {self.inf} * CASE WHEN {odd} THEN ATAN2({a}, -1) ELSE 1 END"
            f" WHEN {a} < 0 AND {b} <> FLOOR({b}) THEN CASE WHEN {a} = -{self.inf} THEN POWER(-{a}, {b}) END"
            f" ELSE POWER({a}, {b}) END"
        )

    def modulo(self, a: str, b: str, known: float | None) -> str:
        if _is_round(known):
            return defined(f"{a} - {b} * FLOOR({a} / {b})")
        rest = self._remainder(a, b)
        return f"({rest} + CASE WHEN SIGN({rest}) = -SIGN({b}) THEN {b} ELSE 0 END)"

    def quotient(self, a: str, b: str, known: float | None) -> str:
        if _is_round(known):
            return f"CASE WHEN ABS({a}) < {self.inf} THEN FLOOR({a} / {b}) END"
        rest = self._remainder(a, b)
        whole = f"FLOOR(({a} - {rest}) / {b} + 0.5e0) - CASE WHEN SIGN({rest}) = -SIGN({b}) THEN 1 ELSE 0 END"
        return f"CASE WHEN {b} = 0 THEN {self.divide(a, b, 0)} ELSE {whole} END"

    def _remainder(self, a: str, b: str) -> str:
        if self.dialect.covers("postgres"):
            raise NoSqlForm(
                "PostgreSQL has no exact remainder of doubles, so the divisor must be a whole constant "
                "unless dialect is 'sqlite' or 'duckdb'"
            )
        return defined(f"CASE WHEN {b} <> 0 THEN MOD({a}, {b}) END")

    def log(self, x: str, base: float) -> str:
        natural = self.call("log", x)
        if base == math.e:
            return natural
        divisor = math.log(base) if base > 0 else -math.inf if base == 0 else math.nan
        ratio = self.divide(natural, self.number(divisor), divisor)
        if base not in (2, 10):
            return ratio
        # A ratio of logarithms can just miss the whole answer for 1000, which floor() would show.
        whole = f"FLOOR(LN({x}) / {self.number(divisor)} + 0.5e0)"
        exact = f"CASE WHEN POWER({base:g}e0, {whole}) = {x} THEN {whole} END"
        return f"COALESCE(CASE WHEN {x} > 0 AND {x} < 1e307 THEN {exact} END, {ratio})"

    def log1p(self, x: str) -> str:
        series = f"{x} * (1 - {x} * (0.5e0 - {x} / 3))"
        return f"CASE WHEN ABS({x}) < 1e-4 THEN {series} ELSE {self.call('log', f'(1 + {x})')} END"

    def expm1(self, x: str) -> str:
        series = f"{x} * (1 + {x} * (0.5e0 + {x} / 6))"
        return f"CASE WHEN ABS({x}) < 1e-4 THEN {series} ELSE {self.call('exp', x)} - 1 END"

    def logit(self, x: str) -> str:
        return self.call("log", self.divide(x, f"(1 - {x})", None))

    def round_as_r(self, x: str, places: int) -> str:
        """The nearer of the two candidates as doubles, and the even one in a tie."""
        if not places:
            return self.call("rint", x)
        scale = self.number(10.0**places if places > 0 else 1 / 10.0**-places)
        low = f"FLOOR(ABS({x}) * {scale})"
        down, up = f"{low} / {scale}", f"CEIL(ABS({x}) * {scale}) / {scale}"
        lean = f"(ABS({x}) - {down}) - ({up} - ABS({x}))"
        rises = f"{lean} > 0 OR {lean} = 0 AND {low} <> 2 * FLOOR({low} / 2)"
        precise = self.number(2.0 ** min(math.floor((15 - places) / math.log10(2) + 0.5), 1023))
        return (
            f"CASE WHEN ABS({x}) >= {precise} THEN {x} WHEN {rises} THEN SIGN({x}) * {up}"
            f" ELSE SIGN({x}) * {down} END"
        )

    def round_as_numpy(self, x: str, places: int) -> str:
        scale, (there, back) = self.number(10.0 ** abs(places)), "*/" if places >= 0 else "/*"
        return f"({self.call('rint', f'({x} {there} {scale})')} {back} {scale})"

    def extreme(self, sign: str, values: Sequence[str], skip_missing: bool) -> str:
        """The value that is `sign` all the others. The engines' own functions differ over NULL."""
        cases = ""
        for at, value in enumerate(values):
            beats = [
                f"({other} IS NULL OR {value} {sign} {other})" if skip_missing else f"{value} {sign} {other}"
                for other in (*values[:at], *values[at + 1 :])
            ]
            cases = bounded(f"{cases} WHEN {' AND '.join([f'{value} IS NOT NULL', *beats])} THEN {value}")
        return double(f"CASE{cases} END")

    def polynomial(self, x: str, degree: int, state: dict[str, Any]) -> str:
        """One column of an orthogonal `poly`, by its three-term recurrence."""
        centres, norms = state["alpha"], state["norms2"]
        before, last = "1", f"({x} - {self.number(centres[0])})"
        for k in range(1, degree):
            step = f"({x} - {self.number(centres[k])}) * {last}"
            before, last = last, bounded(f"({step} - {self.number(norms[k] / norms[k - 1])} * {before})")
        return defined(f"{last} / {self.number(math.sqrt(norms[degree]))}")


def _is_round(divisor: float | None) -> bool:
    """Whether its multiples are exact, so that a remainder can be had by division."""
    return divisor is not None and 0 < abs(divisor) < 2**40 and divisor * 1024 % 1 == 0

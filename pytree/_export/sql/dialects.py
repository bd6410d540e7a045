"""Names, literals and columns as SQLite, DuckDB and PostgreSQL read them.

Every piece of SQL in this package can stand beside any operator without more brackets. A number is a
double that is NULL wherever pytree's would be NaN.
"""

from __future__ import annotations

import math
from decimal import Decimal

from pytree._checks import choice

try:
    from sqlglot import exp
except ImportError as error:
    raise ImportError("to_sql() needs sqlglot; run: pip install sqlglot") from error

# SQLite would take the words TRUE and FALSE for columns of those names.
TRUE, FALSE = "(1 = 1)", "(1 = 0)"
_NAMES = {"sqlite": "sqlite", "duckdb": "duckdb", "postgres": "postgres", "postgresql": "postgres"}
_MICROSECONDS = {
    # strftime rounds to milliseconds, so the fraction of a second is cut out and read apart.
    "sqlite": "strftime('%s', substr({0}, 1, 19) || ltrim(substr({0}, 20), '.0123456789')) * 1000000"
    " + ROUND(CAST('0' || substr({0}, 20) AS REAL) * 1000000)",
    "duckdb": "epoch_us({0})",
    "postgres": "EXTRACT(EPOCH FROM {0}) * 1000000",
}
_TINY, _LIFT = 1e-200, 2.0**450


class NoSqlForm(ValueError):
    """Why a part of the formula cannot be written."""


def double(sql: str) -> str:
    """A value as a double, since the engines divide integers and decimals in other ways."""
    return f"CAST({sql} AS DOUBLE PRECISION)"


def defined(sql: str) -> str:
    """NULL in place of NaN, which DuckDB and PostgreSQL rank above every number."""
    return f"NULLIF({sql}, 'NaN')"


def digits(value: float) -> str:
    """A finite number in a form that each engine reads back to the same bits."""
    if 0 < abs(value) < _TINY:  # SQLite reads these in two steps, which round twice
        return f"({double(digits(value * _LIFT))} / {digits(_LIFT)})"
    text = repr(value)
    # SQLite's reading errs a little, which tips the shortest form if it lies almost between two doubles.
    if abs(float(Decimal(text) - Decimal(value))) > 0.45 * math.ulp(math.nextafter(value, 0)):
        text = f"{value:.17e}"
    return text if "e" in text else text.removesuffix(".0") + "e0"  # DuckDB reads 0.1 as a decimal


class Dialect:
    """One engine's SQL, or for a `name` of None the SQL that all three share."""

    def __init__(self, name: str | None, table: str | None) -> None:
        spelling = name.lower() if isinstance(name, str) else name
        self.name = None if name is None else _NAMES[choice("dialect", spelling, _NAMES)]
        if not (table is None or (isinstance(table, str) and table)):
            raise TypeError(f"table must be the name or alias of a table, not {table!r}")
        self.table = table and _checked(table)

    def covers(self, name: str) -> bool:
        """Whether the SQL must run on this engine."""
        return self.name in (None, name)

    def text(self, value: str) -> str:
        return exp.Literal.string(_checked(value)).sql(self.name)

    def number(self, value: float) -> str:
        if math.isfinite(value):
            text = digits(float(value))
            return f"({text})" if text[0] == "-" else text
        if math.isnan(value):
            return double("NULL")
        sign = "-" if value < 0 else ""
        spelt, overflowing = double(f"'{sign}Infinity'"), f"({sign}9e999)"
        if self.name is None:  # SQLite reads the word as 0, and the others never reach the number
            return f"COALESCE(NULLIF({spelt}, 0), {overflowing})"
        return overflowing if self.name == "sqlite" else spelt

    def column(self, name: str, kind: str) -> str:
        """A column that holds this kind of variable: as text for a factor, and otherwise as a number."""
        column = exp.column(_checked(name), self.table, quoted=True).sql(self.name)
        if kind == "numeric":
            return double(column) if self.name == "sqlite" else defined(double(column))
        if kind == "boolean":
            return double(f"CAST({column} AS INTEGER)")
        if kind not in ("date", "duration"):
            return f"CAST({column} AS TEXT)"
        if kind == "duration" and self.name == "sqlite":
            raise NoSqlForm("SQLite has no type for durations")
        if self.name is None:
            raise NoSqlForm(f"each engine has its own {kind}s, so name yours, as in dialect='duckdb'")
        ticks, day = double(_MICROSECONDS[self.name].format(column)), "86400e6"
        whole = f"FLOOR({ticks} / {day})"
        return f"({whole} + ({ticks} - {whole} * {day}) / {day})"


def _checked(text: str) -> str:
    if "\0" in text:
        raise NoSqlForm(f"SQL cannot hold the NUL character in {text!r}")
    return text

"""R's arithmetic, comparisons and logic on vectors. A missing value stays missing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._formula import dates
from pytree._formula.levels import match
from pytree._formula.vector import Vector, drop_unused, factor_of, level_label, listed
from pytree._r.text import collation_key

_ARITHMETIC: dict[str, Any] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide},
    **{"^": np.power, "%%": np.mod, "%/%": np.floor_divide},
}
_COMPARISONS: dict[str, Any] = {
    **{"==": np.equal, "!=": np.not_equal, "<": np.less},
    **{"<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
}


def truth(holds: NDArray[Any], missing: NDArray[Any]) -> Vector:
    """A boolean vector, with NaN where `missing`."""
    return Vector(np.where(missing, np.nan, holds), "boolean")


def unite(vectors: Sequence[Vector]) -> list[Vector]:
    """The vectors on one scale: dates if any is, or else factors of the same levels if any is a factor."""
    vectors = [vector.single("each value") for vector in vectors]
    time = next((vector for vector in vectors if vector.kind in ("date", "duration")), None)
    if time is not None:
        return [time.holding(_days(vector, time)) for vector in vectors]
    if any(vector.is_factor for vector in vectors):
        factors = [vector.as_factor() for vector in vectors]
        pooled = list(dict.fromkeys(level for factor in factors for level in factor.levels))
        text = all(factor.text or not factor.levels for factor in factors)
        shared = factor_of(np.empty(0, np.intp), pooled, text=text)
        return [shared.holding(factor.look_up(match(factor.levels, shared.levels))) for factor in factors]
    booleans = all(vector.kind == "boolean" for vector in vectors)
    return [Vector(vector.values, "boolean" if booleans else "numeric") for vector in vectors]


def _days(vector: Vector, time: Vector) -> NDArray[np.float64]:
    if vector.is_factor and time.kind == "date":
        return vector.look_up(dates.parse(vector.levels, time.zone))
    if vector.kind == time.kind and bool(vector.zone) != bool(time.zone):
        raise ValueError("it mixes dates with and without a time zone; make them agree with .dt.tz_localize")
    return vector.numbers("what goes with a duration")


def arithmetic(operator: str, left: Vector, right: Vector) -> Vector:
    """One step of arithmetic in doubles. Dates and durations count in days."""
    kinds = (left.kind, right.kind)
    if operator == "-" and "date" in kinds and (kinds == ("date", "date") or left.text or right.text):
        left, right = unite([left, right])
        return Vector(left.values - right.values, "duration")
    values = _ARITHMETIC[operator](left.numbers("each side"), right.numbers("each side"))
    if operator in "+-" and kinds.count("date") == 1:
        return Vector(values, "date", zone=left.zone or right.zone)
    scaled = (
        operator in "*/" and kinds.count("duration") == 1 and (operator == "*" or left.kind == "duration")
    )
    return Vector(values, "duration" if scaled or (operator in "+-" and "duration" in kinds) else "numeric")


def compare(operator: str, left: Vector, right: Vector) -> Vector:
    """A comparison. Levels are equal by value, and ordered by their factor's order or as text."""
    ranked = operator not in ("==", "!=")
    ordered = next((side for side in (left, right) if side.kind == "ordered"), None)
    if ranked and ordered is not None:
        a, b = _ranks(left, ordered), _ranks(right, ordered)
    elif ranked and {left.kind, right.kind} != {"date", "factor"} and (left.is_factor or right.is_factor):
        if not all(side.text or side.is_blank for side in (left, right)):
            raise TypeError(
                f"{operator} needs two numbers, two strings or an ordered factor; "
                "convert with as.numeric() or ordered()"
            )
        labels = [list(map(level_label, side.levels)) for side in (left, right)]
        order = sorted({*labels[0], *labels[1]}, key=collation_key)
        a, b = left.look_up(match(labels[0], order)), right.look_up(match(labels[1], order))
    else:
        a, b = (side.values for side in unite([left, right]))
    return truth(_COMPARISONS[operator](a, b), np.isnan(a) | np.isnan(b))


def _ranks(vector: Vector, ordered: Vector) -> NDArray[np.float64]:
    factor = vector.as_factor()
    places = match(factor.levels, ordered.levels)
    if np.isnan(places).any():
        stranger = factor.levels[int(np.isnan(places).argmax())]
        raise ValueError(f"{stranger!r} is not one of the ordered levels {listed(ordered.levels)}")
    return factor.look_up(places)


def logic(operator: str, left: Vector, right: Vector) -> Vector:
    """`&` or `|`. One side can settle the answer though the other is missing."""
    a, b = left.numbers("each side"), right.numbers("each side")
    if operator == "&":
        settled = (a == 0) | (b == 0)
        return truth(~settled, ~settled & (np.isnan(a) | np.isnan(b)))
    settled = (np.abs(a) > 0) | (np.abs(b) > 0)
    return truth(settled, ~settled & (np.isnan(a) | np.isnan(b)))


def is_in(x: Vector, table: Vector) -> Vector:
    """R's `%in%`, which is never missing: NA is in a table that has NA."""
    a, b = (side.values for side in unite([x, table]))
    found = np.isin(a, b) | (np.isnan(a) & np.isnan(b).any())
    return Vector(found.astype(np.float64), "boolean")


def ifelse(test: Vector, yes: Vector, no: Vector) -> Vector:
    """`yes` or `no` for each row. A factor gives its levels, and not its level numbers as in R."""
    chosen = test.numbers("the test")
    yes, no = unite([yes, no])
    result = yes.holding(np.where(np.isnan(chosen), np.nan, np.where(chosen != 0, yes.values, no.values)))
    return drop_unused(result) if result.is_factor else result


def prefix(operator: str, x: Vector) -> Vector:
    """A sign or `!`."""
    values = x.numbers(f"what follows {operator}")
    if operator == "!":
        return truth(values == 0, np.isnan(values))
    return Vector(-values if operator == "-" else values, "duration" if x.kind == "duration" else "numeric")


BINARY: dict[str, Callable[[Vector, Vector], Vector]] = {
    **{operator: partial(arithmetic, operator) for operator in _ARITHMETIC},
    **{operator: partial(compare, operator) for operator in _COMPARISONS},
    **{operator: partial(logic, operator) for operator in "&|"},
}

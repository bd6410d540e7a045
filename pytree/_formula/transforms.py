"""The functions that learn from the training rows.

Each finds `state` empty in training and fills it with plain data, which new rows then reuse.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree import _checks
from pytree._formula import dates, limits
from pytree._formula.levels import match, recode
from pytree._formula.vector import Vector, drop_unused, factor_of, level_label, listed
from pytree._r.numbers import quantile


class State(dict[str, Any]):
    """What one call has learned. `call` is its text, for warnings."""

    call = ""


def number(name: str, value: Vector | None, default: float = np.nan) -> float:
    """An argument that is one finite number."""
    if value is None:
        return default
    values = value.numbers(name)
    if len(values) != 1 or not np.isfinite(values[0]):
        raise ValueError(f"{name} must be one finite number")
    return float(values[0])


def whole(name: str, value: Vector | None, default: int, low: int, high: int) -> int:
    """An argument that is one whole number."""
    return _checks.whole(name, number(name, value, default), low, high)


def flag(name: str, value: Vector | None, default: bool = False) -> bool:
    """An argument that is TRUE or FALSE."""
    return number(name, value, default) != 0


def mean(values: NDArray[np.float64]) -> float:
    """The mean, summed in extended precision as R does."""
    return float(values.sum(dtype=np.longdouble) / len(values))


def factor(
    state: State,
    x: Vector,
    levels: Vector | None = None,
    labels: Vector | None = None,
    ordered: Vector | None = None,
) -> Vector:
    """State: the `levels` to match, and the `labels` that replace them."""
    found = x.as_factor()
    if not state:
        known = list(drop_unused(found).levels) if levels is None else _items(levels)
        if len(set(known)) < len(known):
            raise ValueError("levels has a value twice")
        names = known if labels is None else _items(labels)
        if len(names) == 1 < len(known):
            names = [f"{level_label(names[0])}{at + 1}" for at in range(len(known))]
        if len(names) != len(known):
            raise ValueError(f"there are {len(names)} labels for the {len(known)} levels {listed(known)}")
        state.update(levels=known, labels=names)
    if levels is None:
        values = recode(state.call, found, tuple(state["levels"]))
    else:
        values = found.look_up(match(found.levels, state["levels"]))
    kind = "ordered" if flag("ordered", ordered, x.kind == "ordered") else "factor"
    return factor_of(Vector(values).codes(), state["labels"], kind)


def ordered(state: State, x: Vector, levels: Vector | None = None, labels: Vector | None = None) -> Vector:
    """As `factor`."""
    return replace(factor(state, x, levels, labels), kind="ordered")


def relevel(state: State, x: Vector, ref: Vector) -> Vector:
    """`x` with the level `ref` first, which a number counts from 1. State: as for `factor`."""
    if not state:
        if not x.is_factor or x.kind == "ordered" or len(ref) != 1:
            raise TypeError("it takes a factor that is not ordered, and one level of it")
        known = list(x.levels)
        at = match(_items(ref), known)[0] if ref.is_factor else whole("ref", ref, 1, 1, len(known)) - 1
        if np.isnan(at):
            raise ValueError(f"ref must be one of the levels {listed(known)}")
        known.insert(0, known.pop(int(at)))
        state.update(levels=known, labels=known)
    return factor(state, x)


def _items(vector: Vector) -> list[Any]:
    found = vector.as_factor()
    return [found.levels[code] for code in found.codes() if code >= 0]


def as_numeric(state: State, x: Vector) -> Vector:
    """Text is read as numbers, if any of it can be. A factor counts its levels from 1.

    State: the `levels` that are counted, or None.
    """
    if not x.is_factor and not state.get("levels"):
        state.setdefault("levels", None)
        return Vector(x.numbers("x"))
    labels = np.array([level_label(level).strip() for level in x.levels], dtype=object)
    readable = pd.notna(pd.to_numeric(labels, errors="coerce"))
    levels = state.setdefault("levels", None if x.text and readable.any() else list(x.levels))
    if levels is not None:
        return Vector(recode(state.call, x, tuple(levels)) + 1)
    if not readable.all():
        odd = listed(labels[~readable].tolist())
        _checks.warn(f"{state.call} finds text that is not a number, which counts as missing: {odd}")
    return Vector(x.look_up(np.where(readable, labels, "nan").astype(np.float64)))


def as_integer(state: State, x: Vector) -> Vector:
    """As `as_numeric`, toward zero."""
    return Vector(np.trunc(as_numeric(state, x).values))


def as_date(x: Vector) -> Vector:
    """The calendar day of a date, of ISO text, or of a number of days."""
    days = x.look_up(dates.parse(x.levels, None)) if x.is_factor else x.numbers("x")
    if x.zone:
        days = dates.to_days(x.to_array().tz_localize(None).to_numpy())
    return Vector(np.floor(days), "date")


def scale(state: State, x: Vector, center: Vector | None = None, scale: Vector | None = None) -> Vector:
    """State: the `center` to subtract and the `scale` to divide by."""
    values = x.numbers("x")
    if not state:
        present = values[~np.isnan(values)]
        middle = _setting("center", center, mean(present), 0.0)
        squares = float(np.square(present - middle).sum(dtype=np.longdouble))
        spread = float(np.sqrt(squares / max(1, len(present) - 1)))
        state.update(center=middle, scale=_setting("scale", scale, spread, 1.0))
    return Vector((values - state["center"]) / state["scale"])


def _setting(name: str, value: Vector | None, on: float, off: float) -> float:
    if value is None or value.kind == "boolean":
        return on if flag(name, value, True) else off
    return number(name, value)


def cut(
    state: State,
    x: Vector,
    breaks: Vector,
    labels: Vector | None = None,
    include_lowest: Vector | None = None,
    right: Vector | None = None,
    dig_lab: Vector | None = None,
    ordered_result: Vector | None = None,
) -> Vector:
    """State: the `breaks`, the `labels` (None for numbers from 1), `right` and `include_lowest`."""
    values = x.numbers("x")
    if not state:
        edges = _breaks(values, breaks)
        state.update(
            breaks=edges.tolist(),
            right=flag("right", right, True),
            include_lowest=flag("include.lowest", include_lowest),
        )
        if labels is None:
            names: Any = _intervals(state, whole("dig.lab", dig_lab, 3, 1, 17))
        else:
            names = None if labels.kind == "boolean" and labels.values.tolist() == [0] else _items(labels)
        if names is not None and len(names) != len(edges) - 1:
            raise ValueError(f"there are {len(names)} labels for {len(edges) - 1} intervals")
        state["labels"] = names
    edges, last = np.array(state["breaks"]), len(state["breaks"]) - 2
    codes = np.searchsorted(edges, values, "left" if state["right"] else "right") - 1
    if state["include_lowest"]:
        codes[values == edges[0 if state["right"] else -1]] = 0 if state["right"] else last
    codes[codes > last] = -1
    if state["labels"] is None:
        return Vector(np.where(codes < 0, np.nan, codes + 1.0))
    return factor_of(
        codes, state["labels"], "ordered" if flag("ordered_result", ordered_result) else "factor"
    )


def _breaks(values: NDArray[np.float64], breaks: Vector) -> NDArray[np.float64]:
    if len(breaks) != 1:
        edges = np.sort(breaks.numbers("breaks"))
        limits.check("the number of intervals", len(edges) - 1, limits.INTERVALS)
    else:
        count = whole("breaks", breaks, 2, 2, limits.INTERVALS)
        present = _finite(values)
        low, high = present.min(), present.max()
        margin = (high - low or abs(low) or 1) / 1000
        edges = np.linspace(*((low, high) if high > low else (low - margin, high + margin)), count + 1)
        edges[[0, -1]] = low - margin, high + margin
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise ValueError("breaks must be two or more distinct numbers, none missing; unique() drops repeats")
    return edges


def _intervals(state: State, digits: int) -> list[str]:
    """R's labels, with the fewest digits from `digits` up that tell the breaks apart."""
    for shown in range(digits, 18):
        ends = [f"{edge + 0:.{shown}g}" for edge in state["breaks"]]
        if len(set(ends)) == len(ends):
            break
    ends = [{"inf": " Inf", "-inf": "-Inf"}.get(end, end) for end in ends]
    opens, closes = "(]" if state["right"] else "[)"
    names = [f"{opens}{ends[at]},{ends[at + 1]}{closes}" for at in range(len(ends) - 1)]
    if state["include_lowest"]:
        at = 0 if state["right"] else -1
        names[at] = f"[{names[at][1:-1]}]"
    return names


def _finite(values: NDArray[np.float64]) -> NDArray[np.float64]:
    present = values[~np.isnan(values)]
    if not len(present) or np.isinf(present).any():
        raise ValueError("x must have some values, and none that is infinite")
    return present


def poly(state: State, x: Vector, degree: Vector | None = None, raw: Vector | None = None) -> Vector:
    """State: `alpha` and `norms2`, the coefficients of the three-term recurrence. Raw powers have none."""
    from formulaic.transforms import poly as polynomials

    values, power = x.numbers("x"), whole("degree", degree, 1, 1, limits.DEGREE)
    if flag("raw", raw):
        return matrix([values**each for each in range(1, power + 1)])
    if not state and len(np.unique(_finite(values))) <= power:
        raise ValueError("degree must be less than the number of distinct values")
    learned = dict(state)
    basis = np.asarray(polynomials(values, degree=power, _state=learned))
    if not state:
        state.update({key: [float(found[k]) for k in range(len(found))] for key, found in learned.items()})
    return matrix(list(basis.T))


def bs(
    state: State,
    x: Vector,
    df: Vector | None = None,
    knots: Vector | None = None,
    degree: Vector | None = None,
    intercept: Vector | None = None,
    boundary_knots: Vector | None = None,
) -> Vector:
    """State: the inner `knots`, the two `bounds`, the `degree` and `intercept`."""
    from formulaic.transforms import basis_spline

    values = x.numbers("x")
    if not state:
        present = _finite(values)
        power, constant = whole("degree", degree, 3, 1, limits.DEGREE), flag("intercept", intercept)
        bounds = (
            [present.min(), present.max()] if boundary_knots is None else boundary_knots.numbers("bounds")
        )
        if len(bounds) != 2 or not -np.inf < bounds[0] < bounds[1] < np.inf:
            raise ValueError("Boundary.knots, by default the range of x, must be two rising numbers")
        if knots is None:
            count = (
                whole("df", df, power + constant, power + constant, limits.TERM_COLUMNS) - power - constant
            )
            inside = present[(bounds[0] <= present) & (present <= bounds[1])]
            inner = quantile(inside, np.linspace(0, 1, count + 2))[1:-1]
        else:
            inner = np.sort(knots.numbers("knots"))
        if not ((bounds[0] <= inner) & (inner <= bounds[1])).all():
            raise ValueError("knots must lie within Boundary.knots, by default the range of x")
        state.update(knots=inner.tolist(), bounds=list(map(float, bounds)), degree=power, intercept=constant)
    limits.check("the number of columns", len(state["knots"]) + abs(state["degree"]), limits.TERM_COLUMNS)
    basis = basis_spline(
        values,
        knots=state["knots"],
        degree=state["degree"],
        include_intercept=state["intercept"],
        lower_bound=state["bounds"][0],
        upper_bound=state["bounds"][1],
        extrapolation="extend",
        _state={},
    )
    return matrix([np.where(np.isnan(values), np.nan, column) for column in basis.values()])


def surv(state: State, time: Vector, event: Vector | None = None, status: Vector | None = None) -> Vector:
    """State: the `shift` that turns a status of 1 and 2 into 0 and 1."""
    if status is not None:
        raise ValueError("Surv(start, stop, status) is not supported; use Surv(time, status)")
    times = time.numbers("time")
    events = np.ones(len(times)) if event is None else event.numbers("the status")
    events = events - state.setdefault("shift", float((events == 2).any()))
    if not np.isin(events[~np.isnan(events)], (0, 1)).all():
        raise ValueError(
            "the status must be 0 and 1, 1 and 2, or FALSE and TRUE, with the second for an event"
        )
    return replace(matrix([times, events]), kind="surv", names=("time", "status"))


def matrix(columns: list[NDArray[np.float64]]) -> Vector:
    """Columns side by side, named from 1. As in R, a lone column is a plain variable."""
    limits.check("the number of columns", len(columns), limits.TERM_COLUMNS)
    if len(columns) == 1:
        return Vector(columns[0])
    names = tuple(str(at + 1) for at in range(len(columns)))
    return Vector(np.array(np.broadcast_arrays(*columns)).T, "matrix", names=names)

"""Matching new values to the kind and the levels that training saw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._checks import nearest, warn
from pytree._formula import dates
from pytree._formula.vector import Vector, level_label, listed

_NOUNS = {"date": "dates", "duration": "durations", "factor": "levels", "ordered": "levels"}


def match(values: Sequence[Any], levels: Sequence[Any]) -> NDArray[np.float64]:
    """The position of each value among `levels`, by value or else by label. NaN if it has none."""
    by_value = {level: at for at, level in enumerate(levels)}
    places = [by_value.get(value) for value in values]
    if None in places:
        by_label = {level_label(level): at for at, level in enumerate(levels)}
        places = [
            by_label.get(level_label(value)) if place is None else place
            for value, place in zip(values, places, strict=True)
        ]
    return np.array(places, dtype=np.float64)


def recode(name: str, vector: Vector, levels: tuple[Any, ...]) -> NDArray[np.float64]:
    """The level numbers of `vector` among the training `levels`. A new level is missing, with a warning."""
    factor = vector.as_factor()
    if factor.levels == levels:
        return factor.values
    places = match(factor.levels, levels)
    if np.isnan(places).any():
        unknown = np.flatnonzero(np.isnan(places) & (factor.counts() > 0))
        places[unknown] = _match_across_types([factor.levels[at] for at in unknown], levels)
        if unseen := [factor.levels[at] for at in unknown if np.isnan(places[at])]:
            warn(
                f"{name!r} has levels that training never saw, which count as missing: {listed(unseen)}."
                + (nearest(unseen[0], levels[:1000]) if isinstance(unseen[0], str) else "")
            )
    return factor.look_up(places)


def _match_across_types(values: Sequence[Any], levels: Sequence[Any]) -> list[float]:
    """Like `match`, for a number that was stored another way: 1 as "1.0", True as "True", 0.1 in 32 bits.

    Two strings never match, and neither does a number that several levels stand for.
    """
    holders: dict[Any, list[int]] = {}
    for at, level in enumerate(levels if values else ()):
        holders.setdefault(_number_in(level), []).append(at)
    holders.pop(None, None)
    places = []
    for value in values:
        found = holders.get(_number_in(value), [])
        sure = len(found) == 1 and not (isinstance(value, str) and isinstance(levels[found[0]], str))
        places.append(found[0] if sure else np.nan)
    return places


def _number_in(level: Any) -> Decimal | None:
    """The number that a level stands for, if any."""
    if isinstance(level, float) and abs(level) < 2**24 and float(np.float32(level)) == level:
        level = np.float32(level)
    text = str(level).lower()
    try:
        number = Decimal({"true": "1", "false": "0"}.get(text, text))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def conform(name: str, vector: Vector, trained: Vector) -> Vector:
    """`vector` with the kind and levels of `trained`, or an error if it cannot be of that kind."""
    if vector.values.ndim > 1 or trained.names:
        if len(vector.names) != len(trained.names):
            had, has = len(trained.names) or 1, len(vector.names) or 1
            raise ValueError(f"{name!r} had {had} columns in training, but has {has} here")
        return _in_order(name, vector, trained.names)
    if trained.is_factor:
        return trained.holding(recode(name, vector, trained.levels))
    if _noun(vector) == _noun(trained) and bool(vector.zone) == bool(trained.zone):
        return replace(trained, values=vector.values, exact=vector.exact)
    if vector.is_blank:
        return trained.holding(np.full(len(vector), np.nan))
    if vector.kind == trained.kind:
        zone = f"the time zone {trained.zone}" if trained.zone else "no time zone"
        raise ValueError(
            f"{name!r} had {zone} in training, but has {vector.zone or 'none'} here; "
            "make them agree with .dt.tz_localize"
        )
    if vector.is_factor and trained.kind == "date":
        try:
            return trained.holding(vector.look_up(dates.parse(vector.levels, trained.zone)))
        except ValueError as error:
            raise ValueError(f"{name!r} held dates in training, but {error}") from None
    numeric_levels = all(isinstance(level, (int, float)) for level in vector.levels)
    if vector.is_factor and numeric_levels and _noun(trained) == "numbers":
        return replace(trained, values=vector.look_up(vector.levels), exact=lambda: list(vector.to_array()))
    found = f"text ({listed(vector.levels, 3)})" if vector.text else _noun(vector)
    remedy = {"date": "pd.to_datetime", "duration": "pd.to_timedelta"}.get(trained.kind, "pd.to_numeric")
    raise TypeError(
        f"{name!r} held {_noun(trained)} in training, but holds {found} here; convert it with {remedy}"
    )


def _in_order(name: str, matrix: Vector, names: tuple[str, ...]) -> Vector:
    """The columns of a table by their training names. Those of an array are numbered, and go by position."""
    numbered = tuple(str(at + 1) for at in range(len(names)))
    if matrix.names == names or numbered in (matrix.names, names):
        return matrix
    if len(set(names)) < len(names) or set(matrix.names) != set(names):
        raise ValueError(
            f"{name!r} had the columns {listed(names)} in training, but has {listed(matrix.names)} here"
        )
    return replace(matrix, values=matrix.values[:, list(map(matrix.names.index, names))], names=names)


def _noun(vector: Vector) -> str:
    return _NOUNS.get(vector.kind, "numbers")

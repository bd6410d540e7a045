"""`Vector`, the one kind of value in a formula: doubles, and what they stand for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pytree._formula import dates
from pytree._r.numbers import format_number
from pytree._r.text import collation_key

# From here on, doubles skip whole numbers.
EXACT = 2**53


@dataclass(slots=True, eq=False)
class Vector:
    """Values with NaN for a missing one. Nothing writes to them, since they may be the user's memory.

    Attributes
    ----------
    values
        Doubles. Numbers fresh from a table may still have their own dtype, until `doubles` is called.
    kind
        As for a `Variable`.
    levels
        The values that a factor's numbers stand for.
    names
        The column names of a "matrix" or "surv".
    text
        Whether a factor came from strings, so that its levels have no order of the user's.
    exact
        Lists the whole numbers that `values` may have rounded, so that long identifiers stay apart as levels.
    """

    values: NDArray[Any]
    kind: str = "numeric"
    levels: tuple[Any, ...] = ()
    zone: str | None = None
    names: tuple[str, ...] = ()
    text: bool = False
    exact: Callable[[], list[Any]] | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_factor(self) -> bool:
        """Whether it has levels, ordered or not."""
        return self.kind in ("factor", "ordered")

    @property
    def is_blank(self) -> bool:
        """Whether every value is missing, so that it can stand for any kind."""
        return bool(np.isnan(self.values).all())

    def holding(self, values: NDArray[Any]) -> Vector:
        """Other values of the same kind."""
        return Vector(values, self.kind, self.levels, self.zone, self.names, self.text)

    def doubles(self) -> Vector:
        """The same values as float64."""
        if self.values.dtype == np.float64:
            return self
        exact = self.values.tolist if self.values.dtype.kind in "iu" else None
        return replace(self, values=self.values.astype(np.float64), exact=exact)

    def numbers(self, what: str) -> NDArray[np.float64]:
        """The values of one column that is not a factor."""
        if self.is_factor:
            raise TypeError(
                f"{what} must be numbers, not {'text' if self.text else 'a factor'} "
                f"({listed(self.levels, 3)}); convert it, as pd.to_numeric or as.numeric() does"
            )
        return self.single(what).doubles().values

    def single(self, what: str) -> Vector:
        """Itself, once it is sure to be one column."""
        if self.values.ndim > 1:
            raise ValueError(f"{what} must be one column, not {len(self.names)}")
        return self

    def column(self, at: int) -> Vector:
        """One column of a matrix."""
        if self.values.ndim != 2 or at >= len(self.names):
            raise ValueError("a matrix in the formula has fewer columns than it had in training")
        return Vector(self.values[:, at])

    def codes(self) -> NDArray[np.intp]:
        """A factor's level numbers as integers, with -1 for a missing value."""
        return np.fmax(self.values, -1).astype(np.intp)

    def counts(self) -> NDArray[np.intp]:
        """How many values each level of a factor has."""
        return np.bincount(self.codes() + 1, minlength=len(self.levels) + 1)[1:]

    def look_up(self, by_level: ArrayLike) -> NDArray[np.float64]:
        """Each value's entry in a table that has one for each level. A missing value stays missing."""
        return np.append(np.asarray(by_level, dtype=np.float64), np.nan)[self.codes()]

    def as_factor(self) -> Vector:
        """Itself if it is a factor, and otherwise a factor of its sorted distinct values."""
        if self.is_factor:
            return self
        codes, distinct = pd.factorize(self.single("a factor").values, sort=True)
        if self.kind != "numeric":
            return factor_of(codes, self.holding(distinct).to_array().tolist())
        levels, small = distinct.tolist(), np.all(np.abs(distinct) < EXACT)
        if not small and self.exact:
            codes, distinct = pd.factorize(np.array(self.exact(), dtype=object), sort=True)
            levels = distinct.tolist()
        elif small and np.all(distinct == np.round(distinct)):
            levels = list(map(int, levels))
        return factor_of(codes, levels)

    def to_array(self) -> Any:
        """The values as pandas would hold them."""
        if self.text:
            return np.array([*self.levels, None], dtype=object)[self.codes()]
        if self.is_factor:
            levels = pd.Index(list(self.levels), tupleize_cols=False)
            return pd.Categorical.from_codes(self.codes(), levels, ordered=self.kind == "ordered")
        if self.kind == "boolean":
            missing = np.isnan(self.values)
            return pd.arrays.BooleanArray(self.values == 1, missing) if missing.any() else self.values == 1
        if self.kind in ("date", "duration"):
            return dates.from_days(self.values, self.kind, self.zone)
        return self.values


def factor_of(codes: NDArray[Any], levels: Sequence[Any], kind: str = "factor", text: bool = False) -> Vector:
    """A factor from integer codes, with -1 for missing. The levels of `text` are sorted.

    Levels with the same label, such as 1 and "1", become one, as in R.
    """
    labels = list(map(level_label, levels))
    first: dict[str, Any] = {}
    for label, level in zip(labels, levels, strict=True):
        first.setdefault(label, level.item() if isinstance(level, (np.number, np.bool_, np.str_)) else level)
    order = sorted(first, key=collation_key) if text else list(first)
    number = {label: at for at, label in enumerate(order)}
    values = np.array([*(number[label] for label in labels), np.nan])[codes]
    return Vector(values, kind, tuple(first[label] for label in order), text=text)


def drop_unused(factor: Vector) -> Vector:
    """The factor without the levels that no value has."""
    used = factor.counts() > 0
    levels = tuple(level for level, keep in zip(factor.levels, used, strict=True) if keep)
    return replace(factor, values=factor.look_up(np.cumsum(used) - 1), levels=levels)


def level_label(level: Any) -> str:
    """A level as R's `as.character` writes it."""
    if type(level) is str:
        return level
    if isinstance(level, (bool, np.bool_)):
        return "TRUE" if level else "FALSE"
    if isinstance(level, (float, np.floating)):
        whole = abs(float(level)) < 1e15 and level == int(level)
        return str(int(level)) if whole else format_number(float(level), 15)
    if isinstance(level, bytes):
        return level.decode(errors="backslashreplace")
    return str(level).removesuffix(" 00:00:00") if isinstance(level, pd.Timestamp) else str(level)


def listed(items: Sequence[Any], most: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(repr(item)[:60] for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"

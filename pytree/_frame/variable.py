"""What a fit knows of one predictor or response: its name, its kind and its levels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pytree._formula import dates
from pytree._formula.levels import conform
from pytree._formula.syntax import Call, Node
from pytree._formula.vector import Vector, level_label


class Logical(IntEnum):
    """The classes of `factor(x > 0)`, which no column holds. They print as in R, and equal False and True."""

    FALSE = 0
    TRUE = 1

    def __str__(self) -> str:
        return self.name

    __repr__ = __str__


class Logicals(pd.Categorical):
    """`Logical` classes that also equal their names, as R's do. pandas would look a name up by its hash."""

    def __eq__(self, other: object) -> Any:
        return super().__eq__(_as_logical(other))

    def __ne__(self, other: object) -> Any:
        return super().__ne__(_as_logical(other))


def _as_logical(value: object) -> object:
    return Logical.__members__.get(value, value) if isinstance(value, str) else value


@dataclass(frozen=True)
class Variable:
    """One predictor, or the response.

    Attributes
    ----------
    name
        R's term label.
    kind
        "numeric", "boolean", "date" (days since 1970), "duration" (days), "factor" or "ordered".
        A response may also be "matrix" (from `cbind`) or "surv".
    levels
        A factor's labels as R prints them, such as "TRUE" or "24".
    values
        The same levels as the user holds them, such as True or 24.
    expression
        The syntax tree that computes it from the data. A plain column is a `Name`.
    part
        Which column of `expression` it is, if that has several, as `poly(x, 2)` does.
    columns
        The column names of a "matrix" or "surv" response.
    zone
        The time zone of a date, if it has one. Its days are then counted in UTC.
    missing_level
        The level that missing values in new data take, after `na_tree_replace`.
    categories
        All the user's level values, where some have been dropped as unused.
    """

    name: str
    kind: str = "numeric"
    levels: tuple[str, ...] = ()
    values: tuple[Any, ...] = ()
    expression: Node | None = None
    part: int | None = None
    columns: tuple[str, ...] = ()
    zone: str | None = None
    missing_level: int | None = None
    categories: tuple[Any, ...] = ()

    @classmethod
    def of(cls, name: str, vector: Vector, expression: Node | None, part: int | None = None) -> Variable:
        """The variable that describes `vector`."""
        if vector.kind == "numeric" and part is None:
            return _number(name, expression)
        labels = tuple(map(level_label, vector.levels))
        return cls(name, vector.kind, labels, vector.levels, expression, part, vector.names, vector.zone)

    @property
    def is_factor(self) -> bool:
        """Whether it has levels, ordered or not."""
        return self.kind in ("factor", "ordered")

    @property
    def is_time(self) -> bool:
        """Whether it is a date or a duration, which `format_cut` writes as such."""
        return self.kind in ("date", "duration")

    def format_cut(self, cut: float, number: str | None = None) -> str:
        """Write a cut for display: a date or duration as such, and anything else as `number`.

        `number` is the cut as the learner would print it, by default with 7 digits.
        """
        if self.is_time:
            return dates.write(cut, self.kind, self.zone)
        return f"{cut:.7g}" if number is None else number

    def categorical(self, codes: ArrayLike) -> pd.Categorical:
        """Level numbers as a categorical of the user's own values. NaN and -1 are missing."""
        codes = np.asarray(codes)
        if codes.dtype.kind == "f":
            codes = np.where(np.isnan(codes), -1, codes).astype(np.int32)
        if self.categories:
            place = {value: at for at, value in enumerate(self.categories)}
            codes = np.array([*(place[value] for value in self.values), -1])[codes]
        labels = self._dtype.categories
        kind: Any = Logicals if len(labels) and isinstance(labels[0], Logical) else pd.Categorical
        return kind.from_codes(codes, dtype=self._dtype)

    def decode(self, column: ArrayLike) -> Any:
        """Encoded values as an array of the user's kind: a categorical, dates, booleans or numbers."""
        if self.is_factor:
            return self.categorical(column)
        return self.vector(np.asarray(column, dtype=np.float64)).to_array()

    def vector(self, column: NDArray[np.float64]) -> Vector:
        """Encoded values together with their kind."""
        return Vector(column, self.kind, self.values or self.levels, self.zone, self.columns)

    def encode(self, vector: Vector) -> NDArray[Any]:
        """New values on the training scale, with levels matched by value."""
        if vector.kind == self.kind == "numeric":
            return vector.values
        column = conform(self.name, vector, self._template).values
        if self.missing_level is not None:
            return np.where(np.isnan(vector.values), self.missing_level, column)
        return column

    def keep_levels(self, kept: list[int]) -> Variable:
        """The same factor with only the levels at these positions."""
        values = self.values or self.levels
        return replace(
            self,
            levels=tuple(self.levels[at] for at in kept),
            values=tuple(values[at] for at in kept),
            missing_level=kept.index(self.missing_level) if self.missing_level in kept else None,
            categories=self.categories or values,
        )

    @cached_property
    def _template(self) -> Vector:
        return self.vector(np.empty(0))

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        values: list[Any] = list(self.categories or self.values or self.levels)
        arguments = self.expression.arguments if isinstance(self.expression, Call) else ()
        computed = any(isinstance(argument, Call) for argument in arguments[:1])
        if computed and all(isinstance(value, bool) for value in values):
            categories: Any = pd.Index(np.array(list(map(Logical, values)), dtype=object), dtype="object")
        else:
            categories = pd.Index(values, tupleize_cols=False)
        return pd.CategoricalDtype(categories, self.kind == "ordered")


@lru_cache(maxsize=16_384)
def _number(name: str, expression: Node | None) -> Variable:
    """Shared between fits, since making a frozen record takes longer than copying a small column."""
    return Variable(name, expression=expression)

"""Arguments with a value for each row, and the record of which rows a design holds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._formula.evaluate import Evaluator
from pytree._formula.parse import parse_expression
from pytree._formula.reading import is_sequence, read_vector
from pytree._formula.vector import Vector, listed
from pytree._frame.tables import Table, align

Positions = NDArray[np.intp]

_R_POSITIONS = re.compile(r"[\s(]*(\d+\s*:|c\(|seq\()")


@dataclass(frozen=True, eq=False)
class Origin:
    """The way from the rows given to the rows of a design. None stands for all the rows, in order.

    Attributes
    ----------
    index
        The labels of the rows given.
    labelled
        Whether those labels are the user's, so that a Series is aligned on them.
    chosen
        The positions that `subset` chose among the rows given.
    kept
        The positions that `na_action` kept among those chosen.
    exclude
        Whether results are padded to the rows chosen.
    """

    index: pd.Index
    labelled: bool = True
    chosen: Positions | None = None
    kept: Positions | None = None
    exclude: bool = False

    def positions(self) -> Positions:
        """The position of each row of the design among the rows given."""
        chosen = np.arange(len(self.index)) if self.chosen is None else self.chosen
        return chosen if self.kept is None else chosen[self.kept]

    def chosen_index(self) -> pd.Index:
        """The labels of the rows before `na_action`."""
        return self.index if self.chosen is None else self.index[self.chosen]

    def omitted(self) -> pd.Index:
        """The labels of the rows that `na_action` left out."""
        return self.index[:0] if self.kept is None else self.chosen_index().delete(self.kept)

    def take(self, rows: Positions) -> Origin:
        """The origin of some rows of the design."""
        return Origin(self.index, self.labelled, self.positions()[rows])

    def pad(self, result: Any) -> Any:
        """A labelled result with a missing value for each excluded row."""
        if not self.exclude or self.kept is None:
            return result
        index = self.chosen_index()
        return result.set_axis(self.kept).reindex(range(len(index))).set_axis(index)

    def read(self, argument: str, value: Any, index: pd.Index) -> Vector:
        """An array or Series, for the rows of the design, which have this `index`."""
        before = False
        if self.labelled and isinstance(value, (pd.Series, pd.DataFrame)) and not value.index.equals(index):
            before = value.index.equals(self.index)
            if not before and not value.index.equals(self.chosen_index()):
                value = align(argument, value, index)
        return self.narrow(argument, _read_sequence(argument, value), before)

    def narrow(self, argument: str, vector: Vector, before: bool) -> Vector:
        """The design's part of `vector`, whose length tells its rows. `before` favours the rows given."""
        vector, positions = vector.doubles(), self.positions()
        n_chosen = len(self.index if self.chosen is None else self.chosen)
        stages = [
            (len(positions), np.arange(len(positions))),
            (n_chosen, self.kept),
            (len(self.index), positions),
        ]
        for length, rows in [stages[2], *stages] if before else stages:
            if len(vector) == length and rows is not None:
                return vector.holding(vector.values[rows])
        given = "" if len(positions) == len(self.index) else f", or of the {len(self.index):,} rows given"
        raise ValueError(
            f"{argument} has {len(vector):,} values, but needs one for each of {len(positions):,} rows{given}"
        )


def _read_sequence(argument: str, value: Any) -> Vector:
    if not is_sequence(value):
        raise TypeError(f"{argument} must have a value for each row, and not be a {type(value).__name__}")
    return read_vector(argument, value)


def read_per_row(argument: str, value: Any, table: Table) -> Vector:
    """An array, a Series or a `Vector` with a value for each row of `table`."""
    if not isinstance(value, Vector):
        value = _read_sequence(argument, align(argument, value, table.index) if table.labelled else value)
    if len(value) != table.n_rows:
        raise ValueError(
            f"{argument} has {len(value):,} values, but {table.argument} has {table.n_rows:,} rows"
        )
    return value.doubles()


def evaluate_argument(argument: str, text: str, table: Table, scope: Mapping[str, Any] | None) -> Vector:
    """A column's name, or an expression over the table and the caller's variables."""
    if text in table:
        return table.read(text).doubles()
    try:
        return Evaluator(table, scope=scope).value(parse_expression(text))[0]
    except (TypeError, ValueError) as error:
        raise (TypeError if isinstance(error, TypeError) else ValueError)(f"{argument}: {error}") from error


def read_subset(subset: Any, table: Table, scope: Mapping[str, Any] | None) -> Positions:
    """The positions that `subset` chooses. A row whose mask is missing is left out."""
    if isinstance(subset, slice):
        subset = range(table.n_rows)[subset]
    if isinstance(subset, tuple) and len(subset) == 1 and is_sequence(subset[0]):  # from np.where
        subset = subset[0]
    if isinstance(subset, str):
        vector = evaluate_argument("subset", subset, table, scope)
        if vector.kind == "numeric" and _R_POSITIONS.match(subset) and vector.values.min(initial=1) > 0:
            raise ValueError(
                "subset lists rows in R's notation, which counts from 1, but positions here count from 0; "
                "give R's 1:200 as subset=range(200)"
            )
    else:
        vector = _read_sequence("subset", np.asarray(subset) if isinstance(subset, range) else subset)
    if vector.kind == "boolean" and len(vector):
        mask = read_per_row("subset", subset if isinstance(subset, pd.Series) else vector, table)
        rows = np.flatnonzero(mask.values == 1)
    elif len(vector):
        rows = _positions(subset, vector, table)
    if not len(vector) or not len(rows):
        raise ValueError("subset leaves no rows to fit")
    return rows


def _positions(subset: Any, vector: Vector, table: Table) -> Positions:
    n_rows, values = table.n_rows, vector.values
    labels = isinstance(subset, pd.Index) and not table.index.equals(pd.RangeIndex(n_rows))
    if labels or vector.kind != "numeric" or not (values == np.floor(values)).all():
        raise TypeError(
            "subset must be a mask of booleans or whole positions from 0; "
            "to choose rows by label, use subset=data.index.isin(labels)"
        )
    if values.min() < 0:
        raise ValueError(
            "subset has a negative position, which does not leave a row out as it does in R; "
            "use the mask subset=~np.isin(np.arange(len(data)), train)"
        )
    if values.max() >= n_rows:
        raise ValueError(f"subset has the position {values.max():.0f}, but the rows are 0 to {n_rows - 1}")
    if len(values) == n_rows > 8 and values.max() <= 1:
        raise ValueError("subset is all 0 and 1, which as positions repeat two rows; for a mask, add == 1")
    return values.astype(np.intp)


def checked_weights(argument: str, vector: Vector, index: pd.Index) -> NDArray[np.float64]:
    """Weights as doubles, once it is sure that each is finite and not negative."""
    weights = vector.numbers(argument)
    if len(weights) and not (weights.min() >= 0 and weights.max() < np.inf):
        faults = {"missing": np.isnan(weights), "negative": weights < 0, "infinite": np.isinf(weights)}
        fault, rows = next((fault, rows) for fault, rows in faults.items() if rows.any())
        raise ValueError(
            f"{argument} must not be {fault}, as the weight is in rows {listed(index[rows].tolist())}; "
            "correct those weights, or leave the rows out with subset"
        )
    return weights


def total_offset(offsets: list[Vector]) -> NDArray[np.float64] | None:
    """The sum of the offsets, or None if there is none."""
    if not offsets:
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        return np.sum([offset.numbers("the offset") for offset in offsets], axis=0)

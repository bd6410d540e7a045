"""The `Schema` that a fit keeps, and the `Design` of arrays that a learner reads."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pytree._formula.evaluate import Evaluator
from pytree._formula.memory import Memory
from pytree._formula.syntax import Node
from pytree._formula.vector import Vector, drop_unused
from pytree._frame.gather import gather
from pytree._frame.rows import Origin, checked_weights, evaluate_argument, read_per_row, total_offset
from pytree._frame.tables import read_new_table, read_table
from pytree._frame.variable import Variable

__all__ = ["Design", "Schema", "Variable"]

Doubles = NDArray[np.float64]
Labelled = TypeVar("Labelled", pd.Series, pd.DataFrame)


@dataclass(frozen=True)
class Schema:
    """All that is needed to encode new rows as the training rows were. It holds no training rows.

    Attributes
    ----------
    offsets
        The expression inside each `offset()`.
    formula
        The formula as R would print it, or None for a fit to `x` and `y`.
    memory
        The constants and functions that the expressions use, and what they learned in training.
    positional
        Whether the fit was to an array without names, so that it predicts from arrays by position.
    """

    predictors: tuple[Variable, ...]
    response: Variable | None
    offsets: tuple[Node, ...] = ()
    formula: str | None = None
    memory: Memory = field(default_factory=Memory)
    positional: bool = False

    @property
    def names(self) -> list[str]:
        """The names of the predictors."""
        return [variable.name for variable in self.predictors]

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The columns that new data must have."""
        return self.memory.sources(variable.expression for variable in self.predictors)

    def encode(
        self,
        newdata: Any,
        response: bool = False,
        *,
        used: Collection[int] | None = None,
        y: Any = None,
        argument: str = "newdata",
        y_argument: str = "y",
        n_jobs: int | None = None,
    ) -> Design:
        """Encode new rows. None is dropped, and a column that is already doubles is a view of `newdata`.

        Parameters
        ----------
        response
            Whether to compute the response and the offset too.
        used
            The positions of the predictors that will be read. The rest must exist, and come back as NaN.
        y
            The response itself, where it is given beside the predictors, as `ytest` is.
        argument, y_argument
            What errors call `newdata` and `y`.
        """
        table = read_new_table(newdata, argument, self.sources, self.positional)
        evaluator = Evaluator(table, self.memory)
        evaluator.require(self.sources)
        wanted = range(len(self.predictors)) if used is None else sorted(set(map(int, used)))
        table.expect(len(wanted))
        encoded = [_encode(self.predictors[at], evaluator) for at in wanted]
        columns = gather(encoded, own=False, n_jobs=n_jobs)
        if len(columns) < len(self.predictors):
            found = dict(zip(wanted, columns, strict=True))
            blank = np.broadcast_to(np.nan, table.n_rows)
            columns = [found.get(at, blank) for at in range(len(self.predictors))]
        outcome = offset = None
        if y is not None and self.response:
            outcome = self.response.encode(read_per_row(y_argument, y, table))
        elif response and self.response:
            if self.response.expression is None:
                raise ValueError(f"this model has no formula, so it cannot find the response in {argument}")
            evaluator.require(self.memory.sources([self.response.expression, *self.offsets]))
            outcome = np.asarray(_encode(self.response, evaluator), dtype=np.float64)
            offset = total_offset([evaluator.term(node) for node in self.offsets])
        return Design(self, columns, outcome, None, offset, table.index, Origin(table.index, table.labelled))


def _encode(variable: Variable, evaluator: Evaluator) -> NDArray[Any]:
    assert variable.expression is not None
    vector = evaluator.term(variable.expression)
    return variable.encode(vector if variable.part is None else vector.column(variable.part))


@dataclass(frozen=True, eq=False)
class Design:
    """Rows as arrays of doubles, with NaN for a missing value and a factor as level numbers from 0.

    Attributes
    ----------
    columns
        One array for each predictor. Training columns are contiguous and belong to the design.
    response
        Two columns for `cbind` and `Surv`. The offset has not been subtracted.
    index
        The labels of the rows.
    origin
        Which of the rows given these are.
    """

    schema: Schema
    columns: list[Doubles]
    response: Doubles | None
    weights: Doubles | None
    offset: Doubles | None
    index: pd.Index
    origin: Origin

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.index)

    @property
    def omitted(self) -> pd.Index:
        """The labels of the rows that `na_action` left out. It is empty if there are none."""
        return self.origin.omitted()

    def take(self, rows: ArrayLike) -> Design:
        """The rows at these positions, or under this mask, as a design that pads nothing."""
        at = np.asarray(rows)
        at = np.flatnonzero(at) if at.dtype == bool else at.astype(np.intp, copy=False)
        response, weights, offset = (
            None if values is None else values[at] for values in (self.response, self.weights, self.offset)
        )
        columns = [column[at] for column in self.columns]
        return Design(self.schema, columns, response, weights, offset, self.index[at], self.origin.take(at))

    def drop_unused_levels(self, predictors: bool = True, response: bool = True) -> Design:
        """The same rows without the levels that none of them has. In new data those count as unseen."""
        schema, columns, outcome = self.schema, self.columns, self.response
        if predictors and columns:
            pairs = [_drop_unused(*pair) for pair in zip(schema.predictors, columns, strict=True)]
            schema = replace(schema, predictors=tuple(variable for variable, _ in pairs))
            columns = [column for _, column in pairs]
        if response and schema.response and outcome is not None:
            variable, outcome = _drop_unused(schema.response, outcome)
            schema = replace(schema, response=variable)
        return replace(self, schema=schema, columns=columns, response=outcome)

    def model_frame(self) -> pd.DataFrame:
        """R's model frame: the response, the predictors, the offset and the weights."""
        with_predictors(self, "reading a predictor by name")
        named: list[tuple[str, Any]] = []
        if self.schema.response and self.response is not None:
            named += frame_columns(self.schema.response, self.response)
        for variable, column in zip(self.schema.predictors, self.columns, strict=True):
            named += frame_columns(variable, column)
        if self.offset is not None:
            named.append((self.offset_name, self.offset))
        if self.weights is not None:
            named.append(("(weights)", self.weights))
        return pd.DataFrame(dict(named), self.index)

    @property
    def offset_name(self) -> str:
        """What the model frame calls the offset."""
        return " + ".join(f"offset({node.text})" for node in self.schema.offsets) or "(offset)"

    def per_row(
        self, argument: str, value: Any, data: Any = None, scope: Mapping[str, Any] | None = None
    ) -> Vector:
        """Read an argument with a value for each row, such as `strata` or fold labels.

        It is an array, a Series (aligned on the index) or an expression over `data`, which by default is
        the model frame. It may cover these rows, or the rows before `subset` or `na_action`.
        The result has `values` (doubles), `kind`, `levels` and `as_factor()`.
        """
        if isinstance(value, str):
            table = read_table(self.model_frame() if data is None else data, "data")
            vector = evaluate_argument(argument, value, table, scope)
            return self.origin.narrow(argument, vector, before=data is not None)
        return self.origin.read(argument, value, self.index)

    def per_row_weights(
        self, argument: str, value: Any, data: Any = None, scope: Mapping[str, Any] | None = None
    ) -> Doubles:
        """Like `per_row`, for weights such as `nwts`: finite numbers that are not negative."""
        return checked_weights(argument, self.per_row(argument, value, data, scope), self.index)

    def series(self, values: Any, name: str | None = None) -> pd.Series:
        """Label one result for each row. The array is not copied."""
        return pd.Series(values, self.index, name=name, copy=False)

    def table(self, values: Any, columns: Sequence[Any] | pd.Index) -> pd.DataFrame:
        """Label a matrix with one row of results for each row. The array is not copied."""
        return pd.DataFrame(values, self.index, pd.Index(columns), copy=False)

    def classes(self, codes: ArrayLike, name: str | None = None) -> pd.Series:
        """Label class numbers as a categorical of the user's own values. NaN and -1 are missing."""
        assert self.schema.response is not None
        return self.series(self.schema.response.categorical(codes), name)

    def pad(self, result: Labelled) -> Labelled:
        """Put back, as missing values, the rows that `na_action="exclude"` left out of a labelled result."""
        return self.origin.pad(result)


def with_predictors(design: Design | None, purpose: str) -> Design:
    """A model's fitted rows, once it is sure that it still holds their predictors, which `purpose` needs."""
    if design is None or len(design.columns) != len(design.schema.predictors):
        raise ValueError(
            f"{purpose} needs the rows that the model was fitted to, and this model does not hold them; "
            "fit it again, or save it with keep_data=True"
        )
    return design


def frame_columns(variable: Variable, values: Doubles) -> list[tuple[str, Any]]:
    """The named columns that a variable has in the model frame."""
    if values.ndim == 1:
        return [(variable.name, variable.decode(values))]
    return [(f"{variable.name}.{name}", values[:, at]) for at, name in enumerate(variable.columns)]


def _drop_unused(variable: Variable, column: Doubles) -> tuple[Variable, Doubles]:
    if not variable.is_factor:
        return variable, column
    vector = variable.vector(column)
    kept = np.flatnonzero(vector.counts())
    if len(kept) == len(variable.levels):
        return variable, column
    return variable.keep_levels(kept.tolist()), drop_unused(vector).values

"""One view of pandas, Polars and Arrow tables, dicts and arrays. A column is read only on request."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from pytree._formula.reading import is_sequence, read_vector
from pytree._formula.vector import EXACT, Vector, listed

# Taking one column from pandas costs as much as converting this many cells along with the rest.
_CELLS_IN_A_LOOK_UP = 4_000
_CELLS_IN_A_SMALL_TABLE = 8_000_000
_CELLS_IN_A_ROW_LOOK_UP = 10
_LEAST_COLUMNS = 4
# Parting the numbers from the other columns costs as much as taking about this many.
_LEAST_MIXED_COLUMNS = 12
# What Arrow and Parquet call the row labels of a pandas table.
_STORED_INDEX = re.compile(r"__index_level_\d+__")


class Table:
    """Named columns of one length. By itself it is the table of a formula that has no data.

    Attributes
    ----------
    argument
        What errors call it.
    labelled
        Whether the rows have labels of the user's, on which a Series is then aligned.
    """

    def __init__(self, argument: str, names: Iterable[Any] = (), n_rows: int = 0, index: Any = None) -> None:
        self.argument = argument
        self.names = tuple(map(str, names))
        self.n_rows = n_rows
        self.labelled = index is not None
        self._index = index
        self._places = {name: at for at, name in enumerate(self.names)}
        if len(self._places) < len(self.names):
            self._places.update({name: -1 for name, count in Counter(self.names).items() if count > 1})

    def __contains__(self, name: str) -> bool:
        return name in self._places

    @property
    def index(self) -> pd.Index:
        """The labels of the rows, or their positions."""
        if self._index is None:
            self._index = pd.RangeIndex(self.n_rows)
        return self._index

    def expect(self, columns: int) -> None:
        """Prepare for the reading of about this many columns."""

    def read(self, name: str) -> Vector:
        """One column, as a view where that is possible."""
        return read_vector(name, self._column(self._place(name)))

    def column(self, name: str) -> Any:
        """One column, as the table holds it."""
        return self._column(self._place(name))

    def unread(self, name: str) -> Any:
        """One column of any type, as an array that pandas takes."""
        column = self._column(self._place(name))
        if isinstance(column, pd.Series):
            return column.array
        if isinstance(column, np.ma.MaskedArray):
            return np.where(np.ma.getmaskarray(column), np.nan, column.data.astype(object))
        return (
            np.asarray(column) if hasattr(column, "__array__") else pd.Series(column, dtype=object).to_numpy()
        )

    def adopt(self, name: str, value: Any) -> Vector | None:
        """A variable of the caller's as a column, or None if it has not one value for each row."""
        if not self.names and not self.n_rows:
            self.n_rows = len(value)
        if len(value) != self.n_rows:
            return None
        if not self.names and not self.labelled and isinstance(value, (pd.Series, pd.DataFrame)):
            self._index, self.labelled = value.index, True
        return read_vector(name, align(name, value, self.index) if self.labelled else value)

    def _place(self, name: str) -> int:
        at = self._places[name]
        if at < 0:
            raise ValueError(
                f"{self.argument} has several columns called {name!r}; rename or drop all but one"
            )
        return at

    def _column(self, at: int) -> Any:
        raise NotImplementedError


class _PandasTable(Table):
    def __init__(self, argument: str, frame: pd.DataFrame) -> None:
        self._keys = frame.columns.tolist()
        super().__init__(argument, self._keys, len(frame.index), frame.index)
        self._frame = frame
        self._numbers: dict[int, Any] = {}

    def expect(self, columns: int) -> None:
        """Convert all the plain numbers of a small table at once, which is quicker than one by one."""
        cells = self.n_rows * len(self.names)
        if columns < _LEAST_COLUMNS or cells > min(_CELLS_IN_A_LOOK_UP * columns, _CELLS_IN_A_SMALL_TABLE):
            return
        dtypes = self._frame.dtypes.tolist()
        plain = [at for at, dtype in enumerate(dtypes) if isinstance(dtype, np.dtype) and dtype.kind in "fiu"]
        if len(plain) == len(dtypes) or min(columns, len(plain)) >= _LEAST_MIXED_COLUMNS:
            numbers = self._frame if len(plain) == len(dtypes) else self._frame.take(plain, axis=1)
            self._numbers = dict(zip(plain, numbers.to_numpy(np.float64).T, strict=True))

    def read(self, name: str) -> Vector:
        numbers = self._numbers.get(self._places[name])
        return super().read(name) if numbers is None else Vector(numbers)

    def _column(self, at: int) -> Any:
        key = self._keys[at]
        column = self._frame[key] if type(key) is str else None
        return column if isinstance(column, pd.Series) else self._frame.iloc[:, at]


class _PandasRow(_PandasTable):
    """One new row. Taking all its cells at once costs about as much as taking two columns."""

    _cells: Sequence[Any] = ()

    def expect(self, columns: int) -> None:
        if columns > 2 and len(self.names) <= _CELLS_IN_A_ROW_LOOK_UP * columns:
            self._cells = self._frame.iloc[0].tolist()

    def read(self, name: str) -> Vector:
        cell = self._cells[self._place(name)] if self._cells else None
        # Other cells need their column's dtype, and a long whole number may have been rounded.
        plain = isinstance(cell, str) or (isinstance(cell, (float, int, np.int64)) and -EXACT < cell < EXACT)
        return read_vector(name, cell) if plain else super().read(name)


class _DictTable(Table):
    """Arrays, lists and Series, which are aligned on the first Series. A scalar stands for every row."""

    def __init__(self, argument: str, columns: Mapping[Any, Any], index: pd.Index | None = None) -> None:
        self._values = list(columns.values())
        lengths = {name: len(value) for name, value in columns.items() if is_sequence(value)}
        n_rows = max(lengths.values(), default=1 if columns else 0)
        for name, length in lengths.items():
            if length != n_rows:
                raise ValueError(
                    f"the columns of {argument} differ in length: {name!r} has {length:,} values, "
                    f"and {max(lengths, key=lengths.__getitem__)!r} has {n_rows:,}"
                )
        if index is None:
            index = next((value.index for value in self._values if isinstance(value, pd.Series)), None)
        super().__init__(argument, columns, n_rows, index)

    def read(self, name: str) -> Vector:
        value = self._values[self._place(name)]
        if is_sequence(value):
            return super().read(name)
        if isinstance(value, (Mapping, set, frozenset)):
            raise TypeError(
                f"{name!r} in {self.argument} is a {type(value).__name__}; give a list or an array"
            )
        vector = read_vector(name, value)
        return vector if self.n_rows == 1 else vector.holding(vector.values.repeat(self.n_rows))

    def _column(self, at: int) -> Any:
        value = self._values[at]
        if not is_sequence(value):
            return [value] * self.n_rows
        return align(self.names[at], value, self.index) if self.labelled else value


class _NarwhalsTable(Table):
    def __init__(self, argument: str, frame: Any) -> None:
        super().__init__(argument, filterfalse(_STORED_INDEX.fullmatch, frame.columns), len(frame))
        self._frame = frame

    def _column(self, at: int) -> Any:
        return self._frame.get_column(self.names[at]).to_native()


class ArrayTable(Table):
    """A 2-D array, whose columns are known by position."""

    def __init__(self, argument: str, array: Any, names: Sequence[str]) -> None:
        super().__init__(argument, names, len(array))
        self._array = array

    def _column(self, at: int) -> Any:
        return self._array[:, at]


def read_table(data: Any, argument: str) -> Table:
    """The table that `data` is: None, a pandas, Polars or Arrow table, a dict of columns, or records."""
    table = Table(argument) if data is None else _named_table(data, argument)
    if table is None:
        raise TypeError(
            f"{argument} must be a table whose columns have names, not {type(data).__name__}; "
            "give a pandas, Polars or Arrow table or a dict, as in pd.DataFrame(values, columns=[...])"
        )
    return table


def read_predictors(x: Any, argument: str, prefix: str) -> Table:
    """A table or an array of predictors. A vector is one column."""
    if isinstance(x, pd.Series):
        x = x.to_frame(prefix + "1" if x.name is None else x.name)
    table = _named_table(x, argument)
    if table is None:
        array = _array(x, argument)
        array = array[:, None] if array.ndim == 1 else array
        table = ArrayTable(argument, array, [f"{prefix}{at + 1}" for at in range(array.shape[1])])
    return table


def read_new_table(newdata: Any, argument: str, needed: Sequence[str], positional: bool = False) -> Table:
    """New rows with the columns `needed`. A Series is one row, or the column that it is named for.

    For a `positional` fit, which was to an array, an array will do.
    """
    if isinstance(newdata, tuple) and hasattr(newdata, "_asdict"):
        cells = newdata._asdict()
        newdata = pd.Series(cells, dtype=object, name=cells.get("Index"))
    if isinstance(newdata, pd.Series):
        is_column = isinstance(newdata.name, str) and newdata.name in needed
        if not (positional or is_column) or set(needed) <= set(map(str, newdata.index.tolist())):
            return _row_table(newdata, argument)
        newdata = newdata.to_numpy() if positional else newdata.to_frame()
    if isinstance(newdata, pd.DataFrame) and len(newdata.index) == 1:
        return _PandasRow(argument, newdata)
    if newdata is None:
        raise TypeError(f"{argument} must be a table, not None")
    table = _named_table(newdata, argument) if positional else read_table(newdata, argument)
    if table is not None:
        return table
    array = _array(newdata, argument)
    if array.ndim == 1:
        array = array[:, None] if len(needed) == 1 else array[None, :]
    if array.shape[1] != len(needed):
        raise ValueError(
            f"{argument} has {array.shape[1]} columns, but the model was fitted to {len(needed)}"
        )
    return ArrayTable(argument, array, needed)


def _row_table(row: pd.Series, argument: str) -> Table:
    if not row.index.is_unique:
        return _PandasTable(argument, row.to_frame().T)
    cells = {
        name: [cell] if is_sequence(cell) else cell
        for name, cell in zip(row.index.tolist(), row.tolist(), strict=True)
    }
    return _DictTable(argument, cells, pd.Index([0 if row.name is None else row.name]))


def _named_table(data: Any, argument: str) -> Table | None:
    if isinstance(data, pd.DataFrame):
        return _PandasTable(argument, data)
    if isinstance(data, Mapping):
        return _DictTable(argument, data)
    if isinstance(data, np.ndarray):
        return (
            _DictTable(argument, {name: data[name] for name in data.dtype.names})
            if data.dtype.names
            else None
        )
    if isinstance(data, (list, tuple)):
        records = data and all(isinstance(row, Mapping) for row in data)
        return _PandasTable(argument, pd.DataFrame(list(data))) if records else None
    import narwhals as nw

    if type(data).__name__ == "RecordBatch":
        names = filterfalse(_STORED_INDEX.fullmatch, data.column_names)
        return _DictTable(argument, {name: data[name] for name in names})
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{argument} is a lazy table; call its .collect() first")
    return _NarwhalsTable(argument, frame) if isinstance(frame, nw.DataFrame) else None


def _array(value: Any, argument: str) -> Any:
    if hasattr(value, "toarray"):
        raise TypeError(f"{argument} is a sparse matrix; make it dense with .toarray()")
    # Lists go through objects, since NumPy would turn the numbers beside a string into strings.
    array = np.asanyarray(value) if hasattr(value, "__array__") else np.array(value, dtype=object)
    if array.ndim not in (1, 2):
        raise TypeError(
            f"{argument} must be a table or a 2-D array, not {array.ndim}-D {type(value).__name__}"
        )
    return np.asarray(array) if isinstance(array, np.matrix) else array


def align(name: str, value: Any, index: pd.Index) -> Any:
    """A Series or DataFrame in the order of `index`. Anything else is already in order."""
    if not isinstance(value, (pd.Series, pd.DataFrame)) or value.index.equals(index):
        return value
    if not value.index.is_unique:
        problem = "repeats labels"
    elif value.index.nlevels != index.nlevels:
        problem = f"has {value.index.nlevels} levels, not {index.nlevels}"
    else:
        places = value.index.get_indexer(index)
        if (places >= 0).all():
            return value.take(places)
        problem = f"lacks the labels {listed(index[places < 0].tolist(), 3)}"
    raise ValueError(
        f"{name} cannot be aligned with the rows, since its index {problem}; "
        "give it the data's index, or use .to_numpy() to match by position"
    )

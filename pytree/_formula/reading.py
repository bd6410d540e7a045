"""A column or a constant from any library, read as a `Vector`."""

from __future__ import annotations

import datetime
import numbers
from collections.abc import Mapping, Set
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from pytree._formula import dates
from pytree._formula.vector import EXACT, Vector, factor_of

_REAL = (numbers.Real, Decimal, np.bool_)


def is_sequence(value: Any) -> bool:
    """Whether `value` holds values in an order, as a list, an array or a series does."""
    if isinstance(value, (str, bytes, Mapping, Set, type)):
        return False
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def read_vector(name: str, value: Any) -> Vector:
    """Read a scalar, a column or a matrix of numbers. Numbers in an array come back as a view of it."""
    if isinstance(value, str):
        return Vector(np.zeros(1), "factor", (str(value),), text=True)
    if isinstance(value, float) or (type(value) in (int, np.int64) and -EXACT < value < EXACT):
        return Vector(np.array([value], np.float64))
    if isinstance(value, (pd.Series, pd.Index)):
        value = value.to_numpy() if isinstance(value.dtype, np.dtype) else value.array
    if isinstance(value, np.ndarray):
        return _from_numpy(name, value)
    if isinstance(value, ExtensionArray):
        return _from_extension(name, value)
    if isinstance(value, pd.DataFrame):
        return _matrix(name, [read_vector(name, column) for _, column in value.items()], list(value.columns))
    library = type(value).__module__.partition(".")[0]
    if library == "pyarrow" and is_sequence(value) and hasattr(value, "type"):
        return _from_arrow(name, value)
    if library == "polars" and hasattr(value, "dtype"):
        return _from_polars(name, value)
    if isinstance(value, Set):
        value = sorted(value, key=repr)
    if hasattr(value, "__array__"):
        return _from_numpy(name, np.asarray(value))
    if is_sequence(value):
        return _from_numpy(name, np.array(list(value), dtype=object))
    if not (pd.api.types.is_scalar(value) or isinstance(value, (bytes, datetime.time))):
        raise TypeError(f"{name!r} is a {type(value).__name__}, but must be a column or a single value")
    return _from_objects(name, np.array([value], dtype=object))


def _from_numpy(name: str, array: NDArray[Any]) -> Vector:
    if type(array) is not np.ndarray:
        mask, array = np.ma.getmaskarray(array), np.asarray(array)
        if mask.any():
            array = array.astype(object)
            array[mask] = None
    if array.ndim > 2:
        raise ValueError(f"{name!r} has {array.ndim} dimensions, but must be a column")
    if array.ndim == 2 and array.shape[1] != 1:
        return _matrix(name, [_from_numpy(name, column) for column in array.T], range(1, array.shape[1] + 1))
    # Always a view, so that `flags.owndata` tells our arrays from the user's.
    array = array.reshape(-1) if array.ndim != 1 else array[:]
    kind = array.dtype.kind
    if kind in "fiu":
        return Vector(array)
    if kind == "b":
        return Vector(array.astype(np.float64), "boolean")
    if kind in "Mm":
        return Vector(dates.to_days(array), "date" if kind == "M" else "duration")
    if kind in "cV":
        raise TypeError(f"{name!r} has the dtype {array.dtype}; convert it to real numbers or to text")
    return _from_objects(name, array.astype(object, copy=False))


def _matrix(name: str, columns: list[Vector], names: Any) -> Vector:
    if len(columns) == 1:
        return columns[0]
    if not columns:
        raise ValueError(f"{name!r} has no columns")
    values = np.array([column.numbers(f"each column of {name!r}") for column in columns]).T
    return Vector(values, "matrix", names=tuple(map(str, names)))


def _from_extension(name: str, array: Any) -> Vector:
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return factor_of(array.codes, dtype.categories.tolist(), "ordered" if dtype.ordered else "factor")
    if isinstance(dtype, pd.StringDtype):
        codes, levels = array.factorize()
        return factor_of(codes, levels.tolist(), text=True)
    if isinstance(dtype, pd.ArrowDtype):
        return _from_arrow(name, array.__arrow_array__())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Vector(
            dates.to_days(array.tz_convert(None).to_numpy()), "date", zone=dates.zone_name(dtype.tz)
        )
    if isinstance(dtype, pd.PeriodDtype):
        return _from_numpy(name, array.to_timestamp().to_numpy())
    if isinstance(dtype, pd.IntervalDtype):
        return _from_extension(name, pd.Categorical(array))
    if isinstance(array, (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)):
        values = array.to_numpy(np.float64, na_value=np.nan)
        if dtype.kind in "iu":
            return Vector(values, exact=array.tolist)
        return Vector(values[:], "boolean" if dtype.kind == "b" else "numeric")
    return _from_numpy(name, np.asarray(array))


def _from_arrow(name: str, array: Any) -> Vector:
    if str(array.type) in ("string", "large_string", "string_view"):
        encoded = array.cast("large_string").dictionary_encode().to_pandas().array
        return factor_of(encoded.codes, encoded.categories.tolist(), text=True)
    vector = read_vector(name, array.to_pandas(date_as_object=False))
    return replace(vector, exact=array.to_pylist) if str(array.type) in ("int64", "uint64") else vector


def _from_polars(name: str, native: Any) -> Vector:
    import narwhals as nw

    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    if isinstance(dtype, nw.Enum):
        return factor_of(_polars_codes(native), dtype.categories, "ordered")
    if dtype == nw.String or dtype == nw.Categorical:
        # A Polars Categorical shares its categories with other columns, and sorts as text does.
        text = series.cast(nw.String)
        levels = text.unique().drop_nulls().to_list()
        codes = _polars_codes(text.cast(nw.Enum(levels)).to_native())
        return factor_of(codes, levels, text=True)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        return Vector(dates.to_days(native.to_numpy()), "date", zone=dtype.time_zone)
    if dtype == nw.Boolean:
        return Vector(series.cast(nw.Float64).to_numpy()[:], "boolean")
    vector = _from_numpy(
        name, (series.cast(nw.Float64) if dtype == nw.Int128 else series).to_native().to_numpy()
    )
    return replace(vector, exact=native.to_list) if dtype.is_integer() else vector


def _polars_codes(enum: Any) -> NDArray[Any]:
    return enum.to_physical().cast(int).fill_null(-1).to_numpy()


def _from_objects(name: str, array: NDArray[Any]) -> Vector:
    """An object column is whatever all its values are, and otherwise text."""
    inferred = pd.api.types.infer_dtype(array, skipna=True)
    if inferred != "string":
        missing = pd.isna(array)
        present = array[~missing]
        types = set(map(type, present))
        found = _from_alike(name, present, types)
        if found is not None:
            values = np.full(len(array), np.nan)
            values[~missing] = found.values
            return replace(found, values=values, exact=array.tolist if inferred == "integer" else None)
    try:
        codes, levels = pd.factorize(array)
    except TypeError as error:
        raise TypeError(
            f"{name!r} must have one number, string or date in each row ({error}); "
            "leave it out, or spread it over columns"
        ) from None
    return factor_of(codes, levels.tolist(), text=True)


def _from_alike(name: str, present: NDArray[Any], types: set[type]) -> Vector | None:
    def all_are(*classes: Any) -> bool:
        return all(issubclass(each, classes) for each in types)

    if all_are(bool, np.bool_):
        return Vector(present.astype(np.float64), "boolean")
    if all_are(datetime.timedelta, np.timedelta64):
        return read_vector(name, pd.to_timedelta(present))
    if all_are(*_REAL):
        try:
            return Vector(np.array(present, dtype=np.float64))
        except OverflowError:
            raise ValueError(f"{name!r} has a number too large for a double; rescale it") from None
    if all_are(numbers.Complex):
        raise TypeError(f"{name!r} holds complex numbers; convert it to real numbers")
    if all_are(datetime.time):
        seconds = [3600 * t.hour + 60 * t.minute + t.second + t.microsecond / 1e6 for t in present]
        return Vector(np.array(seconds) / 86_400, "duration")
    if all_are(pd.Period):
        return read_vector(name, [period.to_timestamp() for period in present])
    if not all_are(datetime.date, np.datetime64):
        return None
    zones = [getattr(moment, "tzinfo", None) for moment in present]
    if not any(zones):
        return _from_numpy(name, np.array([pd.Timestamp(moment).asm8 for moment in present], dtype="M8[us]"))
    if not all(zones):
        raise ValueError(f"{name!r} mixes dates with and without a time zone; give all of them one")
    return read_vector(name, pd.to_datetime(present, utc=True).tz_convert(zones[0]))

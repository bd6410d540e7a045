"""The labels of rows, a pandas `Index`, as plain data and arrays."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._formula import dates, limits
from pytree._frame.plain import read_zone, value_from_data, value_to_data

# Reading any other name of a dtype could import a library or open a file.
_NAMED_DTYPES = re.compile(r"object|str|string|boolean|U?Int(8|16|32|64)|Float(32|64)")


def index_to_data(index: pd.Index, keep: Callable[[NDArray[Any]], int]) -> dict[str, Any]:
    """`keep` stores an array and gives its number. A label of an unusual type is kept as its text."""
    if isinstance(index, pd.MultiIndex):
        levels = [index_to_data(level, keep) for level in index.levels]
        return {"levels": levels, "codes": [keep(np.asarray(codes)) for codes in index.codes]}
    data: dict[str, Any] = {"name": value_to_data(index.name)}
    if isinstance(index, pd.RangeIndex):
        return data | {"range": [index.start, index.stop, index.step]}
    if isinstance(index, pd.CategoricalIndex):
        categories = index_to_data(index.categories, keep)
        return data | {"categories": categories, "codes": keep(index.codes), "ordered": bool(index.ordered)}
    if isinstance(index, (pd.DatetimeIndex, pd.TimedeltaIndex)) and index.freq is not None:
        data["freq"] = index.freqstr
    if isinstance(index, pd.DatetimeIndex) and index.tz is not None:
        return data | {"values": keep(index.tz_convert(None).to_numpy()), "zone": dates.zone_name(index.tz)}
    if isinstance(index.dtype, np.dtype) and index.dtype.kind in "biufmM":
        return data | {"values": keep(index.to_numpy())}
    labels = np.where(index.isna(), np.array(None), index.to_numpy(object)).tolist()
    dtype = str(index.dtype) if _NAMED_DTYPES.fullmatch(str(index.dtype)) else None
    plain = set(map(type, labels)) == {str}
    return data | {"labels": labels if plain else value_to_data(labels), "dtype": dtype}


def index_from_data(data: Any, fetch: Callable[[int], NDArray[Any]]) -> pd.Index:
    """The index that `index_to_data` wrote."""
    if "levels" in data:
        levels: Any = [index_from_data(level, fetch) for level in data["levels"]]
        codes: Any = [fetch(number) for number in data["codes"]]
        return pd.MultiIndex(levels, codes, names=[level.name for level in levels])
    return _unnamed(data, fetch).rename(value_from_data(data["name"]))


def _unnamed(data: Any, fetch: Callable[[int], NDArray[Any]]) -> pd.Index:
    if "range" in data:
        steps = range(*np.array(data["range"], np.int64).tolist())
        limits.check("the number of rows", len(steps), limits.ROWS)
        return pd.RangeIndex(steps.start, steps.stop, steps.step)
    if "categories" in data:
        categories = index_from_data(data["categories"], fetch)
        limits.check("the number of categories", len(categories), 10**8)
        return pd.Index(pd.Categorical.from_codes(fetch(data["codes"]), categories, data["ordered"]))
    if "values" in data:
        index: Any = pd.Index(fetch(data["values"]))
        index = index.tz_localize("UTC").tz_convert(read_zone(data["zone"])) if "zone" in data else index
        return _with_frequency(index, data["freq"]) if "freq" in data else index
    labels, dtype = data["labels"], data["dtype"]
    if not isinstance(labels, list) or not (dtype is None or _NAMED_DTYPES.fullmatch(dtype)):
        raise ValueError("the labels of the rows have an unknown type")
    labels = labels if set(map(type, labels)) == {str} else value_from_data(labels)
    # "str" is the dtype that pandas 3 infers. Asked for it by name, pandas 2 would write out the gaps.
    return pd.Index(labels, dtype=None if dtype == "str" else dtype, tupleize_cols=False)


def _with_frequency(index: pd.Index, name: str) -> pd.Index:
    try:
        return type(index)(index, freq=name)  # type: ignore[call-overload]
    except ValueError:  # a name such as "C" leaves out the holidays, and names change between releases
        return index

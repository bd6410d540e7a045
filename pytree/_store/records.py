"""A model's frozen dataclasses as plain data and arrays, and back."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._boost import training
from pytree._boost.distribution import Distribution
from pytree._boost.ensemble import Ensemble
from pytree._boost.model import Gbm
from pytree._core.nodes import Nodes
from pytree._dectree import settings as dectree_settings
from pytree._dectree.growth import NodeFigures
from pytree._dectree.model import DecTree
from pytree._dectree.report import Shown
from pytree._forest import settings as forest_settings
from pytree._forest.model import Forest
from pytree._forest.scores import HeldOut, Scores
from pytree._frame.plain import schema_from_data, schema_to_data
from pytree._frame.rows import Origin
from pytree._frame.schema import Design, Schema
from pytree._rpart.candidates import Candidates
from pytree._rpart.control import Control
from pytree._rpart.methods import Parameters
from pytree._rpart.model import Rpart
from pytree._store.archive import Archive, Refused
from pytree._store.labels import index_from_data, index_to_data
from pytree._tree.control import TreeControl
from pytree._tree.model import Tree

# All that loading may build. Files hold these names and the names of the fields, so a class may move or be
# renamed, and may gain a field with a default. Any other change needs a new version and a migration.
RECORDS: dict[str, type] = {
    "nodes": Nodes,
    "design": Design,
    "origin": Origin,
    "tree": Tree,
    "tree.control": TreeControl,
    "rpart": Rpart,
    "rpart.control": Control,
    "rpart.parameters": Parameters,
    "rpart.candidates": Candidates,
    "dec_tree": DecTree,
    "dec_tree.settings": dectree_settings.Settings,
    "dec_tree.figures": NodeFigures,
    "dec_tree.shown": Shown,
    "forest": Forest,
    "forest.settings": forest_settings.Settings,
    "forest.scores": Scores,
    "forest.test": HeldOut,
    "gbm": Gbm,
    "gbm.settings": training.Settings,
    "gbm.distribution": Distribution,
    "gbm.ensemble": Ensemble,
    "gbm.folds": training.Folds,
}
_NAMES = {kind: name for name, kind in RECORDS.items()}
# The fields that hold values of the predictors, and what stands in for each. Strata are often a predictor.
_PRIVATE: dict[type, dict[str, Any]] = {
    Design: {"columns": []},
    forest_settings.Settings: {"strata": None},
    Gbm: {"ranges": None},
}


class Writer:
    """Turns a model into `body`, which JSON can hold, and the `arrays` that it refers to by number."""

    def __init__(self, model: object, keep_data: bool) -> None:
        self.keep_data = keep_data
        self.arrays: list[NDArray[Any]] = []
        self.body: dict[str, Any] = {"index": [], "schema": []}
        self._places: dict[int, int] = {}
        self.body["model"] = self._write(model)

    def _write(self, value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, (str, int)):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": repr(value)}
        if isinstance(value, (list, tuple)):
            items = list(map(self._write, value))
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, np.ndarray):
            return {"array": self._keep(value)}
        if isinstance(value, (pd.Index, Schema)):
            return self._shared(value)
        if type(value) not in _NAMES:
            raise TypeError(f"the model holds a {type(value).__name__}, which cannot be saved")
        if not self.keep_data and type(value) in _PRIVATE:
            value = replace(value, **_PRIVATE[type(value)])
        _check_types(value)
        return {_NAMES[type(value)]: {f.name: self._write(getattr(value, f.name)) for f in fields(value)}}

    def _keep(self, array: NDArray[Any]) -> int:
        self.arrays.append(array)
        return len(self.arrays) - 1

    def _shared(self, value: pd.Index | Schema) -> dict[str, int]:
        tag = "schema" if isinstance(value, Schema) else "index"
        if id(value) not in self._places:
            self._places[id(value)] = len(self.body[tag])
            data = schema_to_data(value) if isinstance(value, Schema) else index_to_data(value, self._keep)
            self.body[tag].append(data)
        return {tag: self._places[id(value)]}


def read_model(archive: Archive, functions: Mapping[str, Callable[..., Any]]) -> Any:
    """What a `Writer` wrote. Each field has its declared type, but nothing else has been checked."""
    try:
        schemas = [schema_from_data(data, functions) for data in archive.body["schema"]]
    except ValueError as error:
        raise Refused(str(error)) from None
    indexes = [index_from_data(data, archive.array) for data in archive.body["index"]]
    readers: dict[str, Callable[[Any], Any]] = {
        "float": float,
        "tuple": lambda items: tuple(map(read, items)),
        "array": archive.array,
        "index": indexes.__getitem__,
        "schema": schemas.__getitem__,
    }

    def read(data: Any) -> Any:
        if not isinstance(data, dict):
            return list(map(read, data)) if isinstance(data, list) else data
        ((tag, content),) = data.items()
        if tag in readers:
            return readers[tag](content)
        record = RECORDS[tag](**{name: read(value) for name, value in content.items()})
        _check_types(record)
        return record

    return read(archive.body["model"])


@cache
def _declared(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _check_types(record: Any) -> None:
    kind: Any = type(record)
    for name, hint in _declared(kind).items():
        if not _conforms(getattr(record, name), hint):
            raise TypeError(f"the field {name} of {_NAMES[kind]} has the wrong type")


def _conforms(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_conforms(value, part) for part in parts)
    if origin in (list, tuple):
        return isinstance(value, origin) and all(_conforms(item, parts[0]) for item in value)
    if origin in (np.ndarray, NDArray):
        (scalar,) = get_args(parts[-1]) or parts[-1:]
        return isinstance(value, np.ndarray) and (scalar is Any or np.issubdtype(value.dtype, scalar))
    value = value.item() if isinstance(value, np.generic) else value
    return hint is Any or isinstance(value, (int, float) if hint is float else hint)

"""`save` and `load`."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pytree._checks import flag
from pytree._model import Model

# For each format version but the latest, what turns its `model.json` into that of the next, in place.
MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {}


def save(fit: Model, path: str | os.PathLike[str], keep_data: bool = False) -> None:
    """Write a fitted model to a file that `load` reads, in this or any later release.

    A file that is already at `path` is replaced in one step, or not at all.

    Parameters
    ----------
    fit
        A fit from `tree`, `rpart`, `dec_tree`, `random_forest` or `gbm`.
    keep_data
        Whether to keep the predictors of the fitted rows, which `cv_tree`, `grow`, `model_frame` and the
        like need. Their labels, responses, weights, offsets and fitted values are always kept.

    Examples
    --------
    >>> from pytree import datasets, tree
    >>> fit = tree("Species ~ .", datasets.load("iris"))
    >>> save(fit, "iris.pytree")
    >>> str(load("iris.pytree")) == str(fit)
    True
    """
    from pytree._store.archive import write_archive
    from pytree._store.checks import check_model
    from pytree._store.records import Writer

    if not isinstance(fit, Model):
        raise TypeError(f"save(fit, path) takes a fitted model first, not a {type(fit).__name__}")
    target = _checked_path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"there is no directory {str(target.parent)!r}; create it first")
    if target.exists() and not target.is_file():
        raise ValueError(f"path must name a plain file, and {str(target)!r} is not one")
    writer = Writer(fit, flag("keep_data", keep_data))
    check_model(fit)  # a file that could not be loaded must not replace one that can
    write_archive(target, writer.body, writer.arrays)


def load(path: str | os.PathLike[str], functions: Mapping[str, Callable[..., Any]] | None = None) -> Any:
    """Read a model that `save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    functions
        The functions of your own that the model's formula calls, by name.

    Raises
    ------
    ValueError
        If the file is truncated, altered, too large, or from a newer pytree.

    Examples
    --------
    >>> from pytree import datasets, tree
    >>> def tonnes(wt):
    ...     return 0.4536 * wt
    >>> save(tree("mpg ~ tonnes(wt)", datasets.load("mtcars")), "cars.pytree")
    >>> load("cars.pytree", functions={"tonnes": tonnes}).predict({"wt": 2}).round(1).tolist()
    [30.1]
    """
    from pytree._store.archive import VERSION, Archive, Refused
    from pytree._store.checks import check_model
    from pytree._store.records import read_model

    if not (functions is None or isinstance(functions, Mapping)):
        raise TypeError(f"functions must be a dict of functions by name, not {reprlib.repr(functions)}")
    with _checked_path(path).open("rb") as file:
        try:
            archive = Archive(file)
            for version in range(archive.version, VERSION):
                MIGRATIONS[version](archive.body)
            model = read_model(archive, functions or {})
            check_model(model)
        except Refused as reason:
            raise ValueError(f"cannot load {file.name!r}: {reason}") from None
        except MemoryError:
            raise
        except Exception as error:  # zipfile, json, NumPy and pandas each have their own for bad input
            raise ValueError(
                f"{file.name!r} is damaged, or was not written by pytree's save() "
                f"({type(error).__name__}: {error!s:.200}); save or copy it again"
            ) from error
    return model


def _checked_path(path: object) -> Path:
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError(f"path must be the name of a file, not a {type(path).__name__}")
    return Path(path).expanduser()

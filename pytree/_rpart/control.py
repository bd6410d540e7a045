"""The settings that limit an rpart tree's growth."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

import numpy as np

from pytree._checks import number, reject_unknown, warn, whole


@dataclass(frozen=True, eq=False)
class Control:
    """Checked settings. In a fit, `xval` is a number of folds or each fitted row's fold, from 1."""

    minsplit: int
    minbucket: int
    cp: float
    maxcompete: int
    maxsurrogate: int
    usesurrogate: int
    surrogatestyle: int
    maxdepth: int
    xval: Any

    def changes(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        usual = rpart_control()
        if self.minbucket == round(self.minsplit / 3):
            usual["minbucket"] = self.minbucket
        given = vars(self).items()
        return {name: value for name, value in given if not np.isscalar(value) or value != usual[name]}


SETTINGS = tuple(field.name for field in fields(Control))


def rpart_control(
    minsplit: int | None = None,
    minbucket: int | None = None,
    cp: float = 0.01,
    maxcompete: int = 4,
    maxsurrogate: int = 5,
    usesurrogate: int = 2,
    xval: Any = 10,
    surrogatestyle: int = 0,
    maxdepth: int = 30,
    **unknown: Any,
) -> dict[str, Any]:
    """Settings for `rpart`, as a dict, like R's ``rpart.control``.

    Parameters
    ----------
    minsplit
        The fewest rows in a node that may split: 20, or three times `minbucket` if only that is given.
    minbucket
        The fewest rows on each side of a split; by default a third of `minsplit`.
    cp
        The share of the root's risk that each split must save. It may be 0 or negative.
    maxcompete, maxsurrogate
        How many runners-up and how many surrogates each node keeps.
    usesurrogate
        What a row does when it lacks a split's predictor: 0 stays at the node, 1 follows the surrogates
        and otherwise stays, and 2 follows the surrogates and otherwise the majority.
    xval
        The number of folds, 0 for none, or a fold label for each row.
    surrogatestyle
        Whether a surrogate's agreement is a share of all rows (0) or of those that have its predictor (1).
    maxdepth
        The greatest depth of a node, with the root at 0.

    Examples
    --------
    >>> control = rpart_control(minbucket=5, cp=0.001)
    >>> control["minsplit"], control["cp"]
    (15, 0.001)
    """
    reject_unknown("rpart_control", unknown, SETTINGS)
    bucket = None if minbucket is None else _rows("minbucket", minbucket)
    split = _rows("minsplit", minsplit) if minsplit is not None else 20 if bucket is None else 3 * bucket
    return {
        "minsplit": int(split),
        "minbucket": round(split / 3) if bucket is None else int(bucket),
        "cp": _finite("cp", number("cp", cp)),
        "maxcompete": whole("maxcompete", maxcompete, low=0),
        "maxsurrogate": whole("maxsurrogate", maxsurrogate, low=0),
        "usesurrogate": whole("usesurrogate", usesurrogate, 0, 2),
        "surrogatestyle": whole("surrogatestyle", surrogatestyle, 0, 1),
        "maxdepth": whole("maxdepth", maxdepth, low=1),
        "xval": checked_xval(xval),
    }


def checked_xval(xval: Any) -> Any:
    """A number of folds as an int. Labels are checked once the rows are known."""
    return whole("xval", xval, low=0) if xval is None or isinstance(xval, Real) else xval


def _rows(argument: str, value: Any) -> float:
    """A number of rows. As in R it may have a fraction, as ``0.05 * len(data)`` does, which is dropped."""
    return _finite(argument, number(argument, value, low=0))


def _finite(argument: str, value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{argument} must be a finite number, not {value!r}")
    return value


def merge_control(control: Any, settings: Mapping[str, Any]) -> Control:
    """The control of a call that may give one, or its `settings` directly."""
    if control is None:
        return Control(**rpart_control(**settings))
    if not isinstance(control, Mapping):
        raise TypeError(
            f"control must be a dict of settings, as from rpart_control(), not {reprlib.repr(control)}"
        )
    if settings:
        warn(f"control is given, so {', '.join(settings)} has no effect, as in R; pass it to rpart_control()")
    reject_unknown("rpart_control", control, SETTINGS)
    return Control(**rpart_control(**control))

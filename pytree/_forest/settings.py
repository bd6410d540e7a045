"""The arguments of `random_forest`, checked against the rows and with their defaults filled in."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import flag, nearest, number, warn, whole
from pytree._formula.vector import level_label, listed
from pytree._frame.schema import Design, Variable

REGRESSION, CLASSIFICATION, UNSUPERVISED = "regression", "classification", "unsupervised"
# An unsupervised forest tells the real rows from made-up ones.
REAL_OR_MADE_UP = Variable("class", "factor", ("1", "2"), ("1", "2"))
MOST_TREES = 10_000_000
MOST_ROUNDS = 10_000  # of shuffles, or of imputation
_LARGEST = 2**31 - 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """How each tree is grown, and what the forest keeps.

    Attributes
    ----------
    type
        "regression", "classification" or "unsupervised".
    sampsize
        The draws from each stratum.
    strata
        Each row's stratum, or None if there is only one.
    class_weights
        What a draw of each class weighs. It and `cutoff` are None in regression.
    """

    type: str
    mtry: int
    replace: bool
    sampsize: NDArray[np.int32]
    strata: NDArray[np.int32] | None
    class_weights: NDArray[np.float64] | None
    cutoff: NDArray[np.float64] | None
    nodesize: int
    maxnodes: int | None
    importance: bool
    local_imp: bool
    n_perm: int
    proximity: bool
    oob_prox: bool
    norm_votes: bool
    corr_bias: bool
    keep_forest: bool
    keep_inbag: bool
    takes_missing: bool

    @property
    def n_classes(self) -> int:
        return 0 if self.cutoff is None else len(self.cutoff)


def default_mtry(n_columns: int, classes: bool) -> int:
    return math.isqrt(n_columns) if classes else max(n_columns // 3, 1)


def grown_response(design: Design) -> NDArray[Any]:
    """What the trees fit: numbers, int32 classes, or the classes of the real and then the made-up rows."""
    if design.schema.response is None or design.response is None:
        return np.repeat(np.arange(2, dtype=np.int32), design.n_rows)
    return design.response.astype(np.int32) if design.schema.response.is_factor else design.response


def settle(
    design: Design,
    takes_missing: bool,
    /,
    *,
    mtry: Any = None,
    replace: Any = True,
    classwt: Any = None,
    cutoff: Any = None,
    strata: Any = None,
    sampsize: Any = None,
    nodesize: Any = None,
    maxnodes: Any = None,
    importance: Any = False,
    local_imp: Any = False,
    n_perm: Any = 1,
    proximity: Any = None,
    oob_prox: Any = None,
    norm_votes: Any = True,
    keep_forest: Any = True,
    corr_bias: Any = False,
    keep_inbag: Any = False,
) -> Settings:
    """Check the user's arguments. `strata` has been read already, as a `Vector`."""
    response = design.schema.response
    kind = UNSUPERVISED if response is None else CLASSIFICATION if response.is_factor else REGRESSION
    classes = None if kind == REGRESSION else response or REAL_OR_MADE_UP
    if classes is None and (classwt is not None or cutoff is not None):
        name = "cutoff" if classwt is None else "classwt"
        raise ValueError(
            f"{name} needs classes, and the response is numeric; make it a factor, or drop {name}"
        )
    if flag("corr_bias", corr_bias) and classes is not None:
        raise ValueError("corr_bias is for a numeric response; leave it out")
    replace, local_imp = flag("replace", replace), flag("local_imp", local_imp)
    importance, n_perm = flag("importance", importance) or local_imp, whole("n_perm", n_perm, 1, MOST_ROUNDS)
    proximity = kind == UNSUPERVISED if proximity is None else flag("proximity", proximity)
    oob_prox = proximity if oob_prox is None else flag("oob_prox", oob_prox)
    if oob_prox and not proximity:
        warn("oob_prox has no effect without proximity=True")
    if n_perm > 1 and not importance:
        warn("n_perm has no effect without importance=True")
    sizes, groups = _sampling(design, classes, strata, sampsize, replace)
    if nodesize is None:
        nodesize = 1 if classes else 5
    return Settings(
        type=kind,
        mtry=checked_mtry(mtry, len(design.columns), classes is not None),
        replace=replace,
        sampsize=sizes,
        strata=groups,
        class_weights=None if classes is None else _class_weights(classwt, classes, design),
        cutoff=None if classes is None else checked_cutoff(cutoff, classes),
        nodesize=min(whole("nodesize", nodesize, 1), _LARGEST),
        maxnodes=None
        if maxnodes is None
        else min(whole("maxnodes", maxnodes, 2 if classes else 1), _LARGEST),
        importance=importance,
        local_imp=local_imp,
        n_perm=n_perm,
        proximity=proximity,
        oob_prox=oob_prox,
        norm_votes=flag("norm_votes", norm_votes),
        corr_bias=bool(corr_bias),
        keep_forest=flag("keep_forest", keep_forest),
        keep_inbag=flag("keep_inbag", keep_inbag),
        takes_missing=takes_missing,
    )


def checked_mtry(mtry: Any, n_columns: int, classes: bool) -> int:
    if mtry is None:
        return default_mtry(n_columns, classes)
    wanted = number("mtry", mtry)
    clipped = round(min(max(wanted, 1), n_columns))
    if not 1 <= wanted <= n_columns:
        warn(f"mtry={mtry} is not from 1 to {n_columns}, the number of predictors, so {clipped} is used")
    return clipped


def find_level(argument: str, key: Any, variable: Variable) -> int:
    """The number of the level that `key` names, by its value or its label."""
    if key in variable.values:
        return variable.values.index(key)
    if level_label(key) in variable.levels:
        return variable.levels.index(level_label(key))
    raise ValueError(
        f"{argument} names {key!r}, which is not one of {listed(variable.levels, 10)}."
        + nearest(key, variable.levels)
    )


def by_level(argument: str, given: Any, variable: Variable) -> list[Any]:
    """A value for each level, from a dict or Series by level, or a sequence in level order.

    Values for levels that were dropped as unused may be among them.
    """
    levels, declared = variable.levels, variable.categories
    if isinstance(given, pd.Series) and not isinstance(given.index, pd.RangeIndex):
        given = given.to_dict()
    if isinstance(given, Mapping):
        unused = set(declared) - set(variable.values)
        found = {find_level(argument, key, variable): given[key] for key in given if key not in unused}
        if lacking := [level for at, level in enumerate(levels) if at not in found]:
            raise ValueError(f"{argument} has no value for {listed(lacking)}; give one for each")
        return [found[at] for at in range(len(levels))]
    values = list(given) if np.ndim(given) == 1 else [given]
    if declared and len(values) == len(declared):
        return [values[declared.index(value)] for value in variable.values]
    if len(values) != len(levels):
        raise ValueError(
            f"{argument} needs {len(levels)} values, one for each of {listed(levels, 10)}, but has "
            f"{len(values)}; give a list in that order, or a dict"
        )
    return values


def _positive_by_class(argument: str, given: Any, classes: Variable) -> NDArray[np.float64]:
    values = np.array([number(argument, value) for value in by_level(argument, given, classes)])
    if not (values.min() > 0 and values.max() < np.inf):
        raise ValueError(f"each value of {argument} must be positive and finite, not {values.tolist()}")
    return values


def checked_cutoff(cutoff: Any, classes: Variable) -> NDArray[np.float64]:
    if cutoff is None:
        return np.full(len(classes.levels), 1 / len(classes.levels))
    values = _positive_by_class("cutoff", cutoff, classes)
    if values.sum() > 1 + 1e-12:
        raise ValueError(f"cutoff must add up to at most 1, not {values.sum():g}; divide it by its sum")
    return values


def _class_weights(classwt: Any, classes: Variable, design: Design) -> NDArray[np.float64]:
    if classwt is None:
        return np.ones(len(classes.levels))
    priors = _positive_by_class("classwt", classwt, classes)
    priors /= priors.max()
    if priors.min() < 1e-9:
        raise ValueError("the values of classwt may differ by a factor of at most 1e9; bring them closer")
    counts = np.bincount(grown_response(design), minlength=len(priors))
    return priors / priors.sum() * counts.sum() / np.maximum(counts, 1)


def _sampling(
    design: Design, classes: Variable | None, strata: Any, sampsize: Any, replace: bool
) -> tuple[NDArray[np.int32], NDArray[np.int32] | None]:
    """The draws from each stratum, and each row's stratum."""
    n_rows = design.n_rows * (1 if design.schema.response else 2)
    drawable = np.ones(n_rows, bool) if design.weights is None else design.weights > 0
    if not isinstance(sampsize, Mapping) and np.size(sampsize) == 1:
        if strata is not None:
            warn("strata has no effect unless sampsize has a value for each stratum")
        available = int(drawable.sum())
        usual = available if replace else math.ceil(0.632 * available)
        size = usual if sampsize is None else _checked_size(np.ravel(sampsize).tolist()[0], 1)
        _check_supply(size, available, replace, "there are")
        return np.array([size], np.int32), None
    if strata is not None:
        variable, groups = _read_strata(strata)
    elif classes is not None:
        variable, groups = classes, grown_response(design)
    else:
        raise ValueError("sampsize has several values, so strata must say which rows each is drawn from")
    sizes = [_checked_size(size, 0) for size in by_level("sampsize", sampsize, variable)]
    whole("the sum of sampsize", sum(sizes), 1, _LARGEST)
    supplies = np.bincount(groups[drawable], minlength=len(sizes)).tolist()
    for size, available, level in zip(sizes, supplies, variable.levels, strict=True):
        _check_supply(size, available, replace, f"stratum {level!r} has")
    return np.array(sizes, np.int32), groups


def _checked_size(size: Any, least: int) -> int:
    """As in R, a fraction of a row is dropped, so that a share of the rows can be given as ``0.7 * n``."""
    wanted = number("sampsize", size, 0, _LARGEST)
    if wanted < least or 0 < wanted < 1:
        raise ValueError(
            f"sampsize counts rows, so it cannot be {size}; multiply a share by the number of rows"
        )
    return int(wanted)


def _check_supply(size: int, available: int, replace: bool, place: str) -> None:
    if size > available and not (replace and available):
        remedy = "lower it, or set replace=True" if available else "set it to 0"
        raise ValueError(f"sampsize asks for {size:,} rows, but {place} {available:,} to draw; {remedy}")


def _read_strata(strata: Any) -> tuple[Variable, NDArray[np.int32]]:
    factor = strata.single("strata").as_factor()
    if np.isnan(factor.values).any():
        raise ValueError("strata has missing values; give each row a stratum")
    used = np.flatnonzero(factor.counts())
    groups = np.searchsorted(used, factor.values).astype(np.int32)
    return Variable.of("strata", factor, None).keep_levels(used.tolist()), groups

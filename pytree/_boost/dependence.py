"""Partial dependence, and Friedman's measure of interaction."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._boost.influence import boosted
from pytree._checks import choice, nearest, whole
from pytree._formula import limits
from pytree._frame.schema import Variable

if TYPE_CHECKING:
    from pytree._boost.model import Gbm

Doubles = NDArray[np.float64]

_MOST_POINTS = 20_000_000
_MOST_INTERACTING = 12


@dataclass(frozen=True)
class Grid:
    """The partial dependence, points by classes, at each combination of the `axes`, the first fastest."""

    variables: list[Variable]
    axes: list[Doubles]
    values: Doubles
    classes: tuple[str, ...]
    label: str

    def table(self) -> pd.DataFrame:
        columns = [v.decode(points) for v, points in zip(self.variables, _expand(self.axes), strict=True)]
        outcomes = [f"y.{name}" for name in self.classes] or ["y"]
        table = pd.DataFrame(dict(enumerate([*columns, *self.values.T])))
        return table.set_axis([*(v.name for v in self.variables), *outcomes], axis=1)


def make_grid(
    fit: Gbm, i_var: Any, n_trees: int | None, resolution: int, type: str, n_jobs: int | None
) -> Grid:
    """The partial dependence of `Gbm.plot`."""
    chosen, kind = choose_columns(fit, i_var), choice("type", type, ("link", "response"))
    resolution = whole("continuous_resolution", resolution, 1, _MOST_POINTS)
    variables = [fit.schema.predictors[column] for column in chosen]
    axes = [_axis(fit, column, resolution) for column in chosen]
    size = math.prod(map(len, axes)) * fit.trees.n_classes
    limits.check("the size of the grid", size, _MOST_POINTS, "lower continuous_resolution")
    values = fit.trees.dependence(chosen, _expand(axes), fit.count_trees(n_trees), n_jobs)
    if kind == "response":
        values = fit.settings.distribution.to_response(values)
    label = fit.response.name if kind == "response" else f"f({', '.join(v.name for v in variables)})"
    return Grid(variables, axes, values, fit.response.levels if fit.classes else (), label)


def _axis(fit: Gbm, column: int, resolution: int) -> Doubles:
    variable = fit.schema.predictors[column]
    if variable.is_factor or variable.kind == "boolean":
        return np.arange(len(variable.levels) or 2, dtype=np.float64)
    if fit.ranges is None:
        raise ValueError(
            f"plot() needs the range of {variable.name!r} in the fitted rows, which this model lacks; "
            "fit it again, or save it with keep_data=True"
        )
    return np.linspace(fit.ranges[column, 0], fit.ranges[column, 1], resolution)


def _expand(axes: list[Doubles]) -> list[Doubles]:
    return [points.ravel() for points in np.meshgrid(*axes[::-1], indexing="ij")][::-1]


def choose_columns(fit: Gbm, i_var: Any) -> list[int]:
    """The positions of the predictors that `i_var` gives by name or by position."""
    names, chosen = fit.var_names, []
    for given in i_var if isinstance(i_var, Iterable) and not isinstance(i_var, str) else [i_var]:
        if not isinstance(given, str):
            chosen.append(whole("i_var, which counts from 0,", given, 0, len(names) - 1))
        elif given in names:
            chosen.append(names.index(given))
        else:
            raise ValueError(
                f"i_var has {given!r}, which is not a predictor of this model.{nearest(given, names)}"
            )
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError("i_var must give at least one predictor, and none twice")
    return chosen


def interact_gbm(
    fit: Gbm, data: Any = None, i_var: Any = 0, n_trees: int | None = None, *, n_jobs: int | None = None
) -> Any:
    """Friedman's H: the share of the joint effect of some predictors that comes from their interaction.

    Parameters
    ----------
    data
        The rows to measure it over; the fitted ones by default.
    i_var
        The predictors, by name or by position from 0.
    n_trees
        The number of trees to use; all by default.

    Returns
    -------
    A number from 0 to 1, or for multinomial a Series by class. It is NaN where the joint effect is so
    weak that the ratio exceeds 1.

    Examples
    --------
    >>> from pytree import datasets, gbm
    >>> seats = datasets.load("Carseats")
    >>> fit = gbm("Sales ~ .", seats, "gaussian", interaction_depth=2, seed=1)
    >>> interact_gbm(fit, seats, ["Price", "ShelveLoc"]) < 0.2
    True
    """
    chosen, count = choose_columns(boosted(fit), i_var), fit.count_trees(n_trees)
    if len(chosen) > fit.interaction_depth:
        raise ValueError(
            f"trees with interaction_depth={fit.interaction_depth} hold no interaction of {len(chosen)} "
            "predictors; fit deeper trees, or shorten i_var"
        )
    limits.check("the number of predictors in i_var", len(chosen), _MOST_INTERACTING)
    design = fit.encode(None) if data is None else fit.schema.encode(data, used=chosen, argument="data")
    if not design.n_rows:
        raise ValueError("data has no rows to measure the interaction over")
    interaction = np.zeros((design.n_rows, fit.trees.n_classes))
    for size in range(1, len(chosen) + 1):
        for subset in combinations(chosen, size):
            effect = fit.trees.dependence(
                subset, [design.columns[column] for column in subset], count, n_jobs
            )
            effect -= effect[0]  # so that a constant leaves exactly 0
            effect -= effect.mean(axis=0)
            interaction += (-1) ** (len(chosen) - size) * effect
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (interaction**2).sum(axis=0) / (effect**2).sum(axis=0)
    strength = np.sqrt(np.where(share > 1, np.nan, share))
    return pd.Series(strength, fit.classes) if fit.classes else float(strength[0])

"""How much each predictor matters to a boosted model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pytree._boost.training import deviance_of
from pytree._checks import flag, reject_unknown, whole
from pytree._r.layout import format_frame
from pytree._r.random import stream_for

if TYPE_CHECKING:
    from pytree._boost.model import Gbm


class InfluenceTable(pd.DataFrame):
    """A DataFrame that prints as R's do."""

    def __repr__(self) -> str:
        return format_frame(self)


def boosted(fit: object) -> Gbm:
    """`fit`, if it is a boosted model."""
    from pytree._boost.model import Gbm

    if not isinstance(fit, Gbm):
        raise TypeError(f"fit must be a model from gbm(), not a {type(fit).__name__}")
    return fit


def relative_influence(
    fit: Gbm, n_trees: int | None = None, scale: bool = False, sort: bool = False
) -> pd.Series:
    """The sum of the gains of each predictor's splits.

    Parameters
    ----------
    n_trees
        The number of trees to count. It defaults as for `predict`, and is then printed.
    scale
        Whether to divide by the largest.
    sort
        Whether to sort from the largest.

    Examples
    --------
    >>> from pytree import datasets, gbm
    >>> fit = gbm("Sales ~ .", datasets.load("Carseats"), "gaussian", seed=1)
    >>> relative_influence(fit, 100, scale=True).idxmax()
    'ShelveLoc'
    """
    scale, sort = flag("scale", scale), flag("sort", sort)
    if n_trees is None:
        n_trees = boosted(fit).default_trees
        print(f"n.trees not given. Using {n_trees} trees.")
    count = boosted(fit).count_trees(n_trees)
    gains = fit.trees.influence(count, len(fit.var_names))
    scores = pd.Series(gains / (gains.max() or 1) if scale else gains, fit.var_names)
    return scores.iloc[np.argsort(gains, kind="stable")[::-1]] if sort else scores


def permutation_test_gbm(
    fit: Gbm, n_trees: int | None = None, *, seed: int | None = None, n_jobs: int | None = None
) -> pd.Series:
    """How much the deviance rises when each predictor in turn is shuffled.

    As in R, the deviance of all the rows is compared with the training deviance.

    Parameters
    ----------
    n_trees
        The number of trees to use; all by default.
    seed
        Seeds the shuffle, in place of the shared stream.

    Examples
    --------
    >>> from pytree import datasets, gbm
    >>> fit = gbm("Sales ~ Price + Urban", datasets.load("Carseats"), "gaussian", seed=1)
    >>> permutation_test_gbm(fit, seed=1).idxmax()
    'Price'
    """
    count = boosted(fit).count_trees(None if n_trees is None else whole("n_trees", n_trees, low=1))
    cases = fit.cases(fit.training("permutation_test_gbm"))
    shuffle = stream_for(seed).sample(len(cases))
    scores = np.zeros(len(cases.columns))
    for column in np.flatnonzero(fit.trees.influence(count, len(scores))).tolist():
        columns = list(cases.columns)
        columns[column] = columns[column][shuffle]
        fits = fit.trees.predict(columns, [count], n_jobs)[0].T
        scores[column] = deviance_of(cases, fit.settings.distribution, fits) - fit.errors[count - 1, 0]
    return pd.Series(scores, fit.var_names)


def summarise(
    fit: Gbm,
    c_bars: int | None,
    n_trees: int | None,
    plotit: bool,
    order: bool,
    method: Callable[..., Any],
    normalize: bool,
    ax: Any,
    style: Mapping[str, Any],
) -> pd.DataFrame:
    """The table of `Gbm.summary`, and its bars."""
    if not callable(method):
        raise TypeError("method must be a function, such as relative_influence or permutation_test_gbm")
    names = np.array(fit.var_names, object)
    bars = len(names) if c_bars is None else whole("c_bars", c_bars, low=0) or 10
    scores = np.maximum(np.asarray(method(fit, fit.count_trees(n_trees)), np.float64), 0)
    if scores.shape != names.shape:
        raise ValueError(f"method must return one score for each of the {len(names)} predictors")
    ranking = np.argsort(-scores, kind="stable")
    if flag("normalize", normalize):
        with np.errstate(all="ignore"):  # a fit that overflowed has warned of it
            scores = 100 * scores / (scores.sum() or 1)
    rows = ranking if flag("order", order) else slice(None)
    if flag("plotit", plotit):
        from pytree._boost.plots import draw_influence

        draw_influence(names[ranking[:bars]], scores[ranking[:bars]], ax, style)
    else:
        refuse_style("summary", style)
    return InfluenceTable({"var": names[rows], "rel.inf": scores[rows]}, names[rows])


def refuse_style(function: str, style: Mapping[str, Any]) -> None:
    """Refuse misspelt keywords in a call that draws nothing. R's captions may stay in it."""
    reject_unknown(function, style, ("main", "sub", "xlab", "ylab", "xlim", "ylim"))

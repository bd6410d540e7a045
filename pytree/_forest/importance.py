"""How much each predictor matters to a forest."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pytree._checks import flag, whole
from pytree._forest.model import Forest, checked_forest
from pytree._forest.settings import find_level


def importance(fit: Forest, type: int | None = None, class_: Any = None, scale: bool = True) -> pd.DataFrame:
    """Each predictor's importance: the rise in loss when it is shuffled, and the gain of its splits.

    Parameters
    ----------
    fit
        A forest. The shuffle columns need ``importance=True`` when it is fitted.
    type
        1 for the overall shuffle column alone, or 2 for the gain alone.
    class_
        Give the shuffle column of this class alone.
    scale
        Whether to divide the shuffle columns by their standard errors. ``%IncMSE`` is then a z-score, and
        not a percentage.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> fit = random_forest("Sales ~ .", datasets.load("Carseats"), importance=True, seed=1)
    >>> importance(fit)["%IncMSE"].nlargest(2).index.tolist()
    ['ShelveLoc', 'Price']
    """
    table, scale = checked_forest("importance", fit).importance, flag("scale", scale)
    kind = None if type is None else whole("type", type, 1, 2)
    if class_ is not None and fit.classes is None:
        raise ValueError("class_ needs classes, and this is a regression; leave it out")
    if class_ is not None and kind == 2:
        raise ValueError("the gain of type=2 is not measured by class; use type=1, or leave class_ out")
    if fit.rises is None and (kind == 1 or class_ is not None):
        raise ValueError(
            "this forest did not shuffle its columns; fit it with importance=True, or use type=2"
        )
    if fit.rises is not None and scale:
        errors = np.column_stack([fit.importance_sd, np.ones(len(table))])
        table = table.div(np.where(errors > 0, errors, 1))
    if class_ is not None:
        return table.iloc[:, [find_level("class_", class_, fit._classes)]]
    return table if kind is None else table.iloc[:, [kind - 3]]


def var_imp_plot(
    fit: Forest,
    sort: bool = True,
    n_var: int = 30,
    type: int | None = None,
    class_: Any = None,
    scale: bool = True,
    *,
    ax: Any = None,
    **kwargs: Any,
) -> pd.DataFrame:
    """Draw a dot chart of each measure of importance, and return the measures.

    Parameters
    ----------
    fit, type, class_, scale
        As for `importance`.
    sort
        Whether the largest is on top. If not, the predictors keep their order.
    n_var
        The most predictors to show.
    ax
        The axes to draw on, or one for each measure.
    **kwargs
        `main`, `xlab`, `xlim`, and the properties of a matplotlib marker.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> list(var_imp_plot(random_forest("mpg ~ .", datasets.load("mtcars"), importance=True)))
    ['%IncMSE', 'IncNodePurity']
    """
    from pytree._forest.plots import plot_importance

    table = importance(checked_forest("var_imp_plot", fit), type, class_, scale).iloc[:, -2:]
    plot_importance(table, flag("sort", sort), whole("n_var", n_var, 1), ax, kwargs)
    return table

"""Choosing the number of trees."""

from __future__ import annotations

from typing import Any

import numpy as np

from pytree._boost.influence import boosted, refuse_style
from pytree._boost.model import Gbm
from pytree._boost.smoothers import loess
from pytree._checks import choice, flag

_NEEDS = {"test": "train_fraction below 1", "cv": "cv_folds of 2 or more", "OOB": "bag_fraction below 1"}


def gbm_perf(
    fit: Gbm,
    plot_it: bool = True,
    oobag_curve: bool = False,
    overlay: bool = True,
    method: str | None = None,
    *,
    ax: Any = None,
    **style: Any,
) -> int:
    """The best number of trees, and a plot of the deviances.

    The plot has the training deviance in black, the validation deviance in red, the cross-validated
    deviance in green, and a dashed blue line at the answer.

    Parameters
    ----------
    oobag_curve
        Whether to draw the running sum of `oobag_improve` too.
    overlay
        Whether that curve has a second scale on the same plot. If not, each iteration's improvement is
        drawn with its smooth, in a panel beside it.
    method
        "test" for the validation rows, "cv" for cross-validation, or "OOB" for the rows outside each bag,
        which tends to give too few trees. The default is the first of those that the fit has.
    **style
        Captions such as `main`, and properties of the lines.

    Examples
    --------
    >>> from pytree import datasets, gbm
    >>> fit = gbm("Sales ~ .", datasets.load("Carseats"), "gaussian", n_trees=50, cv_folds=5, seed=1)
    >>> gbm_perf(fit, plot_it=False)
    50
    """
    best, improvement = boosted(fit).best_iterations, fit.oobag_improve
    oobag_curve, overlay = flag("oobag_curve", oobag_curve), flag("overlay", overlay)
    if method is None:
        chosen = next(iter(best), "OOB")
    else:
        chosen = choice("method", "OOB" if str(method).lower() == "oob" else method, _NEEDS)
    if chosen != "OOB" and chosen not in best:
        raise ValueError(f"method={chosen!r} needs a fit with {_NEEDS[chosen]}")
    smooth = None
    if chosen == "OOB" or oobag_curve:
        known = np.isfinite(improvement)
        if not known.any():
            needs = ", or ".join(_NEEDS.values()) if method is None and not oobag_curve else _NEEDS["OOB"]
            raise ValueError(f"this fit held no rows out to judge it by; fit it with {needs}")
        improvement = np.where(known, improvement, 0)
        smooth = loess(improvement)
    count = int(np.cumsum(smooth).argmax()) + 1 if chosen == "OOB" and smooth is not None else best[chosen]
    if flag("plot_it", plot_it):
        from pytree._boost.plots import draw_performance

        draw_performance(fit, count, (improvement, smooth) if oobag_curve else None, overlay, ax, style)
    else:
        refuse_style("gbm_perf", style)
    return count

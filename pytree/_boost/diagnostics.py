"""What is computed from predictions alone: the baseline hazard, and calibration."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._boost.distribution import read_distribution
from pytree._boost.smoothers import natural_spline, super_smooth
from pytree._checks import flag, whole
from pytree._formula.reading import read_vector
from pytree._frame.tables import align
from pytree._r.numbers import quantile

Doubles = NDArray[np.float64]

_CURVE_POINTS = 200


def _read_columns(**given: Any) -> list[Doubles]:
    """Finite numbers of one length. Series are aligned on the first, and two classes count as 0 and 1."""
    (first, leader), columns = next(iter(given.items())), []
    for name, value in given.items():
        if isinstance(leader, pd.Series):
            value = align(name, value, leader.index)
        vector = read_vector(name, value).doubles()
        values = vector.values if len(vector.levels) == 2 else vector.numbers(name)
        if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
            raise ValueError(f"{name} must be one column of finite numbers, with none missing")
        columns.append(values)
        if len(values) != len(columns[0]):
            raise ValueError(f"{name} has {len(values):,} values, but {first} has {len(columns[0]):,}")
    return columns


def basehaz_gbm(
    t: Any, delta: Any, f_x: Any, t_eval: Any = None, smooth: bool = False, cumulative: bool = True
) -> Doubles:
    """Breslow's estimate of the baseline hazard of a "coxph" model.

    Parameters
    ----------
    t, delta, f_x
        Each row's time, its status (1 for an event), and its prediction.
    t_eval
        The times to give it at; `t` by default. It is NaN outside the times of the events.
    smooth
        Whether to apply Friedman's super smoother.
    cumulative
        Whether to give the cumulative hazard, or its steps.

    Examples
    --------
    >>> basehaz_gbm([1, 2, 3, 4], [1, 0, 1, 1], [0, 0, 0, 0]).tolist()
    [0.25, 0.5, 0.75, 1.75]
    """
    times, status, links = _read_columns(t=t, delta=delta, f_x=f_x)
    if not (np.isin(status, (0, 1)).all() and status.any()):
        raise ValueError("delta must be 1 for an event and 0 for a censored row, with at least one event")
    moments, events = np.unique(times[status == 1], return_counts=True)
    order = np.argsort(times)
    at_risk = np.cumsum(np.exp(links[order][::-1]))[::-1]
    hazard = events / at_risk[np.searchsorted(times[order], moments)]
    if flag("cumulative", cumulative):
        hazard = np.cumsum(hazard)
    if flag("smooth", smooth):
        hazard = super_smooth(moments, hazard)
    wanted = times if t_eval is None else read_vector("t_eval", np.atleast_1d(t_eval)).numbers("t_eval")
    return np.interp(wanted, moments, hazard, left=np.nan, right=np.nan)


def calibration_curve(
    y: Doubles, p: Doubles, family: str, knots: Doubles
) -> tuple[Doubles, Doubles, Doubles]:
    """Points across `p`, with the mean of `y` and its standard error, from a GLM on a natural spline."""
    points = np.linspace(p.min(), p.max(), _CURVE_POINTS)
    basis = natural_spline(p, knots)
    _, sizes, axes = np.linalg.svd(basis, full_matrices=False)
    kept = sizes > 1e-11 * sizes[0]
    whiten = axes[kept].T / sizes[kept]
    basis, new_basis = basis @ whiten, natural_spline(points, knots) @ whiten
    start = {"bernoulli": (y + 0.5) / 2, "poisson": y + 0.1}.get(family, y)
    link = (
        np.log(start / (1 - start)) if family == "bernoulli" else np.log(start) if family == "poisson" else y
    )
    (mean, slope), deviance = _mean_and_slope(link, family), np.inf
    for _ in range(25):  # iteratively reweighted least squares, which stops as R's `glm` does
        inverse = np.linalg.pinv(basis * np.sqrt(slope)[:, None], 1e-14)
        coefficients = inverse @ (np.sqrt(slope) * (link + (y - mean) / slope))
        link = basis @ coefficients
        mean, slope = _mean_and_slope(link, family)
        before, deviance = deviance, _deviance(y, mean, family)
        if abs(deviance - before) < 1e-8 * (abs(deviance) + 0.1):
            break
    dispersion = deviance / max(len(y) - basis.shape[1], 1) if family == "gaussian" else 1
    mean, slope = _mean_and_slope(new_basis @ coefficients, family)
    variance = ((new_basis @ (inverse @ inverse.T)) * new_basis).sum(axis=1)
    return points, mean, slope * np.sqrt(dispersion * np.maximum(variance, 0))


def _mean_and_slope(link: Doubles, family: str) -> tuple[Doubles, Doubles]:
    """The mean at a link, and its derivative, which for these families is also its variance."""
    if family == "gaussian":
        return link, np.ones(len(link))
    power = np.exp(np.clip(link, -36, 36 if family == "bernoulli" else 700))
    return (power / (1 + power), power / (1 + power) ** 2) if family == "bernoulli" else (power, power)


def _deviance(y: Doubles, mean: Doubles, family: str) -> float:
    if family == "gaussian":
        return float(((y - mean) ** 2).sum())
    pairs = [(y, mean), (1 - y, 1 - mean)] if family == "bernoulli" else [(y, mean)]
    return 2 * sum(
        (seen * np.log(np.where(seen > 0, seen, 1) / fitted) - seen + fitted).sum() for seen, fitted in pairs
    )


def calibrate_plot(
    y: Any,
    p: Any,
    distribution: str | Mapping[str, Any] = "bernoulli",
    replace: bool = True,
    line_par: Mapping[str, Any] | None = None,
    shade_col: Any = "grey",
    *,
    knots: Any = None,
    df: int = 6,
    ax: Any = None,
    **style: Any,
) -> Any:
    """Draw the observed mean against the prediction, with a band of two standard errors.

    Well calibrated predictions follow the diagonal. The rug marks the deciles of `p`.

    Parameters
    ----------
    y, p
        The outcomes, and their predictions on the scale of the response.
    distribution
        The curve is a logistic regression for "bernoulli", a Poisson one for "poisson", and otherwise
        least squares.
    replace
        False adds the curve to the current plot, to compare several models.
    line_par, **style
        Properties of the curve, and captions such as `xlab`.
    shade_col
        The colour of the band, or None for no band.
    knots, df
        The inner knots of the natural spline, or its degrees of freedom, which puts them at quantiles.

    Examples
    --------
    >>> from pytree import datasets, gbm
    >>> juice = datasets.load("OJ")
    >>> fit = gbm("Purchase ~ .", juice, "bernoulli", seed=1)
    >>> ax = calibrate_plot(juice["Purchase"], fit.predict(type="response"))
    """
    from pytree._boost.plots import draw_calibration

    outcomes, predictions = _read_columns(y=y, p=p)
    name = read_distribution(distribution).name if distribution != "quantile" else "gaussian"
    family = name if name in ("bernoulli", "poisson") else "gaussian"
    if (family != "gaussian" and outcomes.min() < 0) or (family == "bernoulli" and outcomes.max() > 1):
        span = "from 0 to 1" if family == "bernoulli" else "0 or more"
        raise ValueError(f"y must be {span} for distribution={name!r}; for other numbers use 'gaussian'")
    low, high = predictions.min(), predictions.max()
    if low == high:
        raise ValueError("p is the same in every row, so there is no curve to draw")
    if knots is None:
        inner = quantile(predictions, np.linspace(0, 1, whole("df", df, 1, 100) + 1)[1:-1])
    else:
        inner = np.clip(_read_columns(knots=np.atleast_1d(knots))[0], low, high)
    curve = calibration_curve(outcomes, predictions, family, np.unique(np.r_[low, inner, high]))
    deciles = quantile(predictions, np.arange(11) / 10)
    style = {**(line_par or {}), **style}
    return draw_calibration(*curve, deciles, family, not flag("replace", replace), shade_col, ax, style)

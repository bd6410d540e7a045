"""The `distribution` argument: its names and parameters, and the response that each one takes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._checks import choice, nearest, number, whole
from pytree._formula.vector import listed
from pytree._frame.schema import Design, Variable

Doubles = NDArray[np.float64]

NAMES = (
    *("gaussian", "laplace", "tdist", "quantile", "bernoulli", "adaboost", "huberized"),
    *("poisson", "coxph", "multinomial", "pairwise"),
)
_BINARY = ("bernoulli", "adaboost", "huberized")
_PARAMETERS = {"quantile": ("alpha",), "tdist": ("df",), "pairwise": ("group", "metric", "max_rank")}


@dataclass(frozen=True)
class Distribution:
    """A loss by name. Parameters that it does not have are None."""

    name: str
    alpha: float | None = None
    df: float | None = None
    group: tuple[str, ...] | None = None
    metric: str | None = None
    max_rank: int | None = None

    def as_dict(self) -> dict[str, Any]:
        """The form that users give it in."""
        return {key: value for key, value in asdict(self).items() if value is not None}

    def to_response(self, link: Doubles) -> Doubles:
        """Predictions on the scale of the response. Classes are along the last axis."""
        with np.errstate(over="ignore"):
            if self.name in ("bernoulli", "adaboost", "pairwise"):
                return 1 / (1 + np.exp(link * (-2 if self.name == "adaboost" else -1)))
            if self.name == "multinomial":
                powers = np.exp(link - link.max(axis=-1, keepdims=True))
                return powers / powers.sum(axis=-1, keepdims=True)
            return np.exp(link) if self.name == "poisson" else link


def read_distribution(given: Any) -> Distribution:
    """Check a name, or a dict of a name and its parameters."""
    options = {"name": given}
    if isinstance(given, Mapping):
        options = {str(key).replace(".", "_"): value for key, value in given.items()}
    if "name" not in options:
        raise ValueError('a distribution given as a dict needs a name, as in {"name": "tdist", "df": 4}')
    name = options.pop("name")
    name = choice("distribution", name.lower() if isinstance(name, str) else name, NAMES)
    known = _PARAMETERS.get(name, ())
    for key in options.keys() - set(known):
        takes = f" It takes {listed(known)}." if known else ""
        raise ValueError(f"the distribution {name!r} has no parameter {key!r}.{nearest(key, known) or takes}")
    if name == "quantile":
        if "alpha" not in options:
            raise ValueError('the quantile needs an alpha: distribution={"name": "quantile", "alpha": 0.25}')
        return Distribution(name, alpha=number("alpha", options["alpha"], 0, 1))
    if name == "tdist":
        df = number("df", options.get("df", 4), low=0)
        if not 0 < df < math.inf:
            raise ValueError(f"df must be positive and finite, not {df}")
        return Distribution(name, df=df)
    return _read_pairwise(options) if name == "pairwise" else Distribution(name)


def _read_pairwise(options: dict[str, Any]) -> Distribution:
    metric = choice("metric", options.get("metric", "ndcg"), ("ndcg", "conc", "map", "mrr"))
    max_rank = whole("max_rank", options.get("max_rank", 0), 0, 2**31 - 1)
    if max_rank and metric not in ("ndcg", "mrr"):
        raise ValueError(f"max_rank applies to the metrics 'ndcg' and 'mrr', not to {metric!r}; leave it out")
    group = options.get("group", ())
    columns = tuple(group) if isinstance(group, (list, tuple)) else (group,)
    if not all(isinstance(column, str) for column in columns):
        raise TypeError("the distribution's group must be a column name, or a list of column names")
    return Distribution("pairwise", group=columns or None, metric=metric, max_rank=max_rank)


def guess_distribution(design: Design) -> Distribution:
    """The first distribution that suits the response. As in R, the choice is printed."""
    response, values = _response_of(design)
    if values.ndim == 2:
        name = "coxph"
    elif (low := values.min()) < (high := values.max()) and ((values == low) | (values == high)).all():
        name = "bernoulli"
    else:
        name = "multinomial" if response.is_factor else "gaussian"
    print(f"Distribution not specified, assuming {name} ...")
    return Distribution(name)


def check_response(design: Design, distribution: Distribution) -> None:
    """Refuse a response, or an offset, that the distribution cannot take."""
    response, values = _response_of(design)
    name, label = distribution.name, f"the response {response.name!r}"
    if (values.ndim == 2) != (name == "coxph") or values.shape[1:] not in ((), (2,)):
        if name == "coxph":
            raise ValueError(f"distribution='coxph' needs Surv(time, status) in place of {label}")
        raise ValueError(f"{label} has several columns, which only Surv() with distribution='coxph' may have")
    if name == "coxph":
        _require(np.isin(values[:, 1], (0, 1)), values[:, 1], f"coxph needs a status of 0 or 1 in {label}")
    elif name == "multinomial":
        if len(response.levels) < 2:
            raise ValueError(f"multinomial needs at least two classes, and {label} has only one")
        if design.offset is not None:
            raise ValueError("multinomial takes no offset, since one added to every class changes nothing")
    elif response.is_factor and not (name in _BINARY and len(response.levels) == 2):
        raise ValueError(
            f"{label} is a factor with {len(response.levels)} levels, which {name!r} cannot take; "
            "use 'bernoulli' for two classes, 'multinomial' for more, or a numeric response"
        )
    elif name in _BINARY or distribution.metric in ("map", "mrr"):
        remedy = f"; recode it, or fit factor({response.name}) if it has two values" * (name in _BINARY)
        demand = f"{distribution.metric or name} needs 0 or 1 in {label}"
        _require((values == 0) | (values == 1), values, demand, remedy)
    elif name == "poisson":
        counts = (values >= 0) & (values == np.floor(values))
        _require(counts, values, f"poisson needs counts in {label}", "; for rates, use offset(log(exposure))")
    elif distribution.metric == "ndcg":
        _require(
            values >= 0, values, f"ndcg needs grades of 0 or more in {label}", "; shift them, or use 'conc'"
        )


def check_complete(design: Design) -> None:
    """Refuse gaps in the response and the offset. Only predictors may have them."""
    response, values = _response_of(design)
    for label, column in ((f"the response {response.name!r}", values), (design.offset_name, design.offset)):
        if column is not None and np.isnan(column).any():
            rows = design.index[np.unique(np.isnan(column).nonzero()[0])]
            raise ValueError(
                f"{label} is missing in rows {listed(rows.tolist())}; drop those rows first, "
                "for example with data.dropna(subset=[...])"
            )


def _response_of(design: Design) -> tuple[Variable, Doubles]:
    assert design.schema.response is not None and design.response is not None
    return design.schema.response, design.response


def _require(passes: NDArray[np.bool_], values: Doubles, demand: str, remedy: str = "") -> None:
    if not passes.all():
        raise ValueError(f"{demand}, which has {values[passes.argmin()]:g}{remedy}")

"""Fitting an rpart tree."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pytree._checks import flag, reject_unknown, warn
from pytree._formula.vector import listed
from pytree._frame.model_frame import caller_scope, formula_design
from pytree._frame.schema import Design
from pytree._model import Verbatim, describe_call, rank_columns, warn_of_approximation
from pytree._progress import Progress
from pytree._rpart.candidates import Candidates, csplit_width, for_new_rows
from pytree._rpart.complexity import NSPLIT, assign_folds, held_out_errors, tabulate
from pytree._rpart.control import SETTINGS, Control, merge_control
from pytree._rpart.growth import RISK, TALLY, VALUE, WEIGHT, WHOLE, Grown, Job, grow_trees
from pytree._rpart.methods import Doubles, choose_method, nonnegative, read_parameters
from pytree._rpart.model import Rpart
from pytree._rpart.outcome import outcome_of

# With these R chooses what its fit keeps. Ours always keeps all three.
_KEPT = ("model", "x", "y")
_ARGUMENTS = (
    "data",
    "weights",
    "subset",
    "na_action",
    "method",
    "parms",
    "control",
    "cost",
    "seed",
    "n_jobs",
)


def rpart(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = "rpart",
    method: str | None = None,
    parms: Mapping[str, Any] | None = None,
    control: Mapping[str, Any] | None = None,
    cost: Any = None,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Rpart:
    """Grow and cross-validate a tree of means, classes, rates or survival, as R's ``rpart`` does.

    Parameters
    ----------
    formula
        Such as ``"y ~ ."``, ``"cbind(exposure, events) ~ x"`` or ``"Surv(time, status) ~ x + z"``.
    data
        A pandas, Polars or Arrow table, or a dict of arrays. Names that it lacks are the caller's.
    weights
        An array, a Series or an expression.
    subset
        The rows to fit: a mask, positions from 0, or an expression.
    na_action
        "rpart" drops a row only if it lacks the response or all the predictors. The others are "omit",
        "exclude", "fail", "pass", or a function of the model frame.
    method
        "anova", "class", "poisson" or "exp". By default the response decides.
    parms
        For classes, a dict with any of "prior", "loss" (true class by predicted class) and "split"
        ("gini" or "information"). For rates, "shrink" and "method" ("deviance" or "sqrt").
    control
        From `rpart_control`.
    cost
        What each predictor's gains are divided by: a list in the order of the formula, or a dict or Series
        by name, in which a predictor that is left out costs 1.
    seed
        Draw the folds as R does after ``set.seed(seed)``, and leave the shared stream alone.
    n_jobs
        The number of cores to use; all by default. It never changes the result.
    progress
        Whether a long fit shows a bar.
    **settings
        The arguments of `rpart_control`, in place of `control`. R's `model`, `x` and `y` are accepted,
        but a fit always keeps what they ask for.

    Examples
    --------
    >>> from pytree import datasets
    >>> rpart("Kyphosis ~ Age + Number + Start", datasets.load("kyphosis"), cp=0.05)
    n= 81
    <BLANKLINE>
    node), split, n, loss, yval, (yprob)
          * denotes terminal node
    <BLANKLINE>
    1) root 81 17 absent (0.79012346 0.20987654)
      2) Start>=8.5 62  6 absent (0.90322581 0.09677419) *
      3) Start< 8.5 19  8 present (0.42105263 0.57894737) *
    """
    for name in settings.keys() & {"prior", "loss", "split", "shrink"}:
        raise TypeError(f"rpart() takes {name} as an entry of parms; pass parms={{{name!r}: ...}}")
    reject_unknown("rpart", settings, (*SETTINGS, *_KEPT, *_ARGUMENTS))
    for name in settings.keys() & _KEPT:
        flag(name, settings.pop(name))
    limits, scope = merge_control(control, settings), caller_scope()
    design = formula_design(
        formula, data, weights, subset, na_action, scope, matrix_response=True, separator="", n_jobs=n_jobs
    )
    given = {"data": data, "weights": weights, "subset": subset, "method": method, "parms": _written(parms)}
    given |= {"na_action": None if na_action == "rpart" else na_action, "cost": _written(cost)}
    call = describe_call(
        "rpart", formula, scope, **given, **(settings if control is None else limits.changes()), seed=seed
    )
    if not isinstance(limits.xval, int):
        limits = replace(limits, xval=assign_folds(limits.xval, design, seed, data, scope))
    return fit_design(design, call, limits, method, parms, cost, seed, n_jobs, flag("progress", progress))


def _written(value: Any) -> Any:
    """A dict or list of settings as it was typed. Unlike the data, these are short and not private."""
    return Verbatim(" ".join(reprlib.repr(value).split())) if isinstance(value, (dict, list)) else value


def fit_design(
    design: Design,
    call: str,
    control: Control,
    method: str | None = None,
    parms: Mapping[str, Any] | None = None,
    cost: Any = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Rpart:
    """`rpart` on rows that are already encoded."""
    method, design = choose_method(method, design)
    parameters, costs = read_parameters(method, parms, design), _read_costs(cost, design.schema.names)
    outcome, folds = (
        outcome_of(method, parameters, design),
        assign_folds(control.xval, design, seed),
    )
    job = Job(rank_columns(design, n_jobs, presort=folds is not None), outcome, control, costs, folds, n_jobs)
    if not np.isfinite(job.root_risk):
        raise ValueError("the response or the weights are too large to add up; divide them by a constant")
    grown, table, complexity = _grow_and_validate(job, progress)
    warn_of_approximation(design.schema, grown.approximated)
    if len(grown.nodes) == 1:
        warn(f"the tree is a single node, because {_why_no_split(job, grown)}")
    candidates, predictors = Candidates.of(grown.candidates), design.schema.predictors
    ordered = [variable.kind == "ordered" for variable in predictors]
    values = grown.statistics[:, VALUE]
    return Rpart(
        call=call,
        design=design,
        nodes=for_new_rows(grown.nodes, candidates, grown.sizes, ordered, control.usesurrogate),
        stops=grown.stops,
        method=method,
        parameters=parameters,
        settings=control,
        costs=costs,
        sizes=grown.sizes,
        masses=grown.statistics[:, WEIGHT].copy(),
        risks=grown.statistics[:, RISK].copy(),
        values=values.astype(np.intp if method == "class" else np.float64),
        tallies=grown.statistics[:, TALLY:].copy(),
        complexity=complexity,
        candidates=candidates,
        table=table,
        csplit_width=csplit_width(candidates, predictors),
    )


def _grow_and_validate(job: Job, progress: bool) -> tuple[Grown, Doubles, Doubles]:
    """The tree, its table and its nodes' complexities, as shares of the root's risk."""
    numbers = range(job.n_folds + 1)
    with Progress("rpart", len(numbers), progress) as bar, closing(grow_trees(job, numbers, bar)) as trees:
        grown = next(trees)
        penalty = job.control.cp * job.root_risk
        table, complexity = tabulate(grown.nodes, grown.statistics[:, RISK], grown.complexity, penalty)
        if job.folds is not None:
            errors = held_out_errors(job, trees, table[:, 0]) if len(table) > 1 else np.zeros((1, 2))
            table = np.hstack([table, errors])
    scale = 1 / job.root_risk if job.root_risk else np.nan
    table[:, :NSPLIT] *= scale
    table[:, NSPLIT + 1 :] *= scale
    return grown, table, complexity * scale


def _read_costs(cost: Any, names: list[str]) -> Doubles | None:
    if cost is None:
        return None
    if isinstance(cost, Mapping) or (isinstance(cost, pd.Series) and cost.index.inferred_type == "string"):
        if unknown := [name for name in dict(cost) if name not in names]:
            raise ValueError(f"cost names {listed(unknown)}, but the predictors are {listed(names, 10)}")
        cost = [cost.get(name, 1) for name in names]
    costs = np.atleast_1d(nonnegative("cost", cost))
    if costs.shape != (len(names),):
        raise ValueError(
            f"cost needs a number for each of the {len(names)} predictors {listed(names, 10)}, "
            f"but has {costs.size}"
        )
    if not costs.all():
        raise ValueError(f"cost must be above 0, but is 0 for {names[int(costs.argmin())]!r}")
    return costs if len(costs) else None


def _why_no_split(job: Job, root: Grown) -> str:
    """Find the setting that stopped the root, by relaxing each in turn."""
    control = job.control
    if not job.columns.n_columns:
        return "the formula has no predictors"
    if not job.root_risk:
        return "the root already fits the response of every row"
    if root.sizes[0] < control.minsplit:
        return f"its {root.sizes[0]} rows are fewer than minsplit={control.minsplit}; lower minsplit"

    def splits(minbucket: int) -> bool:
        stump = replace(control, minbucket=minbucket, cp=-1, maxdepth=1, maxcompete=0, maxsurrogate=0)
        (grown,) = grow_trees(replace(job, control=stump), [WHOLE])
        return len(grown.nodes) > 1

    if splits(control.minbucket):
        remedy = "lower cp" if root.complexity[0] > 0 else "cp=-1 keeps splits that save none"
        return f"no split saves more than the share cp={control.cp:g} of the root's risk; {remedy}"
    if splits(1):
        return f"no useful split leaves minbucket={control.minbucket} rows on each side; lower minbucket"
    return "no split of any predictor improves the fit"

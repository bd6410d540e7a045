"""Fitting a tree."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._checks import choice, flag, reject_unknown, warn
from pytree._core.columns import Columns
from pytree._core.route import route
from pytree._frame.model_frame import caller_scope, formula_design
from pytree._frame.schema import Design, Schema
from pytree._model import describe_call, rank_columns, warn_of_approximation
from pytree._parallel import run_task
from pytree._progress import Progress
from pytree._tree.control import SETTINGS, TreeControl, merge_control
from pytree._tree.costs import Outcome, outcome_of
from pytree._tree.growth import Grown, grow_tree
from pytree._tree.model import Tree

SPLITS = ("deviance", "gini")
# With these R chooses what its fit keeps. Ours always keeps all four.
_KEPT = ("model", "x", "y", "wts")
_ARGUMENTS = (
    *SETTINGS,
    *_KEPT,
    "data",
    "weights",
    "subset",
    "na_action",
    "control",
    "split",
    "method",
    "n_jobs",
)


def tree(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = "omit",
    control: TreeControl | dict[str, float] | None = None,
    split: str = "deviance",
    *,
    method: str = "recursive.partition",
    n_jobs: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Tree:
    """Grow a classification or regression tree, as R's ``tree`` does.

    Parameters
    ----------
    formula
        Such as ``"y ~ x + z"`` or ``"y ~ ."``. A factor or text response gives a classification tree,
        and a numeric or boolean one a regression tree.
    data
        A pandas, Polars or Arrow table, or a dict of arrays. Names that it lacks are the caller's.
    weights
        An array, a Series or an expression. A row of weight 2 counts as two rows.
    subset
        The rows to fit: a mask, positions from 0, or an expression.
    na_action
        What happens to rows with a missing value: "omit", "exclude", "fail", "pass", or a function of
        the model frame, such as `na_tree_replace`.
    control
        From `tree_control`.
    split
        The impurity of classes: "deviance" or "gini".
    method
        R's default, or rpart's "class" or "anova", which must then agree with the response.
    n_jobs
        The number of cores to use; all by default. It never changes the result.
    progress
        Whether to show a progress bar during long work.
    **settings
        `mincut`, `minsize` and `mindev`, in place of `control`. R's `nobs`, `model`, `x`, `y` and `wts`
        are accepted, but a fit always keeps what they ask for.

    Examples
    --------
    >>> from pytree import datasets
    >>> fit = tree("Species ~ .", datasets.load("iris"))
    >>> fit.summary().misclass
    (4.0, 150.0)
    """
    reject_unknown("tree", settings, _ARGUMENTS)
    for name in settings.keys() & _KEPT:
        flag(name, settings.pop(name))
    limits, split = merge_control(control, settings), choice("split", split, SPLITS)
    scope = caller_scope()
    design = formula_design(formula, data, weights, subset, na_action, scope, n_jobs=n_jobs)
    _check_method(design, method)
    call = describe_call(
        "tree",
        formula,
        scope,
        data=data,
        weights=weights,
        subset=subset,
        na_action=None if na_action == "omit" else na_action,
        split=None if split == "deviance" else split,
        **(settings if control is None else limits.changes()),
    )
    return fit_design(design, call, limits, split, n_jobs, flag("progress", progress))


def fit_design(
    design: Design, call: str, control: TreeControl, split: str, n_jobs: int | None, progress: bool = False
) -> Tree:
    """`tree` on rows that are already encoded."""
    check_design(design, split)
    schema, outcome = design.schema, outcome_of(design, design.weights)
    if outcome.weights is not None and not outcome.weights.any():
        raise ValueError("no row has both a response and a positive weight; check the two of them")

    def rank_and_grow() -> tuple[Columns, Grown]:
        columns = rank_columns(design, n_jobs)
        bar.advance()
        return columns, grow(columns, schema, outcome, control, split, n_jobs)

    with Progress("tree", 2, progress) as bar:
        columns, grown = run_task(rank_and_grow, work=design.n_rows * len(design.columns), progress=bar)
    warn_of_approximation(schema, grown.approximated)
    if len(grown.nodes) == 1:
        reason = _why_no_split(columns, schema, outcome, grown, control, split, n_jobs)
        warn(f"the tree is a single node, because {reason}")
    stops = grown.where
    if outcome.weights is not None and not outcome.weights.all():
        stops = route(grown.nodes, design.columns, len(stops), n_jobs)
    return as_tree(grown, call, design, stops, control, split)


def check_design(design: Design, split: str) -> None:
    """Refuse what `tree` cannot fit."""
    response = design.schema.response
    assert response is not None
    if response.is_factor and design.offset is not None:
        raise ValueError(f"an offset needs a numeric response, and {response.name!r} is a factor; remove it")
    if split == "gini":
        if not response.is_factor:
            raise ValueError(
                f"split='gini' needs classes; leave it out, or fit factor({response.name}) ~ ..."
            )
        for variable, column in zip(design.schema.predictors, design.columns, strict=True):
            if np.isnan(column).any():
                raise ValueError(
                    f"split='gini' cannot keep rows with a missing {variable.name!r}; "
                    "use split='deviance', or na_action='omit'"
                )


def _check_method(design: Design, method: str) -> None:
    """Notes often pass rpart's method. R ignores it, and so fits the other kind of tree without a word."""
    response = design.schema.response
    assert response is not None
    method = choice("method", method, ("recursive.partition", "class", "anova"))
    if method == ("anova" if response.is_factor else "class"):
        kind, function = ("a factor", "as.numeric") if response.is_factor else ("numeric", "factor")
        raise ValueError(
            f"the response sets the kind of tree, and {response.name!r} is {kind}; "
            f"for method={method!r}, fit {function}({response.name}) ~ ..."
        )


def grow(
    columns: Columns, schema: Schema, outcome: Outcome, control: TreeControl, split: str, n_jobs: int | None
) -> Grown:
    """Grow a tree on the rows of positive weight."""
    response, weights = outcome
    rows = None
    if weights is not None:
        rows = None if weights.all() else np.flatnonzero(weights).astype(np.int32)
        if ((weights == 1) | (weights == 0)).all():
            weights = None
    n_classes = len(schema.response.levels) if schema.response else 0
    return grow_tree(
        columns,
        response,
        n_classes,
        weights,
        rows,
        [variable.kind == "ordered" for variable in schema.predictors],
        gini=split == "gini",
        mincut=math.floor(control.mincut),
        minsize=math.floor(control.minsize),
        mindev=max(control.mindev, 0),
        n_jobs=n_jobs,
    )


def as_tree(
    grown: Grown,
    call: str,
    design: Design,
    stops: NDArray[np.int32],
    control: TreeControl,
    split: str,
    rows: NDArray[np.bool_] | slice = slice(None),
) -> Tree:
    """The model of a tree that was grown on these `rows` of `design`."""
    assert design.schema.response is not None and design.response is not None
    values: NDArray[Any] = grown.value[:, 0]
    probabilities = None
    if design.schema.response.is_factor:
        probabilities = grown.value / grown.weight[:, None]
        values = _heaviest_classes(grown, design.response[rows])
    return Tree(
        call=call,
        design=design,
        nodes=grown.nodes,
        stops=stops,
        sizes=grown.weight,
        risks=grown.deviance,
        values=values,
        probabilities=probabilities,
        control=control,
        split=split,
    )


def _heaviest_classes(grown: Grown, classes: NDArray[np.float64]) -> NDArray[np.intp]:
    """Each node's class. R gives a tie to the class of the row whose position is that of the parent."""
    weights = grown.value
    heaviest = weights.argmax(axis=1)
    parent = grown.nodes.parent
    nodes = np.flatnonzero((parent >= 0) & (parent < len(classes)))
    nodes = nodes[~np.isnan(classes[parent[nodes]])]
    favoured = classes[parent[nodes]].astype(np.intp)
    tied = weights[nodes, favoured] == weights[nodes, heaviest[nodes]]
    heaviest[nodes[tied]] = favoured[tied]
    return heaviest


def _why_no_split(
    columns: Columns,
    schema: Schema,
    outcome: Outcome,
    root: Grown,
    control: TreeControl,
    split: str,
    n_jobs: int | None,
) -> str:
    """Find the setting that stopped the root, by relaxing each in turn."""
    weight = float(root.weight[0])
    if not schema.predictors:
        return "the formula has no predictors"
    if weight < math.floor(control.minsize):
        count = (
            f"its rows number {weight:g}" if outcome.weights is None else f"the weights add up to {weight:g}"
        )
        remedy = "lower minsize" if outcome.weights is None else "lower minsize or scale the weights up"
        return f"{count}, and minsize={control.minsize} are needed to split; {remedy}"
    if root.deviance[0] == 0:
        return "the response is the same in every row"
    stump = replace(control, minsize=weight, mindev=0)
    if len(grow(columns, schema, outcome, stump, split, n_jobs).nodes) > 1:
        return f"no split removes the share mindev={control.mindev} of the deviance; lower mindev"
    if len(grow(columns, schema, outcome, replace(stump, mincut=1), split, n_jobs).nodes) > 1:
        return f"no useful split leaves mincut={control.mincut} on each side; lower mincut"
    return "no split of any predictor improves the fit"

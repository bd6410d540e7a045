"""Fitting a DecTree."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from pytree._checks import flag, reject_unknown, warn, whole
from pytree._dectree import report
from pytree._dectree.growth import ENDINGS, grow
from pytree._dectree.model import DecTree
from pytree._dectree.seeds import starting_state, stream_at
from pytree._dectree.settings import Settings, level
from pytree._frame.model_frame import NaAction, caller_scope, formula_design, matrix_design
from pytree._frame.schema import Design
from pytree._model import describe_call


def dec_tree(
    y: Any,
    X: Any = None,
    impfuncname: str = "gini",
    majestic: int = 0,
    method: int = 4,
    app: int = 0,
    maxapp: int = 12,
    maxncut: int | None = 50,
    switch: int = 0,
    eps: float = 0,
    minnobs: int = 1,
    maxdepth: int | None = 10,
    maxdivide: int | None = 500,
    minp: float = 1e-4,
    nrep_m: int = 50,
    psample_m: float = 100,
    rf: int = 0,
    nxvar_m: int | None = None,
    r_s_m: Any = None,
    min_left_m: float = 0.5,
    max_right_m: float = 0.5,
    minnobs_m: int = 10,
    title: str = "",
    print: int = 1,
    plot: int = 0,
    debug: int = 0,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **unknown: Any,
) -> DecTree:
    """Grow a classification or regression tree, as ``DecTree`` of R's lazy.tree describes.

    Parameters
    ----------
    y
        The response: numbers for a regression tree, a factor or text for a classification tree. Or a
        formula, such as ``"y ~ ."``.
    X, data
        The predictors, as a table or an array; or the table that the formula reads. Give one of the two.
    impfuncname
        The impurity: "gini", "entropy", "misclass" or "squares". For numbers, "gini" means "squares".
    majestic
        From 1 to 5, which are alike here, to let resamples of each node vote on its division.
    method
        How a factor's levels become numbers to cut, with three classes or more: 0 dummies; 1 the first
        canonical variate; 2 two variates with their sum and difference; 3 the share of each class; 4 the
        share of each set of classes. Otherwise the levels' means are cut, which is exact.
    app
        1 tries every subset of levels in place of `method`, and 9 does so for any response.
    maxapp
        The most levels that `app` takes, and the most classes that ``method=4`` does.
    maxncut
        The most thresholds to try for a numeric predictor at a node, spread evenly over its distinct
        values there. None tries them all.
    switch
        1 puts on the left the child with the lower mean, or the lower mean class number.
    eps
        A division must remove more than this share of its node's impurity.
    minnobs
        A node of at most so many rows is not divided.
    maxdepth, maxdivide
        The most levels below the root, and the most divisions, which are made depth first. None lifts either.
    minp
        The least that a probability counts for in the likelihood.
    nrep_m, psample_m
        The number of resamples of a node, and their size as a percentage of its rows.
    rf, nxvar_m
        1 draws `nxvar_m` predictors for each resample: by default a third of them, or for classes their
        square root.
    r_s_m
        The `r_s_m` of a majestic fit, to draw the same resamples.
    min_left_m, max_right_m
        A level goes left if it did in at least the share `min_left_m` of the resamples that its factor won,
        and right if it went left in at most `max_right_m` of them.
    minnobs_m
        A node with fewer rows is searched once, without resampling.
    title
        A heading for the printout and the plots.
    print
        0 prints nothing, 1 the result, 2 also each division, and 3 also their details and the leaves.
    plot
        1 draws the tree with `plot_dt`.
    debug
        1 prints the record of each node.
    subset
        The rows to fit: a mask, positions from 0, or an expression.
    na_action
        What happens to rows with a missing value: "omit", "exclude", "fail", or a function of the model
        frame, such as `na_roughfix`.
    seed
        Fixes the resamples, as ``set_seed(seed)`` before the call would.
    n_jobs
        The number of cores to use; all by default. It never changes the result.
    progress
        Whether a fit that takes over two seconds shows a bar.

    Returns
    -------
    DecTree

    Examples
    --------
    >>> from pytree import datasets
    >>> iris = datasets.load("iris")
    >>> fit = dec_tree(iris["Species"], iris.iloc[:, :4], maxdepth=2, print=0)
    >>> fit.nleaf, fit.tprecision
    (3, 0.96)
    """
    if unknown:
        reject_unknown("dec_tree", unknown, list(inspect.signature(dec_tree).parameters)[:-1])
    given = Settings(
        impfuncname=impfuncname,
        majestic=majestic,
        method=method,
        app=app,
        maxapp=maxapp,
        maxncut=maxncut,
        switch=switch,
        eps=eps,
        minnobs=minnobs,
        maxdepth=maxdepth,
        maxdivide=maxdivide,
        minp=minp,
        nrep_m=nrep_m,
        psample_m=psample_m,
        rf=rf,
        nxvar_m=nxvar_m,
        min_left_m=min_left_m,
        max_right_m=max_right_m,
        minnobs_m=minnobs_m,
    ).checked()
    shown = report.Shown(level("print", print, 3), int(flag("plot", plot)), int(flag("debug", debug)))
    if not isinstance(title, str):
        raise TypeError(f"title must be text, not a {type(title).__name__}")
    if X is not None and data is not None:
        raise TypeError("X and data are two names for the table; give only one of them")
    table, scope = data if X is None else X, caller_scope()
    design = _read(y, table, subset, na_action, scope, n_jobs)
    settings, seed = given.suited_to(design.schema), None if seed is None else whole("seed", seed)
    if r_s_m is not None and not settings.majestic:
        warn("only a majestic tree uses r_s_m; pass majestic=1 to grow one")
    state = starting_state(r_s_m, seed) if settings.majestic else None
    stream = None if state is None else stream_at(state)
    nodes, figures, stops = grow(design, settings, stream, n_jobs, flag("progress", progress))
    extras = {"subset": subset, "na_action": None if na_action == "omit" else na_action, "seed": seed}
    changes = {name: np.inf if value is None else value for name, value in given.changes().items()}
    fit = DecTree(
        call=describe_call("dec_tree", y, scope, X=table, **changes, **extras),
        design=design,
        nodes=nodes,
        stops=stops,
        figures=figures,
        settings=settings,
        shown=shown,
        heading=title,
        yname2=_name_of(y, scope),
        xname2=_name_of(table, scope),
        random_state=state,
    )
    _warn_of_early_end(fit)
    report.show(fit)
    return fit


def _name_of(argument: object, scope: Mapping[str, Any]) -> str:
    return describe_call("", argument, scope)[1:-1]


def _read(
    y: Any, table: Any, subset: Any, na_action: NaAction, scope: Mapping[str, Any], n_jobs: int | None
) -> Design:
    """The rows to fit, complete and without unused levels."""
    if isinstance(y, str):
        design = formula_design(y, table, None, subset, na_action, scope, n_jobs=n_jobs)
    elif y is None or table is None:
        raise TypeError("dec_tree() takes a response y and its predictors X, or a formula and its data")
    else:
        design = matrix_design(table, y, None, subset, na_action, scope, argument="X", n_jobs=n_jobs)
    if design.offset is not None:
        raise ValueError("dec_tree takes no offset; subtract it from the response")
    assert design.schema.response is not None and design.response is not None
    if na_action not in ("omit", "exclude", "fail"):
        variables = (design.schema.response, *design.schema.predictors)
        for variable, column in zip(variables, (design.response, *design.columns), strict=True):
            if np.isnan(column).any():
                raise ValueError(
                    f"dec_tree cannot keep rows with a missing {variable.name!r}; "
                    "use na_action='omit', or a function that fills the gaps, such as na_roughfix"
                )
    return design.drop_unused_levels()


def _warn_of_early_end(fit: DecTree) -> None:
    if len(fit.nodes) == 1:
        warn(f"the tree is a single node, because {_why_no_division(fit)}")
    elif fit.settings.maxdivide == Settings.maxdivide and (note := report.unfinished(fit)):
        warn(f"{note}; raise maxdivide or lower maxdepth for an even tree")


def _why_no_division(fit: DecTree) -> str:
    settings, ending = fit.settings, ENDINGS[fit.figures.ending[0]]
    if not fit.nx:
        return "the formula has no predictors"
    if ending == "pure":
        return "the response is the same in every row"
    if ending == "minnobs":
        return f"it has {fit.n} rows, and more than minnobs={settings.minnobs} are needed; lower minnobs"
    if ending == "empty side":
        return "min_left_m and max_right_m leave no level on one side; move them toward 0.5"
    if ending != "eps":
        return f"{ending}=0; raise it"
    subject = "the division that the resamples chose does not" if fit.figures.wins[0] else "no division can"
    if settings.eps:
        return f"{subject} remove more than the share eps={settings.eps:g} of the impurity; lower eps"
    return f"{subject} lower the impurity" + (
        "; try impfuncname='gini'" * (settings.impfuncname == "misclass")
    )

"""`rpart` with its ten folds, under each method, and its `summary`. Only R does the same work."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

import pytree
from benchmarks.data import Problem, mixed, problem
from benchmarks.harness import Contender, Trial, Workload
from benchmarks.rscript import r_contender
from benchmarks.workloads.tree import ozone

R_WORK = {"leaves": 'sum(result$frame$var == "<leaf>")', "xerror": 'min(result$cptable[, "xerror"])'}


def rates(rows: int, seed: int, survival: bool = False) -> pd.DataFrame:
    """Mixed predictors with the time `t` and the events `y`: counts, or one death unless censored."""
    table, generator = mixed(rows, missing=0.05, seed=seed), np.random.default_rng(seed)
    rate, time = np.exp(table["y"] / 5), generator.uniform(0.5, 2, rows)
    if not survival:
        return table.assign(y=generator.poisson(rate * time), t=time)
    life = generator.exponential(1 / rate)
    return table.assign(y=(life < time).astype(int), t=np.minimum(life, time))


def fitting(
    name: str, title: str, data: Callable[[float], Problem], formula: str, cp: float, target: float
) -> Workload:
    def prepare(rows: Problem) -> Trial:
        return Trial(
            lambda: pytree.rpart(formula, rows.train, cp=cp, seed=1, progress=False),
            lambda fit: {"leaves": fit.nodes.is_leaf.sum(), "xerror": fit.cptable["xerror"].min()},
        )

    setup = "Surv <- survival::Surv" if "Surv" in formula else ""
    in_r = r_contender("rpart", f"set.seed(1); rpart({formula}, train, cp = {cp})", R_WORK, setup)
    contenders = [Contender("pytree", "pytree", prepare), in_r]
    return Workload(name, title, data, contenders, target, {"leaves": 0.02, "xerror": 0.005})


def summarising(rows: Problem) -> Trial:
    fit = pytree.rpart("y ~ .", rows.train, cp=0.0001, xval=0)
    return Trial(lambda: str(fit.summary()), lambda text: {"nodes": text.count("Node number")})


R_SUMMARY = r_contender(
    "rpart",
    setup="fit <- rpart(y ~ ., train, cp = 0.0001, xval = 0); path <- tempfile()",
    run="summary(fit, file = path)",
    work={"nodes": 'sum(startsWith(readLines(path), "Node number"))'},
)

WORKLOADS = [
    fitting("rpart-small", "`rpart`, defaults with ten folds, ozone", ozone, "y ~ .", 0.01, target=2),
    fitting(
        "rpart-classes",
        "`rpart`, `cp=0.0005`, ten folds, three classes, mixed 100k x 20, 10% missing",
        problem(mixed, 100_000, test_rows=200, classes=3, missing=0.1),
        "y ~ .",
        0.0005,
        target=10,
    ),
    fitting(
        "rpart-poisson",
        "`rpart`, Poisson, `cp=0.001`, ten folds, mixed 30k x 20, 5% missing",
        problem(rates, 30_000, test_rows=200),
        "cbind(t, y) ~ .",
        0.001,
        target=2,
    ),
    fitting(
        "rpart-survival",
        "`rpart`, survival, `cp=0.001`, ten folds, mixed 30k x 20, 5% missing",
        problem(rates, 30_000, test_rows=200, survival=True),
        "Surv(t, y) ~ .",
        0.001,
        target=2,
    ),
    Workload(
        "rpart-summary",
        "`summary` of an `rpart` tree, `cp=0.0001`, mixed 20k x 20, 5% missing",
        problem(mixed, 20_000, test_rows=200, missing=0.05),
        [Contender("pytree", "pytree", summarising), R_SUMMARY],
        target=2,
        tolerances={"nodes": 0.02},
    ),
]

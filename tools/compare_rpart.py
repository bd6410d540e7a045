"""Compare `rpart` with R's on random problems: ``python tools/compare_rpart.py --count 300``.

Answers that docs/rpart.md lists as R's faults are left out, such as `xerror` under an asymmetric loss.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from differential import Answers, Problem, main, random_problem

from pytree import rpart, rpart_rules, xpred_rpart

CONTROLS = [
    {},
    {},
    {},
    {"cp": 0.002},
    {"cp": 0.005, "minsplit": 10},
    {"surrogatestyle": 1},
    {"usesurrogate": 0, "xval": 0},
    {"usesurrogate": 1, "xval": 0, "maxsurrogate": 1},
    {"maxsurrogate": 0, "maxcompete": 2},
    {"maxdepth": 3, "minbucket": 4, "xval": 5},
]

R_CODE = """
library(rpart)
library(rpart.plot)
Surv <- survival::Surv
answer <- function(data, newdata, settings, seed) {
  parms <- settings$parms
  if (!is.null(parms$prior)) parms$prior <- unlist(parms$prior) / 64
  if (!is.null(parms$loss)) parms$loss <- do.call(rbind, lapply(parms$loss, unlist))
  arguments <- list(as.formula(settings$formula), data, method = settings$method,
                    model = TRUE, x = TRUE, y = TRUE, control = do.call(rpart.control, settings$control))
  if (length(parms)) arguments$parms <- parms
  if (settings$weighted) arguments$weights <- data$w
  arguments$cost <- unlist(settings$cost)
  set.seed(seed)
  fit <- do.call(rpart, arguments)
  fit$call <- quote(CALL())
  out <- list(print = printed(fit), where = unname(fit$where) - 1, complexity = fit$frame$complexity,
              predict = unname(predict(fit, newdata)), residuals = unname(residuals(fit)),
              cptable = unname(fit$cptable))
  if (nrow(fit$frame) == 1) return(out)
  out$splits <- unname(fit$splits)
  out$csplit <- fit$csplit
  out$importance <- unname(fit$variable.importance)
  out$summary <- printed(invisible(summary(fit)))
  out$pruned <- printed(invisible(summary(prune(fit, 0.04))))
  if (is.null(settings$cost) && fit$control$maxsurrogate > 0) {
    set.seed(seed)
    out$xpred <- unname(xpred.rpart(fit, 3))
  }
  if (!any(sapply(data, is.ordered))) out$rules <- printed(rpart.rules(fit, cover = TRUE))
  out
}
"""


def make(seed: int) -> Problem:
    rng = np.random.default_rng([seed, 1])
    method = str(rng.choice(["anova", "class", "poisson", "exp"], p=[0.35, 0.4, 0.15, 0.1]))
    classes = int(rng.choice([2, 2, 3, 5])) if method == "class" else 0
    rows = (4000, 9000) if seed % 25 == 24 else (40, 400)
    problem = random_problem(seed, classes=classes, missing=rng.choice([0, 0.05, 0.2]), rows=rows)
    data, names = problem.data.copy(), list(problem.data.columns[1:])
    size, parms = len(data), _class_parms(rng, classes) if classes else {}
    if method in ("poisson", "exp"):
        rate, data["t"] = np.exp((data["y"] - 10) / 4), rng.uniform(0.5, 3, size)
        parms = [{}, {}, {"shrink": 0.5}, {"method": "sqrt"}][rng.integers(4)]
        if method == "poisson":
            data["y"] = rng.poisson(rate * data["t"])
        else:
            life = np.round(rng.exponential(1 / rate), 2) + 0.01
            data["y"], data["t"] = (life <= data["t"]).astype(float), np.minimum(life, data["t"])
    weighted = bool(rng.random() < 0.3)
    data["w"] = rng.integers(0, 4, size) if rng.random() < 0.5 else rng.uniform(0.5, 3, size)
    if parms.get("split") == "information":  # R misses cuts unless weights add up exactly
        data["w"] = np.round(data["w"] * 1024) / 1024
    response = {"poisson": "cbind(t, y)", "exp": "Surv(t, y)"}.get(method, "y")
    problem.data = data
    problem.settings = {
        "formula": f"{response} ~ {' + '.join(names)}",
        "method": method,
        "parms": parms,
        "weighted": weighted,
        "cost": rng.integers(1, 4, len(names)).tolist() if rng.random() < 0.15 else None,
        "control": CONTROLS[rng.integers(len(CONTROLS))],
    }
    if "loss" in parms and parms["loss"] != np.transpose(parms["loss"]).tolist():
        problem.settings["control"] = problem.settings["control"] | {"xval": 0}
    return problem


def _class_parms(rng: np.random.Generator, classes: int) -> dict[str, Any]:
    """The prior is in 64ths, so that its sum is exact."""
    parms: dict[str, Any] = {"split": "information"} if rng.random() < 0.3 else {}
    if rng.random() < 0.25:
        parms["prior"] = (4 + rng.multinomial(64 - 4 * classes, np.full(classes, 1 / classes))).tolist()
    if rng.random() < 0.25:
        loss = rng.integers(1, 4, (classes, classes)) * (1 - np.eye(classes, dtype=int))
        parms["loss"] = (loss + loss.T if rng.random() < 0.5 else loss).tolist()
    return parms


def answer(problem: Problem) -> Answers:
    settings, parms = problem.settings, dict(problem.settings["parms"])
    if "prior" in parms:
        parms["prior"] = np.array(parms["prior"]) / 64
    fit = rpart(
        settings["formula"],
        problem.data,
        "w" if settings["weighted"] else None,
        method=settings["method"],
        parms=parms,
        cost=settings["cost"],
        seed=problem.seed,
        **settings["control"],
    )
    return {
        "print": str(fit),
        "where": fit.where,
        "complexity": fit.complexity,
        "predict": fit.predict(problem.newdata),
        "residuals": fit.residuals(),
        "cptable": fit.cptable,
        "splits": fit.splits,
        "csplit": fit.csplit,
        "importance": fit.variable_importance,
        "summary": str(fit.summary()).replace(fit.call, "CALL()"),
        "pruned": str(fit.prune(0.04).summary()).replace(fit.call, "CALL()"),
        "xpred": xpred_rpart(fit, 3, seed=problem.seed),
        "rules": str(rpart_rules(fit, cover=True)),
    }


if __name__ == "__main__":
    sys.exit(main(make, R_CODE, answer))

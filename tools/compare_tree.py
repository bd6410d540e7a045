"""Compare `tree` with R's on random problems: ``python tools/compare_tree.py --count 300``.

The problems avoid what docs/tree.md lists as R's faults, so they have no ordered factors, and weights
only where every predictor is a factor. Unless `cv.tree` would be right, R's side sums the held-out costs of
folds that it grows with the fit's control and weights.
"""

from __future__ import annotations

import sys

import numpy as np
from differential import Answers, Problem, main, random_problem

from pytree import cv_tree, misclass_tree, prune_tree, set_seed, tree

CONTROLS = [
    {},
    {},
    {"mindev": 0.002},
    {"mindev": 0.001, "minsize": 4},
    {"mindev": 0, "minsize": 2},
    {"mindev": 0, "mincut": 3},
]

R_CODE = """
library(tree)
answer <- function(data, newdata, settings, seed) {
  control <- do.call(tree.control, c(list(nobs = 10 * nrow(data)), settings$control))
  gaps <- if (settings$na_action == "pass") na.pass else na.omit
  weight <- function(rows) if (settings$weighted) 0.5 + as.numeric(rownames(rows)) %% 4 / 2
  grow <- function(rows) do.call(tree, list(y ~ ., rows, weights = weight(rows), control = control,
                                            na.action = gaps, model = TRUE))
  fit <- grow(data)
  fit$call <- quote(CALL)
  out <- list(print = printed(fit), summary = printed(summary(fit)), where = unname(fit$where) - 1,
              dev = fit$frame$dev, predict = unname(predict(fit, newdata)),
              residuals = unname(residuals(fit)), labels = labels(fit, pretty = 3))
  if (nrow(fit$frame) == 1) return(out)
  out$rescored <- unname(as.matrix(predict(fit, newdata, type = "tree")$frame[c("n", "dev")]))
  if (is.factor(data$y)) {
    set.seed(seed)
    out$class <- as.character(predict(fit, newdata, type = "class"))
    out$misclass <- unname(misclass.tree(fit, detail = TRUE))
    if (!settings$weighted) out$split <- unname(predict(fit, newdata, split = TRUE))
  }
  method <- settings$method
  if (is.factor(data$y)) {
    loss <- abs(outer(seq_len(nlevels(data$y)), seq_len(nlevels(data$y)), function(i, j) i * (i - j)))
    out$loss <- unlist(prune.misclass(fit, loss = loss)[c("size", "dev", "k")], use.names = FALSE)
  }
  sequence <- prune.tree(fit, method = method)
  out[c("size", "cost", "k")] <- sequence[c("size", "dev", "k")]
  out$held_out <- prune.tree(fit, newdata = newdata, method = method)$dev
  if (max(sequence$size) > 3) out$best <- printed(prune.tree(fit, best = 3, method = method))
  rows <- gaps(data)
  set.seed(seed)
  if (!length(settings$control) && !settings$weighted) {
    out$cv <- tryCatch(do.call(cv.tree, list(fit, method = method))$dev, error = function(e) NULL)
  } else if (length(sequence$k) > 1) {
    folds <- sample(10, nrow(rows), replace = TRUE)
    nwts <- if (settings$weighted) weight(rows) else rep(1, nrow(rows))
    score <- function(i) prune.tree(grow(rows[folds != i, ]), newdata = rows[folds == i, ],
                                    nwts = nwts[folds == i], k = sequence$k, method = method)$dev
    out$cv <- tryCatch(Reduce(`+`, lapply(unique(folds), score)), error = function(e) NULL)
  }
  out
}
"""


def make(seed: int) -> Problem:
    rng = np.random.default_rng([seed, 1])
    classes, missing = int(rng.choice([0, 0, 0, 2, 2, 3, 5])), rng.choice([0, 0, 0.05, 0.15])
    weighted = rng.random() < 0.15
    kinds = ["factor"] if weighted else ["rounded", "continuous", "count", "boolean", "factor", "factor"]
    problem = random_problem(seed, classes=classes, missing=missing, kinds=kinds)
    problem.settings = {
        "control": CONTROLS[rng.integers(len(CONTROLS))],
        "na_action": "pass" if missing and rng.random() < 0.6 else "omit",
        "weighted": weighted,
        "method": "misclass" if classes and rng.random() < 0.5 else "deviance",
    }
    return problem


def answer(problem: Problem) -> Answers:
    settings, newdata, method = problem.settings, problem.newdata, problem.settings["method"]
    weights = 0.5 + np.arange(1, len(problem.data) + 1) % 4 / 2 if settings["weighted"] else None
    fit = tree("y ~ .", problem.data, weights, na_action=settings["na_action"], **settings["control"])
    sequence = prune_tree(fit, method=method)
    answers = {
        "print": str(fit),
        "summary": str(fit.summary()).replace(fit.call, "CALL"),
        "where": fit.where,
        "dev": fit.frame["dev"],
        "predict": fit.predict(newdata),
        "residuals": fit.residuals(),
        "labels": fit.labels(pretty=3),
        "rescored": fit.predict(newdata, type="tree").frame[["n", "dev"]],
        "size": sequence.size,
        "cost": sequence.dev,
        "k": sequence.k,
        "held_out": prune_tree(fit, newdata=newdata, method=method).dev,
        "best": str(prune_tree(fit, best=3, method=method)),
        "cv": cv_tree(fit, method=method, seed=problem.seed).dev,
    }
    if fit.classes:
        set_seed(problem.seed)
        answers["class"] = fit.predict(newdata, type="class")
        answers["misclass"] = misclass_tree(fit, detail=True)
        true, predicted = np.indices((len(fit.classes),) * 2) + 1
        priced = prune_tree(fit, method="misclass", loss=true * abs(true - predicted))
        answers["loss"] = np.r_[priced.size, priced.dev, priced.k]
        answers["split"] = fit.predict(newdata, split=True)
    return answers


if __name__ == "__main__":
    sys.exit(main(make, R_CODE, answer))

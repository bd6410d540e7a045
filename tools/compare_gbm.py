"""Compare `gbm` with R's on random problems: ``python tools/compare_gbm.py --count 300``.

The problems avoid what docs/gbm.md lists as R's faults. R runs its folds on one core, which changes only
the main fit, so that is compared without cross-validation. A problem of over 10,000 rows may differ after
two cuts tie.
"""

from __future__ import annotations

import sys

import numpy as np
from differential import Answers, Problem, main, random_problem

import pytree
from pytree import gbm, gbm_more, gbm_perf, pretty_gbm_tree, relative_influence, runif, set_seed

DISTRIBUTIONS = [
    *("gaussian", "laplace", "tdist", "quantile", "bernoulli"),
    *("adaboost", "huberized", "poisson", "coxph", "multinomial"),
]

R_CODE = """
suppressMessages({library(gbm); library(survival)})
answer <- function(...) {  # in a child process, since some fits abort R
  out <- parallel::mccollect(parallel::mcparallel(fit_and_read(...)))[[1]]
  if (is.list(out)) out else stop(if (is.null(out)) "R crashed" else out)
}
fit_and_read <- function(data, newdata, settings, seed) {
  name <- settings$distribution$name
  arguments <- settings$arguments
  arguments$var_monotone <- unlist(arguments$var_monotone)
  names(arguments) <- gsub("_", ".", names(arguments))
  if (settings$weighted) arguments$weights <- data$w
  fit_with <- function(...) do.call(gbm, c(list(as.formula(settings$formula), settings$distribution, data),
                                           arguments, list(...)))
  out <- list()
  set.seed(seed)
  if (settings$folds) {
    capture.output(suppressMessages(folded <- fit_with(cv.folds = settings$folds, n.cores = 1)))
    out$cv_error <- if (name == "multinomial") folded$cv.error[-1] else folded$cv.error
    if (name != "multinomial") out$cv_fitted <- folded$cv.fitted
    set.seed(seed)
  }
  fit <- fit_with()
  if (settings$more) fit <- gbm.more(fit, 7)
  count <- fit$n.trees
  lag <- if (name == "multinomial") -1 else TRUE
  out <- c(out, list(
    next_draw = runif(1), init_f = fit$initF, train_error = fit$train.error[lag],
    influence = unname(relative.influence(fit, count)),
    first_tree = unname(as.matrix(pretty.gbm.tree(fit, 1))), c_splits = c(0, unlist(fit$c.splits)),
    predict = drop(predict(fit, newdata, count, type = "response")),
    dependence = unname(as.matrix(plot(fit, 1, return.grid = TRUE, continuous.resolution = 9)[-1]))))
  if (arguments$train.fraction < 1) out$valid_error <- fit$valid.error[lag]
  if (arguments$bag.fraction < 1 && !name %in% c("huberized", "coxph", "multinomial")) {
    out$oobag_improve <- fit$oobag.improve
    out$perf <- c(suppressMessages(gbm.perf(fit, FALSE, method = "OOB")))
  }
  if (name %in% c("gaussian", "laplace", "bernoulli", "adaboost", "poisson") && !settings$offset)
    out$permuted <- permutation.test.gbm(fit, count)
  out
}
"""


def make(seed: int) -> Problem:
    rng = np.random.default_rng([seed, 1])
    name = DISTRIBUTIONS[seed % len(DISTRIBUTIONS)]
    rows = [(120, 600), (3000, 9000), (15_000, 25_000)][rng.choice(3, p=[0.88, 0.08, 0.04])]
    kinds = ("rounded", "continuous", "count", "factor", "ordered")
    classes = int(rng.integers(3, 6)) * (name == "multinomial")
    problem = random_problem(seed, classes=classes, missing=rng.choice([0, 0.1, 0.3]), kinds=kinds, rows=rows)
    data = problem.data = problem.data.copy()
    if classes:  # R needs a second predictor
        data["x9"], problem.newdata["x9"] = rng.random(len(data)), rng.random(len(problem.newdata))
    predictors = list(data.columns[1:])
    if name in ("bernoulli", "adaboost", "huberized"):
        data["y"] = (data["y"] > data["y"].mean()).astype(float)
    elif name == "poisson":
        data["y"] = rng.poisson(np.exp(np.clip((data["y"] - data["y"].mean()) / 3, -4, 4))).astype(float)
    weightless = rng.choice([0, 0, 0.1]) * (name not in ("coxph", "multinomial"))
    data["w"] = np.where(rng.random(len(data)) < weightless, 0, rng.uniform(0.2, 3, len(data)))
    data["o"], data["event"] = rng.normal(0, 0.3, len(data)), (rng.random(len(data)) < 0.7).astype(float)
    offset = rng.random() < 0.25 and name not in ("huberized", "coxph", "multinomial")
    weighted = rng.random() < 0.35 and name != "quantile"
    arguments = {
        "n_trees": int(rng.integers(12, 50)),
        "interaction_depth": int(rng.choice([1, 2, 3, 5, 9])),
        "n_minobsinnode": int(rng.choice([3, 5, 10])),
        "shrinkage": float(rng.choice([0.02, 0.1, 0.3])),
        "bag_fraction": float(rng.choice([0.5, 0.8, 1])),
        "train_fraction": float(rng.choice([1, 1, 0.75])),
    }
    if arguments["interaction_depth"] == 1 and name == "gaussian":
        numeric = [data[column].dtype == float for column in predictors]
        arguments["var_monotone"] = (rng.integers(-1, 2, len(numeric)) * numeric).tolist()
    parameters = {"quantile": {"alpha": float(rng.choice([0.1, 0.5, 0.75]))}, "tdist": {"df": 6}}
    response = "Surv(y + 20, event)" if name == "coxph" else "y"
    problem.settings = {
        "formula": f"{response} ~ {' + '.join(predictors)}" + " + offset(o)" * offset,
        "distribution": {"name": name, **parameters.get(name, {})},
        "arguments": arguments,
        "weighted": weighted,
        "offset": offset,
        "folds": 3 * int(rng.random() < 0.3 and not weighted),
        "more": rng.random() < 0.2 and name in ("gaussian", "bernoulli", "adaboost", "poisson"),
    }
    return problem


def answer(problem: Problem) -> Answers:
    settings, out = problem.settings, {}
    lag = slice(-1 if settings["distribution"]["name"] == "multinomial" else None)
    given = settings["formula"], problem.data, settings["distribution"], "w" if settings["weighted"] else None
    if settings["folds"]:
        folded = gbm(*given, **settings["arguments"], cv_folds=settings["folds"], seed=problem.seed)
        out = {"cv_error": folded.cv_error[lag], "cv_fitted": folded.cv_fitted}
    set_seed(problem.seed)
    fit = gbm(*given, **settings["arguments"])
    if settings["more"]:
        fit = gbm_more(fit, 7)
    return out | {
        "next_draw": runif(1),
        "init_f": fit.init_f,
        "train_error": fit.train_error[lag],
        "valid_error": fit.valid_error[lag],
        "oobag_improve": fit.oobag_improve,
        "influence": relative_influence(fit, fit.n_trees),
        "first_tree": pretty_gbm_tree(fit),
        "c_splits": np.concatenate([[0], *fit.c_splits]),
        "predict": fit.predict(problem.newdata, fit.n_trees, "response"),
        "dependence": fit.plot(0, continuous_resolution=9, return_grid=True).iloc[:, 1:],
        "perf": gbm_perf(fit, False, method="OOB") if fit.bag_fraction < 1 else 0,
        "permuted": pytree.permutation_test_gbm(fit),
    }


if __name__ == "__main__":
    sys.exit(main(make, R_CODE, answer))

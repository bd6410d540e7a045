"""`gbm`, its predictions and its partial dependence.

Every contender starts from the data frame and grows trees of 4 splits on half of the rows, with a
shrinkage of 0.1 and at least 10 rows in a leaf.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import pytree
from benchmarks.data import Problem, as_target, mixed, numeric, problem
from benchmarks.harness import Contender, Trial, Workload
from benchmarks.rscript import r_contender


class Learner:
    """One library's way to boost and to predict a number, or the number of a class."""

    name: str
    needs: str

    def __init__(self, data: Problem, loss: str, trees: int) -> None:
        self.train, self.loss, self.trees = data.train, loss, trees
        self.classes = {"num_class": data.train["y"].nunique()} if loss == "multinomial" else {}

    def fit(self) -> Any:
        raise NotImplementedError

    def scores(self, model: Any, table: pd.DataFrame) -> Any:
        raise NotImplementedError

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        scores = np.asarray(self.scores(model, table))
        if self.loss == "bernoulli":
            return (scores > 0.5).astype(int)
        return scores.argmax(axis=1) if self.classes else scores


class Pytree(Learner):
    name = needs = "pytree"

    def fit(self) -> Any:
        return pytree.gbm("y ~ .", self.train, self.loss, n_trees=self.trees, interaction_depth=4, seed=1)

    def scores(self, model: Any, table: pd.DataFrame) -> Any:
        return model.predict(table, type="response")


class Lightgbm(Learner):
    name, needs = "LightGBM binned", "lightgbm"

    def fit(self) -> Any:
        import lightgbm

        objective = {"gaussian": "l2", "laplace": "l1", "bernoulli": "binary", "multinomial": "multiclass"}
        settings = {
            "objective": objective[self.loss],
            "num_leaves": 5,
            "min_data_in_leaf": 10,
            **self.classes,
        }
        settings |= {"bagging_fraction": 0.5, "bagging_freq": 1, "verbose": -1}
        return lightgbm.train(
            settings, lightgbm.Dataset(self.train.iloc[:, 1:], as_target(self.train)), self.trees
        )

    def scores(self, model: Any, table: pd.DataFrame) -> Any:
        return model.predict(table.iloc[:, 1:])


class Xgboost(Learner):
    name, needs = "XGBoost binned", "xgboost"

    def fit(self) -> Any:
        import xgboost

        objective = {
            "gaussian": "reg:squarederror",
            "laplace": "reg:absoluteerror",
            "bernoulli": "binary:logistic",
            "multinomial": "multi:softprob",
        }
        settings = {"objective": objective[self.loss], "tree_method": "hist", "grow_policy": "lossguide"}
        settings |= {
            "max_leaves": 5,
            "max_depth": 0,
            "eta": 0.1,
            "lambda": 0,
            "subsample": 0.5,
            **self.classes,
        }
        rows = xgboost.QuantileDMatrix(self.train.iloc[:, 1:], as_target(self.train), enable_categorical=True)
        return xgboost.train(settings, rows, self.trees)

    def scores(self, model: Any, table: pd.DataFrame) -> Any:
        return model.inplace_predict(table.iloc[:, 1:])


LEARNERS = (Pytree, Lightgbm, Xgboost)
R_CLASSES = {
    "bernoulli": "levels(test$y)[1 + (link > 0)]",
    "multinomial": "levels(test$y)[max.col(link[, , 1])]",
}


def r_fit(loss: str, trees: int) -> str:
    response = "as.integer(y) - 1" if loss == "bernoulli" else "y"
    arguments = f"{response} ~ . - y, '{loss}', train, n.trees = {trees}, interaction.depth = 4"
    return f"set.seed(1); suppressWarnings(gbm({arguments}))"


def fitting(
    name: str, title: str, data: Callable[[float], Problem], loss: str, trees: int, tolerance: float
) -> Workload:
    def contender(kind: type[Learner]) -> Contender:
        def prepare(data: Problem) -> Trial:
            learner = kind(data, loss, trees)
            return Trial(learner.fit, lambda model: {"error": data.error(learner.predict(model, data.test))})

        return Contender(kind.name, kind.needs, prepare)

    error = f"{{link <- predict(result, test, {trees}); error({R_CLASSES.get(loss, 'link')})}}"
    contenders = [*map(contender, LEARNERS), r_contender("gbm", r_fit(loss, trees), {"error": error})]
    return Workload(name, title, data, contenders, target=2, tolerances={"error": tolerance})


def predicting(kind: type[Learner]) -> Contender:
    def prepare(data: Problem) -> Trial:
        learner = kind(data, "gaussian", 500)
        model = learner.fit()
        return Trial(lambda: learner.scores(model, data.test), lambda scores: {"error": data.error(scores)})

    return Contender(kind.name, kind.needs, prepare)


def dependence(data: Problem) -> Trial:
    model = Pytree(data, "gaussian", 500).fit()
    return Trial(lambda: model.plot([0, 1], return_grid=True), lambda grid: {"mean": grid["y"].mean()})


def cross_validating(data: Problem) -> Trial:
    settings = {"n_trees": 500, "shrinkage": 0.01, "bag_fraction": 1, "cv_folds": 5, "seed": 1}
    return Trial(
        lambda: pytree.gbm("y ~ .", data.train, "gaussian", **settings),
        lambda fit: {"error": fit.cv_error[-1]},
    )


def boston(scale: float) -> Problem:
    """The table is too small to scale or to hold rows out of."""
    table = pytree.datasets.load("Boston").rename(columns={"medv": "y"})
    return Problem(table, table)


R_MODEL = f"fit <- {{{r_fit('gaussian', 500)}}}"
# With several cores R starts a cluster, which takes longer than these folds do.
R_CV = """set.seed(1); capture.output(suppressMessages(fit <- gbm(y ~ ., "gaussian", train, n.trees = 500,
    shrinkage = 0.01, bag.fraction = 1, cv.folds = 5, n.cores = 1))); fit"""

WORKLOADS = [
    fitting(
        "gbm-numeric",
        "`gbm`, 500 trees of 4 splits, numeric 90k x 20",
        problem(numeric, 90_000),
        "gaussian",
        500,
        0.05,
    ),
    fitting(
        "gbm-mixed",
        "`gbm`, 500 trees of 4 splits, mixed 90k x 20, 5% missing",
        problem(mixed, 90_000, missing=0.05),
        "gaussian",
        500,
        0.05,
    ),
    fitting(
        "gbm-bernoulli",
        "`gbm`, bernoulli, 200 trees, numeric 90k x 20",
        problem(numeric, 90_000, classes=2),
        "bernoulli",
        200,
        0.1,
    ),
    fitting(
        "gbm-laplace",
        "`gbm`, laplace, 200 trees, numeric 90k x 20",
        problem(numeric, 90_000),
        "laplace",
        200,
        0.1,
    ),
    fitting(
        "gbm-multinomial",
        "`gbm`, three classes, 100 iterations, mixed 90k x 20",
        problem(mixed, 90_000, classes=3),
        "multinomial",
        100,
        0.15,
    ),
    Workload(
        "gbm-predict",
        "`gbm` `predict`, 200k rows, 500 trees grown on mixed 10k x 20, 5% missing",
        problem(mixed, 10_000, test_rows=200_000, missing=0.05),
        [
            *map(predicting, LEARNERS),
            r_contender("gbm", "predict(fit, test, 500)", {"error": "error(result)"}, R_MODEL),
        ],
        target=2,
        tolerances={"error": 0.1},
    ),
    Workload(
        "gbm-dependence",
        "`gbm` partial dependence, 100 x 100 points, 500 trees",
        problem(numeric, 10_000),
        [
            Contender("pytree", "pytree", dependence),
            r_contender("gbm", "plot(fit, 1:2, return.grid = TRUE)", {"mean": "mean(result$y)"}, R_MODEL),
        ],
        target=2,
        tolerances={"mean": 1e-9},
    ),
    Workload(
        "gbm-cv",
        "`gbm`, 500 stumps with five folds, Boston, 506 x 12",
        boston,
        [
            Contender("pytree", "pytree", cross_validating),
            r_contender("gbm", R_CV, {"error": "result$cv.error[500]"}),
        ],
        target=2,
        tolerances={"error": 1e-9},
    ),
]

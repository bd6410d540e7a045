"""`random_forest`, its predictions, and the functions built on it.

Every contender starts from the data frame and has R's defaults: a third of the columns and 5 draws to
split in regression, and their square root and pure leaves for classes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import pytree
from benchmarks.data import Problem, as_matrix, as_target, mixed, numeric, problem
from benchmarks.harness import Contender, Trial, Workload
from benchmarks.rscript import r_contender

TREES = 100


class Learner:
    """One library's way to grow and apply a forest."""

    name: str
    needs: str

    def __init__(self, data: Problem) -> None:
        self.train = data.train
        self.classify = isinstance(data.train["y"].dtype, pd.CategoricalDtype)
        self.has_factors = not data.train.iloc[:, 1:].select_dtypes("category").empty
        columns = data.train.shape[1] - 1
        self.mtry = math.isqrt(columns) if self.classify else columns // 3

    def fit(self) -> Any:
        raise NotImplementedError

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        raise NotImplementedError


class Pytree(Learner):
    name = needs = "pytree"

    def fit(self, **settings: Any) -> Any:
        return pytree.random_forest("y ~ .", self.train, ntree=TREES, seed=1, progress=False, **settings)

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        return model.predict(table)


class Sklearn(Learner):
    """It counts distinct rows where R counts draws, so 4 of them stand for R's 6."""

    name, needs = "scikit-learn", "sklearn"

    def ensembles(self) -> Any:
        from sklearn import ensemble

        return ensemble

    def fit(self) -> Any:
        ensemble = self.ensembles()
        kind = ensemble.RandomForestClassifier if self.classify else ensemble.RandomForestRegressor
        least = 2 if self.classify else 4
        model = kind(TREES, max_features=self.mtry, min_samples_split=least, n_jobs=-1, random_state=1)
        return model.fit(self.matrix(self.train), as_target(self.train))

    def matrix(self, table: pd.DataFrame) -> Any:
        if self.has_factors:
            return as_matrix(table, scored_on=self.train)
        return table.iloc[:, 1:].to_numpy("float32")

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        return model.predict(self.matrix(table))


class Onedal(Sklearn):
    name, needs = "oneDAL binned", "sklearnex"

    def ensembles(self) -> Any:
        from sklearnex import ensemble

        return ensemble


class Ydf(Learner):
    name, needs = "YDF", "ydf"

    def fit(self) -> Any:
        import ydf

        learner = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.CLASSIFICATION if self.classify else ydf.Task.REGRESSION,
            num_trees=TREES,
            max_depth=-1,
            min_examples=1 if self.classify else 2,
            num_candidate_attributes=self.mtry,
            compute_oob_performances=False,
        )
        return learner.train(self.train, verbose=0)

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        return model.predict_class(table) if self.classify else model.predict(table)


def fitting(kind: type[Learner]) -> Contender:
    def prepare(data: Problem) -> Trial:
        learner = kind(data)
        return Trial(learner.fit, lambda model: {"error": data.error(learner.predict(model, data.test))})

    return Contender(kind.name, kind.needs, prepare)


def predicting(kind: type[Learner], rows: int | None = None) -> Contender:
    def prepare(data: Problem) -> Trial:
        learner, table = kind(data), data.test.iloc[:rows]
        model = learner.fit()
        return Trial(
            lambda: learner.predict(model, table),
            lambda predicted: {"error": data.error(learner.predict(model, data.test) if rows else predicted)},
        )

    return Contender(kind.name, kind.needs, prepare)


def ours(run: Callable[[Problem], Any], figure: str, read: Callable[[Any], float]) -> Contender:
    return Contender(
        "pytree", "pytree", lambda data: Trial(lambda: run(data), lambda result: {figure: read(result)})
    )


def spread(values: Any) -> dict[str, float]:
    return {"range": float(np.ptp(values))}


def our_dependence(data: Problem) -> Trial:
    model = Pytree(data).fit()
    return Trial(lambda: pytree.partial_plot(model, data.train, "x4", plot=False).y, spread)


def sklearn_dependence(data: Problem) -> Trial:
    """Its other method is quicker, but averages over the trees' own nodes and not over the rows given."""
    from sklearn.inspection import partial_dependence

    learner = Sklearn(data)
    model, matrix = learner.fit(), learner.matrix(data.train)
    settings = {"grid_resolution": 51, "percentiles": (0, 1), "method": "brute"}
    return Trial(lambda: partial_dependence(model, matrix, [3], **settings)["average"], spread)


def in_r(run: str, work: dict[str, str], setup: str = "") -> Contender:
    return r_contender("randomForest", run, work, "set.seed(1); " + setup)


def ranger(settings: str, work: dict[str, str]) -> Contender:
    mtry = "if (is.factor(train$y)) floor(sqrt(ncol(train) - 1)) else (ncol(train) - 1) %/% 3"
    run = f"""ranger(x = train[-1], y = train$y, num.trees = {TREES}, mtry = {mtry}, verbose = FALSE,
        seed = 1, num.threads = 0, respect.unordered.factors = "order"{settings})"""
    return r_contender("ranger", run, work)


def r_fit(settings: str = "") -> str:
    return f"randomForest(train[-1], train$y, ntree = {TREES}{settings})"


R_FOREST = in_r(r_fit(), {"error": "error(predict(result, test))"})
RANGER = ranger("", {"error": "error(predict(result, test)$predictions)"})
FITTED = f"fit <- {r_fit()}"

WORKLOADS = [
    Workload(
        "forest-numeric",
        "`random_forest`, 100 trees, numeric 45k x 20",
        problem(numeric, 45_000),
        [*map(fitting, (Pytree, Onedal, Ydf, Sklearn)), RANGER],
        target=2,
        tolerances={"error": 0.05},
    ),
    Workload(
        "forest-classes",
        "`random_forest`, 100 trees, three classes, mixed 45k x 20",
        problem(mixed, 45_000, classes=3),
        [*map(fitting, (Pytree, Onedal, Sklearn)), RANGER, R_FOREST],
        target=2,
        tolerances={"error": 0.05},
    ),
    Workload(
        "forest-wide",
        "`random_forest`, 100 trees, two classes, numeric 4,500 x 1,000",
        problem(numeric, 4_500, test_rows=5_000, columns=1_000, classes=2),
        [*map(fitting, (Pytree, Onedal, Sklearn))],
        target=2,
        tolerances={"error": 0.15},
    ),
    Workload(
        "forest-predict",
        "`predict`, 200k rows, 100 trees grown on 20k",
        problem(numeric, 20_000, test_rows=200_000),
        [*map(predicting, (Pytree, Sklearn, Onedal))],
        target=2,
        tolerances={"error": 0.05},
    ),
    Workload(
        "forest-small",
        "`random_forest`, 100 trees, mixed 400 x 20",
        problem(mixed, 400),
        [*map(fitting, (Pytree, Onedal, Sklearn)), RANGER, R_FOREST],
        target=2,
        tolerances={"error": 0.2},
    ),
    Workload(
        "forest-one-row",
        "`predict`, one row, 100 trees grown on 3,000",
        problem(numeric, 3_000, test_rows=3_000),
        [
            *(predicting(kind, rows=1) for kind in (Pytree, Sklearn, Onedal)),
            in_r("predict(fit, row)", {"error": "error(predict(fit, test))"}, FITTED + "; row <- test[1, ]"),
        ],
        target=2,
        tolerances={"error": 0.1},
    ),
    Workload(
        "forest-importance",
        "`random_forest` with `importance`, 100 trees, numeric 3,000 x 20",
        problem(numeric, 3_000),
        [
            ours(lambda data: Pytree(data).fit(importance=True), "rise", lambda m: m.importance.iloc[3, 0]),
            ranger(', importance = "permutation"', {"rise": "result$variable.importance[[4]]"}),
            in_r(r_fit(", importance = TRUE"), {"rise": "result$importance[4, 1]"}),
        ],
        target=2,
        tolerances={"rise": 0.1},
    ),
    Workload(
        "forest-proximity",
        "`random_forest` with `proximity`, 100 trees, three classes, mixed 3,000 x 20",
        problem(mixed, 3_000, classes=3),
        [
            ours(lambda data: Pytree(data).fit(proximity=True), "mean", lambda m: m.proximities.mean()),
            in_r(r_fit(", proximity = TRUE"), {"mean": "mean(result$proximity)"}),
        ],
        target=2,
        tolerances={"mean": 0.15},
    ),
    Workload(
        "forest-partial",
        "`partial_plot`, 51 points, 100 trees, numeric 3,000 x 20",
        problem(numeric, 3_000),
        [
            Contender("pytree", "pytree", our_dependence),
            Contender("scikit-learn", "sklearn", sklearn_dependence),
            in_r("partialPlot(fit, train, x4, plot = FALSE)$y", {"range": "diff(range(result))"}, FITTED),
        ],
        target=2,
        tolerances={"range": 0.1},
    ),
    Workload(
        "forest-rfcv",
        "`rfcv`, 100 trees, numeric 1,000 x 20",
        problem(numeric, 1_000),
        [
            ours(
                lambda data: pytree.rfcv("y ~ .", data.train, ntree=TREES, seed=1, progress=False),
                "error",
                lambda curve: curve.error_cv.min(),
            ),
            in_r(f"rfcv(train[-1], train$y, ntree = {TREES})", {"error": "min(result$error.cv)"}),
        ],
        target=2,
        tolerances={"error": 0.15},
    ),
]

"""`tree`, `cv_tree` and `predict`.

Every contender starts from the data frame, and has R's limits: 10 rows to split, and 5 in a leaf.
"""

from __future__ import annotations

from typing import Any

import pandas as pd

import pytree
from benchmarks.data import Problem, as_matrix, as_target, mixed, numeric, problem
from benchmarks.harness import Contender, Trial, Workload
from benchmarks.rscript import r_contender

# R's tree never splits a node with under 1e-6 of the root's deviance, which no peer can be told. Asking
# each split for this share instead gives them as many leaves.
LEAST_SHARE = 4e-7


class Learner:
    """One library's way to grow and apply a tree."""

    name: str
    needs: str

    def __init__(self, data: Problem, mindev: float) -> None:
        self.train, self.mindev = data.train, mindev
        self.classify = isinstance(data.train["y"].dtype, pd.CategoricalDtype)
        deviance = 0 if self.classify else data.train["y"].var(ddof=0) * len(data.train)
        self.least_gain = max(mindev, LEAST_SHARE) * deviance

    def fit(self) -> Any:
        raise NotImplementedError

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        raise NotImplementedError

    def leaves(self, model: Any) -> int:
        raise NotImplementedError

    def work(self, model: Any, error: float) -> dict[str, float]:
        return {"leaves": self.leaves(model), "error": error}


class Pytree(Learner):
    name = needs = "pytree"

    def fit(self) -> Any:
        return pytree.tree("y ~ .", self.train, mindev=self.mindev)

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        return model.predict(table, type="class" if self.classify else "vector")

    def leaves(self, model: Any) -> int:
        return model.summary().size


class Sklearn(Learner):
    """A factor goes in as its levels' mean responses, which is quicker than one column for each level."""

    name, needs = "scikit-learn", "sklearn"

    def fit(self) -> Any:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        model = DecisionTreeClassifier(criterion="entropy") if self.classify else DecisionTreeRegressor()
        model.min_samples_leaf, model.min_samples_split = 5, 10
        model.min_impurity_decrease = self.least_gain / len(self.train)
        return model.fit(self.matrix(self.train), as_target(self.train))

    def matrix(self, table: pd.DataFrame) -> Any:
        if self.classify:
            return as_matrix(table, scored_on=self.train)
        return table.iloc[:, 1:].to_numpy("float32")

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        return model.predict(self.matrix(table))

    def leaves(self, model: Any) -> int:
        return model.get_n_leaves()


class XgboostExact(Learner):
    """One round without shrinkage. It prunes only after growing, so it is told the depth that is needed."""

    name, needs, method = "XGBoost exact", "xgboost", "exact"

    def __init__(self, data: Problem, mindev: float) -> None:
        super().__init__(data, mindev)
        self.depth = int(max(Pytree(data, mindev).fit().frame.index)).bit_length() - 1 if mindev else 100

    def fit(self) -> Any:
        import xgboost

        settings = {"tree_method": self.method, "eta": 1, "lambda": 0, "min_child_weight": 5}
        settings |= {"gamma": self.least_gain, "max_depth": self.depth}
        container = xgboost.DMatrix if self.method == "exact" else xgboost.QuantileDMatrix
        return xgboost.train(settings, container(self.train.iloc[:, 1:], self.train["y"]), 1)

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        return model.inplace_predict(table.iloc[:, 1:])

    def leaves(self, model: Any) -> int:
        return model.get_dump()[0].count("leaf=")


class XgboostBinned(XgboostExact):
    name, method = "XGBoost binned", "hist"


class Lightgbm(Learner):
    name, needs = "LightGBM binned", "lightgbm"

    def fit(self) -> Any:
        import lightgbm

        settings = {"learning_rate": 1, "min_data_in_leaf": 5, "min_gain_to_split": self.least_gain}
        settings |= {"num_leaves": 64, "force_col_wise": True, "verbose": -1}
        return lightgbm.train(settings, lightgbm.Dataset(self.train.iloc[:, 1:], self.train["y"]), 1)

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        return model.predict(table.iloc[:, 1:])

    def leaves(self, model: Any) -> int:
        return model.dump_model()["tree_info"][0]["num_leaves"]


class Ydf(Learner):
    """It takes no least gain, so in regression only its error is comparable."""

    name, needs = "YDF", "ydf"

    def fit(self) -> Any:
        import ydf

        task = ydf.Task.CLASSIFICATION if self.classify else ydf.Task.REGRESSION
        learner = ydf.CartLearner(label="y", task=task, max_depth=-1, min_examples=5, validation_ratio=0.0)
        return learner.train(self.train, verbose=0)

    def predict(self, model: Any, table: pd.DataFrame) -> Any:
        return model.predict_class(table) if self.classify else model.predict(table)

    def work(self, model: Any, error: float) -> dict[str, float]:
        return super().work(model, error) if self.classify else {"error": error}

    def leaves(self, model: Any) -> int:
        return (model.num_nodes() + 1) // 2


def fitting(kind: type[Learner], mindev: float) -> Contender:
    def prepare(data: Problem) -> Trial:
        learner = kind(data, mindev)
        return Trial(
            learner.fit, lambda model: learner.work(model, data.error(learner.predict(model, data.test)))
        )

    return Contender(kind.name, kind.needs, prepare)


def predicting(kind: type[Learner]) -> Contender:
    def prepare(data: Problem) -> Trial:
        learner = kind(data, 0)
        model = learner.fit()
        return Trial(
            lambda: learner.predict(model, data.test),
            lambda predicted: learner.work(model, data.error(predicted)),
        )

    return Contender(kind.name, kind.needs, prepare)


def cross_validating(data: Problem) -> Trial:
    fit = Pytree(data, 0).fit()
    return Trial(lambda: pytree.cv_tree(fit, seed=1), lambda cv: {"deviance": min(cv.dev)})


def ozone(scale: float) -> Problem:
    """The table is too small to scale or to hold rows out of."""
    table = pytree.datasets.load("ozone").rename(columns={"O3": "y"})
    return Problem(table, table)


R_WORK = {"leaves": 'sum(result$frame$var == "<leaf>")', "error": "error(predict(result, test))"}
R_TREE = r_contender("tree", "tree(y ~ ., train)", R_WORK)
RPART = "rpart(y ~ ., train, cp={}, minsplit=10, minbucket=5, xval=0, maxcompete=0, maxsurrogate=0)"
# R's cv.tree grows its folds with the default control, so this loop does the job with the fit's own.
R_CV = r_contender(
    "tree",
    setup="grow <- function(rows) tree(y ~ ., rows, mindev = 0); fit <- grow(train)",
    run="""
        set.seed(1)
        fold <- sample(10, nrow(train), replace = TRUE)
        k <- prune.tree(fit)$k
        rowSums(sapply(1:10, function(i) {
          prune.tree(grow(train[fold != i, ]), k = k, newdata = train[fold == i, ])$dev
        }))""",
    work={"deviance": "min(result)"},
)

WORKLOADS = [
    Workload(
        "tree-small",
        "`tree`, ozone, 330 x 9",
        ozone,
        [fitting(Pytree, 0.01), fitting(Sklearn, 0.01), R_TREE],
        target=2,
        tolerances={"leaves": 0, "error": 1e-6},
    ),
    Workload(
        "tree-default",
        "`tree`, defaults, numeric 1M x 20",
        problem(numeric, 1_000_000),
        [
            *(fitting(kind, 0.01) for kind in (Pytree, Sklearn, XgboostExact, XgboostBinned, Lightgbm)),
            r_contender("rpart", RPART.format(0.01), R_WORK),
            R_TREE,
        ],
        target=5,
        tolerances={"leaves": 0.15, "error": 0.05},
    ),
    Workload(
        "tree-full",
        "`tree`, `mindev=0`, numeric 300k x 20",
        problem(numeric, 300_000),
        [
            *(fitting(kind, 0) for kind in (Pytree, Sklearn, XgboostExact, XgboostBinned, Ydf)),
            r_contender("rpart", RPART.format(LEAST_SHARE), R_WORK),
        ],
        target=5,
        tolerances={"leaves": 0.05, "error": 0.05},
    ),
    Workload(
        "tree-classes",
        "`tree`, `mindev=0`, three classes, mixed 300k x 20",
        problem(mixed, 300_000, classes=3),
        [fitting(kind, 0) for kind in (Pytree, Sklearn, Ydf)],
        target=5,
        tolerances={"leaves": 0.15, "error": 0.15},
    ),
    Workload(
        "tree-cv",
        "`cv_tree` of a `mindev=0` tree, numeric 3,000 x 10",
        problem(numeric, 3_000, columns=10),
        [Contender("pytree", "pytree", cross_validating), R_CV],
        target=20,
        tolerances={"deviance": 0.01},
    ),
    Workload(
        "tree-predict",
        "`predict`, 1M rows, a `mindev=0` tree grown on 100k",
        problem(numeric, 100_000, test_rows=1_000_000),
        [predicting(kind) for kind in (Pytree, Sklearn, XgboostExact)],
        target=2,
        tolerances={"leaves": 0.01, "error": 0.01},
    ),
]

"""`dec_tree`. R's lazy.tree is not among the peers, which all start from the data frame."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

import pytree
from benchmarks.data import Problem, as_matrix, as_target, numeric, problem
from benchmarks.harness import Contender, Trial, Workload

LEVELS, CLASSES = 2000, 6


def many_levels(rows: int, seed: int) -> pd.DataFrame:
    """One factor, each of whose levels has its own chances of the classes."""
    chances = np.random.default_rng(0).dirichlet(np.ones(CLASSES), LEVELS).cumsum(axis=1)
    generator = np.random.default_rng(seed)
    levels = generator.permutation(rows) % LEVELS
    classes = (generator.random(rows)[:, None] > chances[levels, :-1]).sum(axis=1)
    y = pd.Categorical.from_codes(classes, [f"c{number}" for number in range(CLASSES)])
    return pd.DataFrame({"y": y, "g": pd.Categorical(levels)})


def ours(**settings: Any) -> Contender:
    def prepare(data: Problem) -> Trial:
        return Trial(
            lambda: pytree.dec_tree("y ~ .", data.train, maxdivide=None, print=0, progress=False, **settings),
            lambda fit: {"leaves": fit.nleaf, "error": data.error(fit.predict(data.test))},
        )

    return Contender("pytree", "pytree", prepare)


def sklearn_tree(data: Problem) -> Trial:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    classify = isinstance(data.train["y"].dtype, pd.CategoricalDtype)
    model = (DecisionTreeClassifier if classify else DecisionTreeRegressor)(max_depth=10, random_state=0)
    return Trial(
        lambda: model.fit(as_matrix(data.train), as_target(data.train)),
        lambda fit: {"leaves": fit.get_n_leaves(), "error": data.error(fit.predict(as_matrix(data.test)))},
    )


def sklearn_encoded(data: Problem) -> Trial:
    """A stump on each level's share of each class, which is the search of `method=3`."""
    from sklearn.tree import DecisionTreeClassifier

    def encoded(shares: Any, table: pd.DataFrame) -> Any:
        return shares[table["g"].cat.codes]

    def run() -> Any:
        y, levels = as_target(data.train), data.train["g"].cat.codes.to_numpy(np.intp)
        counts = np.bincount(levels * CLASSES + y, minlength=LEVELS * CLASSES).reshape(LEVELS, CLASSES)
        shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).astype(np.float32)
        return shares, DecisionTreeClassifier(max_depth=1).fit(encoded(shares, data.train), y)

    def work(result: Any) -> dict[str, float]:
        shares, fit = result
        return {"leaves": fit.get_n_leaves(), "error": data.error(fit.predict(encoded(shares, data.test)))}

    return Trial(run, work)


def at_depth_ten(name: str, title: str, data: Any, **settings: Any) -> Workload:
    return Workload(
        f"dectree-{name}",
        f"`dec_tree`, depth 10, {title}",
        data,
        [ours(**settings), Contender("scikit-learn", "sklearn", sklearn_tree)],
        target=2,
        tolerances={"leaves": 0.1, "error": 0.1},
    )


WORKLOADS = [
    at_depth_ten("small", "`maxncut=None`, numeric 330 x 9", problem(numeric, 330, columns=9), maxncut=None),
    at_depth_ten("numeric", "numeric 200k x 20", problem(numeric, 200_000)),
    at_depth_ten("exact", "`maxncut=None`, numeric 200k x 20", problem(numeric, 200_000), maxncut=None),
    at_depth_ten("classes", "three classes, numeric 200k x 20", problem(numeric, 200_000, classes=3)),
    Workload(
        "dectree-levels",
        "`dec_tree`, `method=4`, the root of 200k rows, six classes and a factor of 2,000 levels",
        problem(many_levels, 200_000),
        [ours(maxdepth=1), Contender("scikit-learn on class shares", "sklearn", sklearn_encoded)],
        target=2,
        tolerances={"leaves": 0, "error": 0.05},
    ),
]

"""The estimators beside the direct calls, saved forests beside joblib, and exports beside their size."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import pytree
from benchmarks.data import as_matrix, as_target, mixed, numeric
from benchmarks.harness import Contender, Trial, Workload

QUIET = {"n_jobs": 1, "progress": False}
# For each estimator: its settings, its rows, and the same fit and prediction without it.
DIRECT: dict[str, tuple[dict[str, Any], int, Callable[[pd.DataFrame], Any]]] = {
    "TreeClassifier": ({}, 500_000, lambda t: pytree.tree("y ~ .", t, **QUIET).predict(t, "class", n_jobs=1)),
    "RpartRegressor": ({}, 200_000, lambda t: pytree.rpart("y ~ .", t, xval=0, **QUIET).predict(t, n_jobs=1)),
    "ForestClassifier": (
        {"ntree": 10, "random_state": 1},
        50_000,
        lambda t: pytree.random_forest("y ~ .", t, ntree=10, seed=1, **QUIET).predict(t, n_jobs=1),
    ),
    "GbmRegressor": (
        {"random_state": 1},
        100_000,
        lambda t: pytree.gbm("y ~ .", t, "gaussian", seed=1, **QUIET).predict(t, n_jobs=1),
    ),
}


def table_of(rows: int, classes: int, scale: float) -> pd.DataFrame:
    return mixed(max(round(rows * scale), 200), classes)


def spread(predicted: Any) -> dict[str, float]:
    return {"distinct predictions": len(set(predicted))}


def through_estimator(name: str, table: pd.DataFrame) -> Trial:
    from pytree import sklearn

    estimator, x, y = getattr(sklearn, name)(**DIRECT[name][0]), table.drop(columns="y"), table["y"]
    return Trial(lambda: estimator.fit(x, y).predict(x), spread)


def directly(name: str, table: pd.DataFrame) -> Trial:
    return Trial(partial(DIRECT[name][2], table), spread)


def estimator_workload(name: str) -> Workload:
    rows = DIRECT[name][1]
    return Workload(
        f"sklearn-{name}",
        f"`{name}`, fit and predict, mixed {rows:,} rows, one job; wanted within 10% of the direct calls",
        partial(table_of, rows, 3 * name.endswith("Classifier")),
        [
            Contender("pytree", "pytree", partial(through_estimator, name)),
            Contender("direct calls", "pytree", partial(directly, name)),
        ],
        target=1 / 1.1,
        tolerances={"distinct predictions": 0},
    )


def stored(model: Any, write: Callable[..., Any], read: Callable[..., Any], nodes: int, load: bool) -> Trial:
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "model")
    write(model, path)
    run = partial(read, path) if load else partial(write, model, path)
    return Trial(run, lambda _: {"nodes": nodes, "MB": path.stat().st_size / 1e6}, folder.cleanup)


def our_forest(load: bool, table: pd.DataFrame) -> Trial:
    fit = pytree.random_forest("y ~ .", table, ntree=100, seed=1, progress=False)
    return stored(fit, pytree.save, pytree.load, len(fit.nodes), load)


def their_forest(load: bool, table: pd.DataFrame) -> Trial:
    import joblib
    from sklearn.ensemble import RandomForestRegressor

    model = RandomForestRegressor(100, max_features=1 / 3, min_samples_split=4, n_jobs=-1, random_state=1)
    model.fit(as_matrix(table), as_target(table))
    return stored(model, joblib.dump, joblib.load, sum(tree.tree_.node_count for tree in model), load)


def store_workload(name: str) -> Workload:
    return Workload(
        name,
        f"`{name}`, a forest of 100 trees on 20,000 rows",
        lambda scale: numeric(max(round(20_000 * scale), 200), columns=10),
        [
            Contender("pytree", "pytree", partial(our_forest, name == "load")),
            Contender("scikit-learn with joblib", "sklearn", partial(their_forest, name == "load")),
        ],
        target=1,
        tolerances={"nodes": 0.1},
    )


def exported(method: str, share: int, table: pd.DataFrame) -> Trial:
    """Export `share` times a tree of that fraction of the rows, which gives about as much text."""
    fit = pytree.tree("y ~ .", table[: len(table) // share], mindev=0, progress=False)

    def size(results: list[Any]) -> dict[str, float]:
        texts = [result if isinstance(result, str) else "".join(result["rule"]) for result in results]
        return {"leaves": share * int(fit.nodes.is_leaf.sum()), "characters": sum(map(len, texts))}

    return Trial(lambda: [getattr(fit, method)() for _ in range(share)], size)


def growth_workload(method: str) -> Workload:
    return Workload(
        method,
        f"`{method}`, a full tree on 200,000 rows; wanted within twice the time of ten small trees",
        partial(table_of, 200_000, 0),
        [
            Contender("pytree", "pytree", partial(exported, method, 1)),
            Contender("ten small trees", "pytree", partial(exported, method, 10)),
        ],
        target=0.5,
        tolerances={"leaves": 0.3},
    )


WORKLOADS = [
    *map(estimator_workload, DIRECT),
    *map(store_workload, ("save", "load")),
    *map(growth_workload, ("rules", "to_sql")),
]

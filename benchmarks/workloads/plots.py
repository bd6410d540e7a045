"""Drawing a tree and rendering it, on a figure of 16 by 9 inches that the caller made."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

import pytree
from benchmarks.data import as_matrix, as_target, numeric
from benchmarks.harness import Contender, Trial, Workload

Job = tuple[pd.DataFrame, int]


def job(leaves: int, scale: float) -> Job:
    leaves = max(round(leaves * scale), 4)
    return numeric(10 * leaves, columns=10), leaves


def rendered(draw: Callable[..., object], leaves: int) -> Trial:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    def run() -> None:
        canvas = FigureCanvasAgg(Figure(figsize=(16, 9)))
        draw(ax=canvas.figure.add_subplot())
        canvas.draw()

    return Trial(run, lambda _: {"leaves": leaves})


def ours(draw: Callable[..., object], data: Job) -> Trial:
    table, leaves = data
    fit = pytree.prune_tree(pytree.tree("y ~ .", table, mindev=0, progress=False), best=leaves)
    return rendered(partial(draw, fit), fit.summary().size)


def scikit_learn(data: Job, **options: Any) -> Trial:
    from sklearn.tree import DecisionTreeRegressor, plot_tree

    table, leaves = data
    model = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=5)
    model.fit(as_matrix(table), as_target(table))
    draw = partial(plot_tree, model, feature_names=list(table.columns[1:]), impurity=False, **options)
    return rendered(draw, model.get_n_leaves())


def workload(name: str, title: str, leaves: int, draw: Callable[..., object], **options: Any) -> Workload:
    contenders = [
        Contender("pytree", "pytree", partial(ours, draw)),
        Contender("scikit-learn", "sklearn", partial(scikit_learn, **options)),
    ]
    return Workload(name, title, partial(job, leaves), contenders, 2, {"leaves": 0.3})


WORKLOADS = [
    workload(
        "plot-labelled", "`plot` and `text`, 300 leaves", 300, lambda fit, ax: fit.text(ax=fit.plot(ax=ax))
    ),
    workload("plot-boxes", "`rpart_plot`, 300 leaves", 300, pytree.rpart_plot, filled=True, rounded=True),
    Workload(  # scikit-learn cannot leave the labels out
        "plot-bare",
        "`plot`, 10,000 leaves, wanted in under a second",
        partial(job, 10_000),
        [Contender("pytree", "pytree", partial(ours, lambda fit, ax: fit.plot(ax=ax)))],
        target=1,
        tolerances={"leaves": 0},
    ),
]

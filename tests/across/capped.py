"""Run by test_limits.py in a process of its own, where memory and processor time can be capped."""

import os
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pandas as pd
import psutil
import pytest

import pytree as pt
from pytree import _parallel
from tests.across.learners import LEARNERS, assert_same, table


@contextmanager
def spare(megabytes):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_AS)
    room = psutil.Process().memory_info().vms + int(megabytes * 2**20)
    resource.setrlimit(resource.RLIMIT_CPU, (300, 300))
    resource.setrlimit(resource.RLIMIT_AS, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, usual)


def refuse():
    data, long = table(), table(40_000)
    forest, boosted = LEARNERS["forest"](data), LEARNERS["gbm"](data)
    pt.tree("y ~ (x + count) - count", data)
    endless = np.broadcast_to(0.0, (2**31, 1))
    classes = pd.DataFrame({"x": range(20_002), "y": pd.Categorical(np.arange(20_002) // 2)})
    formulas = [
        "y ~ x" + " + x" * 250_000,
        "y ~ " + "(" * 10_000 + "x" + ")" * 10_000,
        "y ~ I(" + "-" * 10_000 + "x)",
        "y ~ I(x %in% 1:1e12)",
        "y ~ cut(x, seq(0, 1, by = 1e-12))",
        "y ~ cut(x, 1e9)",
        "y ~ poly(x, 1e9)",
    ]
    calls = [
        *(lambda formula=formula: pt.tree(formula, data) for formula in formulas),
        *(lambda learn=learn: learn(classes) for learn in LEARNERS.values()),
        lambda: pt.random_forest(endless, endless[:, 0]),
        lambda: pt.gbm_fit(endless, endless[:, 0]),
        lambda: pt.tree("y ~ x", {"x": endless[:, 0], "y": endless[:, 0]}),
        lambda: LEARNERS["forest"](long, proximity=True, ntree=100_000),
        lambda: pt.random_forest(long, ntree=100_000),
        lambda: forest.predict(long, proximity=True),
        lambda: pt.grow(forest, 10**12),
        lambda: pt.gbm_more(boosted, 10**12),
        lambda: pt.partial_plot(forest, data, "x", n_pt=10**12, plot=False),
        lambda: boosted.plot(0, continuous_resolution=10**12, return_grid=True),
    ]
    with spare(300):
        for call in calls:
            with pytest.raises(ValueError, match=r"limit|from \d+ to \d+|at most"):
                call()
    print("refused")


def starve():
    """Give each fit a little more room until it succeeds, so that one allocation after another fails."""
    os.sched_getaffinity = lambda _: range(3)
    threading.stack_size(2**19)
    _parallel._THREAD_BYTES = 3 * 2**20
    data = table(60_000, extra=4).astype({"group": "category"})  # pandas 2.2 can crash on text at the cap
    for name, learn in LEARNERS.items():
        learn(table())
        for megabytes in range(1, 500, 2):
            try:
                with spare(megabytes):
                    fit = learn(data)
                break
            except MemoryError:
                assert threading.active_count() == 1
        assert megabytes > 5
        assert_same(fit, learn(data), data)
        print(name, flush=True)


if __name__ == "__main__":
    {"refuse": refuse, "starve": starve}[sys.argv[1]]()

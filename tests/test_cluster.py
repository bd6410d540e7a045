"""Forests and folds give exactly the local result on a cluster of two processes on this machine."""

import os
import signal
import time

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream

import pytree
from pytree import _parallel
from pytree.sklearn import ForestRegressor

SEATS = pytree.datasets.load("Carseats")


def forest():
    fit = pytree.random_forest("US ~ .", SEATS, ntree=40, importance=True, seed=1)
    return np.r_[fit.predict(SEATS, "prob"), fit.votes, fit.importance.iloc[:, 2:]]


def tree_folds():
    fit = pytree.tree("Sales ~ .", SEATS)
    return pytree.cv_tree(fit, FUN=lambda fold, **given: pytree.prune_tree(fold, **given), seed=1).dev


CALLS = {
    "random_forest": forest,
    "cv_tree": tree_folds,
    "rpart": lambda: pytree.rpart("Sales ~ .", SEATS, seed=1).cptable,
    "xpred_rpart": lambda: pytree.xpred_rpart(pytree.rpart("US ~ .", SEATS, xval=0), seed=1),
    "rfcv": lambda: pytree.rfcv("Sales ~ .", SEATS, 4, ntree=10, mtry=lambda p: p, seed=1).predicted,
    "gbm": lambda: pytree.gbm("Sales ~ .", SEATS, "gaussian", cv_folds=4, seed=1).cv_error,
}


@pytest.fixture(scope="module")
def client():
    # Without a dashboard the scheduler still serves its status, by default on a fixed port.
    status = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    addresses = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": status}
    with LocalCluster(n_workers=2, threads_per_worker=1, **addresses) as cluster, Client(cluster) as client:
        client.amm.stop()  # it drops a copy that it finds idle, which the worker then fetches again
        yield client


@pytest.fixture
def sendings(client, monkeypatch):
    """What the client scatters."""
    sent, scatter = [], client.scatter
    client.wait_for_workers(2, 60)
    monkeypatch.setattr(
        client, "scatter", lambda data, **options: sent.append(data) or scatter(data, **options)
    )
    return sent


@pytest.mark.parametrize("name", CALLS)
def test_a_cluster_gives_the_local_result_and_gets_the_data_once(client, sendings, name):
    local = CALLS[name]()
    assert not sendings
    with get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        np.testing.assert_array_equal(CALLS[name](), local)
    assert len(sendings) == 1 and len(stream.data) >= 4
    assert not any(step["action"] == "transfer" for task in stream.data for step in task["startstops"])


def test_both_workers_take_tasks_and_hold_one_copy(client, sendings):
    def task(shared, item):
        time.sleep(0.05)
        return item, os.getpid(), id(shared), _parallel.count_threads(None)

    with joblib.parallel_config(backend="dask"):
        results = list(_parallel.map_tasks(task, np.zeros(9), range(12), n_jobs=None, work=0, portable=True))
    items, processes, copies, threads = zip(*results, strict=True)
    assert items == tuple(range(12)) and set(threads) == {1}
    assert len(set(processes) - {os.getpid()}) == len(set(zip(processes, copies, strict=True))) == 2


def test_one_job_and_tasks_of_the_cluster_stay_where_they_are(client, sendings):
    estimator = ForestRegressor(ntree=5, random_state=1, n_jobs=2)
    with joblib.parallel_config(backend="dask"):
        local = pytree.random_forest(SEATS[["Price"]], SEATS["Sales"], ntree=5, seed=1, n_jobs=1).mse
        assert not sendings
        fits = joblib.Parallel()(
            joblib.delayed(estimator.fit)(SEATS[["Price"]], SEATS["Sales"]) for _ in "abc"
        )
    np.testing.assert_array_equal(fits[0].model_.mse, local)


def test_a_tasks_error_reaches_the_caller(client):
    with joblib.parallel_config(backend="dask"), pytest.raises(ValueError, match="no split"):
        pytree.random_forest("US ~ I(0 * Price)", SEATS, ntree=8)


@pytest.mark.parametrize("n_stopped", [1, 2])
def test_a_forest_outlives_workers_that_are_stopped_midway(client, sendings, monkeypatch, n_stopped):
    def grow():
        return pytree.random_forest("Sales ~ .", SEATS, ntree=1500, importance=True, seed=1)

    local, advance = grow(), _parallel.Progress.advance
    doomed, unfinished = list(client.run(os.getpid).values())[:n_stopped], []

    def stop_workers(bar, steps=1):
        unfinished.extend(bar.done < bar.total - steps for _ in doomed)
        while doomed:
            os.kill(doomed.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))
        advance(bar, steps)

    monkeypatch.setattr(_parallel.Progress, "advance", stop_workers)
    with joblib.parallel_config(backend="dask"):
        remote = grow()
    assert unfinished == [True] * n_stopped and len(sendings) >= n_stopped
    assert remote.importance.equals(local.importance) and remote.predict(SEATS).equals(local.predict(SEATS))


def test_another_backend_gives_the_local_result():
    with joblib.parallel_config(backend="loky"):
        assert _parallel.count_workers(3) == 3
        table = pytree.rpart("Sales ~ .", SEATS, seed=1, n_jobs=2).cptable
    assert table.equals(CALLS["rpart"]())

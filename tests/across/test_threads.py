"""Python threads, forked children and Ctrl-C."""

import multiprocessing
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pytree as pt
from tests.across.learners import LEARNERS, assert_same, predictions, table

pytestmark = pytest.mark.usefixtures("many_cores")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")


def test_fits_and_predictions_from_several_threads(learn):
    data = table(13_000, extra=2)
    shared = learn(data, n_jobs=2)
    with ThreadPoolExecutor(4) as pool:
        fits = [pool.submit(learn, data, n_jobs=2) for _ in range(3)]
        reads = [pool.submit(lambda: (predictions(shared, data), str(shared))) for _ in range(3)]
    for fit, read in zip(fits, reads, strict=True):
        assert_same(shared, fit.result(), data)
        np.testing.assert_array_equal(read.result()[0], predictions(shared, data))
        assert read.result()[1] == str(shared)


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fits_after_its_parent_used_threads():
    data = table(21_000, extra=6)
    fits = {name: learn(data, n_jobs=2) for name, learn in LEARNERS.items()}

    def refit():
        for name, learn in LEARNERS.items():
            assert_same(fits[name], learn(data, n_jobs=2), data)

    child = multiprocessing.get_context("fork").Process(target=refit, daemon=True)
    child.start()
    child.join(300)
    assert child.exitcode == 0


@pytest.fixture(scope="module")
def long_calls():
    """Calls that would each take minutes."""
    data = table(40_000, extra=4)
    x, y, few = data.drop(columns="y"), data["y"], data[:2000]
    forest = LEARNERS["forest"](few, ntree=100)
    boosted = LEARNERS["gbm"](few, n_trees=3000)
    single, parted = LEARNERS["tree"](data, mindev=0), LEARNERS["rpart"](data, cp=0, xval=0)
    return {
        "cv_tree": lambda: pt.cv_tree(single, K=5000),
        "rpart": lambda: LEARNERS["rpart"](data, xval=5000, cp=0),
        "xpred_rpart": lambda: pt.xpred_rpart(parted, xval=5000, cp=[0.1, 1e-9]),
        "dec_tree": lambda: LEARNERS["dec_tree"](data, majestic=1, nrep_m=10_000),
        "forest": lambda: LEARNERS["forest"](data, ntree=10_000),
        "importance": lambda: LEARNERS["forest"](few, ntree=500, importance=True, n_perm=10_000),
        "partial_plot": lambda: pt.partial_plot(forest, data, "x", n_pt=100_000, plot=False),
        "rfcv": lambda: pt.rfcv(x, y, ntree=5000),
        "tune_rf": lambda: pt.tune_rf(x, y, ntree_try=5000, plot=False, trace=False),
        "rf_impute": lambda: pt.rf_impute(x.assign(x=x["x"].mask(x["flag"])), y, ntree=5000),
        "gbm": lambda: LEARNERS["gbm"](data, n_trees=500_000),
        "gbm folds": lambda: LEARNERS["gbm"](data, n_trees=500_000, cv_folds=3),
        "gbm dependence": lambda: boosted.plot([0, 4, 5], continuous_resolution=200, return_grid=True),
    }


@posix
@pytest.mark.parametrize("n_cores", [1, 3])
def test_ctrl_c_stops_each_long_call_and_leaves_no_thread(long_calls, n_cores, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(n_cores))
    before, main = set(threading.enumerate()), threading.get_ident()
    for name, call in long_calls.items():
        key = threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGINT))
        start = time.monotonic()
        try:
            with pytest.raises(KeyboardInterrupt):
                key.start()
                call()
        finally:
            key.cancel()
            key.join()
        for thread in set(threading.enumerate()) - before:
            if "pytree" in thread.name:  # one that was just starting is not waited for
                thread.join(30)
        assert time.monotonic() - start < 30, name


@pytest.mark.parametrize("allowed", [0, 1, 2])
def test_a_thread_that_cannot_start_is_a_memory_error(learn, allowed, monkeypatch):
    data, start = table(21_000, extra=6), threading.Thread.start

    def start_few(thread):
        if sum("pytree" in one.name for one in threading.enumerate()) >= allowed:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_few)
    with pytest.raises(MemoryError, match="n_jobs"):
        learn(data)
    assert not [one for one in threading.enumerate() if "pytree" in one.name]

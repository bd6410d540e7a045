"""Limits are enforced before any work, and too little memory is a MemoryError."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import pytree as pt
from tests.across.learners import LEARNERS, table

capped = pytest.mark.skipif(
    sys.platform != "linux" or "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="needs RLIMIT_AS, under which AddressSanitizer cannot run",
)
ABSURD = [float("nan"), float("inf"), -float("inf"), 2**31, 2**32 + 1, 10**12, 10**30, 10**400]


def run_capped(*arguments):
    command = [sys.executable, "-W", "ignore", "-m", "tests.across.capped", *arguments]
    # Freed memory must go back to the system, or later allocations would escape the cap.
    settings = os.environ | {"MALLOC_MMAP_THRESHOLD_": "16384", "MALLOC_ARENA_MAX": "1"}
    done = subprocess.run(
        command, cwd=Path(__file__).parents[2], env=settings, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.split()


@capped
def test_input_past_a_limit_is_refused_in_little_memory():
    assert run_capped("refuse") == ["refused"]


@capped
def test_running_out_of_memory_is_a_memory_error_and_the_next_fit_is_right():
    assert run_capped("starve") == list(LEARNERS)


@pytest.mark.parametrize(
    ("name", "argument"),
    [
        *(("forest", argument) for argument in ("ntree", "sampsize", "n_perm")),
        *(("gbm", argument) for argument in ("n_trees", "cv_folds", "n_minobsinnode")),
        *(("dec_tree", argument) for argument in ("nrep_m", "psample_m")),
    ],
)
def test_an_absurd_amount_of_work_is_refused_by_name(name, argument):
    data = table()
    for value in ABSURD:
        with pytest.raises(ValueError, match=argument):
            LEARNERS[name](data, **{argument: value})


def test_absurd_folds_are_refused_by_name():
    fit = LEARNERS["tree"](table())
    for value in ABSURD:
        with pytest.raises(ValueError, match="K must"):
            pt.cv_tree(fit, K=value)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("tree", "minsize n_jobs"),
        ("rpart", "minsplit minbucket maxcompete maxsurrogate maxdepth xval"),
        ("dec_tree", "maxapp maxncut minnobs maxdepth maxdivide"),
        ("forest", "nodesize maxnodes mtry"),
        ("gbm", "interaction_depth"),
    ],
)
def test_a_bound_past_32_bits_acts_as_any_other_that_the_data_cannot_reach(name, arguments):
    data = table(80)
    for argument in arguments.split():
        expected = LEARNERS[name](data, **{argument: 1000}).predict(data)
        for value in 2**31 - 1, 2**31, 2**32 + 1, 2**64 + 1:
            assert LEARNERS[name](data, **{argument: value}).predict(data).equals(expected), argument
        with pytest.raises((TypeError, ValueError), match=argument):
            LEARNERS[name](data, **{argument: float("nan")})

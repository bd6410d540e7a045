import os
import warnings

import pytest

from tests.across.learners import LEARNERS


@pytest.fixture(autouse=True)
def _only_advice():
    """pytree's own advice is tested elsewhere. A warning from NumPy's arithmetic is a fault."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture(params=LEARNERS)
def learn(request):
    return LEARNERS[request.param]


@pytest.fixture
def many_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(7), raising=False)

"""Keep each test and each docstring example apart from the others, and off the screen."""

import os
import signal
import sys

import pytest

import pytree

os.environ["MPLBACKEND"] = "Agg"
# A background job starts with Ctrl-C ignored, and the tests that press it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _isolated(request):
    pytree.set_seed(None)
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")

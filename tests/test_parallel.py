"""Tasks come back in order, stop when their caller leaves, and report progress off stdout."""

import io
import sys
import threading
import time

import pytest

from pytree import _progress
from pytree._parallel import check_stop, count_threads, map_tasks, run_task
from pytree._progress import Progress

MUCH = 1e12


@pytest.mark.parametrize("work", [0, MUCH])
@pytest.mark.parametrize("n_jobs", [1, 2, None, -1])
def test_results_keep_their_order(n_jobs, work):
    def task(offset, item):
        time.sleep(0.002 * (item % 3 == 0))
        return offset + item

    assert list(map_tasks(task, 100, range(30), n_jobs=n_jobs, work=work)) == list(range(100, 130))


def test_an_error_stops_the_other_tasks():
    def task(_, item):
        while item:
            check_stop()
            time.sleep(0.001)
        raise KeyError("first")

    before = threading.active_count()
    with pytest.raises(KeyError, match="first"):
        list(map_tasks(task, None, range(20), n_jobs=2, work=MUCH))
    assert threading.active_count() == before


def test_pools_do_not_nest():
    assert set(map_tasks(lambda *_: count_threads(None), None, range(4), n_jobs=2, work=MUCH)) == {1}
    assert run_task(lambda: count_threads(None), work=MUCH) == count_threads(None)


@pytest.mark.parametrize(("n_jobs", "error"), [(0, ValueError), (1.5, TypeError), (True, TypeError)])
def test_bad_n_jobs(n_jobs, error):
    with pytest.raises(error, match="n_jobs"):
        count_threads(n_jobs)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "enabled", "delay", "shown"),
    [
        (Terminal, True, 0, True),
        (Terminal, False, 0, False),
        (Terminal, True, 60, False),
        (io.StringIO, True, 0, False),
    ],
)
def test_the_bar_shows_only_for_long_work_on_a_terminal(monkeypatch, capsys, stream, enabled, delay, shown):
    monkeypatch.setattr(_progress, "_DELAY_SECONDS", delay)
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    with Progress("trees", 3, enabled) as progress:
        list(map_tasks(lambda *_: None, None, range(3), n_jobs=2, work=MUCH, progress=progress))
    assert progress.done == 3
    assert ("trees" in sys.stderr.getvalue()) == shown
    assert capsys.readouterr().out == ""

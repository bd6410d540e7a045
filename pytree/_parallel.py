"""The only place that starts threads: tasks, their results in order, and the flag that stops them."""

from __future__ import annotations

import mmap
import numbers
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import Any, Protocol, TypeVar

from pytree._cluster import chosen_backend, run_elsewhere
from pytree._progress import Progress

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in cells (one row of one column, read once), each of which takes about a nanosecond.
_WORTH_A_THREAD = 1_000_000
_POLL_SECONDS = 0.1
_THREAD_BYTES = 20 * 2**20  # more than a stack and the first frames take

_worker = threading.local()


class Stopped(BaseException):
    """Raised inside a task whose caller has left, after Ctrl-C or another task's error."""


class Servable(Protocol):
    """Work that helper threads join, such as a `Team`."""

    size: int

    def serve(self, member: int) -> None: ...

    def dismiss(self) -> None: ...


def stop_flag() -> bytearray:
    """One byte that turns nonzero when the task on this thread should give up."""
    return getattr(_worker, "stop", None) or bytearray(1)


def check_stop() -> None:
    """Give up, from Python code inside a task, if the caller has left."""
    if stop_flag()[0]:
        raise Stopped


def count_threads(n_jobs: int | None) -> int:
    """The threads that `n_jobs` allows: all cores for None or -1, and all but one for -2.

    Pools do not nest, so it is 1 inside one of several tasks that run side by side.
    """
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, numbers.Integral)):
        raise TypeError(f"n_jobs must be a whole number, or None for all cores, not {n_jobs!r}")
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one core, or None for all")
    if getattr(_worker, "serial", False):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        return cores
    return min(int(n_jobs), cores) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))


def count_workers(n_jobs: int | None) -> int:
    """How many portable tasks can run at once: here, or on the joblib backend that the user has chosen."""
    threads, backend = count_threads(n_jobs), _backend(n_jobs)
    return max(backend.effective_n_jobs(n_jobs or -1), 2) if backend else threads


def _backend(n_jobs: int | None) -> Any:
    return None if n_jobs == 1 or getattr(_worker, "serial", False) else chosen_backend()


def _alone(task: Callable[[Shared, Item], Result], shared: Shared, item: Item) -> Result:
    """Run a task on one thread, in a process whose other cores have tasks of their own."""
    before = vars(_worker).copy()
    _worker.stop, _worker.serial = bytearray(1), True
    try:
        return task(shared, item)
    finally:
        vars(_worker).clear()
        vars(_worker).update(before)


def map_tasks(
    task: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    *,
    n_jobs: int | None,
    work: float,
    progress: Progress | None = None,
    portable: bool = False,
) -> Iterator[Result]:
    """Yield ``task(shared, item)`` for each item, in order.

    Parameters
    ----------
    work
        A rough count of the cells that all the tasks read. Little work runs on the caller's thread.
        More runs on workers even when `n_jobs` is 1, which leaves the caller free to answer Ctrl-C.
    progress
        Advanced by one for each result.
    portable
        Whether the task may run in another process: it is a module-level function, and `shared`, the
        items and the results can be pickled. It then runs on any joblib backend that the user has chosen.
    """
    threads = min(count_threads(n_jobs), len(items))
    if portable and len(items) > 1 and (backend := _backend(n_jobs)):
        results = run_elsewhere(backend, partial(_alone, task), shared, items, n_jobs)
    elif work < _WORTH_A_THREAD or not items or (threads == 1 and hasattr(_worker, "stop")):
        results = _in_turn(task, shared, items)
    else:
        results = _on_threads(task, shared, items, threads, progress)
    with closing(results):
        for result in results:
            if progress:
                progress.advance()
            yield result


def run_task(task: Callable[[], Result], *, work: float, progress: Progress | None = None) -> Result:
    """Run one long task where Ctrl-C can stop it. It may start threads, and advances `progress` itself."""
    if work < _WORTH_A_THREAD or hasattr(_worker, "stop"):
        return task()
    (result,) = _on_threads(lambda *_: task(), None, [None], 1, progress)
    return result


@contextmanager
def helpers(team: Servable) -> Iterator[None]:
    """Keep a thread in `team.serve` for each member but the first, who is the caller."""
    if team.size == 1:
        yield
        return
    with ThreadPoolExecutor(team.size - 1, "pytree") as pool:
        try:
            for member in range(1, team.size):
                _submit(pool, team.serve, member)
            yield
        finally:
            team.dismiss()


def _submit(pool: ThreadPoolExecutor, task: Callable[..., Result], *arguments: object) -> Future[Result]:
    try:
        # Python waits for ever on a thread that gets its stack and then runs out of memory as it starts.
        mmap.mmap(-1, _THREAD_BYTES).close()
        return pool.submit(task, *arguments)
    except (OSError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "start new thread" not in str(error):
            raise
        raise MemoryError("the system cannot start another thread; free memory, or lower n_jobs") from error


def _in_turn(task: Callable[[Any, Any], Result], shared: object, items: Sequence[Any]) -> Any:
    for item in items:
        check_stop()
        yield task(shared, item)


def _on_threads(
    task: Callable[[Any, Any], Result],
    shared: object,
    items: Sequence[Any],
    threads: int,
    progress: Progress | None,
) -> Any:
    stop = bytearray(1)
    serial = threads > 1 or getattr(_worker, "serial", False)

    def enrol() -> None:
        _worker.stop, _worker.serial = stop, serial

    waiting = iter(items)
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, "pytree", enrol)
    try:
        while True:
            # A short queue bounds the memory that finished results hold.
            pending.extend(
                _submit(pool, task, shared, item) for item in islice(waiting, 4 * threads - len(pending))
            )
            if not pending:
                return
            while not pending[0].done():
                wait([pending[0]], _POLL_SECONDS)
                check_stop()
                if progress:
                    progress.show()
            yield pending.popleft().result()
    finally:
        stop[0] = 1
        pool.shutdown(cancel_futures=True)

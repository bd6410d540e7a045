"""Tasks in other processes, when the user has chosen a joblib backend that has them, such as Dask."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

_MOST_SENDINGS = 4

Task = Callable[[Any, Any], Any]


def chosen_backend() -> Any:
    """The backend of ``joblib.parallel_config``, unless it means threads or its own task is the caller."""
    if (joblib := sys.modules.get("joblib")) is None:
        return None
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    if getattr(backend, "uses_threads", False) or backend.nesting_level:
        return None
    if hasattr(backend, "client"):
        from distributed import get_worker

        try:
            get_worker()
        except ValueError:
            return backend
        return None  # tasks that wait for tasks could fill every worker
    return backend


def run_elsewhere(
    backend: Any, task: Task, shared: object, items: Sequence[Any], n_jobs: int | None
) -> Generator[Any, None, None]:
    """Yield ``task(shared, item)`` for each item, in order."""
    if hasattr(backend, "client"):
        yield from _on_dask(backend, task, shared, items)
        return
    import joblib

    return_as = "generator" if backend.supports_return_generator else "list"
    yield from joblib.Parallel(n_jobs or -1, return_as=return_as)(
        joblib.delayed(task)(shared, i) for i in items
    )


class _Parcel:
    """Travels as one pickle. Dask would look inside containers, and hand over arrays that kernels refuse."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        return _unpack, (cloudpickle.dumps(self.content),)


def _unpack(pickled: bytes) -> _Parcel:
    return _Parcel(pickle.loads(pickled))


def _run_parcel(item: _Parcel, work: _Parcel) -> _Parcel:
    task, shared = work.content
    return _Parcel(task(shared, item.content))


def _on_dask(backend: Any, task: Task, shared: object, items: Sequence[Any]) -> Generator[Any, None, None]:
    """Use the backend's client, since joblib sends data to one worker only and cannot outlive its loss."""
    client, done = backend.client, 0
    for sending in range(1, _MOST_SENDINGS + 1):
        backend.effective_n_jobs(-1)  # waits for a first worker, which an adaptive cluster then starts
        work = client.scatter(_Parcel((task, shared)), broadcast=True, hash=False)
        options = {"work": work, "key": "pytree", "pure": False, **backend.submit_kwargs}
        pending = client.map(_run_parcel, list(map(_Parcel, items[done:])), **options)[::-1]
        try:
            while pending:
                result = pending[-1].result().content
                pending.pop()
                done += 1
                yield result
            return
        except CancelledError:
            # Dask repeats the tasks of a lost worker, but gives up when the last copy of the data is lost.
            if work.status == "finished" or sending == _MOST_SENDINGS:
                raise
        finally:
            client.cancel([work, *pending])

"""What a workload is, and how one contender is measured on it."""

from __future__ import annotations

import gc
import math
import statistics
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import psutil

SLOW_SECONDS = 3.0
BUDGET_SECONDS = 1.0


@dataclass(frozen=True)
class Trial:
    """`run` is timed. `work` turns its result into figures, such as the leaves, that show what was done."""

    run: Callable[[], Any]
    work: Callable[[Any], Mapping[str, float]]
    close: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class Contender:
    """`prepare` makes a `Trial` of the data, off the clock. It imports its own library.

    `needs` is the module that must be installed, or ``"R:package"``.
    """

    name: str
    needs: str
    prepare: Callable[[Any], Trial]


@dataclass(frozen=True)
class Workload:
    """A job and its contenders, of which the first is pytree.

    `data` takes the share of the full size to use. `target` is the least ratio wanted of the fastest peer's
    time to pytree's. `tolerances` bounds the relative gap between each figure of a peer's work and pytree's.
    """

    name: str
    title: str
    data: Callable[[float], Any]
    contenders: Sequence[Contender]
    target: float
    tolerances: Mapping[str, float]

    def differences(self, ours: Mapping[str, float], theirs: Mapping[str, float]) -> list[str]:
        """The figures in which a peer's work is not the same as pytree's."""
        compared = [name for name in self.tolerances if name in ours and name in theirs]
        if not compared:
            return ["nothing to compare"]
        return [
            name
            for name in compared
            if not math.isclose(ours[name], theirs[name], rel_tol=self.tolerances[name])
        ]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    runs: int
    work: Mapping[str, float]
    peak_bytes: int | None


def measure(workload: Workload, contender: Contender, scale: float, memory: bool = False) -> Measurement:
    """Time a slow contender once. For a quick one, drop the first run and take the median of the next few."""
    warm_up = contender.prepare(workload.data(scale / 100))  # loads whatever is imported on first use
    try:
        warm_up.run()
    finally:
        warm_up.close()
    trial = contender.prepare(workload.data(scale))
    try:
        peak = peak_bytes(trial.run) if memory else None
        gc.collect()
        first, result = _clock(trial.run)
        work = dict(trial.work(result))
        del result
        times = [first] if first >= SLOW_SECONDS else []
        while first < SLOW_SECONDS and (len(times) < 3 or sum(times) < BUDGET_SECONDS):
            times.append(_clock(trial.run)[0])
    finally:
        trial.close()
    return Measurement(statistics.median(times), len(times), work, peak)


def peak_bytes(run: Callable[[], object]) -> int:
    """The most resident memory that `run` adds to this process and its children, polled each millisecond."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    finished = threading.Event()

    def resident() -> int:
        return sum(process.memory_info().rss for process in processes)

    def poll() -> None:
        while not finished.wait(0.001):
            readings.append(resident())

    gc.collect()
    readings = [resident()]
    poller = threading.Thread(target=poll)
    poller.start()
    try:
        _result = run()
        readings.append(resident())
    finally:
        finished.set()
        poller.join()
    return max(readings) - readings[0]


def _clock(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result

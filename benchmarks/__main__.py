"""Time pytree beside the peers that are installed, and check that all did the same work.

Each contender runs in a process of its own, with all cores. The results go to standard output as Markdown.
The exit status is 1 if a contender failed or did different work.
"""

from __future__ import annotations

import argparse
import importlib.util
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks import report, rscript
from benchmarks.harness import Contender, Measurement, Workload
from benchmarks.workloads import discover, measure_by_name


def parse(workloads: dict[str, Workload]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="run the workloads whose names start with one of these (default: all)")
    add("--list", action="store_true", help="list the workloads and their peers")
    add("--scale", type=float, default=1.0, help="use this share of the rows (default: 1)")
    add("--only-pytree", action="store_true", help="time no peer")
    add("--peers", help="time only the peers whose names start with one of these, such as xgboost,R")
    add("--memory", action="store_true", help="measure peak memory too, in one more run")
    add("--rscript", help="the path of Rscript, if it is not on PATH")
    options = parser.parse_args()
    for name in options.names:
        if not any(known.startswith(name) for known in workloads):
            parser.error(f"no workload starts with {name!r}; the names are {', '.join(workloads)}")
    options.peers = tuple(map(str.strip, (options.peers or "").lower().split(",")))
    peers = sorted({peer.name for workload in workloads.values() for peer in workload.contenders[1:]})
    for name in options.peers:
        if not any(known.lower().startswith(name) for known in peers):
            parser.error(f"no peer starts with {name!r}; the peers are {', '.join(peers)}")
    if options.scale <= 0:
        parser.error("--scale must be above 0")
    if options.rscript:
        os.environ[rscript.VARIABLE] = options.rscript
        if not rscript.executable():
            parser.error(f"--rscript: {options.rscript} is not a program")
    return options


def installed(contender: Contender) -> bool:
    if contender.needs.startswith("R:"):
        return rscript.version(contender.needs[2:]) is not None
    return importlib.util.find_spec(contender.needs) is not None


def entrants(workload: Workload, options: argparse.Namespace) -> list[Contender]:
    ours, *peers = workload.contenders
    chosen = [
        peer for peer in peers if not options.only_pytree and peer.name.lower().startswith(options.peers)
    ]
    if absent := [peer.name for peer in chosen if not installed(peer)]:
        print(f"{workload.name}: not installed: {', '.join(absent)}", file=sys.stderr)
    return [ours, *(peer for peer in chosen if peer.name not in absent)]


def isolated(workload: Workload, contender: Contender, options: argparse.Namespace) -> Measurement | None:
    """Measure in a new process, where no other library's threads or heap can interfere."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        future = pool.submit(measure_by_name, workload.name, contender.name, options.scale, options.memory)
    if failure := future.exception():
        print(f"{workload.name}: {contender.name} failed: {failure.__cause__ or failure}", file=sys.stderr)
        return None
    return future.result()


def main() -> int:
    workloads = discover()
    options = parse(workloads)
    chosen = [
        workload for name, workload in workloads.items() if name.startswith(tuple(options.names or [""]))
    ]
    if options.list:
        for workload in chosen:
            peers = ", ".join(peer.name for peer in workload.contenders[1:])
            print(f"{workload.name:24} {workload.title} [{peers}]")
        return 0
    fields = [(workload, entrants(workload, options)) for workload in chosen]
    print(report.machine(contender.needs for _, field in fields for contender in field), end="\n\n")
    if options.scale != 1:
        print(f"The rows are {options.scale:g} times those stated.\n")
    outcomes, sound = [], True
    for workload, field in fields:
        attempts = {contender.name: isolated(workload, contender, options) for contender in field}
        results = {name: result for name, result in attempts.items() if result}
        sound &= len(results) == len(field)
        if ours := attempts[field[0].name]:
            sound &= not any(workload.differences(ours.work, result.work) for result in results.values())
            outcomes.append((workload, results))
            print(report.details(workload, results), end="\n\n", flush=True)
    print(f"### Against the fastest peer\n\n{report.overview(outcomes)}")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())

"""The results as Markdown."""

from __future__ import annotations

import importlib.metadata
import platform
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import psutil

from benchmarks import rscript
from benchmarks.harness import Measurement, Workload

Results = Mapping[str, Measurement]


def machine(needs: Iterable[str]) -> str:
    """The hardware, and the version of each library that was timed."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    distributions = importlib.metadata.packages_distributions()
    versions = {"Python": platform.python_version()}
    for need in ["numpy", "pandas", *needs]:
        if need.startswith("R:"):
            versions |= {"R": str(rscript.version("base")), f"R {need[2:]}": str(rscript.version(need[2:]))}
        else:
            versions |= {name: importlib.metadata.version(name) for name in distributions.get(need, [])}
    return (
        f"Hardware: {model[1] if model else platform.processor() or platform.machine()}, "
        f"{psutil.cpu_count()} logical cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}.\n\nVersions: {', '.join(' '.join(pair) for pair in versions.items())}."
    )


def details(workload: Workload, results: Results) -> str:
    """One row for each contender."""
    ours = results[workload.contenders[0].name]
    rows = []
    for name, result in results.items():
        work = ", ".join(f"{figure} {value:,.6g}" for figure, value in result.work.items())
        if different := workload.differences(ours.work, result.work):
            work += f" (**differs**: {', '.join(different)})"
        rows.append(
            [name, f"{result.seconds:.3g}", f"{result.seconds / ours.seconds:.1f}", result.runs, work]
        )
        if result.peak_bytes is not None:
            rows[-1].append(f"{result.peak_bytes / 1e6:,.0f}")
    headings = ["contender", "seconds", "over pytree", "runs", "work", "peak MB added"]
    return f"### {workload.name}: {workload.title}\n\n{table(headings[: len(rows[0])], rows)}"


def overview(outcomes: Iterable[tuple[Workload, Results]]) -> str:
    """One row for each workload, against its fastest peer."""
    rows = []
    for workload, results in outcomes:
        ours, *peers = results
        row = [workload.title, f"{results[ours].seconds:.3g}", "", "", "", f"{workload.target:g}"]
        if peers:
            fastest = min(peers, key=lambda name: results[name].seconds)
            ratio = results[fastest].seconds / results[ours].seconds
            row[2:5] = fastest, f"{results[fastest].seconds:.3g}", f"{ratio:.1f}"
            row[5] += "" if ratio >= workload.target else " (missed)"
        rows.append(row)
    return table(["workload", "pytree, s", "fastest peer", "peer, s", "ratio", "target"], rows)


def table(headings: list[str], rows: Iterable[Iterable[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [headings, ["---"] * len(headings), *rows])

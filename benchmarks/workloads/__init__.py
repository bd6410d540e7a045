"""One module for each learner. Each has a list `WORKLOADS`, which is found without being registered."""

import importlib
import pkgutil

from benchmarks.harness import Measurement, Workload, measure


def discover() -> dict[str, Workload]:
    modules = [
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    return {workload.name: workload for module in modules for workload in module.WORKLOADS}


def measure_by_name(workload_name: str, contender_name: str, scale: float, memory: bool) -> Measurement:
    """`measure` for another process, to which only names need be sent."""
    workload = discover()[workload_name]
    (contender,) = [contender for contender in workload.contenders if contender.name == contender_name]
    return measure(workload, contender, scale, memory)

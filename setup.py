"""Compile every Cython module of the package. Directives and flags are set here alone."""

import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

# R's answers depend on the rounding of each operation, so the compiler may not fuse or reorder them.
FLAGS = ["/O2", "/fp:precise"] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]
CHECKED = os.environ.get("PYTREE_BOUNDSCHECK") == "1"
if os.environ.get("PYTREE_SANITIZE") == "1":  # see `make sanitize`
    FLAGS += ["-O0", "-g1", "-fno-wrapv", "-fsanitize=address,undefined,float-cast-overflow", "-DUNPADDED=1"]
# Cython's memoryview support is compiled once, into this module, and not into each of ours.
RUNTIME = "pytree._cyutility"


def extension(name: str, source: Path) -> Extension:
    return Extension(name, [source.as_posix()], include_dirs=[numpy.get_include()], extra_compile_args=FLAGS)


sources = sorted(Path("pytree").rglob("*.pyx"))
modules = [extension(".".join(path.with_suffix("").parts), path) for path in sources]
setup(
    ext_modules=cythonize(
        [extension(RUNTIME, Path("pytree/_cyutility.c")), *modules],
        shared_utility_qualified_name=RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)

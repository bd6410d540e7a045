"""Imports go one way: to lower layers only, so no learner imports another."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "pytree"
LAYERS = [
    ["_checks", "_progress", "_cluster"],
    ["_r", "_parallel"],
    ["_formula", "_core"],
    ["_split", "_frame"],
    ["_view", "growth"],
    ["_plot", "_export"],
    ["_model"],
    ["_tree", "_rpart", "_forest", "_boost", "_dectree"],
    ["_store", "sklearn", "datasets"],
    ["__init__"],
]
GROWTH = {"_core.grow", "_core.parts"}  # the modules of the core that drive the splitter
LAYER_OF = {entry: layer for layer, entries in enumerate(LAYERS) for entry in entries}
SOURCES = sorted(path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".pyx", ".pxd"))
CYTHON_IMPORT = re.compile(
    r"^ *((?:from +[\w.]+ +)?c?import +(?:\([^)]*\)|[\w., *]+$|[\w., *]+(?=#)))", re.MULTILINE
)


def imported_names(text, suffix, package):
    """The full dotted name of everything that a source file imports, at any depth of nesting."""
    if suffix != ".py":
        text = re.sub(r"\bcimport\b", "import", "\n".join(CYTHON_IMPORT.findall(text)))
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def entry_of(parts):
    """The entry of LAYERS that holds a module, from the parts of its name below the package."""
    return "growth" if ".".join(parts[:2]) in GROWTH else parts[0]


def test_every_form_of_import_is_seen():
    text = "cimport pytree._a.b as b\nfrom .. cimport (\n    _c,\n)\ndef f():\n    from .d import e  # late\n"
    assert list(imported_names(text, ".pyx", "pytree._x")) == ["pytree._a.b", "pytree._c", "pytree._x.d.e"]


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.relative_to(PACKAGE).as_posix())
def test_imports_go_to_lower_layers(path):
    parts = path.relative_to(PACKAGE).with_suffix("").parts
    own = entry_of(parts)
    assert own in LAYER_OF, f"give {own} a layer"
    for name in imported_names(path.read_text("utf-8"), path.suffix, ".".join(["pytree", *parts[:-1]])):
        top, *below = name.split(".")
        entry = entry_of(below or ["__init__"])
        assert top != "sklearn" or own == "sklearn", "only pytree.sklearn may import scikit-learn"
        if top == "pytree" and entry != own:
            assert LAYER_OF.get(entry, len(LAYERS)) < LAYER_OF[own], f"{own} may not import {name}"


def test_importing_pytree_loads_no_heavy_library():
    code = "import sys, pandas; before = set(sys.modules); import pytree; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=PACKAGE.parent).split()
    assert "pytree" in loaded
    heavy = {"matplotlib", "formulaic", "narwhals", "scipy", "tqdm", "sklearn", "sqlglot", "joblib", "dask"}
    assert not heavy & {name.partition(".")[0] for name in loaded}

"""Execute each notebook.

One whose metadata has ``"pytree": {"needs_env": NAME}`` runs only if that variable names a file.
"""

import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    if variable := notebook.metadata.get("pytree", {}).get("needs_env"):
        needed = Path(os.environ.get(variable, ""))
        if not needed.is_file():
            pytest.skip(f"set {variable} to the path of the notebook's data file")
        monkeypatch.setenv(variable, str(needed.resolve()))
    assert any(cell.get("outputs") for cell in notebook.cells), "store the notebook with its outputs"
    monkeypatch.delenv("MPLBACKEND")  # the kernel then draws inline, as it does for users
    NotebookClient(notebook, timeout=300, kernel_name="python3").execute(cwd=str(tmp_path))

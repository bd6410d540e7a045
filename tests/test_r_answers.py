"""Run the cases recorded from R. r_answers/README.md describes them."""

import gzip
import json
import numbers
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytree import datasets

CASES = [
    json.loads(line)
    for path in sorted(Path(__file__).with_name("r_answers").glob("*.jsonl.gz"))
    for line in gzip.decompress(path.read_bytes()).splitlines()
]


def cells(value):
    if isinstance(value, (list, tuple)):
        return [cell for part in value for cell in cells(part)]
    return list(np.asarray(value, dtype=object).flat)


def comparable(got, want):
    """`got` in the form in which JSON holds `want`."""
    if isinstance(want, str):
        return {"inf": "Inf", "-inf": "-Inf"}.get(str(got), str(got))
    if pd.isna(got):
        return None
    return float(got) if isinstance(got, (numbers.Real, np.bool_)) else got


def check_value(check, scope, capsys):
    got, rtol = cells(eval(check["py"], scope)), check.get("rtol", 1e-9)
    want = [float(cell) if isinstance(cell, int) else cell for cell in check["want"]]
    assert len(got) == len(want), check["py"]
    # A cell that is tiny beside the typical one is a rounding residue.
    sizes = sorted(abs(cell) for cell in want if isinstance(cell, float) and cell) or [0]
    floor = max(rtol * sizes[len(sizes) // 2], 1e-12)
    close = [pytest.approx(cell, rel=rtol, abs=floor) if isinstance(cell, float) else cell for cell in want]
    assert list(map(comparable, got, want)) == close, check["py"]


def check_text(check, scope, capsys):
    capsys.readouterr()
    exec(check["py"], scope)
    got, want = (
        re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE).strip("\n")
        for text in (capsys.readouterr().out, check["want"])
    )
    around_calls = re.split(r"^ *CALL$", want, flags=re.MULTILINE)
    if not re.fullmatch(r".+(?:\n.+)*?".join(map(re.escape, around_calls)), got):
        assert got == want, check["py"]


def check_range(check, scope, capsys):
    (got,), (low, high) = cells(eval(check["py"], scope)), check["want"]
    assert low <= got <= high, check["py"]


def check_error(check, scope, capsys):
    with pytest.raises((ValueError, TypeError), match=re.compile(check["want"], re.IGNORECASE)):
        exec(check["py"], scope)


CHECKS = {"value": check_value, "text": check_text, "range": check_range, "error": check_error}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, capsys):
    scope = {"np": np, "pd": pd, "dat": lambda name: datasets.load(name).reset_index(drop=True)}
    exec("from pytree import *\n" + case["py"], scope)
    for check in case["checks"]:
        CHECKS[check["kind"]](check, scope, capsys)

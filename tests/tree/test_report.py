import numpy as np
import pandas as pd
import pytest

from pytree import tree
from pytree._tree.report import cut_text


def test_print_takes_rs_arguments(seats, capsys):
    tree("US ~ Price + ShelveLoc + Advertising", seats).print(digits=2, spaces=4)
    assert [line.rstrip() for line in capsys.readouterr().out.splitlines()[3:]] == [
        "1) root 400 520 Yes ( 0.355 0.645 )",
        "    2) Advertising < 0.5 144 110 No ( 0.868 0.132 ) *",
        "    3) Advertising > 0.5 256 130 Yes ( 0.066 0.934 )",
        "        6) Advertising < 6.5 69  72 Yes ( 0.217 0.783 ) *",
        "        7) Advertising > 6.5 187  22 Yes ( 0.011 0.989 ) *",
    ]


def test_labels_by_side(seats):
    labels = tree("Sales ~ Price + ShelveLoc", seats[:200]).labels(collapse=False)
    assert labels.iloc[[0, 1, 3]].to_numpy().tolist() == [
        ["ShelveLoc: B,M", "ShelveLoc: G"],
        ["Price < 94.5", "Price > 94.5"],
        ["<leaf>", "<leaf>"],
    ]


def test_a_factor_of_over_32_levels_has_labels_for_codes():
    data = pd.DataFrame({"g": [f"g{i:02}" for i in range(33)] * 5, "y": ([0.0] * 31 + [1, 1]) * 5})
    assert tree("y ~ g", data).frame["splits.cutright"].iloc[0] == ":g31,g32"


@pytest.mark.parametrize(
    ("cut", "text"),
    [
        (2.45, "2.45"),
        (1e6, "1e+06"),
        (1700000020.5, "1700000020.5"),
        (0.1 + 0.2, "0.30000000000000004"),
        (np.inf, "Inf"),
    ],
)
def test_a_cut_is_written_so_that_it_reads_back(cut, text):
    assert cut_text(cut) == text


def test_a_summary_without_degrees_of_freedom_prints_nan():
    fit = tree("y ~ x", {"x": [1, 2, 3], "y": [1, 5, 9]}, minsize=2)
    assert "Residual mean deviance:  NaN = 0 / 0" in repr(fit.summary())

import json
from pathlib import Path

import numpy as np
import pytest

from pytree._core.nodes import NUMERIC, Nodes, leaves
from pytree._view.layout import (
    branch_lines,
    cells,
    centred,
    compressed,
    packed,
    proportional_heights,
    rpart_heights,
)

R = json.loads(Path(__file__).with_name("r_plots.json").read_text())


def nodes_from(numbers):
    place = {number: at for at, number in enumerate(numbers)}
    splits = leaves(range(len(numbers)))
    for number, at in place.items():
        if 2 * number in place:
            splits[at] = (0.0, place[2 * number], place[2 * number + 1], 0, NUMERIC, 2, 2)
    return Nodes(splits)


def random_nodes(seed, splits=40):
    rng, ends, numbers = np.random.default_rng(seed), [1], [1]
    for _ in range(splits):
        number = ends.pop(rng.integers(len(ends)))
        ends += [2 * number, 2 * number + 1]
        numbers += ends[-2:]
    return nodes_from(sorted(numbers, key=bin))


@pytest.mark.parametrize("case", [case for case in R["tree"] if case["type"] == "proportional"])
def test_tree_coordinates_are_rs(case):
    nodes = nodes_from(case["numbers"])
    np.testing.assert_allclose(centred(nodes), case["x"], rtol=1e-8)
    np.testing.assert_allclose(proportional_heights(nodes, np.array(case["risk"])), case["y"], rtol=1e-7)


@pytest.mark.parametrize("case", R["rpart"])
def test_rpart_coordinates_are_rs(case):
    nodes, given = nodes_from(case["numbers"]), case["given"]
    x = (
        compressed(nodes, given.get("nspace", given.get("branch", 1)))
        if "compress" in given
        else centred(nodes)
    )
    y = rpart_heights(nodes, np.array(case["risk"], float), "uniform" in given, given.get("minbranch", 0.3))
    np.testing.assert_allclose(x, case["x"], atol=1e-7)
    np.testing.assert_allclose(y, case["y"], atol=1e-7)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("foot", [None, 1.5])
def test_packed_rows_keep_their_gap(seed, foot):
    nodes = random_nodes(seed)
    reach = np.random.default_rng(seed).uniform(0, 6, len(nodes))
    x = packed(nodes, reach, gap=0.5, foot=foot)
    np.testing.assert_allclose(x, (x[nodes.left] + x[nodes.right]) / 2, atol=1e-9)
    gaps = []
    for depth in range(1, nodes.depth.max() + 2):
        falling = nodes.is_leaf & (nodes.depth < depth) & (foot is not None)
        row = np.flatnonzero(falling | (nodes.depth == depth))
        half = np.where(falling, foot or 0, np.maximum(reach, x[nodes.right] - x))[row]
        gaps.extend((x[row] - half)[1:] - (x[row] + half)[:-1])
    assert min(gaps) == pytest.approx(0.5)


def test_a_deep_tree_needs_no_recursion():
    size = 20_001
    splits = leaves(range(size))
    inner = np.arange(0, size - 1, 2)
    for name, value in (("low", inner + 1), ("high", inner + 2), ("kind", NUMERIC), ("column", 0)):
        splits[name][inner] = value
    nodes = Nodes(splits)
    assert centred(nodes).max() == 10_001
    assert np.diff(packed(nodes, np.ones(size), foot=1.0)[nodes.is_leaf]).min() >= 3 - 1e-6
    assert (np.diff(compressed(nodes, 1)[inner]) > 0).all()


def test_branch_narrows_the_bar():
    lines = branch_lines(nodes_from([1, 2, 3]), np.array([2.0, 1, 3]), np.array([1.0, 0, 0]), 0.5)
    assert lines.tolist() == [[[1, 0], [1.5, 1], [2.5, 1], [3, 0]]]


def test_cells_follow_the_low_side_when_it_is_on_the_right():
    splits = leaves(range(3))
    splits[0] = (4.0, 2, 1, 0, NUMERIC, 2, 2)
    assert cells(Nodes(splits), [0], np.array([[0.0, 10]]))[:, 0].tolist() == [[0, 10], [4, 10], [0, 4]]

"""The node structure and the router, against walking each tree by hand."""

from dataclasses import replace

import numpy as np
import pytest

from pytree._core.nodes import (
    FACTOR,
    HIGH,
    LEAF,
    LOW,
    NEITHER,
    NUMERIC,
    THIRD,
    Nodes,
    concatenate,
    leaves,
)
from pytree._core.route import Router, route

N_COLUMNS, N_LEVELS = 4, 9


def random_tree(rng, size, with_surrogates=False):
    """Columns 0 and 1 are numeric, and 2 and 3 are factors."""
    splits, levels, surrogates = leaves(np.arange(2 * size - 1)), [], {}

    def make_split(node, children):
        split = leaves([node])[0]
        split["low"], split["high"] = rng.permutation(children)
        split["column"] = column = rng.integers(N_COLUMNS)
        split["kind"], split["threshold"] = (
            (NUMERIC, rng.integers(5)) if column < 2 else (FACTOR, len(levels))
        )
        split["fallback"], split["unlisted"] = rng.choice([LOW, HIGH, NEITHER], 2)
        if column >= 2:
            listed = np.sort(rng.choice(N_LEVELS, rng.integers(1, N_LEVELS), replace=False))
            levels.extend([len(listed), *(2 * listed + rng.integers(2, size=len(listed)))])
        return split

    pending = [(0, size)]
    while pending:
        node, n_leaves = pending.pop()
        if n_leaves > 1:
            left = rng.integers(1, n_leaves)
            children = [node + 1, node + 2 * left]
            splits[node] = make_split(node, children)
            surrogates[node] = [make_split(node, children) for _ in range(rng.integers(3))]
            pending += zip(children, [left, n_leaves - left], strict=True)
    nodes = Nodes(splits, np.array(levels, np.int32))
    listed = [surrogates.get(node, []) for node in range(len(splits))]
    if not with_surrogates or not any(listed):
        return nodes
    records = np.array([split for own in listed for split in own], splits.dtype)
    return replace(
        nodes, surrogates=records, surrogate_start=np.cumsum([0, *map(len, listed)], dtype=np.int32)
    )


def random_rows(rng, n):
    table = rng.integers(0, N_LEVELS, (n, N_COLUMNS)).astype(float)
    table[rng.random(table.shape) < 0.2] = np.nan
    return table


def side_by_hand(nodes, split, row):
    value = row[split["column"]]
    if np.isnan(value):
        return NEITHER
    if split["kind"] == NUMERIC:
        return LOW if value < split["threshold"] else HIGH
    low, high = nodes.level_sides(split)
    return LOW if value in low else HIGH if value in high else split["unlisted"]


def walk(nodes, row, node=0):
    while (split := nodes.splits[node])["kind"] != LEAF:
        tries = [(each, side_by_hand(nodes, each, row)) for each in [split, *nodes.surrogates_of(node)]]
        split, side = next((pair for pair in tries if pair[1] != NEITHER), (split, split["fallback"]))
        if side == NEITHER:
            break
        node = split["low" if side == LOW else "high"]
    return node


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("n_rows", [0, 1, 7, 131])
def test_router_agrees_with_a_walk(seed, n_rows):
    rng = np.random.default_rng(seed)
    nodes, table = random_tree(rng, 1 + 9 * seed, with_surrogates=seed % 2), random_rows(rng, n_rows)
    nodes.validate(N_COLUMNS)
    assert route(nodes, list(table.T), n_rows).tolist() == [walk(nodes, row) for row in table]


def test_sums_and_votes_over_many_trees():
    rng = np.random.default_rng(1)
    trees, table = [random_tree(rng, size) for size in (5, 1, 40, 12)], random_rows(rng, 300)
    joined = concatenate(trees)
    joined.validate(N_COLUMNS)
    stops = np.array([[walk(tree, row) for row in table] for tree in trees]) + joined.roots[:, None]
    router = Router(joined, list(table.T), len(table))
    np.testing.assert_array_equal(router.stops(), stops)
    values, slots = rng.normal(size=len(joined)), rng.integers(3, size=len(joined), dtype=np.int32)
    sums, votes = np.zeros(len(table)), np.zeros((len(table), 3))
    router.add(sums, values, trees=range(0, 4, 2))
    router.add(votes, slots=slots)
    np.testing.assert_array_equal(sums, values[stops[::2]].sum(0))
    np.testing.assert_array_equal(votes, np.eye(3)[slots[stops]].sum(0))


def test_a_missing_value_can_take_a_third_child():
    splits = leaves(range(4))
    splits[0] = (0.5, 1, 2, 0, NUMERIC, THIRD, NEITHER)
    assert route(Nodes(splits), [np.array([0, 0.5, np.nan])], 3).tolist() == [1, 2, 3]


@pytest.mark.parametrize("seed", range(6))
def test_a_collapsed_tree_stops_rows_at_their_ancestors(seed):
    rng = np.random.default_rng(seed)
    nodes, table = random_tree(rng, 30, with_surrogates=True), random_rows(rng, 200)
    numbers = nodes.numbers()
    assert nodes.depth.tolist() == [number.bit_length() - 1 for number in numbers]
    small, kept, moved = nodes.collapse(rng.integers(len(nodes), size=seed))
    small.validate(N_COLUMNS)
    assert small.numbers() == [numbers[node] for node in kept]
    np.testing.assert_array_equal(route(small, list(table.T), 200), moved[route(nodes, list(table.T), 200)])


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("low", 0),
        ("low", -1),
        ("high", 2**31 - 1),
        ("column", N_COLUMNS),
        ("column", -1),
        ("kind", 3),
        ("kind", LEAF),
        ("fallback", 4),
        ("fallback", THIRD),
        ("unlisted", THIRD),
        ("threshold", np.nan),
        ("threshold", 1e9),
    ],
)
def test_damage_is_refused(field, value):
    nodes = random_tree(np.random.default_rng(3), 20)
    nodes.splits[field][np.flatnonzero(nodes.splits["kind"] == FACTOR)[0]] = value
    with pytest.raises(ValueError, match="damaged"):
        nodes.validate(N_COLUMNS)

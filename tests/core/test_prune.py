"""Pruning and per-node sums against obvious versions that visit every node at every step."""

import numpy as np
import pytest

from pytree._core.nodes import NUMERIC, Nodes, leaves
from pytree._core.prune import sequence_costs, weakest_links
from pytree._core.sums import class_sums, squared_errors, subtree_sums


def random_nodes(rng, n_leaves, left_size=None):
    splits = leaves(np.arange(2 * n_leaves - 1))
    waiting = [(0, n_leaves)]
    while waiting:
        node, count = waiting.pop()
        if count > 1:
            left = left_size or int(rng.integers(1, count))
            splits[node] = (0, node + 1, node + 2 * left, 0, NUMERIC, 2, 2)
            waiting += [(node + 1, left), (node + 2 * left, count - left)]
    return Nodes(splits)


def slow_sequence(nodes, cost, stay, floor, other_cost, other_stay):
    splitting = set(np.flatnonzero(~nodes.is_leaf).tolist())

    def branch(node, cost, stay):
        if node not in splitting:
            return cost[node], 1
        (a, m), (b, n) = branch(nodes.left[node], cost, stay), branch(nodes.right[node], cost, stay)
        return stay[node] + a + b, m + n

    sequence = [(-np.inf, set(splitting), branch(0, other_cost, other_stay)[0])]
    while splitting:
        branches = {node: branch(node, cost, stay) for node in splitting}
        g = {node: (cost[node] - total) / (count - 1) for node, (total, count) in branches.items()}
        least = min(g.values())
        for node in g:
            if g[node] == least or g[node] - least < 1e-4 * (floor + abs(least)):
                splitting -= set(range(node, nodes.ends[node]))
        sequence.append((least, set(splitting), branch(0, other_cost, other_stay)[0]))
    return sequence


SAVINGS = {
    "real": lambda rng, n: rng.exponential(1, n),
    "whole": lambda rng, n: rng.integers(0, 3, n),
    "near ties": lambda rng, n: 1 + rng.random(n) * 1e-3,
    "some negative": lambda rng, n: rng.integers(-2, 5, n),
    "many scales": lambda rng, n: 10 ** rng.uniform(-6, 6, n),
}


@pytest.mark.parametrize("savings", SAVINGS)
@pytest.mark.parametrize("seed", range(12))
def test_weakest_links_equal_the_slow_sequence_to_the_last_bit(savings, seed):
    rng = np.random.default_rng(seed)
    nodes = random_nodes(rng, int(rng.integers(1, 45)))
    stay, other_cost, other_stay = rng.integers(0, 3, (3, len(nodes))).astype(float)
    cost = subtree_sums(nodes, stay + SAVINGS[savings](rng, len(nodes)) * ~nodes.is_leaf)
    steps, penalties = weakest_links(nodes, cost, stay, 1e-4, 1)
    want = slow_sequence(nodes, cost, stay, 1, other_cost, other_stay)
    assert penalties.tolist() == [penalty for penalty, _, _ in want]
    assert [set(np.flatnonzero(steps > step)) for step in range(len(want))] == [kept for _, kept, _ in want]
    costs = sequence_costs(nodes, steps, len(want), other_cost, other_stay)
    assert costs.tolist() == [total for _, _, total in want]


def test_a_long_chain_is_pruned_from_its_end():
    nodes = random_nodes(None, 30_000, left_size=1)
    savings = np.where(nodes.is_leaf, 0.0, len(nodes) - np.arange(len(nodes)))
    steps, penalties = weakest_links(nodes, subtree_sums(nodes, savings), np.zeros(len(nodes)), 0, 0)
    assert np.array_equal(steps[~nodes.is_leaf], np.arange(29_999, 0, -1))
    assert np.array_equal(penalties[1:], savings[~nodes.is_leaf][::-1])


@pytest.mark.parametrize("seed", range(5))
def test_sums_equal_sums_over_the_rows_through_each_node(seed):
    rng = np.random.default_rng(seed)
    nodes = random_nodes(rng, 20)
    stops = rng.integers(0, len(nodes), 200).astype(np.int32)
    y, weights, classes = rng.normal(1e6, 1, 200), rng.random(200), rng.integers(0, 3, 200)
    value = rng.normal(1e6, 1, len(nodes))
    stay, through = squared_errors(nodes, stops, y, weights, value)
    totals = subtree_sums(nodes, class_sums(nodes, stops, classes, 3, weights))
    for node in range(len(nodes)):
        inside, errors = (stops >= node) & (stops < nodes.ends[node]), weights * (y - value[node]) ** 2
        assert stay[node] == pytest.approx(errors[stops == node].sum())
        assert through[node] == pytest.approx(errors[inside].sum())
        assert totals[node] == pytest.approx([weights[inside & (classes == k)].sum() for k in range(3)])

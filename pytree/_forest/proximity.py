"""The share of trees in which two rows reach the same leaf."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from pytree._core.nodes import Nodes
from pytree._core.route import Router
from pytree._forest.sharing import Occupants
from pytree._frame.schema import Design
from pytree._parallel import map_tasks

Stops = NDArray[np.int32]

MOST_CELLS = 10**9
_ROWS_IN_A_BLOCK = 128


def check_size(n_rows: int, n_columns: int) -> None:
    """Refuse a proximity matrix that is too large."""
    if n_rows * n_columns > MOST_CELLS:
        raise ValueError(
            f"a proximity matrix of {n_rows:,} by {n_columns:,} rows would need "
            f"{8e-9 * n_rows * n_columns:,.1f} GB, and the limit is {8e-9 * MOST_CELLS:.0f} GB "
            f"({int(MOST_CELLS**0.5):,} rows); use a sample of the rows, or proximity=False"
        )


def leaves_of(
    nodes: Nodes,
    design: Design,
    left_out: NDArray[np.uint8] | None,
    n_jobs: int | None,
    trees: range | None = None,
) -> Stops:
    """Each row's leaf, trees by rows. Given the bits `left_out`, it is -1 in the trees that drew the row."""
    stops = Router(nodes, design.columns, design.n_rows).stops(trees, n_jobs)
    if left_out is not None:
        bits = left_out if trees is None else left_out[trees.start : trees.stop]
        stops |= -np.unpackbits(~bits, axis=1, count=design.n_rows).view(np.int8)
    return stops


def proximities(stops: Stops, others: Stops, n_nodes: int, n_jobs: int | None) -> NDArray[np.float64]:
    """The rows of `stops` by those of `others`, which begin with the same rows."""
    count = stops.shape[1]
    shares = np.zeros((count, others.shape[1]))
    blocks = [slice(start, start + _ROWS_IN_A_BLOCK) for start in range(0, count, _ROWS_IN_A_BLOCK)]
    shared = Occupants(others, n_nodes), shares, stops
    for _ in map_tasks(_fill_block, shared, blocks, n_jobs=n_jobs, work=5.0 * shares.size + 20 * stops.size):
        pass
    np.fill_diagonal(shares, 1)
    return shares


def _fill_block(shared: tuple[Occupants, NDArray[np.float64], Stops], block: slice) -> None:
    occupants, shares, stops = shared
    occupants.fill(shares[block], np.ascontiguousarray(stops[:, block].T))

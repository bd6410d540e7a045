from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from pytree._core.nodes import Nodes

@disjoint_base
class Router:
    n_rows: int
    n_trees: int
    n_nodes: int
    n_columns: int
    def __init__(self, nodes: Nodes, columns: Sequence[NDArray[np.float64] | None], n_rows: int) -> None: ...
    def stops(self, trees: range | None = None, n_jobs: int | None = None) -> NDArray[np.int32]: ...
    def add(
        self,
        totals: NDArray[np.float64],
        values: NDArray[np.float64] | None = None,
        slots: NDArray[np.int32] | None = None,
        trees: range | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

def route(
    nodes: Nodes, columns: Sequence[NDArray[np.float64] | None], n_rows: int, n_jobs: int | None = None
) -> NDArray[np.int32]: ...

from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from pytree._core.grow import Grower
from pytree._core.nodes import Nodes
from pytree._core.rows import Rows
from pytree._core.target import Target
from pytree._forest.sampler import Sampler

class NoSplit(Exception): ...

@disjoint_base
class ForestGrower(Grower):
    def __init__(
        self,
        rows: Rows,
        target: Target,
        sampler: Sampler,
        classes: NDArray[np.int32] | None,
        class_weights: NDArray[np.float64] | None,
        mtry: int,
        nodesize: int,
        max_splits: int,
        sort_below: int,
    ) -> None: ...
    def grow_trees(
        self, seeds: NDArray[np.uint64]
    ) -> tuple[Nodes, NDArray[Any], NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]: ...

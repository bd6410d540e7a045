import numpy as np
from numpy.typing import ArrayLike, NDArray

from pytree._core.nodes import Nodes

def subtree_sums(nodes: Nodes, own: ArrayLike) -> NDArray[np.float64]: ...
def class_sums(
    nodes: Nodes,
    stops: NDArray[np.integer],
    classes: NDArray[np.number],
    n_classes: int,
    weights: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]: ...
def squared_errors(
    nodes: Nodes,
    stops: NDArray[np.int32],
    response: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    value: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...

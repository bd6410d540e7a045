import numpy as np
from numpy.typing import NDArray

from pytree._core.nodes import Nodes

def mix_trees(
    nodes: Nodes,
    node_values: NDArray[np.float64],
    node_weights: NDArray[np.float64],
    chosen: NDArray[np.int32],
    points: NDArray[np.float64],
    trees: range,
) -> NDArray[np.float64]: ...

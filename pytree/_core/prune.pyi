import numpy as np
from numpy.typing import NDArray

from pytree._core.nodes import Nodes

def weakest_links(
    nodes: Nodes, cost: NDArray[np.float64], stay: NDArray[np.float64], tolerance: float, floor: float
) -> tuple[NDArray[np.intp], NDArray[np.float64]]: ...
def sequence_costs(
    nodes: Nodes,
    steps: NDArray[np.intp],
    n_steps: int,
    cost: NDArray[np.float64],
    stay: NDArray[np.float64],
) -> NDArray[np.float64]: ...

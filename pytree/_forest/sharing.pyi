import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Occupants:
    def __init__(self, stops: NDArray[np.int32], n_nodes: int) -> None: ...
    def fill(self, shares: NDArray[np.float64], stops: NDArray[np.int32]) -> None: ...

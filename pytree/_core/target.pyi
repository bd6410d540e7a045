import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Target:
    n_rows: int
    response: NDArray[np.float64] | NDArray[np.int32]
    weights: NDArray[np.float64] | None
    def __init__(
        self,
        criterion: str,
        response: NDArray[np.float64] | NDArray[np.int32],
        n_classes: int = 0,
        weights: NDArray[np.float64] | None = None,
    ) -> None: ...
    def take(self, chosen: NDArray[np.int32]) -> Target: ...

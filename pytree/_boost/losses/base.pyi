import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Loss:
    n_rows: int
    n_train: int
    n_classes: int
    fits: NDArray[np.float64]
    gradients: NDArray[np.float64]
    weights: NDArray[np.float64] | None
    def __init__(
        self,
        response: NDArray[np.float64],
        weights: NDArray[np.float64] | None,
        offset: NDArray[np.float64] | None,
        fits: NDArray[np.float64],
        n_train: int,
    ) -> None: ...
    def initial_value(self) -> float: ...
    def whole_deviance(self) -> float: ...

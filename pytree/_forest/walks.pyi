from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._core.route import Router

def level_order(splits: NDArray[np.void], roots: NDArray[np.int32]) -> NDArray[np.int32]: ...
def sweep_column(
    router: Router,
    node_values: NDArray[Any],
    n_classes: int,
    column: int,
    grid: NDArray[np.float64],
    rows: range,
) -> NDArray[np.float64]: ...

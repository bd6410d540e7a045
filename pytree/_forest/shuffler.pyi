from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from pytree._core.route import Router

@final
class Shuffler:
    def __init__(
        self, router: Router, values: NDArray[Any], response: NDArray[Any], n_classes: int, n_perm: int
    ) -> None: ...
    def measure(
        self, stops: NDArray[np.int32], seeds: NDArray[np.uint64], by_row: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]: ...

from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Sampler:
    def __init__(
        self,
        n_rows: int,
        members: NDArray[np.int32],
        starts: NDArray[np.int32],
        sizes: NDArray[np.int32],
        chances: NDArray[np.float64] | None,
        replace: bool,
    ) -> None: ...

def with_made_up_rows(columns: list[NDArray[np.float64]], seed: Any) -> list[NDArray[np.float64]]: ...

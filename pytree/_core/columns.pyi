from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Columns:
    n_rows: int
    n_columns: int
    presorted: bool
    values: list[NDArray[np.float64]]
    n_levels: list[int]
    def __init__(
        self,
        values: Sequence[NDArray[np.float64]],
        n_rows: int,
        n_levels: Sequence[int],
        n_jobs: int | None = None,
        presort: bool = False,
    ) -> None: ...
    def take(self, chosen: NDArray[np.int32]) -> Columns: ...

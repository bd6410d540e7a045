from typing import final

import numpy as np
from numpy.typing import NDArray

from pytree._rpart.outcome import Outcome

@final
class Scorer:
    @property
    def width(self) -> int: ...
    def __init__(self, outcome: Outcome) -> None: ...
    def root_risk(self, rows: NDArray[np.int32]) -> float: ...
    def held_out_losses(
        self,
        rows: NDArray[np.int32],
        stops: NDArray[np.int32],
        parent: NDArray[np.int32],
        values: NDArray[np.float64],
        opens: NDArray[np.intp],
        size: int,
        unit: float,
    ) -> NDArray[np.float64]: ...

from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from pytree._core.grow import Grower
from pytree._core.rows import Rows
from pytree._core.target import Target
from pytree._rpart.control import Control
from pytree._rpart.scoring import Scorer

CANDIDATE: np.dtype[Any]

@disjoint_base
class RpartGrower(Grower):
    def __init__(
        self,
        rows: Rows,
        riders: Rows,
        held: NDArray[np.bool_] | None,
        target: Target,
        scorer: Scorer,
        control: Control,
        costs: NDArray[np.float64] | None,
        penalty: float,
    ) -> None: ...
    def outline(self) -> tuple[NDArray[np.int32], NDArray[np.intp], NDArray[np.float64]]: ...
    def kept(self) -> NDArray[np.void]: ...
    def carried_stops(self) -> NDArray[np.int32]: ...

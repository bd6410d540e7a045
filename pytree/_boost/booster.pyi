from typing import final

import numpy as np
from numpy.typing import NDArray

from pytree._boost.losses.base import Loss
from pytree._core.columns import Columns
from pytree._core.nodes import Nodes
from pytree._core.team import Team
from pytree._r.twister import Generator

@final
class Booster:
    def __init__(
        self,
        columns: Columns,
        loss: Loss,
        stream: Generator,
        team: Team,
        signs: NDArray[np.int32] | None,
        max_splits: int,
        fewest: int,
        shrinkage: float,
        bag_fraction: float,
    ) -> None: ...
    def advance(self, errors: NDArray[np.float64], more: bool) -> None: ...
    def trees(self) -> tuple[Nodes, NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]: ...

from typing import final

import numpy as np
from numpy.typing import NDArray

from pytree._core.columns import Columns
from pytree._core.team import Team

@final
class Rows:
    size: int
    capacity: int
    def __init__(
        self, columns: Columns, chosen: NDArray[np.int32] | None = None, team: Team | None = None
    ) -> None: ...
    def array(self) -> NDArray[np.int32]: ...

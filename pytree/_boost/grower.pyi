from typing import final

from pytree._core.grow import Grower
from pytree._core.rows import Rows
from pytree._core.target import Target

@final
class BoostGrower(Grower):
    def __init__(
        self, rows: Rows, target: Target, fewest: int, max_splits: int, rounds_as_r: bool
    ) -> None: ...

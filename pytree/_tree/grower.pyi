from collections.abc import Sequence

from pytree._core.grow import Grower
from pytree._core.rows import Rows
from pytree._core.target import Target

class TreeGrower(Grower):
    def __init__(
        self,
        rows: Rows,
        target: Target,
        ordered: Sequence[bool],
        mincut: float,
        minsize: float,
        mindev: float,
        root_deviance: float,
    ) -> None: ...

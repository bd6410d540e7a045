from collections.abc import Sequence

from typing_extensions import disjoint_base

from pytree._core.grow import Grower
from pytree._core.rows import Rows
from pytree._core.target import Target

@disjoint_base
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

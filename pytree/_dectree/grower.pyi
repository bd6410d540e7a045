from collections.abc import Callable

from typing_extensions import disjoint_base

from pytree._core.grow import Grower
from pytree._dectree.majestic import Resampler
from pytree._dectree.search import NodeSearch

@disjoint_base
class DecTreeGrower(Grower):
    def __init__(
        self,
        search: NodeSearch,
        resampler: Resampler | None,
        eps: float,
        minnobs: int,
        maxdepth: int,
        maxdivide: int,
        switch: bool,
        advance: Callable[[int], object],
    ) -> None: ...

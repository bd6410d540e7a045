from typing import Any, final

from pytree._boost.losses.base import Loss

METRICS: tuple[str, ...]

@final
class Pairwise(Loss):
    def __init__(self, *data: Any, starts: Any, metric: str, max_rank: int) -> None: ...

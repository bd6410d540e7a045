from typing import final

from pytree._core.rows import Rows
from pytree._core.target import Target

@final
class Splitter:
    def __init__(self, rows: Rows, target: Target, min_count: int = 0, min_weight: float = 0) -> None: ...
    @property
    def histogram_size(self) -> int: ...
    def approximated_columns(self) -> list[int]: ...

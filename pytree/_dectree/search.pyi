from typing import final

from pytree._core.rows import Rows
from pytree._core.target import Target

@final
class NodeSearch:
    def __init__(self, rows: Rows, target: Target, max_cuts: int, method: int, exhaustive: bool) -> None: ...

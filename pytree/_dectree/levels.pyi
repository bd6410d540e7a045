from typing import final

from pytree._split import Splitter

@final
class LevelSearch:
    def __init__(self, splitter: Splitter, method: int, exhaustive: bool) -> None: ...

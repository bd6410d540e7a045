from typing import final

from pytree._dectree.search import NodeSearch
from pytree._r.twister import Generator

@final
class Resampler:
    def __init__(
        self,
        whole: NodeSearch,
        part: NodeSearch,
        generator: Generator,
        fewest_rows: int,
        repeats: int,
        share: float,
        n_drawn: int,
        min_left: float,
        max_right: float,
    ) -> None: ...

from typing import Any

from numpy.typing import DTypeLike, NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Buffer:
    size: int
    def __init__(self, dtype: DTypeLike, capacity: int = 64) -> None: ...
    def array(self) -> NDArray[Any]: ...

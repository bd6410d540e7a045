from typing import Any, final

from typing_extensions import disjoint_base

from pytree._boost.losses.base import Loss

@final
class Gaussian(Loss): ...

@disjoint_base
class Located(Loss): ...

@final
class Laplace(Located): ...

@final
class Quantile(Located):
    def __init__(self, *data: Any, alpha: float) -> None: ...

@final
class StudentT(Located):
    def __init__(self, *data: Any, df: float) -> None: ...

@final
class Poisson(Loss): ...

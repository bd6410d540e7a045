from typing import final

from pytree._boost.losses.base import Loss

@final
class Bernoulli(Loss): ...

@final
class AdaBoost(Loss): ...

@final
class Huberized(Loss): ...

@final
class Multinomial(Loss): ...

from typing import final

from pytree._boost.losses.base import Loss

@final
class Cox(Loss): ...

"""The generator of a majestic tree, and its state in the form of R's ``.Random.seed``."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._checks import whole
from pytree._r.random import Stream, stream_for

RNG_KIND = "Mersenne-Twister"
# The vector is a code for R's kinds of generator, whose last two digits name the twister, then the
# position of the next word, and then the words.
_KINDS, _WORDS = 10403, 624


def starting_state(r_s_m: Any, seed: int | None) -> NDArray[np.int32]:
    """The state that the user gave, or a new one. A fit takes one number from the shared stream."""
    if r_s_m is not None and seed is not None:
        raise ValueError("seed and r_s_m each fix the resamples; give only one of them")
    if r_s_m is None or np.ndim(r_s_m) == 0:
        source = stream_for(seed if r_s_m is None else whole("r_s_m", r_s_m))
        _, (words, position, _) = Stream(int(source.uniform(1)[0] * 2**32)).__getstate__()
        return np.array([_KINDS, position, *words], np.uint32).view(np.int32)
    state = np.asarray(r_s_m)
    fits = state.shape == (2 + _WORDS,) and state.dtype.kind in "iu"
    if not (fits and state[0] % 100 == _KINDS % 100 and 0 <= state[1] <= _WORDS):
        raise ValueError("r_s_m must be the r_s_m of a majestic fit, R's .Random.seed, or one whole number")
    return state.astype(np.int32)


def stream_at(state: NDArray[np.int32]) -> Stream:
    """A stream of the fit's own, so that no other thread waits on it or moves it."""
    stream = Stream(0)
    stream.__setstate__((True, (state[2:].view(np.uint32).tolist(), int(state[1]), False)))
    return stream

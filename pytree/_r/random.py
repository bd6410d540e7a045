"""R's random stream: the same seed gives the same draws as in R."""

from __future__ import annotations

import numbers
import os
import secrets
import sys
import threading
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pytree._checks import choice, flag, whole
from pytree._r.twister import Generator, assign_aliases, sort_descending

_MOST_DRAWS = 2**31 - 1
_LARGEST_POPULATION = 4_500_000_000_000_000  # R's limit
_LARGEST_POOL = 10**7


class Stream(Generator):
    """An independent stream that draws what R does after ``set.seed(seed)``.

    A seed of None comes from the operating system, and leaves `seeded` false. `sample_kind` defaults to the
    shared stream's. Each method holds `lock`, as must a kernel that draws through ``twister.pxd``.
    """

    def __init__(self, seed: int | None = None, sample_kind: str | None = None) -> None:
        self.lock = threading.RLock()
        self.reseed(seed, _shared.sample_kind if sample_kind is None else sample_kind)

    def __getstate__(self) -> tuple[Any, ...]:
        with self.lock:
            return self.seeded, self._save()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.lock = threading.RLock()
        self.seeded = state[0]
        self._restore(*state[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return Stream, (0,), self.__getstate__()

    @property
    def sample_kind(self) -> str:
        return "rounding" if self.rounding else "rejection"

    def reseed(self, seed: int | None, sample_kind: str) -> None:
        """Start again from `seed`."""
        kind = sample_kind.lower() if isinstance(sample_kind, str) else sample_kind
        rounding = choice("sample_kind", kind, ("rejection", "rounding")) == "rounding"
        start = secrets.randbits(32) if seed is None else whole("seed", seed) % 2**32
        with self.lock:
            self._seed(start, rounding)
            self.seeded = seed is not None

    def uniform(self, n: int) -> NDArray[np.float64]:
        """R's ``runif(n)``."""
        out = np.empty(n)
        with self.lock:
            self._uniforms(out)
        return out

    def normal(self, n: int) -> NDArray[np.float64]:
        """R's ``rnorm(n)``."""
        out = np.empty(n)
        with self.lock:
            self._normals(out)
        return out

    def sample(
        self, n: int, size: int | None = None, replace: bool = False, prob: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        """R's ``sample.int(n, size, replace, prob) - 1``."""
        size = whole("size", n if size is None else size, 0, _MOST_DRAWS)
        if size > n and not replace:
            raise ValueError(
                f"size={size} is larger than the population of {n}; lower it, or set replace=True"
            )
        if size and n < 1:
            raise ValueError("x is empty, so there is nothing to draw; give at least one item")
        out = np.empty(size, np.int64)
        with self.lock:
            if prob is not None:
                self._weighted(_chances(prob, n, 1 if replace else size), replace, out)
            elif replace:
                self._with_replacement(n, out)
            elif n > _LARGEST_POOL and size <= n / 2:
                self._until_distinct(n, out)
            else:
                self._from_pool(n, out)
        return out

    def _weighted(self, chances: NDArray[np.float64], replace: bool, out: NDArray[np.int64]) -> None:
        shares = len(chances) * chances
        if replace and np.count_nonzero(shares > 0.1) > 200:
            self._by_alias(shares, assign_aliases(shares), out)
            return
        items = sort_descending(chances)
        if replace:
            out[:] = items[np.searchsorted(np.cumsum(chances[:-1]), self.uniform(len(out)))]
        else:
            self._weighted_from_pool(chances, items, out)


_shared = Stream(None, "rejection")


def _after_fork() -> None:
    """A child must not inherit a held lock, nor repeat its siblings' unseeded draws."""
    _shared.lock = threading.RLock()
    if not _shared.seeded:
        _shared.reseed(None, _shared.sample_kind)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


def stream_for(seed: int | None) -> Stream:
    """The stream that a ``seed=`` argument names: the shared one for None, else a new one."""
    return _shared if seed is None else Stream(seed, "rejection")


def set_seed(seed: int | None, sample_kind: str = "rejection") -> None:
    """Seed the shared random stream, as R's ``set.seed`` does.

    Parameters
    ----------
    seed
        A whole number, or None to start afresh from the operating system's entropy.
    sample_kind
        ``"rounding"`` samples as R did before version 3.6, which older course notes were run on.

    Examples
    --------
    >>> from pytree import sample, set_seed
    >>> set_seed(1)
    >>> sample(10) + 1
    array([ 9,  4,  7,  1,  2,  5,  3, 10,  6,  8])
    >>> set_seed(1, sample_kind="rounding")
    >>> sample(10) + 1
    array([ 3,  4,  5,  7,  2,  8,  9,  6, 10,  1])
    """
    _shared.reseed(seed, sample_kind)


def sample(
    x: Any,
    size: int | None = None,
    replace: bool = False,
    prob: ArrayLike | None = None,
    *,
    seed: int | None = None,
) -> Any:
    """Draw a random sample or permutation, as R's ``sample`` does.

    Parameters
    ----------
    x
        A sequence to draw from, or a whole number that stands for ``range(x)``.
    size
        How many to draw; by default, as many as `x` has. As in R, a fraction is cut off, so that
        ``sample(n, n / 2)`` works for any `n`.
    replace
        Whether an item may be drawn again.
    prob
        A weight for each item of `x`.
    seed
        Draw as after ``set_seed(seed)``, and leave the shared stream alone.

    Returns
    -------
    ndarray
        The items drawn. A pandas `Series`, `Index` or `Categorical` keeps its type.

    Examples
    --------
    >>> from pytree import sample
    >>> sample(100, 3, seed=1)
    array([67, 38,  0])
    >>> sample(["heads", "tails"], 4, replace=True, seed=1).tolist()
    ['heads', 'tails', 'heads', 'heads']
    """
    replace = flag("replace", replace)
    if isinstance(size, (float, np.floating)) and 0 <= size <= _MOST_DRAWS:
        size = int(size)
    stream = stream_for(seed)
    if isinstance(x, numbers.Number) or (isinstance(x, np.ndarray) and x.ndim == 0):
        return stream.sample(whole("x", x, 0, _LARGEST_POPULATION), size, replace, prob)
    if isinstance(x, range):
        return x.start + x.step * stream.sample(len(x), size, replace, prob)
    items = _population(x)
    return items.take(stream.sample(len(items), size, replace, prob))


def runif(n: int, min: ArrayLike = 0, max: ArrayLike = 1, *, seed: int | None = None) -> NDArray[np.float64]:
    """Draw uniform numbers, as R's ``runif`` does.

    Parameters
    ----------
    n
        How many to draw.
    min, max
        The limits: numbers, or sequences that are recycled to length `n`.
    seed
        Draw as after ``set_seed(seed)``, and leave the shared stream alone.

    Examples
    --------
    >>> from pytree import runif
    >>> runif(2, seed=1)
    array([0.26550866, 0.3721239 ])
    """
    n = whole("n", n, 0, _MOST_DRAWS)
    low, high = _recycled("min", min, n), _recycled("max", max, n)
    if (low > high).any():
        raise ValueError("min must not be greater than max; swap them")
    return _stretched(stream_for(seed).uniform, n, low, high - low)


def rnorm(n: int, mean: ArrayLike = 0, sd: ArrayLike = 1, *, seed: int | None = None) -> NDArray[np.float64]:
    """Draw normal numbers, as R's ``rnorm`` does.

    Parameters
    ----------
    n
        How many to draw.
    mean, sd
        The mean and standard deviation: numbers, or sequences that are recycled to length `n`.
    seed
        Draw as after ``set_seed(seed)``, and leave the shared stream alone.

    Examples
    --------
    >>> from pytree import rnorm
    >>> rnorm(2, seed=1)
    array([-0.62645381,  0.18364332])
    """
    n = whole("n", n, 0, _MOST_DRAWS)
    centre, spread = _recycled("mean", mean, n), _recycled("sd", sd, n)
    if (spread < 0).any():
        raise ValueError("sd must not be negative; give 0 or more")
    return _stretched(stream_for(seed).normal, n, centre, spread)


def _stretched(draw: Any, n: int, shift: NDArray[Any], scale: NDArray[Any]) -> NDArray[np.float64]:
    """``shift + scale * draw(n)``, except that R takes no draw where the scale is 0."""
    if scale.all():
        out = draw(n)
    else:
        varies = np.broadcast_to(scale != 0, n)
        out = np.zeros(n)
        out[varies] = draw(np.count_nonzero(varies))
    out *= scale
    out += shift
    return out


def _population(x: Any) -> Any:
    if isinstance(x, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)):
        return x
    if isinstance(x, (str, bytes, Set, Mapping)) or not hasattr(x, "__len__"):
        raise TypeError(f"x must be a whole number or an ordered sequence, not a {type(x).__name__}")
    if isinstance(x, (list, tuple)):
        # NumPy would turn mixed items into text, and nested ones into a matrix.
        if all(isinstance(item, numbers.Number) for item in x) or all(isinstance(item, str) for item in x):
            return np.array(x)
        return np.fromiter(x, object, len(x))
    items = np.asarray(x)
    if items.ndim != 1:
        raise ValueError("x must have one dimension; to draw rows of a table, use sample(len(x), size)")
    return items


def _finite(argument: str, given: ArrayLike) -> NDArray[np.float64]:
    values = np.asarray(given)
    if values.dtype.kind == "O":
        values = np.array(values.tolist())
    if values.dtype.kind not in "biuf" or values.ndim > 1:
        raise TypeError(f"{argument} must be a number or a flat sequence of numbers, with none missing")
    if not values.size or not np.isfinite(values).all():
        raise ValueError(f"{argument} is empty, missing or infinite; give finite numbers")
    return values.astype(np.float64)


def _recycled(argument: str, given: ArrayLike, n: int) -> NDArray[np.float64]:
    values = _finite(argument, given)
    return np.resize(values, n) if values.ndim else values


def _chances(prob: ArrayLike, n: int, needed: int) -> NDArray[np.float64]:
    weights = _finite("prob", prob).ravel()
    if len(weights) != n:
        raise ValueError(f"prob has {len(weights)} weights for {n} items; give one for each")
    if (weights < 0).any():
        raise ValueError("prob has a negative weight; give weights of 0 or more")
    if (positive := np.count_nonzero(weights)) < max(needed, 1):
        raise ValueError(f"prob has only {positive} positive weights; the draw needs {max(needed, 1)}")
    if weights.max() > sys.float_info.max / n:
        weights /= weights.max()
    return weights / np.cumsum(weights)[-1]  # R adds in order, where sum() adds in pairs

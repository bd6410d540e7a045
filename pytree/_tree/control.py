"""The settings that limit a tree's growth."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pytree._checks import number, reject_unknown, warn

SETTINGS = ("nobs", "mincut", "minsize", "mindev")


@dataclass(frozen=True)
class TreeControl:
    """What `tree_control` returns."""

    mincut: float = 5
    minsize: float = 10
    mindev: float = 0.01

    def changes(self) -> dict[str, float]:
        """The settings that differ from the defaults."""
        return {name: value for name, value in vars(self).items() if value != getattr(DEFAULT, name)}


DEFAULT = TreeControl()


def tree_control(
    nobs: int | None = None, mincut: float | None = None, minsize: float | None = None, mindev: float = 0.01
) -> TreeControl:
    """Settings that limit the growth of a `tree`, as R's ``tree.control``.

    Parameters
    ----------
    nobs
        The number of rows. R sizes its buffers with it; pytree has no need of it.
    mincut
        The least weight on each side of a split: 5, or half of `minsize` if that is less.
    minsize
        The least weight of a node that may split: 10, or twice `mincut` if that is more.
    mindev
        The share of the root's deviance that a split must remove.

    Examples
    --------
    >>> tree_control(minsize=2, mindev=0)
    TreeControl(mincut=1, minsize=2, mindev=0)
    """
    if nobs is not None:
        number("nobs", nobs, low=0)
    cut = DEFAULT.mincut if mincut is None else _finite("mincut", mincut)
    size = DEFAULT.minsize if minsize is None else _finite("minsize", minsize)
    if cut > size / 2:
        if mincut is None:
            cut = math.floor(size / 2)
        elif minsize is None:
            size = 2 * cut
        else:
            raise ValueError(
                f"mincut={cut} is more than half of minsize={size}; give only one of them, "
                "and the other will follow"
            )
    return TreeControl(max(1, cut), max(2, size), _finite("mindev", mindev))


def _finite(argument: str, value: float) -> float:
    checked = number(argument, value)
    if not math.isfinite(checked):
        raise ValueError(f"{argument} must be a finite number, not {value!r}")
    return int(checked) if checked % 1 == 0 and checked < 1e15 else checked


def as_control(control: Any) -> TreeControl:
    """Check a `control` argument, which may be a dict of settings."""
    if isinstance(control, TreeControl):
        return control
    if not isinstance(control, Mapping):
        raise TypeError(
            f"control must come from tree_control(), or be a dict of its settings, not {control!r}"
        )
    reject_unknown("tree_control", control, SETTINGS)
    return tree_control(**control)


def merge_control(control: Any, settings: Mapping[str, Any], base: TreeControl = DEFAULT) -> TreeControl:
    """The control of a call that may give one, or else `settings` that replace those of `base`."""
    if control is None:
        # The two limits follow each other, so they are kept or replaced together.
        kept = {"mindev": base.mindev} if settings.keys() & {"mincut", "minsize"} else vars(base)
        return tree_control(**{**kept, **settings}) if settings else base
    if settings:
        warn(f"control is given, so {', '.join(settings)} has no effect, as in R; pass it to tree_control()")
    return as_control(control)

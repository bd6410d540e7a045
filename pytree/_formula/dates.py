"""Dates as days since 1970-01-01, which is R's `Date`, and durations as days.

Six digits then resolve a tenth of a day. A date with a time zone is counted in UTC.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import timezone, tzinfo
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_MICROSECONDS = 86_400_000_000
# Microseconds fill an int64 at about this many days.
_MOST_DAYS = 1e8


def to_days(times: NDArray[Any]) -> NDArray[np.float64]:
    """A datetime64 or timedelta64 array as days. A moment gives the same double in every unit."""
    unit, step = np.datetime_data(times.dtype)
    if unit not in ("s", "ms", "us", "ns") or step != 1:
        times, unit = times.astype(f"{times.dtype.kind}8[s]"), "s"
    per_day = 86_400 * 1000 ** ("s", "ms", "us", "ns").index(unit)
    whole, part = np.divmod(times.astype(np.int64), per_day)
    days = whole + part / per_day
    days[np.isnat(times)] = np.nan
    return days


def from_days(days: NDArray[np.float64], kind: str, zone: str | None) -> Any:
    """Days as a pandas array of dates or durations, to the nearest microsecond."""
    valid = np.abs(days) < _MOST_DAYS
    part, whole = np.modf(np.where(valid, days, 0))
    ticks = whole.astype(np.int64) * _MICROSECONDS + np.rint(part * _MICROSECONDS).astype(np.int64)
    times: Any = pd.array(np.where(valid, ticks, -(2**63)).view("M8[us]" if kind == "date" else "m8[us]"))
    return times.tz_localize("UTC").tz_convert(zone) if zone else times


def zone_name(zone: tzinfo) -> str:
    """A name that pandas reads back. It only affects display, so a zone that has none becomes UTC."""
    offset = zone.utcoffset(None)
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return name or ("UTC" if offset is None else str(timezone(offset)))


def parse(texts: Sequence[Any], zone: str | None) -> NDArray[np.float64]:
    """ISO dates as days. One without an offset is read as the time on the clocks of `zone`."""
    days = []
    for text in map(str, texts):
        moment: Any = (
            pd.to_datetime(text, format="ISO8601", errors="coerce") if text[:4].isdigit() else pd.NaT
        )
        if moment is pd.NaT:
            raise ValueError(f"{text!r} is not a date such as '2024-01-31'; convert it with pd.to_datetime")
        if moment.tz and not zone:
            raise ValueError(f"{text!r} has a time zone, and the other dates have none; remove it")
        if zone and not moment.tz:
            moment = moment.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
            if moment is pd.NaT:
                raise ValueError(f"{text!r} falls in a change of the clocks in {zone}; add its UTC offset")
        days.append(to_days(np.array([moment.to_datetime64()]))[0])
    return np.array(days, dtype=np.float64)


def write(days: float, kind: str, zone: str | None) -> str:
    """A date or duration, with no more of the time of day than it has."""
    if not abs(days) < _MOST_DAYS:
        return f"{days:.7g}".replace("inf", "Inf")
    whole_seconds = round(days * 86_400)
    if abs(whole_seconds / 86_400 - days) <= 2 * math.ulp(days):
        moment: Any = np.datetime64(whole_seconds, "s")
    else:
        moment = from_days(np.array([days]), "date", None).to_numpy()[0]
    if kind == "duration":
        length = pd.Timedelta(moment - np.datetime64(0, "s"))
        text = str(abs(length)).removesuffix(" 00:00:00").removeprefix("0 days ")
        return ("-" if days < 0 else "") + text
    suffix = ""
    if zone:
        local = pd.Timestamp(moment, tz="UTC").tz_convert(zone)
        moment, suffix = local.tz_localize(None).to_datetime64(), f" {local.tzname()}"
    return str(np.datetime_as_string(moment, unit="auto")).replace("T", " ") + suffix

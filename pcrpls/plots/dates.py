"""Dates along an axis."""

import math
from typing import Any

import matplotlib.dates
import numpy as np
import pandas as pd
from matplotlib.axis import Axis

from pcrpls.arrays import Floats
from pcrpls.data.values import SECONDS_IN, Numbers

# matplotlib.dates has no type annotations.
_dates: Any = matplotlib.dates
# In points. Steps of the calendar give up to 2.25 times the fewest ticks, and each needs its room.
_LENGTH_A_TICK = 120


def on_calendar(seconds: Floats) -> Floats:
    """Seconds since 1970, as the numbers by which matplotlib places dates."""
    return np.asarray(seconds / _dates.SEC_PER_DAY + _dates.date2num(np.datetime64(0, "s")))


def is_date(x: Numbers) -> bool:
    return x.kind in SECONDS_IN and not x.is_duration


def placed(x: Numbers) -> Floats:
    """Where these values lie on the axis that `Axis.along` gives them."""
    return on_calendar(x.values.ravel() * SECONDS_IN[x.kind]) if is_date(x) else x.values.ravel()


def mark_dates(axis: Axis, length: float = 400, zone: str | None = None) -> None:
    """As many ticks as fit in this length, at round times on the clock of this zone."""
    clock = pd.Timestamp(0, tz=zone or "UTC").tzinfo
    fewest = int(np.clip(length / _LENGTH_A_TICK, 2, 5))
    locator = _dates.AutoDateLocator(clock, fewest, math.ceil(2.25 * fewest) + 1)
    axis.set_major_locator(locator)
    axis.set_major_formatter(_dates.ConciseDateFormatter(locator, clock))

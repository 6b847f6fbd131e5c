"""Dates along an axis."""

from typing import Any

import matplotlib.dates
import numpy as np
from matplotlib.axis import Axis

from pcrpls.arrays import Floats

# matplotlib.dates has no type annotations.
_dates: Any = matplotlib.dates


def on_calendar(seconds: Floats) -> Floats:
    """Seconds since 1970, as the numbers by which matplotlib places dates."""
    return np.asarray(seconds / _dates.SEC_PER_DAY + _dates.date2num(np.datetime64(0, "s")))


def mark_dates(axis: Axis) -> None:
    axis.set_major_locator(locator := _dates.AutoDateLocator())
    axis.set_major_formatter(_dates.ConciseDateFormatter(locator))

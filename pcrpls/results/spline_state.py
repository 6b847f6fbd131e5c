"""The plain data behind a smoothing spline's results."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.source import Source
from pcrpls.methods.smoothing.spline.points import Pooled, pool
from pcrpls.methods.smoothing.spline.problem import PointFit, Smooth
from pcrpls.methods.smoothing.spline.search import Profile


@dataclass(frozen=True, eq=False)
class SplineFit:
    """The plain data behind the result. Only `criterion_curve` and `leverage` need `at_points`.

    `chosen_by` is "df", "lam", "spar" or the criterion. `profile` is kept if there was a search.
    """

    source: Source
    smooth: Smooth
    criterion: str
    chosen_by: str
    profile: Profile | None = None
    notes: tuple[str, ...] = ()
    at_points: PointFit | None = None


def pooled_rows(frame: ModelFrame, mean_weight: float, *, exact: bool) -> Pooled:
    y = frame.y[:, 0] if frame.offset is None else frame.y[:, 0] - frame.offset
    w = np.ones(len(y)) if frame.weights is None else frame.weights / mean_weight
    return pool(frame.x[:, 0], y, w, exact=exact)

"""The schemas of the smoothers."""

from __future__ import annotations

import numpy as np

from pcrpls.io.archive.forms import (
    NOT_NEGATIVE,
    NUMBER,
    TEXT,
    Array,
    Count,
    Maybe,
    Record,
    Sizes,
    by_class,
    choice,
    named,
    positions,
    require,
)
from pcrpls.io.archive.schemas.base import NOTES, Schema
from pcrpls.methods.smoothing.spline.curve import Curve
from pcrpls.methods.smoothing.spline.exact import ProcessPosterior
from pcrpls.methods.smoothing.spline.points import WeightedPoints
from pcrpls.methods.smoothing.spline.problem import CRITERIA, PointFit, Smooth
from pcrpls.methods.smoothing.spline.reduced import BasisPosterior
from pcrpls.methods.smoothing.spline.search import Profile
from pcrpls.models.smoothing.spline_results import SmoothSplineResults
from pcrpls.models.smoothing.spline_state import SplineState

_SMOOTH = Record(
    Smooth,
    curve=Record(
        Curve,
        knots=Array("knots", finite=True),
        coef=Array("basis", finite=True),
        derivatives=Array("3 knots", finite=True),
    ),
    posterior=by_class(
        all_knots=Record(ProcessPosterior, weights=Array("knots", finite=True)),
        reduced=Record(BasisPosterior, roots=Array("intervals 4 4")),
    ),
    lam=NOT_NEGATIVE,
    ratio=NUMBER,
    df=NUMBER,
    df_resid=NOT_NEGATIVE,
    rss=NOT_NEGATIVE,
    tss=NOT_NEGATIVE,
    criteria=named(NUMBER),
    distinct=Count(length="distinct"),
    tolerance=NUMBER,
)
_AT_POINTS = Record(
    PointFit,
    points=Record(WeightedPoints, x=Array("distinct"), w=Array("distinct"), y=Array("distinct")),
    fitted=Array("distinct"),
    leverage=Array("distinct"),
    place=Maybe(positions("rows", within="distinct")),
)
_SPLINE = Record(
    smooth=_SMOOTH,
    criterion=choice(CRITERIA),
    chosen_by=TEXT,
    profile=Maybe(Record(Profile, lam=Array("tried"), df=Array("tried"), value=Array("tried"))),
    at_points=Maybe(_AT_POINTS),
    notes=NOTES,
)


def _check_spline(state: SplineState, sizes: Sizes) -> None:
    knots = state.smooth.curve.knots
    require(sizes["columns"] == sizes["responses"] == 1, "needs one column and one response")
    require(len(knots) > 1 and (np.diff(knots) > 0).all(), "must rise", "smooth/curve/knots")
    found = sizes["basis"] - 2, sizes.get("intervals", len(knots) - 1) + 1
    require(found == (len(knots), len(knots)), "does not match its knots", "smooth")


SCHEMAS = {"smoothing-spline": Schema(SmoothSplineResults, SplineState, _SPLINE, _check_spline)}

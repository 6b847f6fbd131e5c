"""The schemas of the smoothers."""

from __future__ import annotations

import numpy as np

from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NOT_NEGATIVE,
    NUMBER,
    TEXT,
    Array,
    Count,
    Each,
    Maybe,
    Record,
    Sizes,
    by_class,
    choice,
    named,
    positions,
    require,
)
from pcrpls.io.archive.schemas.base import NOTES, POINT, VALIDATED, Schema
from pcrpls.methods.smoothing.loess.direct import DirectSurface
from pcrpls.methods.smoothing.loess.fit import LoessEstimate, LoessRows
from pcrpls.methods.smoothing.loess.interpolated import InterpolatedSurface
from pcrpls.methods.smoothing.loess.local import Neighbourhoods
from pcrpls.methods.smoothing.loess.method import MOST_ITERATIONS, MOST_PREDICTORS, LoessMethod
from pcrpls.methods.smoothing.spline.curve import Curve
from pcrpls.methods.smoothing.spline.exact import ProcessPosterior
from pcrpls.methods.smoothing.spline.points import WeightedPoints
from pcrpls.methods.smoothing.spline.problem import CRITERIA, PointFit, Smooth
from pcrpls.methods.smoothing.spline.reduced import BasisPosterior
from pcrpls.methods.smoothing.spline.search import Profile
from pcrpls.models.smoothing.loess_results import LoessResults
from pcrpls.models.smoothing.loess_state import LoessState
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


INTERPOLATED = Record(
    InterpolatedSurface,
    vertices=Array("any", finite=True),
    limits=Array("2"),
    coef=Array("any", finite=True),
    covariances=Array("any 4 4"),
)
_DIRECT = Record(
    DirectSurface,
    near=Record(Neighbourhoods, x=Array("rows predictors", finite=True), span=NUMBER, degree=COUNT),
    divisors=Array("predictors", finite=True),
    y=Array("rows", finite=True),
    weights=Array("rows", finite=True),
    robustness=Array("rows", finite=True),
)
_LOESS_FIT = Record(
    LoessEstimate,
    surface=by_class(interpolated=INTERPOLATED, direct=_DIRECT),
    df=NUMBER,
    enp=NUMBER,
    delta1=NOT_NEGATIVE,
    delta2=NOT_NEGATIVE,
    variance=NOT_NEGATIVE,
)
_LOESS_ROWS = Record(
    LoessRows, fitted=Array("rows"), leverage=Array("rows"), robustness=Array("rows")
)
_LOESS_METHOD = Record(
    LoessMethod,
    span=Each(NOT_NEGATIVE, "points"),
    degree=COUNT,
    iterations=COUNT,
    direct=FLAG,
    normalize=FLAG,
    columns=Each(Count(below="columns"), "predictors"),
)
_LOESS = Record(
    method=("settings", _LOESS_METHOD),
    fits=Each(_LOESS_FIT, "points"),
    at_rows=Maybe(Each(_LOESS_ROWS, "points")),
    point=POINT,
    notes=NOTES,
    **VALIDATED,
)


def check_interpolated(curve: InterpolatedSurface, *place: str) -> None:
    count = len(curve.vertices)
    require(count > 1 and (np.diff(curve.vertices) > 0).all(), "needs rising vertices", *place)
    found = len(curve.coef), len(curve.covariances)
    require(found == (2 * count, count - 1), "does not match its vertices", *place)


def _check_loess(state: LoessState, sizes: Sizes) -> None:
    method = state.settings
    losses = 1 if state.validation is None else state.validation.fold_ss.shape[2]
    require(sizes["responses"] == losses == 1, "needs one response")
    require(state.point.position is not None, "must be one of the spans", "point")
    require(method.degree <= 2, "must be 0, 1 or 2", "method/degree")
    require(1 <= method.iterations <= MOST_ITERATIONS, "is out of range", "method/iterations")
    most = MOST_PREDICTORS if method.direct else 1
    require(1 <= len(method.columns) <= most, f"must have 1 to {most}", "method/columns")
    for span, surface in zip(method.span, (fit.surface for fit in state.fits), strict=True):
        require(isinstance(surface, DirectSurface) == method.direct, "is of another kind", "fits")
        if isinstance(surface, InterpolatedSurface):
            check_interpolated(surface, "fits")
        elif isinstance(surface, DirectSurface):
            near, weights = surface.near, surface.weights * surface.robustness
            agrees = (near.span, near.degree) == (span, method.degree)
            require(agrees and near.size >= near.coefficients, "does not match its method", "fits")
            in_order = (np.diff(near.x[:, 0]) >= 0).all() and (surface.divisors > 0).all()
            require(in_order and (weights >= 0).all(), "has rows that no fit has", "fits")


SCHEMAS = {
    "smoothing-spline": Schema(SmoothSplineResults, SplineState, _SPLINE, _check_spline),
    "loess": Schema(LoessResults, LoessState, _LOESS, _check_loess),
}

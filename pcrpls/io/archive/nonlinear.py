"""The schema of a smoothing spline, and of a generalised linear model."""

from __future__ import annotations

from typing import Any

import numpy as np

from pcrpls.formula.source import Source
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
    mask,
    named,
    positions,
    require,
)
from pcrpls.io.archive.kind import Kind
from pcrpls.methods.regression.families import FAMILIES, LINKS
from pcrpls.methods.regression.glm import GLMEstimate
from pcrpls.methods.smoothing.spline.curve import Curve
from pcrpls.methods.smoothing.spline.exact import ProcessPosterior
from pcrpls.methods.smoothing.spline.points import WeightedPoints
from pcrpls.methods.smoothing.spline.problem import CRITERIA, PointFit, Smooth
from pcrpls.methods.smoothing.spline.reduced import BasisPosterior
from pcrpls.methods.smoothing.spline.search import Profile
from pcrpls.results.base import Results
from pcrpls.results.glm import GLMFit, GLMResults
from pcrpls.results.smooth_spline import SmoothSplineResults, SplineFit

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


class Spline(Kind):
    """A smoothing spline."""

    results = SmoothSplineResults
    form = Record(
        smooth=_SMOOTH,
        criterion=choice(CRITERIA),
        chosen_by=TEXT,
        profile=Maybe(Record(Profile, lam=Array("tried"), df=Array("tried"), value=Array("tried"))),
        at_points=Maybe(_AT_POINTS),
        notes=Each(TEXT),
    )

    def restored(self, stored: Any, source: Source, sizes: Sizes) -> Results:
        state = SplineFit(source, **self.form.read(stored, sizes))
        knots = state.smooth.curve.knots
        require(sizes["columns"] == sizes["responses"] == 1, "needs one column and one response")
        require(len(knots) > 1 and (np.diff(knots) > 0).all(), "must rise", "smooth/curve/knots")
        found = sizes["basis"] - 2, sizes.get("intervals", len(knots) - 1) + 1
        require(found == (len(knots), len(knots)), "does not match its knots", "smooth")
        return SmoothSplineResults(state)


class Generalised(Kind):
    """A generalised linear model."""

    results = GLMResults
    form = Record(
        family=choice(FAMILIES),
        link=choice(LINKS),
        estimate=Record(
            GLMEstimate,
            x_mean=Array("columns", finite=True),
            kept=mask("params"),
            coef=Array("params", finite=True),
            root=Array("params rank"),
            deviance=NUMBER,
            pearson=NOT_NEGATIVE,
            steps=COUNT,
            converged=FLAG,
            at_boundary=FLAG,
            last_move=NUMBER,
        ),
        null_deviance=NUMBER,
        log_likelihood=NUMBER,
        notes=Each(TEXT),
    )

    def restored(self, stored: Any, source: Source, sizes: Sizes) -> Results:
        sizes["params"] = sizes["columns"] + source.design.intercept
        state = GLMFit(source, **self.form.read(stored, sizes))
        require(state.estimate.kept.sum() == sizes["rank"], "is not the rank", "estimate/kept")
        return GLMResults(state)

"""R's `smooth.spline` as one of our results. The curve, df and lambda are R's own numbers."""

from __future__ import annotations

from dataclasses import fields, replace

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.data.r.values import RCall, RList, RSymbol, RValue
from pcrpls.data.values import Numbers
from pcrpls.errors import PcrplsError
from pcrpls.formula.coding import Variable
from pcrpls.formula.design import Design, Run
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.source import PER_ROW, ModelCall, RowCounts, Source
from pcrpls.formula.syntax import Name, backticked
from pcrpls.io.r.fields import OURS, Fields, our_design, scalar
from pcrpls.io.r.frame_reading import table_of
from pcrpls.methods.smoothing.spline.curve import Curve
from pcrpls.methods.smoothing.spline.exact import ProcessPosterior
from pcrpls.methods.smoothing.spline.points import Pooled, WeightedPoints
from pcrpls.methods.smoothing.spline.problem import CRITERIA, PointFit, Smooth, SplineProblem
from pcrpls.methods.smoothing.spline.reduced import BasisPosterior
from pcrpls.models.smoothing.spline_results import SmoothSplineResults
from pcrpls.models.smoothing.spline_state import SplineState

_SMOOTHING = {"lambda": "lam", "spar": "spar", "df": "df"}


def read_spline(value: RList) -> SmoothSplineResults:
    spline = Fields(value)
    ours, x = spline.within(OURS), spline.numbers("x", -1)
    design = our_design(value) or _design(spline)
    criterion = ours.scalar("criterion") or ("loo" if spline.scalar("cv") else "gcv")
    given = (name for r_name, name in _SMOOTHING.items() if r_name in spline.arguments)
    chosen_by = ours.scalar("chosen.by") or next(given, criterion)
    assert criterion in CRITERIA
    options = spline.options("all.knots", "nknots")
    if chosen_by in CRITERIA:
        options["criterion"] = chosen_by
    else:
        options["df"] = spline.number("df")
    call = ModelCall("smooth_spline", design.formula, options)
    curve = _curve(spline.within("fit"), x)
    if "yin" not in spline and "rss" in ours:
        rows = int(spline.number("n"))
        counts = RowCounts(rows, rows, rows, int(ours.number("nobs")))
        source = Source(call, design, counts, None, ours.number("mean.weight"))
        return SmoothSplineResults(SplineState(source, _lean(spline, curve), criterion, chosen_by))

    points = WeightedPoints(x, spline.numbers("w", len(x)), spline.numbers("yin", len(x)))
    if "data" in spline:
        frame, pooled = _rows(spline, design, points)
        if frame.weights is not None:
            call = replace(call, options={**call.options, "weights": PER_ROW})
        source, problem = Source.of(call, frame), SplineProblem.of(pooled, curve.knots)
    else:
        # R takes the weights at mean 1.
        nobs = round(points.w.sum())
        source = Source(call, design, RowCounts(nobs, nobs, nobs, nobs), None)
        problem = SplineProblem(points, curve.knots, nobs, _within(spline, points, nobs))
    smooth, at_points = _with_bands(spline, problem, curve)
    state = SplineState(source, smooth, criterion, chosen_by, at_points=at_points)
    return SmoothSplineResults(state)


def _design(spline: Fields) -> Design:
    """R keeps no formula, so the names are those in its call, or else x and y."""
    x, y = (_name(spline.arguments.get(axis)) for axis in "xy")
    x = x if x and "y" in spline.arguments else "x"
    y = y if y and y != x else "y" if x != "y" else "response"
    formula = f"{backticked(y)} ~ {backticked(x)}"
    return Design(formula, True, Variable(y, Name(y), (y,)), {}, (Run((x,)),))


def _name(argument: RValue) -> str:
    match argument:
        case RSymbol(name) | RCall(RSymbol("$"), [_, (_, RSymbol(name))]):
            return name
        case RCall(RSymbol("[[" | "["), [*_, (_, last)]) if isinstance(scalar(last), str):
            return str(scalar(last))
    return ""


def _curve(fit: Fields, x: Floats) -> Curve:
    scaled, width = fit.numbers("knot", -1)[3:-3], fit.number("range")
    if len(scaled) < 2 or (np.diff(scaled) <= 0).any() or not np.allclose(scaled[[0, -1]], [0, 1]):
        raise PcrplsError("its knots do not rise from the least x to the greatest.")
    # R scales its knots to [0, 1]. Those that were values of x become exactly those again.
    knots = fit.number("min") + width * scaled
    nearest = x[_nearest(x, knots)]
    knots = np.where(np.abs((nearest - fit.number("min")) / width - scaled) < 1e-15, nearest, knots)
    return Curve.from_coef(knots, fit.numbers("coef", len(knots) + 2))


def _nearest(ordered: Floats, values: Floats) -> Ints:
    return np.searchsorted((ordered[1:] + ordered[:-1]) / 2, values)


def _rows(spline: Fields, design: Design, points: WeightedPoints) -> tuple[ModelFrame, Pooled]:
    data, tolerance = spline.within("data"), spline.number("tol")
    x = data.numbers("x", -1)
    y, w = data.numbers("y", len(x)), np.broadcast_to(data.numbers("w", -1), len(x))
    index, everything = pd.RangeIndex(len(x)), np.arange(len(x))
    (term,) = design.variables or design.predictor_names
    table = table_of({design.responses[0]: Numbers(y), term: Numbers(x)}, index)
    mean_weight = spline.within(OURS).scalar("mean.weight", 1.0)
    weights = None if (w * mean_weight == 1).all() else w * mean_weight
    columns = x[:, None], y[:, None], None, weights
    frame = ModelFrame(design, *columns, index, everything >= 0, table, everything, len(x))

    # A row belongs to the least x of its bin.
    place, order = np.searchsorted(points.x, x, "right").clip(1) - 1, np.argsort(x, kind="stable")
    rows = WeightedPoints(points.x[place[order]], w[order], y[order])
    return frame, Pooled(points, rows, place, float(w @ (y - points.y[place]) ** 2), tolerance)


def _within(spline: Fields, points: WeightedPoints, nobs: int) -> float:
    """The sum of squares of tied rows about their means, which without them only GCV tells."""
    if nobs == np.count_nonzero(points.w):
        return 0.0
    if spline.scalar("cv") is not False or {"penalty", "df.offset"} & spline.arguments.keys():
        return np.nan
    rows = spline.scalar("n", nobs)
    rss = spline.number("cv.crit") * nobs * (1 - spline.number("df") / rows) ** 2
    return max(float(rss) - spline.number("pen.crit"), 0.0)


def _with_bands(spline: Fields, problem: SplineProblem, curve: Curve) -> tuple[Smooth, PointFit]:
    """R stores no covariance, so that comes from its weights and its lambda."""
    lam, spar, points = spline.number("lambda"), spline.number("spar"), problem.points
    # After a search, R's $ratio links its spar and lambda to four digits only.
    ratio = lam / 256 ** (3 * spar - 1) if np.isfinite(spar) else None
    smooth, at_points = problem.fit(lam, ratio)
    if np.isfinite(df := spline.number("df")):
        smooth = replace(smooth, df=df, df_resid=max(problem.nobs - df, 0.0))
        at_points = replace(at_points, leverage=spline.numbers("lev", len(points.x)))
    fitted, criteria = curve(points.x), dict(smooth.criteria)
    rss = problem.within + float(points.w @ (points.y - fitted) ** 2)
    if "gcv" in criteria and smooth.df_resid:
        criteria["gcv"] = problem.nobs * rss / smooth.df_resid**2
    if spline.scalar("cv") and OURS not in spline:
        criteria["loo"] = spline.number("cv.crit")
    smooth = replace(smooth, curve=curve, rss=rss, criteria=criteria)
    return smooth, replace(at_points, fitted=fitted)


def _lean(spline: Fields, curve: Curve) -> Smooth:
    """From what was written here in place of the rows."""
    ours, count = spline.within(OURS), len(curve.knots)
    kind, shape = (BasisPosterior, (-1, 4, 4)) if "roots" in ours else (ProcessPosterior, (count,))
    criteria = ours.within("criteria")
    return Smooth(
        curve,
        kind(ours.numbers(fields(kind)[0].name, *shape)),
        spline.number("lambda"),
        spline.number("ratio"),
        spline.number("df"),
        ours.number("df.resid"),
        ours.number("rss"),
        ours.number("tss"),
        {name: criteria.number(name) for name in CRITERIA if name in criteria},
        int(ours.number("distinct")),
        spline.number("tol"),
    )

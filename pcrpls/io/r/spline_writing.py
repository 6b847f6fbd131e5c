"""A smoothing spline as R's `smooth.spline`."""

from __future__ import annotations

from dataclasses import fields

import numpy as np

from pcrpls.data.r.values import RSymbol, RValue, r_call, r_value
from pcrpls.errors import PcrplsError
from pcrpls.formula.parser import parse_expression
from pcrpls.io.r.fields import DESIGN, OURS, design_text
from pcrpls.io.r.language import language
from pcrpls.io.r.list_writing import model_to_r
from pcrpls.models.smoothing.spline_state import SplineState
from pcrpls.rcode.dialect import in_r


@model_to_r.register
def spline_to_r(state: SplineState, with_rows: bool, fit: object) -> RValue:
    smooth, source = state.smooth, state.source
    design, curve = source.design, smooth.curve
    if design.offsets:
        raise PcrplsError(
            f"R's smooth.spline has no {design.offsets[0]}, and would predict other numbers. "
            "Subtract it from the response instead."
        )
    for variable in design.variables.values():
        # This refuses a function from env, whose values R's user could not compute.
        in_r(variable.expression, design)
    is_loo = state.criterion != "gcv"
    criterion = smooth.criteria.get(state.criterion, np.nan)
    knots = (curve.knot_sequence - curve.min) / curve.range
    coefficients = {"knot": knots, "nk": len(curve.coef), "min": curve.min, "range": curve.range}
    term = next(iter(design.variables), design.columns[0])
    elements: dict[str, object] = {
        "x": curve.knots,
        "y": curve.derivatives[0],
        "tol": smooth.tolerance,
        "no.weights": "weights" not in source.call.options,
        "n": source.counts.complete,
        "cv": is_loo,
        "cv.crit": criterion,
        "pen.crit": np.nan,
        "crit": criterion,
        "df": smooth.df,
        "spar": smooth.spar,
        "ratio": smooth.ratio,
        "lambda": smooth.lam,
        "iparms": r_value([1 + is_loo, 1, 0], {"names": ["icrit", "ispar", "iter"]}),
        "fit": r_value(coefficients | {"coef": curve.coef}, {"class": "smooth.spline.fit"}),
        "call": r_call(
            "smooth.spline",
            x=language(parse_expression(term)),
            y=RSymbol(design.responses[0]),
            **{"lambda": smooth.lam},
        ),
    }
    ours: dict[str, object] = {"criterion": state.criterion, "chosen.by": state.chosen_by}
    ours["mean.weight"] = source.mean_weight
    if with_rows and (source.frame is not None or state.at_points is not None):
        elements |= _of_rows(state)
    else:
        ours |= {"nobs": state.nobs, "df.resid": smooth.df_resid, "distinct": smooth.distinct}
        ours |= {"rss": smooth.rss, "tss": smooth.tss, "criteria": dict(smooth.criteria)}
        ours |= {f.name: getattr(smooth.posterior, f.name) for f in fields(smooth.posterior)}
    return r_value(elements | {OURS: ours}, {"class": "smooth.spline", DESIGN: design_text(design)})


def _of_rows(state: SplineState) -> dict[str, object]:
    at, frame = state.point_fit, state.source.frame
    points = at.points
    elements: dict[str, object] = {"x": points.x, "y": at.fitted, "w": points.w, "yin": points.y}
    elements |= {"lev": at.leverage, "pen.crit": float(points.w @ (points.y - at.fitted) ** 2)}
    if frame is not None:
        w = state.sample.weights / state.source.mean_weight
        elements["data"] = {"x": frame.x[:, 0], "y": frame.y[:, 0], "w": w}
    return elements

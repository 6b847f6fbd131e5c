"""`smooth_spline`."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, flag, is_real, one_of, quoted, whole_number
from pcrpls.formula.design import Design
from pcrpls.linalg.threads import one_blas_thread
from pcrpls.methods.smoothing.spline.points import Pooled, knot_count, spaced_knots
from pcrpls.methods.smoothing.spline.problem import CRITERIA, Smooth, SplineProblem
from pcrpls.models.base import DataOptions, Model, fit_method, model
from pcrpls.models.request import Request
from pcrpls.models.smoothing.spline_results import SmoothSplineResults
from pcrpls.models.smoothing.spline_state import SplineState, pooled_rows

# The work on reduced knots grows as the cube of their number. That on all knots is linear.
MOST_KNOTS = 2000
# Up to this many knots, numpy's and scipy's threads only get in each other's way.
_FEW_KNOTS = 500


@model()
def smooth_spline(
    formula: str,
    data: Any,
    *,
    df: ArrayLike | None = None,
    lam: ArrayLike | None = None,
    spar: float | None = None,
    criterion: str | None = None,
    all_knots: bool = False,
    nknots: int | None = None,
    **options: Unpack[DataOptions],
) -> SmoothSplineResults:
    """Fit a cubic smoothing spline in one predictor, as R's `smooth.spline` does.

    Parameters
    ----------
    {data}
    df, lam, spar : float, optional
        One of these fixes the smoothing: the effective degrees of freedom; the penalty, for x
        scaled to [0, 1] and weights of mean 1; or R's scale-free parameter.
    criterion : {"gcv", "loo", "loo-ties"}, optional
        What is minimised if none of those is given, and what `criterion_curve` shows: generalised
        cross-validation (the default), leaving out each row, or leaving out each distinct x.
    all_knots : bool, optional
        Put a knot at every distinct x, for the exact minimiser. By default, as in R, there are
        fewer from 50 distinct x on.
    nknots : int, optional
        The number of knots, in place of R's rule.

    Returns
    -------
    SmoothSplineResults

    References
    ----------
    Green and Silverman (1994), Nonparametric Regression and Generalized Linear Models.

    Examples
    --------
    >>> from pcrpls import datasets, smooth_spline
    >>> fit = smooth_spline("wage ~ age", datasets.load("Wage"), df=16)
    >>> fit.predict({"age": [20, 80]}).round(1).tolist()
    [66.2, 88.6]
    """
    given = _smoothing({"df": df, "lam": lam, "spar": spar})
    judge = "gcv" if criterion is None else one_of("criterion", criterion, CRITERIA)
    exact = flag("all_knots", all_knots)
    if exact and nknots is not None:
        raise PcrplsError("give all_knots=True or nknots, not both.")
    knots = {"all_knots": exact or None, "nknots": nknots}
    source = Request(
        "smooth_spline", formula, data, options, **given, criterion=criterion and judge, **knots
    ).source()
    _check_formula(source.design)
    assert source.frame is not None
    pooled = pooled_rows(source.frame, source.mean_weight, exact=exact)
    _check_points(pooled, source.design.columns[0])
    x = pooled.points.x
    places = x if exact else _knots(x, nknots)
    with one_blas_thread() if len(places) <= _FEW_KNOTS else nullcontext():
        problem = SplineProblem.of(pooled, places)
        profile = None
        if "df" in given:
            lam = problem.lam_for_df(given["df"])
        elif "spar" in given:
            lam = problem.lam_for_spar(given["spar"])
        elif "lam" in given:
            lam = given["lam"]
        else:
            lam, profile = problem.best_lam(judge)
        smooth, at_points = problem.fit(lam)
    notes = () if profile is None else _notes(smooth, profile.df[-1])
    chosen_by = next(iter(given), judge)
    return SmoothSplineResults(
        SplineState(source, smooth, judge, chosen_by, profile, at_points, notes=notes)
    )


class SmoothSpline(Model):
    """A cubic smoothing spline, in statsmodels' form. See `smooth_spline`.

    Examples
    --------
    >>> from pcrpls import SmoothSpline, datasets
    >>> round(SmoothSpline("wage ~ age", datasets.load("Wage")).fit(criterion="loo").df, 1)
    6.8
    """

    fit = fit_method(smooth_spline, all_knots=None)


def _smoothing(keywords: dict[str, object]) -> dict[str, float]:
    """The one keyword, if any, that says how much to smooth."""
    given = {name: value for name, value in keywords.items() if value is not None}
    if len(given) > 1:
        raise PcrplsError(
            f"give one of df, lam and spar, not {' and '.join(given)}: each fixes the others."
        )
    for name, value in given.items():
        if not is_real(value):
            raise PcrplsError(f"{name} must be one number, not {value!r}.")
        if name == "lam" and value < 0:
            raise PcrplsError(f"lam must be 0 or more, not {value!r}.")
        return {name: float(value)}
    return {}


def _check_formula(design: Design) -> None:
    if len(design.responses) != 1:
        raise PcrplsError(
            f"smooth_spline takes one response, not {quoted(design.responses)}. Fit each alone."
        )
    if len(design.columns) != 1:
        found = f"{len(design.columns)}: {quoted(design.columns)}" if design.columns else "none"
        raise PcrplsError(
            f"smooth_spline takes one numeric predictor, but the formula gives {found}. "
            'For several, use regression splines: ols("y ~ ns(a, 4) + ns(b, 4)", data).'
        )
    if not design.intercept:
        raise PcrplsError("a smoothing spline always has a constant: leave out the - 1 or + 0.")


def _check_points(pooled: Pooled, name: str) -> None:
    count = np.count_nonzero(pooled.points.w)
    if count < 4:
        among = " among the rows of positive weight" if count < len(pooled.points.w) else ""
        raise PcrplsError(
            f"a smoothing spline needs at least 4 distinct values of {name!r}, but there "
            f"{'is' if count == 1 else 'are'} {count}{among}. Use ols for so few."
        )


def _knots(x: Floats, nknots: int | None) -> Floats:
    count = knot_count(len(x)) if nknots is None else whole_number("nknots", nknots, least=4)
    if count > len(x):
        raise PcrplsError(f"nknots must not exceed the {len(x)} distinct x, but it is {count}.")
    if MOST_KNOTS < count < len(x):
        raise PcrplsError(
            f"nknots may be {MOST_KNOTS} at most, not {count}. all_knots=True is quicker."
        )
    return spaced_knots(x, count)


def _notes(smooth: Smooth, most_df: float) -> tuple[str, ...]:
    if smooth.lam == np.inf:
        return ("The criterion is least for a straight line.",)
    if smooth.df - 2 < 0.9 * (most_df - 2):
        return ()
    if len(smooth.curve.knots) < smooth.distinct:
        return ("The curve uses nearly all the freedom of its knots. Consider all_knots=True.",)
    return (
        "The criterion is least with almost no smoothing, which a few close x can cause by "
        "chance. Look at criterion_curve, and consider another criterion or a given df.",
    )

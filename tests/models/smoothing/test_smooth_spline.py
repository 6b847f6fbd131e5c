"""smooth_spline against R's smooth.spline and the textbook, and its interface."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, SmoothSpline, datasets, smooth_spline
from pcrpls.linalg import bspline
from pcrpls.methods.smoothing.spline.reduced import ReducedSmoother
from tests.support import assert_close, reference

SETS = ["Wage", "cars", "mcycle", "Nile", "uniform", "weighted"]
KNOTS = {"reduced": {}, "all_knots": {"all_knots": True}, "ten_knots": {"nknots": 10}}


@pytest.fixture(scope="module")
def wage():
    return datasets.load("Wage")


def table(name):
    if name == "Wage":
        return datasets.load("Wage").rename(columns={"age": "x", "wage": "y"})[["x", "y"]]
    return pd.DataFrame(reference("splines")["smooths"][name]["data"])


def fit_to(data, **options):
    return smooth_spline("y ~ x", data, weights="w" if "w" in data else None, **options)


@pytest.mark.parametrize("knots", KNOTS)
@pytest.mark.parametrize("name", SETS)
def test_equals_r_at_equal_lam(name, knots):
    data, stored = table(name), reference("splines")["smooths"][name]
    new, tolerance = np.array(stored["new"]), 1e-4 * np.ptp(data.y)
    for r in stored[knots]:
        fit = fit_to(data, lam=r["lam"], **KNOTS[knots])
        assert len(fit.params) == r["knots"] + 2
        np.testing.assert_allclose(fit.fittedvalues[:60], r["fitted"], rtol=0, atol=tolerance)
        # R's 0.333 changes its penalty by up to 4 parts in 1000, as the next test shows.
        assert_close(fit.leverage[:60], r["leverage"], 1e-3)
        assert_close(fit.params[:60], r["coef"], 1e-3)
        assert fit.df == pytest.approx(r["df"], rel=3e-4)
        for deriv, values in enumerate(r["predicted"]):
            assert_close(fit.predict({"x": new}, deriv=deriv), values, 4e-3)
        assert fit.criteria["loo"] == pytest.approx(r["loo"], rel=1e-3)
        if "w" not in data:  # R's GCV counts rows of weight zero.
            assert fit.criteria["gcv"] == pytest.approx(r["gcv"], rel=1e-3)


@pytest.mark.parametrize("knots", KNOTS)
@pytest.mark.parametrize("name", SETS)
def test_r_s_rounded_third_is_the_whole_difference(name, knots, monkeypatch):
    def rounded_root(knots):
        gaps = np.diff(knots) / np.ptp(knots)
        mass = np.diag(0.333 * np.convolve(gaps, [1, 1])) + np.diag((0.5 - 0.333) * gaps, -1)
        return np.linalg.cholesky(mass).T

    monkeypatch.setattr(bspline, "mass_root", rounded_root)
    monkeypatch.setattr("pcrpls.methods.smoothing.spline.problem.ExactSmoother", ReducedSmoother)
    stored = reference("splines")["smooths"][name]
    r = stored[knots][0]
    fit = fit_to(table(name), lam=r["lam"], **KNOTS[knots])
    assert_close(fit.leverage[:60], r["leverage"], 1e-6)
    for deriv, values in enumerate(r["predicted"]):
        assert_close(fit.predict({"x": stored["new"]}, deriv=deriv), values, 1e-6)


@pytest.mark.parametrize("knots", KNOTS)
@pytest.mark.parametrize("name", SETS)
def test_spar_means_what_it_does_in_r(name, knots):
    r = reference("splines")["smooths"][name][knots][0]
    fit = fit_to(table(name), spar=r["spar"], **KNOTS[knots])
    assert fit.lam == pytest.approx(r["lam"], rel=1e-9)
    assert fit.spar == pytest.approx(r["spar"], abs=1e-12)


@pytest.mark.parametrize("name", SETS)
def test_gcv_chooses_as_r_does(name):
    stored = reference("splines")["smooths"][name]
    assert fit_to(table(name)).df == pytest.approx(stored["gcv_df"], rel=2e-3)


def test_textbook_values(wage):
    fit = smooth_spline("wage ~ age", wage, df=16)
    assert fit.df == pytest.approx(16, abs=1e-9)
    # R stops at df 16.0024.
    ages, printed = {"age": [20, 40, 60, 80]}, [66.186, 118.253, 121.274, 88.621]
    assert fit.predict(ages).tolist() == pytest.approx(printed, abs=2e-3)
    chosen = [smooth_spline("wage ~ age", wage, criterion=c).df for c in ("loo-ties", "loo")]
    assert chosen == pytest.approx([6.7936, 6.8163], abs=1e-4)
    assert round(smooth_spline("wage ~ age", wage).df, 2) == 6.47


def test_small_fits_need_no_compiler():
    script = """
import sys
from pcrpls import datasets, smooth_spline
wage = datasets.load("Wage")
for all_knots in (False, True):
    for options in ({"df": 16}, {"criterion": "loo"}, {}):
        fit = smooth_spline("wage ~ age", wage, all_knots=all_knots, **options)
        fit.summary(), fit.get_prediction(), fit.criterion_curve
assert not {"numba", "statsmodels"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("knots", KNOTS)
def test_statistics_agree_with_the_rows(knots):
    data = table("weighted")
    fit, used = fit_to(data, df=6, **KNOTS[knots]), (data.w > 0).sum()
    tss = data.w @ (data.y - np.average(data.y, weights=data.w)) ** 2
    assert_close(fit.fittedvalues + fit.resid, data.y, 1e-14)
    assert_close(fit.predict(data), fit.fittedvalues, 1e-12)
    assert fit.ssr == pytest.approx(data.w @ fit.resid**2)
    assert fit.rsquared == pytest.approx(1 - fit.ssr / tss)
    assert (fit.nobs, fit.df_model, fit.df_resid) == pytest.approx((used, 5, used - 6))
    assert fit.leverage.sum() == pytest.approx(6)


@pytest.mark.parametrize("knots", KNOTS)
def test_the_scipy_spline_is_the_curve_everywhere(knots):
    fit, x = fit_to(table("mcycle"), df=9, **KNOTS[knots]), np.linspace(-150, 200, 701)
    for deriv in range(3):
        assert_close(fit.spline(x, deriv), fit.predict({"x": x}, deriv=deriv), 1e-10)


@pytest.mark.parametrize("criterion", ["gcv", "loo", "loo-ties"])
def test_the_criterion_curve_is_least_at_the_choice(criterion):
    fit = fit_to(table("mcycle"), criterion=criterion)
    curve = fit.criterion_curve
    assert (curve.name, curve.index.name) == (criterion, "df")
    assert curve.index.is_monotonic_increasing
    assert curve.index[0] == pytest.approx(2)
    assert curve.idxmin() == fit.df
    df = curve.index[30]
    other = fit_to(table("mcycle"), df=df, criterion=criterion)
    assert other.criteria[criterion] == pytest.approx(curve[df])
    assert other.criterion_curve.min() == pytest.approx(curve.min(), rel=1e-2)


@pytest.mark.parametrize("knots", KNOTS)
def test_a_fit_works_without_its_rows(knots):
    data = table("mcycle")
    fit = fit_to(data, df=8, **KNOTS[knots])
    state = replace(fit._state, source=replace(fit._state.source, frame=None))
    assert_close(type(fit)(state).criterion_curve, fit.criterion_curve)
    bare = pickle.loads(pickle.dumps(type(fit)(replace(state, at_points=None))))
    assert bare.summary().as_text() == fit.summary().as_text()
    bands = [one.get_prediction(data).summary_frame() for one in (bare, fit)]
    pd.testing.assert_frame_equal(*bands)
    with pytest.raises(PcrplsError, match="training rows"):
        _ = bare.leverage


def test_missing_values_keep_their_places():
    data = table("cars").astype(float)
    data.loc[3, "x"] = data.loc[7, "y"] = np.nan
    fit = SmoothSpline("y ~ x", data, na_action="exclude").fit(df=4)
    for values in (fit.fittedvalues, fit.resid, fit.leverage, fit.get_prediction().se_mean):
        assert values.index[values.isna()].tolist() == [3, 7]
    for deriv in range(3):
        assert fit.predict(data, deriv=deriv).isna().tolist() == data.x.isna().tolist()
    assert fit.get_prediction(data).summary_frame().loc[3].isna().all()


@pytest.mark.parametrize("knots", KNOTS)
def test_new_data_may_have_no_usable_row(knots):
    fit = fit_to(table("cars"), df=4, **KNOTS[knots])
    assert fit.get_prediction({"x": [np.nan]}).summary_frame().isna().all(axis=None)


def test_transformed_terms_and_offsets():
    data = table("cars").assign(o=np.arange(50.0))
    fit = smooth_spline("sqrt(y) ~ log(x) + offset(o)", data, df=4)
    plain = fit_to({"x": np.log(data.x), "y": np.sqrt(data.y) - data.o}, df=4)
    assert_close(fit.predict(data), plain.fittedvalues + data.o)
    assert_close(fit.resid, plain.resid)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("wage ~ age + year", {}, "one numeric predictor.*'age', 'year'"),
        ("wage ~ 1", {}, "one numeric predictor.*none"),
        ("wage ~ education", {}, "one numeric predictor"),
        ("wage ~ age - 1", {}, "always has a constant"),
        ("cbind(wage, year) ~ age", {}, "one response"),
        ("wage ~ age", {"subset": "age < 21"}, "at least 4 distinct values of 'age'.*are 3"),
        ("wage ~ age", {"df": 4, "lam": 1}, "not df and lam"),
        ("wage ~ age", {"df": [4, 5]}, "df must be one number"),
        ("wage ~ age", {"spar": np.nan}, "spar must be one number"),
        ("wage ~ age", {"lam": -1}, "lam must be 0 or more"),
        ("wage ~ age", {"df": 1.5}, "between 2 .* and 54"),
        ("wage ~ age", {"df": 55}, "between 2 .* and 54 .*all_knots=True"),
        ("wage ~ age", {"df": np.inf}, "between 2 .* and 54"),
        ("wage ~ age", {"df": 62, "all_knots": True}, "between 2 .* and 61"),
        ("wage ~ age", {"criterion": "aic"}, "criterion must be one of"),
        ("wage ~ age", {"nknots": 62}, "61 distinct"),
        ("wage ~ age", {"nknots": 2}, "nknots must be a whole number"),
        ("wage ~ age", {"nknots": 9, "all_knots": True}, "not both"),
        ("wage ~ age", {"all_knots": "yes"}, "True or False"),
    ],
)
def test_bad_calls_are_explained(wage, formula, options, message):
    with pytest.raises(PcrplsError, match=message):
        smooth_spline(formula, wage, **options)


def test_limits_on_deriv_and_nknots():
    with pytest.raises(PcrplsError, match="deriv must be 0, 1 or 2"):
        fit_to(table("cars")).predict(deriv=3)
    with pytest.raises(PcrplsError, match="2000 at most"):
        fit_to({"x": np.arange(3000), "y": np.arange(3000)}, nknots=2500)

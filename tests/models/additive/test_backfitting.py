"""The terms s(x, df) and lo(x) against R's gam package, and as a part of `gam`."""

import re
import warnings
from contextlib import nullcontext
from functools import cache
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import pcrpls
from pcrpls import PcrplsError, PcrplsWarning, anova, datasets, gam, glm, loess, smooth_spline
from tests import conformance
from tests.support import assert_close, reference

R = reference("backfitting")
MADE = pd.DataFrame(R["made"])
CASES = {f"{case['family']}: {case['formula']}": case for case in R["cases"]}
CITIZEN = cache(conformance.fitted.__wrapped__)


def r_penalty():
    """While this lasts, the integral of a squared line has R's 0.333 for a third."""

    def mass_root(knots):
        gaps = np.diff(knots) / np.ptp(knots)
        beside = np.diag(0.167 * gaps, 1)
        return np.linalg.cholesky(np.diag(0.333 * np.convolve(gaps, [1, 1])) + beside + beside.T).T

    return mock.patch("pcrpls.linalg.bspline.mass_root", mass_root)


@cache
def fitted(name, as_in_r=False):
    """`as_in_r` gives each spline R's penalty, and the df at which R's search stopped."""
    case = CASES[name]
    table, formula = MADE if case["set"] == "made" else datasets.load("Wage"), case["formula"]
    for term, df in case["df"].items() if as_in_r else ():
        formula = formula.replace(term, re.sub(r"^(s\(.*,).*", rf"\1 {df + 1!r})", term))
    weights = "w" if case["weighted"] else None
    with r_penalty() if as_in_r else nullcontext():
        return gam(formula, table, family=case["family"], link=case["link"], weights=weights)


@pytest.mark.parametrize("name", CASES)
def test_against_r(name):
    case, fit = CASES[name], fitted(name, as_in_r=True)
    # R rounds x to six digits, which changes only the roots.
    rows, tolerance = case["rows"], 1e-5 if "sqrt" in name else 1e-7
    assert list(fitted(name).params.index) == list(case["coef"])
    assert_close(fit.deviance, case["deviance"], tolerance / 10)
    assert_close(fit.predict(which="linear").iloc[rows], case["linear"], tolerance)
    # To predict, R smooths the partial residuals again, and its search for df stops elsewhere.
    again = 1e-4 if " s(" in name else tolerance
    assert_close(fit.predict(R["new"][case["set"]]), case["predicted"], again)
    assert_close(fit.predict_terms().iloc[rows].T, list(case["terms"].values()), tolerance)
    tests = fit.smooth_tests
    for ours, theirs in [
        (fit.params, list(case["coef"].values())),
        (fit.bse, case["bse"]),
        ([fit.df_resid, fit.aic, fit.scale], [case["df_resid"], case["aic"], case["scale"]]),
        (sorted(tests["Npar Df"]), sorted(case["df"].values())),
        (tests.iloc[:, 2], case["statistic"]),
        (fit.parametric_tests["F value"], case["sequential"]),
    ]:
        np.testing.assert_allclose(ours, theirs, 10 * tolerance)
    np.testing.assert_allclose(tests.iloc[:, 3], case["p"], 100 * tolerance, 1e-15)


@pytest.mark.parametrize("name", [name for name in CASES if " s(" in name])
def test_r_s_loose_search_for_df_moves_the_fit_little(name):
    fit, case = fitted(name), CASES[name]
    assert_close(fit.deviance, case["deviance"], 1e-6 if case["set"] == "Wage" else 3e-5)
    assert fit.smooth_tests["Npar Df"].to_dict() == pytest.approx(case["df"], abs=1e-3)


@pytest.mark.parametrize("name", [name for name in CASES if "lo(" not in name])
def test_the_standard_errors_of_splines_are_r_s(name):
    case, fit = CASES[name], fitted(name, as_in_r=True)
    se = fit.get_prediction(which="linear").se_mean.iloc[case["rows"]]
    np.testing.assert_allclose(se, case["se"], 1e-5)
    terms = fit.predict_terms(se=True)[1].iloc[case["rows"]]
    np.testing.assert_allclose(terms.T, list(case["terms_se"].values()), 1e-5)


def test_one_spline_is_the_smoothing_spline():
    fit = gam("y ~ s(x, 6)", MADE, weights="w")
    spline, new = smooth_spline("y ~ x", MADE, weights="w", df=7), {"x": [-1, 0.3, 0.77, 2]}
    assert_close(fit.predict(new), spline.predict(new), 1e-10)
    assert_close(fit.get_prediction().se_mean, spline.get_prediction().se_mean, 1e-9)
    assert fit.edf.to_dict() == {"s(x, 6)": 6}
    assert_close(fit.augment()[".hat"], spline.leverage, 1e-9)


def test_the_standard_errors_of_one_lo_are_those_of_its_matrix():
    rows = MADE.drop_duplicates("x")[:50]
    terms = [gam("y ~ lo(x)", rows.assign(y=unit)).fittedvalues for unit in np.eye(50)]
    fit = gam("y ~ lo(x)", rows)
    # R's package takes the line and the curve as independent, which they nearly are.
    line = np.linalg.qr(np.vander(rows.x, 2))[0]
    curve = np.column_stack(terms) - line @ line.T
    variance = (line**2).sum(axis=1) + (curve**2).sum(axis=1)
    assert_close(fit.get_prediction().se_mean ** 2, fit.scale * variance, 1e-9)
    assert_close(fit.edf.sum() + 1, loess("y ~ x", rows, span=0.5, degree=1).df, 1e-12)


def test_a_local_quadratic():
    fit = gam("y ~ lo(x, span = 0.6, degree = 2)", MADE)
    assert_close(fit.fittedvalues[:20], R["quadratic"]["fitted"], 1e-10)
    assert_close(fit.edf.sum() + 1, R["quadratic"]["df"], 1e-10)
    assert fit.params.index[2] == "lo(x, span = 0.6, degree = 2)2"


def test_one_degree_of_freedom_is_a_line():
    fit, line = (
        gam("b ~ s(x, 1) + g", MADE, family="binomial"),
        glm("b ~ x + g", MADE, family="binomial"),
    )
    assert_close(fit.params, line.params, 1e-7)
    assert fit.smooth_tests["P(Chi)"].isna().all()


def test_anova_takes_a_fit_without_smooth_terms_too():
    formulas = "b ~ x + g", "b ~ s(x, 4) + g", "b ~ s(x, 4) + lo(z) + g"
    fits = [gam(formula, MADE, family="binomial") for formula in formulas]
    expected = pd.DataFrame(R["anova"], range(1, 4), dtype=float)
    pd.testing.assert_frame_equal(anova(*fits), expected, rtol=5e-4)
    assert list(anova(fits[2])) == ["Npar Df", "Npar Chisq", "P(Chi)"]


def test_the_terms_add_up_on_new_rows_and_go_on_as_lines():
    fit = gam("y ~ s(x, d) + lo(z) + g + offset(t)", MADE, env={"d": 5})
    new = pd.DataFrame({"x": [2, 3, 4, np.nan], "z": [-9, -8, -7, 0], "g": "b", "t": 1.0})
    terms, predicted = fit.predict_terms(new), fit.predict(new)
    assert_close(terms.sum(axis=1, skipna=False) + terms.attrs["constant"] + 1, predicted, 1e-12)
    assert_close(predicted[1], predicted[[0, 2]].mean(), 1e-12)
    assert fit.edf["s(x, d)"] == 5


def test_validation_refits_the_curves():
    formula, halves = "y ~ s(x, 4) + lo(z)", (MADE[:125], MADE[125:])
    fit = gam(formula, MADE, segments=2, segment_type="consecutive")
    each = [gam(formula, train).predict(test) for test, train in (halves, halves[::-1])]
    assert_close(fit.cv.predictions, pd.concat(each), 1e-10)


def test_rows_of_weight_zero_are_left_out():
    formula = "y ~ s(x, 4) + lo(z)"
    fit = gam(formula, MADE, weights=(MADE.w > 1) * 1.0)
    assert_close(fit.predict(MADE), gam(formula, MADE[MADE.w > 1]).predict(MADE), 1e-10)


def test_separation_is_named():
    wage = datasets.load("Wage")
    with pytest.warns(PcrplsWarning, match="Separation.*'education'"):
        gam("I(wage > 250) ~ s(age, 5) + education", wage, family="binomial")
    with pytest.warns(PcrplsWarning, match="separates the response"):
        gam("I(abs(x - 0.5) < 0.2) ~ s(x, 4)", MADE[:30], family="binomial")


def test_the_terms_are_drawn_as_they_are_predicted():
    fit = gam("y ~ lo(x, degree = 2) + s(z, 3) + g", MADE)
    axes = fit.plot("terms", data=True).ravel()
    assert [ax.get_xlabel() for ax in axes] == ["x", "z", "g"]
    for ax, name, label in zip(axes, "xz", fit.edf.index, strict=False):
        x, y = ax.lines[0].get_data()
        new = pd.DataFrame({"x": 0.5, "z": 0, "g": "a", name: x})
        assert_close(y, fit.predict_terms(new)[label], 1e-12)


@pytest.mark.parametrize("check", conformance.CHECKS)
def test_it_is_a_whole_citizen(check, monkeypatch, tmp_path):
    monkeypatch.setitem(conformance.CALLS, "gam", ("y ~ s(x1, 3) + lo(x2) + x3", {}))
    monkeypatch.setattr(conformance, "fitted", CITIZEN)
    with warnings.catch_warnings(action="error"):
        conformance.CHECKS[check](pcrpls.gam, tmp_path)


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("s(w, 2)", r"in s\(w, 2\), a spline needs 4 distinct values, and there are 3"),
        ("s(t, 30)", r"in s\(t, 30\), df must lie between 1 \(a straight line\) and 20"),
        ("s(x, 0.5)", "df must lie between 1"),
        ("s(x, -2)", "df must be one positive number"),
        ("s(x, df = 2:3)", "df must be one positive number"),
        ("s(x, df = 'a')", "df must be one positive number"),
        ("s(x, df = z)", "df must be a constant"),
        ("s(x, 4, df = 5)", "df is given twice"),
        ("s(x, 4, k = 5)", "k to mgcv's s"),
        ("s(x, spar = 1)", "does not offer 'spar'.*Give df"),
        ("s(g, 4)", "g is a factor"),
        ("lo(x, z)", "take one variable"),
        ("lo(x, 0.5)", "needs its options by name"),
        ("lo(x, degree = 3)", "degree must be 1 or 2"),
        ("lo(t, span = 0.1)", r"in lo\(t, span = 0.1\), span=0.1 is too small.* 21 distinct"),
        ("s(x, 4) + s(z)", r"s\(x, 4\) is a term of Hastie's gam and s\(z\) is one of mgcv's"),
        ("lo(x):g", "must be a term of its own"),
        ("s(x, 90) + s(z, 90) + factor(round(y, 2))", "degrees of freedom"),
    ],
)
def test_refusals(right, message):
    with pytest.raises(PcrplsError, match=message):
        gam(f"y ~ {right}", MADE)


def test_reml_has_nothing_to_choose():
    with pytest.raises(PcrplsError, match="nothing for REML to choose"):
        gam("y ~ s(x, 4)", MADE, method="REML")


@pytest.mark.parametrize("response", ["I(0 * x + 7)", "I(2 * x)"])
def test_an_exact_fit_has_no_tests(response):
    with pytest.warns(PcrplsWarning, match="The fit is exact"):
        fit = gam(f"{response} ~ s(x, 4)", MADE)
    assert fit.smooth_tests["Pr(F)"].isna().all()


@pytest.mark.parametrize("written", ["gam::s(x)", "mgcv::s(x)"])
def test_r_gets_code_with_bare_terms_and_no_list_of_coefficients(written, tmp_path):
    fit = gam(f"y ~ {written}", MADE)
    assert "y ~ s(x)" in fit.r_code()
    with pytest.raises(PcrplsError, match="no form as an R object"):
        pcrpls.write_r(fit, tmp_path / "fit.rds")

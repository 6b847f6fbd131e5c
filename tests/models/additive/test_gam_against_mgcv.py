"""Stored fits of mgcv, run to convergence."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from pcrpls import RRandom, anova, datasets, gam, glm, ols
from tests.r_support import each_in_r, needs_r
from tests.support import assert_close, reference

STORED = reference("additive")
MODELS, SIMULATED = STORED["models"], pd.DataFrame(STORED["simulated"])
NAMES = [f"{m['formula']}, {m['family']}, {m['method']}" for m in MODELS]
# mgcv stops at a higher minimum of GCV.
LOWER = NAMES.index("p ~ s(x) + s(z) + f, Gamma, GCV.Cp")
# Other columns of te are dropped, which moves a plane between the terms, and shifts REML.
NESTED = NAMES.index("y ~ s(x) + s(z) + te(x, z), gaussian, REML")


def cases(*but):
    kept = [j for j in range(len(MODELS)) if j not in but]
    return pytest.mark.parametrize("j", kept, ids=[NAMES[j] for j in kept])


@cache
def table(name):
    return SIMULATED if name == "simulated" else datasets.load(name)


@cache
def fitted(j):
    keywords = {name: MODELS[j][name] for name in ("family", "link", "method", "weights")}
    return gam(MODELS[j]["formula"], table(MODELS[j]["data"]), **keywords)


def new_rows(j):
    rows = table(MODELS[j]["data"])[:12]
    return pd.concat([rows, pd.DataFrame(STORED["new"])]) if "x" in rows else rows


@cases(LOWER)
def test_fits_standard_errors_and_edf(j):
    fit, stored = fitted(j), MODELS[j]
    found = fit.get_prediction(new_rows(j), which="linear")
    np.testing.assert_allclose(found.predicted_mean, stored["fit"], rtol=0, atol=1e-5)
    np.testing.assert_allclose(found.se_mean, stored["se"], rtol=1e-5)
    np.testing.assert_allclose(fit.edf, np.array(stored["smooth"])[:, 0], rtol=0, atol=1e-4)
    assert list(fit.edf.index) == stored["smooth_names"]
    assert fit.converged


@cases(LOWER)
def test_the_statistics_of_the_summary(j):
    fit, stored = fitted(j), MODELS[j]
    for name in "scale", "deviance", "null_deviance", "df_resid", "rsquared_adj", "llf", "aic":
        expected = np.nan if stored[name] is None else stored[name]
        assert getattr(fit, name) == pytest.approx(expected, rel=1e-6, nan_ok=True), name
    names = stored["parametric_names"]
    assert list(fit.pvalues.index) == names
    ours = [each[names] for each in (fit.params, fit.bse, fit.tvalues, fit.pvalues)]
    for found, expected in zip(ours, np.array(stored["parametric"]).T, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


@cases(LOWER, NESTED)
def test_the_terms_and_their_tests(j):
    fit, stored = fitted(j), MODELS[j]
    assert fit.score == pytest.approx(stored["score"], rel=1e-8)
    # mgcv computes the p-values to 2e-5.
    np.testing.assert_allclose(fit.smooth_tests, stored["smooth"], rtol=1e-5, atol=2e-5)
    effects, se = fit.predict_terms(new_rows(j)[:3], se=True)
    assert list(effects) == stored["term_names"]
    assert_close(effects, stored["terms"], 1e-5)
    assert_close(se, stored["terms_se"], 1e-5)


@cases(LOWER, NESTED)
def test_sp_and_the_coefficients_are_on_the_scale_of_mgcv(j):
    fit, stored = fitted(j), MODELS[j]
    sp = np.array(stored["sp"])
    finite = (sp > 1e-10) & (sp < 1e4)
    np.testing.assert_allclose(fit.sp[finite], sp[finite], rtol=1e-4)
    assert stored["sp_names"] in ([], list(fit.sp.index))
    if stored["coef"]:
        # The sign of an eigenvector, and so of a thin plate function, is arbitrary.
        signed = len(re.findall("bs =", stored["formula"])) == len(fit.edf)
        assert_close(*(v if signed else np.abs(v) for v in (fit.params, stored["coef"])), 1e-5)


def test_where_mgcv_stops_at_a_higher_minimum_ours_stands():
    fit, stored = fitted(LOWER), MODELS[LOWER]
    assert fit.nobs * fit.deviance / fit.df_resid**2 == pytest.approx(fit.score)
    assert fit.score < stored["score"] - 1e-4
    formula = "p ~ s(x, sp = {}) + s(z, sp = {}) + f".format(*stored["sp"])
    there = gam(formula, SIMULATED, family="Gamma", link="log", weights="w")
    assert there.score == pytest.approx(stored["score"], rel=1e-8)


def test_gcv_on_small_samples_never_ends_above_mgcv():
    ratios = []
    for seed, theirs in enumerate(STORED["small"], start=1):
        stream = RRandom(seed)
        x, shift, u = (stream.runif(50) for _ in range(3))
        rows = {"x": x, "z": x + shift / 2, "u": u, "y": np.sin(12 * x) + stream.rnorm(50)}
        ratios.append(gam("y ~ s(x) + s(z) + s(u)", rows).score / theirs)
    assert max(ratios) < 1 + 1e-8
    assert np.median(ratios) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("stored", STORED["anovas"], ids=lambda stored: stored["formulas"][0])
def test_anova(stored):
    keywords = {"family": stored["family"], "method": stored["method"]}
    fits = [gam(formula, SIMULATED, **keywords) for formula in stored["formulas"]]
    expected = pd.DataFrame(stored["table"], dtype=float)
    found = anova(*fits)
    assert list(found) == list(expected)
    np.testing.assert_allclose(found, expected, rtol=2e-4)
    single, count = anova(fits[-1]), len(stored["parametric"])
    np.testing.assert_allclose(single.iloc[:count, 1:], stored["parametric"], rtol=1e-5)
    assert single[count:].equals(fits[-1].smooth_tests)


@pytest.mark.parametrize("linear", [ols, glm])
def test_anova_takes_a_linear_fit_as_it_takes_the_same_gam(linear):
    stored = STORED["anovas"][0]
    line, *curves = stored["formulas"]
    fits = [linear(line, SIMULATED), *(gam(formula, SIMULATED) for formula in curves)]
    expected = pd.DataFrame(stored["table"], dtype=float)
    np.testing.assert_allclose(anova(*fits), expected[list(anova(*fits))], rtol=2e-4)
    assert anova(*fits[1::-1]).F[2] == pytest.approx(anova(*fits[:2]).F[2])


@needs_r
def test_the_r_code_makes_the_same_fit(tmp_path):
    rows = SIMULATED[["y", "x", "z", "u", "f", "g", "w"]]
    odd = {"my x": rows.x, "my.x": rows.z, "2 f": rows.f, "id": SIMULATED.m}
    more = rows.assign(**odd, up=rows.w > 1, some=rows.w * (rows.index % 4 > 0))
    fits = {
        "text": gam(
            'y ~ f + s(x, by = f, k = 5) + s(g, bs = "re")', rows, method="REML", weights="w"
        ),
        "env": gam("y ~ te(x, z, k = size, sp = c(1, -1))", rows, env={"size": 4}, subset="u > -1"),
        "dot": gam("y ~ s(x) + offset(z) + . - x - g - z", rows, method="REML"),
        "names": gam("y ~ `2 f` + s(`my x`, by = `2 f`, k = 5) + my.x", more, method="REML"),
        "arithmetic": gam("y ~ s(x + z) + s(-u / 2, by = 2 * w, k = 4)", more, method="REML"),
        "factor": gam('y ~ s(x) + s(factor(id), exp(z), bs = "re")', more, method="REML"),
        "logical": gam("y ~ s(x, by = u > 0, k = 5) + s(z, by = up, k = 5)", more, method="REML"),
        "zeros": gam("y ~ s(x)", more, method="REML", weights="some", subset="u > -1"),
        "hastie": gam("y ~ s(`my x`, 4) + s(z + u, 2)", more, weights="some"),
    }
    more.to_csv(tmp_path / "rows.csv", index=False)
    run = """function(code) {
        data <- read.csv("rows.csv", check.names = FALSE)
        gam <- mgcv::gam
        formals(gam)$control <- list(epsilon = 1e-12, newton = list(conv.tol = 1e-10))
        eval(parse(text = code))
        list(v = as.vector(fitted(fit)))
    }"""
    result = each_in_r(run, {name: {"code": fit.r_code()} for name, fit in fits.items()}, tmp_path)
    for name, fit in fits.items():
        used = fit.fittedvalues
        if name in ("zeros", "hastie"):
            used = used[more.some > 0]
        assert_close(used, result(name)["v"], 1e-4)

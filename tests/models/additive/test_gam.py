"""What `gam` does with awkward data, what it refuses, and what it draws."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.figure import Figure

from pcrpls import (
    PcrplsError,
    PcrplsWarning,
    anova,
    compare,
    datasets,
    gam,
    glm,
    load,
    loess,
    ols,
    save,
    write_r,
)
from pcrpls.methods.smoothing.additive import search
from tests.support import assert_close, reference
from validation.additive_coverage import LIMITS, SETTINGS, coverage

ROWS = pd.DataFrame(reference("additive")["simulated"])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ s(m, k = 11)", r"in s\(m, k = 11\), k is 11, but there are only 10 distinct"),
        ("y ~ s(round(z))", r"k is 10 by default, but there are only 2 distinct.*plain term"),
        ("y ~ s(x, k = 2)", "k must be at least 3"),
        ("y ~ s(x, k = 4.5)", r"in s\(x, k = 4.5\), k must be a whole number"),
        ("y ~ s(x, k = m)", "k must be a constant"),
        ("y ~ s(x, k = 150) + s(z, k = 120)", r"more coefficients than rows.*s\(x, k = 150\) has"),
        ("y ~ s(f)", r"in s\(f\), f is a factor"),
        ("y ~ te(x, f)", "f is a factor"),
        ('y ~ s(x, bs = "ad")', r"in s\(x, bs = \"ad\"\), bs must be one of"),
        ('y ~ s(x, z, bs = "cr")', "at most 1 variable"),
        ("y ~ s(x, z, u)", "at most 2 variables"),
        ('y ~ te(x, g, bs = c("cr", "re"))', "cannot be a margin"),
        ('y ~ s(g, bs = "re", k = 3)', "takes no k"),
        ("y ~ s(x, m = 1)", "does not offer 'm'"),
        ("y ~ s(x, fx = TRUE)", "does not offer 'fx'.*sp = 0"),
        ("y ~ te(x, z, np = FALSE)", "does not offer 'np'"),
        ("y ~ ti(x, z)", r"ti\(\) is not offered"),
        ("y ~ te(x, z, sp = 1)", "sp must have 2 values"),
        ('y ~ s(x, sp = "a")', "sp must be a number"),
        ("y ~ s(x, k = 4, k = 5)", "k is given twice"),
        ("y ~ s(k = 4)", "one or more different variables"),
        ("y ~ s(x, x)", "one or more different variables"),
        ("y ~ s(x):f", "a term of its own"),
        ("y ~ log(s(x))", "a term of its own"),
        ("s(y) ~ x", "a term of its own"),
        ("y ~ s(poly(x, 2))", "must be one column"),
        ("y ~ s(1/(x - x))", "is infinite in row 0"),
        ("y ~ s(x) + s(x, k = 5)", "smooth the same thing"),
        ("y ~ 0", "no coefficient"),
    ],
)
def test_an_error_names_the_term_and_the_cause(formula, message):
    with pytest.raises(PcrplsError, match=message):
        gam(formula, ROWS)


def test_keywords_of_mgcv_are_never_ignored():
    for name in "select", "gamma", "knots":
        with pytest.raises(TypeError, match=rf"'{name}'\. That option of mgcv is not offered\.$"):
            gam("y ~ s(x)", ROWS, **{name: 1})
    with pytest.raises(PcrplsError, match="method must be one of"):
        gam("y ~ s(x)", ROWS, method="ML")
    with pytest.raises(PcrplsError, match="needs counts of 0 or more"):
        gam("y ~ s(x)", ROWS, family="poisson")


@pytest.mark.parametrize("term", ["s(x)", "te(x, z)", "lo(x)"])
def test_another_model_points_to_gam(term):
    with pytest.raises(PcrplsError, match=r"which gam\(\) fits"):
        ols(f"y ~ {term}", ROWS)


def test_a_weight_that_would_drown_the_others_is_named():
    with pytest.raises(PcrplsError, match=r"the weight 1e\+18 is more than"):
        gam("y ~ s(x)", ROWS, weights=np.where(ROWS.index == 3, 1e18, 1))


def test_a_random_effect_of_a_number_is_noted():
    assert "single shrunken slope" in gam('y ~ s(m, bs = "re")', ROWS).summary().notes[0]
    assert not gam('y ~ s(factor(m), bs = "re")', ROWS).summary().notes


def test_a_function_in_env_wins():
    fit = gam("y ~ s(x) + te(z)", ROWS, env={"s": np.square})
    assert (list(fit.pvalues.index), list(fit.edf.index)) == (["(Intercept)", "s(x)"], ["te(z)"])


def test_without_smooths_it_is_glm():
    ours, theirs = (f("c ~ f * x + offset(log(w))", ROWS, family="poisson") for f in (gam, glm))
    assert_close(ours.params, theirs.params, 1e-7)
    assert ours.aic == pytest.approx(theirs.aic)


def test_a_huge_sp_leaves_the_line():
    assert_close(gam("y ~ s(x, sp = 1e30)", ROWS).fittedvalues, ols("y ~ x", ROWS).fittedvalues)


@settings(max_examples=10)
@given(st.integers(-9, 9), st.integers(-9, 9), st.sampled_from(["GCV.Cp", "REML"]))
def test_units_and_the_order_of_the_rows_change_nothing(of_x, of_y, method):
    formula = 'y ~ s(x) + s(z, bs = "cr")'
    moved = ROWS.assign(x=(ROWS["x"] + 1000) * 10.0**of_x, y=(ROWS["y"] + 1e4) * 10.0**of_y)[::-1]
    plain, other = (gam(formula, rows, method=method) for rows in (ROWS, moved))
    assert_close(other.smooth_tests, plain.smooth_tests, 1e-5)


def test_a_row_of_weight_zero_is_a_row_left_out():
    weights = (ROWS.index >= 30) * ROWS["w"]
    fit = gam("y ~ s(x) + s(z, by = f, k = 4)", ROWS, weights=weights)
    without = gam("y ~ s(x) + s(z, by = f, k = 4)", ROWS[30:], weights="w")
    assert_close(fit.fittedvalues, without.predict(ROWS))
    assert (fit.nobs, fit.aic) == (210, pytest.approx(without.aic))


@pytest.mark.parametrize(("response", "family"), [("b", "binomial"), ("p", "Gamma")])
@pytest.mark.parametrize("method", ["GCV.Cp", "REML"])
def test_the_search_for_many_rows_ends_where_the_plain_one_does(
    response, family, method, monkeypatch
):
    def fit():
        return gam(f"{response} ~ s(x) + s(z, k = 5) + f", ROWS, family=family, method=method)

    plain = fit()
    monkeypatch.setattr(search, "_SMALL_PASS", 0)
    monkeypatch.setattr(search, "_MANY_ROWS", 0)
    assert_close(fit().fittedvalues, plain.fittedvalues, 1e-5)


def test_a_search_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(search, "MOST_STEPS", 1)
    with pytest.warns(PcrplsWarning, match="did not converge"):
        fit = gam("y ~ s(x)", ROWS)
    assert not fit.converged
    assert "did not converge" in fit.summary().as_text()


def test_a_separated_level_is_noted_and_leaves_the_smooth_as_it_is_without_those_rows():
    wage, formula = datasets.load("Wage"), 'I(wage > 250) ~ s(age, bs = "ps") + education'
    with pytest.warns(PcrplsWarning, match="at the limit"):
        fit = gam(formula, wage, family="binomial", method="REML")
    rest = wage["education"] != "1. < HS Grad"
    without = gam(formula, wage[rest], family="binomial", method="REML")
    assert fit.converged
    assert_close(fit.fittedvalues[rest], without.fittedvalues, 0.02)


def test_an_exact_fit_has_no_tests():
    with pytest.warns(PcrplsWarning, match="exact"):
        fit = gam("I(1 + 0 * y) ~ s(x)", ROWS, method="REML")
    assert fit.edf.tolist() == [pytest.approx(1, abs=1e-6)]
    assert fit.smooth_tests["p-value"].isna().all()


def test_terms_that_repeat_each_other():
    assert_close(gam("y ~ x + s(x)", ROWS).fittedvalues, gam("y ~ s(x)", ROWS).fittedvalues, 1e-6)
    with pytest.warns(PcrplsWarning, match="I\\(2 \\* u\\)"):
        fit = gam("y ~ s(x) + u + I(2 * u)", ROWS, method="REML")
    assert np.isnan(fit.params["I(2 * u)"])
    assert fit.aic == pytest.approx(gam("y ~ s(x) + u", ROWS, method="REML").aic)


def test_the_summary_says_when_a_basis_looks_too_small():
    rows = ROWS.assign(y=np.sin(25 * ROWS["x"]) + ROWS["z"] + ROWS["u"] / 3)
    text = gam("y ~ s(x, k = 5) + s(z)", rows).summary().as_text()
    assert "The basis of s(x) may be too small" in text
    assert "basis of s(z)" not in text
    assert "too small" not in gam("y ~ s(x, k = 25) + s(z)", rows).summary().as_text()


def test_new_levels_and_missing_values():
    fit = gam('y ~ s(x, by = f, k = 4) + s(g, bs = "re")', ROWS, subset='f != "c"')
    with pytest.warns(PcrplsWarning, match="new levels 'new', whose random effect is taken as 0"):
        terms = fit.predict_terms({"x": [0.5, np.nan], "f": ["a", "a"], "g": ["new", "g01"]})
    assert terms["s(g)"][0] == 0
    assert terms.loc[1].isna().any()
    with pytest.raises(PcrplsError, match="no curve for the level 'c'"):
        fit.predict(ROWS)
    with pytest.raises(PcrplsError, match="a new one, 'd'"):
        fit.predict(ROWS.assign(f="d"))


def test_the_terms_add_up_and_a_lean_file_keeps_the_bands(tmp_path):
    fit = gam("c ~ s(x, z, k = 12) + s(scale(t)) + f + offset(log(w))", ROWS, family="poisson")
    save(fit, tmp_path / "fit", data=False)
    lean, new = load(tmp_path / "fit"), ROWS[:7]
    assert lean.get_prediction(new).summary_frame().equals(fit.get_prediction(new).summary_frame())
    terms = lean.predict_terms(new)
    total = terms.sum(axis=1) + terms.attrs["constant"] + np.log(new["w"])
    assert_close(np.exp(total), fit.fittedvalues[:7])


def test_validation_refits_everything_in_each_fold():
    formula = 'y ~ s(x) + s(g, bs = "re")'
    fit = gam(formula, ROWS, segments=3)
    for rows in fit.cv.segments:
        expected = gam(formula, ROWS.drop(rows)).predict(ROWS.loc[rows])
        assert_close(fit.cv.predictions[rows], expected)
    errors = compare({"gam": fit, "line": ols("y ~ x + g", ROWS, segments=3)}).table
    assert errors.loc["CV error", "gam"] < errors.loc["CV error", "line"]


def test_the_coefficients_of_a_basis_stay_out_of_tables_and_of_r(tmp_path):
    fit = gam("y ~ s(x) + u", ROWS)
    assert fit.tidy()["term"].tolist() == ["(Intercept)", "u"]
    table = compare({"a": fit, "b": ols("y ~ u", ROWS)}, se=True).table
    assert table.loc["SE u", "a"] == fit.bse["u"]
    assert not table.index.str.contains(r"s\(x\)").any()
    with pytest.raises(PcrplsError, match="no form as an R object"):
        write_r(fit, tmp_path / "fit.rds")


def test_anova_warns_of_fits_that_are_not_nested():
    with pytest.warns(PcrplsWarning, match="not nested"):
        anova(gam("y ~ s(x)", ROWS), gam("y ~ s(z)", ROWS))


def test_anova_beside_other_kinds_of_fit():
    curve, line = gam("y ~ s(x)", ROWS, weights="w"), gam("y ~ x", ROWS, weights="w")
    assert_close(anova(ols("y ~ x", ROWS, weights="w"), curve), anova(line, curve))
    counts = gam("c ~ s(x, 4)", ROWS, family="poisson")
    table = anova(glm("c ~ x", ROWS, family="poisson"), counts)
    assert table.Df[2] == pytest.approx(3)
    with pytest.raises(PcrplsError, match="one family"):
        anova(ols("c ~ x", ROWS), counts)
    with pytest.raises(PcrplsError, match="fit 1 is local regression"):
        anova(loess("y ~ x", ROWS, weights="w"), curve)


def test_reml_does_not_count_a_repeated_line():
    once, twice = (gam(f"y ~ {x} s(x)", ROWS, method="REML") for x in ("", "x +"))
    assert_close(twice.fittedvalues, once.fittedvalues, 1e-6)


def test_a_logical_is_a_factor():
    rows, formula = ROWS.assign(up=ROWS.u > 0), 's(x, by = {0}) + s({0}, bs = "re")'
    logical, factor = (gam("y ~ " + formula.format(name), rows) for name in ("up", "factor(up)"))
    assert list(logical.edf.index) == ["s(x):upFALSE", "s(x):upTRUE", "s(up)"]
    assert_close(logical.predict(rows[:9]), factor.fittedvalues[:9])


@pytest.mark.parametrize("function", ["factor", "as.factor"])
def test_a_new_level_of_numbered_groups_has_no_effect(function):
    fit = gam(f'y ~ s({function}(m), bs = "re", sp = 1)', ROWS)
    with pytest.warns(PcrplsWarning, match="new levels '99'"):
        found = fit.predict({"m": [3.0, 99.0]})
    assert_close(found, fit.params.iloc[0] + np.array([fit.params.iloc[1], 0]))


def test_conf_int_takes_a_level():
    fit = gam("y ~ z + s(x)", ROWS)
    assert_close(fit.conf_int(level=0.9), fit.conf_int(0.1))


def test_the_plot_of_terms():
    fit = gam('y ~ f + s(t) + te(x, z) + s(g, bs = "re")', ROWS)
    curve, surface, random, factor = fit.plot("terms", Figure().subplots(1, 4))
    grid, drawn = curve.lines[0].get_data()
    effects, se = fit.predict_terms(ROWS[:200].assign(t=grid), se=True)
    assert_close(drawn, effects["s(t)"])
    band, rug = curve.collections
    top = band.get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx((effects + 1.97 * se)["s(t)"].max(), rel=1e-3)
    assert len(rug.get_segments()) > 200
    assert (surface.get_xlabel(), surface.get_ylabel()) == ("x", "z")
    assert any(hasattr(each, "levels") for each in surface.collections)
    assert len(random.get_yticklabels()) == 12
    assert factor.get_title() == "f"
    assert len(fit.plot("diagnostics", Figure().subplots(2, 2))) == 4
    assert fit.augment()[".hat"].sum() == pytest.approx(fit.df_model + 1)


def test_the_bands_cover_the_curve():
    assert LIMITS[0] < coverage(SETTINGS[0], 25) < LIMITS[1]

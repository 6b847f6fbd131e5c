"""What follows a fit by ols or glm, against R's stats, car, sandwich and MASS."""

import warnings

import numpy as np
import pandas as pd
import pytest

from pcrpls import anova, drop1, glm, load, ols, pcr, save
from tests.support import assert_close, reference

R = reference("regression")
DATA = pd.DataFrame(R["data"])
pytestmark = pytest.mark.filterwarnings("ignore:(Aliased|.*leverage of 1|.*infinite)")


def fitted(r, **more):
    options = {"weights": r["weights"], "na_action": "exclude", **more}
    if r["family"] is None:
        return ols(r["formula"], DATA, **options)
    options |= {name: r[name] for name in ("family", "link", "start")}
    return glm(r["formula"], DATA, **options)


def cases(keep=lambda r: True):
    chosen = [r for r in R["cases"] if keep(r)]
    names = [f"{r['family'] or 'ols'}: {r['formula']}" for r in chosen]
    return pytest.mark.parametrize("r", chosen, ids=names)


def close(r, ours, theirs):
    # The two searches for theta stop at different places.
    assert_close(ours, theirs, 1e-7 if r["family"] == "negative.binomial" else 1e-8)


def same_table(r, ours, columns):
    assert list(ours) == list(columns)
    close(r, ours, np.array(list(columns.values()), float).T)


@cases()
def test_estimates(r):
    fit = fitted(r)
    for ours, name in (fit.params, "coef"), (fit.bse, "se"), (fit.llf, "llf"), (fit.aic, "aic"):
        close(r, ours, r[name])


@cases()
def test_influence(r):
    fit = fitted(r)
    table, changes = fit.diagnostics(), fit.dfbetas()
    assert table.index.tolist() == changes.index.tolist() == r["rows"]
    assert list(table) == list(r["measures"])
    # R writes 0 for a row that was left out, and for the dfbetas of one whose leverage is 1.
    missing = DATA.holed.isna()[table.index] & ("holed" in r["formula"])
    assert table[missing].isna().all(axis=None)
    for name, values in r["measures"].items():
        close(r, table[name][~missing], np.array(values, float)[~missing])
    assert changes.isna().any(axis=1).equals(missing | (table.leverage == 1))
    same_table(r, changes.head(8).fillna(0), r["dfbetas"])


@cases(lambda r: r["vif"])
def test_collinearity(r):
    fit = fitted(r)
    table = fit.vif()
    assert (list(table), table.index.tolist()) == (["vif", "df"], r["vif"]["terms"])
    close(r, table.vif, r["vif"]["vif"])
    assert table.df.sum() == fit.df_model
    close(r, fit.condition_number, r["condition"])


@cases(lambda r: r["vif"] and not r["family"] and "- 1" not in r["formula"])
def test_any_linear_fit_has_the_inflation_of_its_design(r):
    fit = pcr(r["formula"], DATA, weights=r["weights"], ncomp=1, scale=True)
    close(r, fit.vif().vif, r["vif"]["vif"])


@cases()
def test_robust_errors(r):
    for cov_type, expected in r["robust_se"].items():
        fit = fitted(r, cov_type=cov_type, groups="school" if cov_type == "cluster" else None)
        close(r, fit.bse[fit.params.notna()], expected)
        close(r, np.sqrt(np.diag(fit.cov_params())), fit.bse)


@cases()
def test_hypotheses(r):
    for fit, name in (fitted(r), "f_test"), (fitted(r, cov_type="HC1"), "f_test_hc1"):
        test = fit.f_test(r["test"])
        close(r, test.fvalue, r[name][0])
        close(r, test.pvalue, r[name][1])
        known = fit.params.notna()
        each = fit.t_test(fit.params.index[known].tolist())
        assert_close(each.tvalue, fit.tvalues[known])
        assert_close(each.pvalue, fit.pvalues[known])
        assert_close(each.conf_int(), fit.conf_int()[known])


@cases()
def test_terms(r):
    fit = fitted(r)
    for newdata, name in (None, "terms"), (DATA.tail(5), "new_terms"):
        effects, se = fit.predict_terms(newdata, se=True)
        same_table(r, effects.head(5), r[name]["fit"])
        same_table(r, se.head(5), r[name]["se"])
        assert effects.equals(fit.predict_terms(newdata))


@cases(lambda r: not r["family"])
def test_prediction_for_rows_of_given_weights(r):
    new = DATA.tail(5)
    for weights in "time", new.time, new.time.tolist():
        band = fitted(r).get_prediction(new, weights=weights).summary_frame()
        close(r, band[["mean", "obs_ci_lower", "obs_ci_upper"]], r["band"])


@cases(lambda r: r["family"])
def test_profile_intervals(r):
    limits = fitted(r).conf_int(level=0.9, method="profile")
    # Each refit stops by R's rule, at a change in deviance of 1e-8.
    assert_close(limits.dropna(), r["profile"], 1e-6)
    # R's confint interpolates between a few points of the profile.
    assert_close(limits, r["confint"], 2e-3)


@cases(lambda r: r["family"])
def test_deviances_and_theta(r):
    fit = fitted(r)
    close(r, [fit.deviance, fit.null_deviance], [r["deviance"], r["null_deviance"]])
    facts = fit.summary().as_csv()
    if r["theta"] is None:
        assert f"Iterations,{r['steps']}" in facts
    else:
        close(r, fit.theta, r["theta"])
        assert f"Std. error of theta,{r['theta_se']:.6f}"[:-2] in facts


@cases()
def test_tidy_and_glance(r):
    fit = fitted(r)
    tidy, glance = fit.tidy(), fit.glance()
    assert (list(tidy), list(glance)) == (list(r["tidy"]), list(r["glance"]))
    assert tidy["term"].tolist() == r["tidy"]["term"]
    for name in list(tidy)[1:]:
        close(r, tidy[name], r["tidy"][name])
    # R's BIC of a glm counts rows of weight zero.
    for name in set(glance) - ({"BIC"} if r["family"] and r["weights"] == "some" else set()):
        close(r, glance[name], r["glance"][name])


def test_augment():
    fits = {
        "ols": ols("y ~ x + g + offset(z)", DATA, weights="w"),
        "glm": glm("yes ~ x + g", DATA, family="binomial"),
    }
    for name, fit in fits.items():
        table = fit.augment().head(8)
        assert list(table)[-6:] == list(R["augment"][name])
        for column, values in R["augment"][name].items():
            assert_close(table[column], values)
        assert_close(fit.augment(DATA.head(8))[".fitted"], R["augment"][name][".fitted"])
    fit = ols("y ~ x", DATA, weights="some")
    assert_close(fit.augment().loc[2, [".hat", ".sigma", ".cooksd"]], [0, fit.scale**0.5, 0])


def test_negative_binomial_anova():
    formulas = "count ~ x", "count ~ x + time + g"
    fits = [glm(formula, DATA, family="negative.binomial") for formula in formulas]
    tables = {"nested": anova(*fits), "sequential": anova(fits[1]), "dropped": drop1(fits[1])}
    for name, table in tables.items():
        assert list(table) == [column.strip() for column in R[name]]
        for column, values in R[name].items():
            assert_close(table[column.strip()], values, 1e-7)


@cases()
@pytest.mark.parametrize("cov_type", [None, "HC1", "cluster"])
def test_statsmodels_gets_the_same_fit(r, cov_type):
    fit = fitted(r, cov_type=cov_type, groups="school" if cov_type == "cluster" else None)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        other = fit.to_statsmodels()
    known = fit.params.notna()
    assert other.params.index.tolist() == fit.params.index[known].tolist()
    assert (other.nobs, other.df_resid) == (fit.nobs, fit.df_resid)
    for name in "params", "bse", "pvalues":
        assert_close(getattr(other, name), getattr(fit, name)[known])
    assert_close(other.deviance if r["family"] else other.ssr, fit.ssr)
    if cov_type is None:
        assert "Df Residuals" in other.summary().as_text()


def test_influence_equals_statsmodels_refits():
    fit = ols("y ~ x + z + g", DATA)
    theirs = fit.to_statsmodels().get_influence()
    assert_close(fit.dfbetas(), theirs.dfbetas)
    assert_close(fit.diagnostics().covratio, theirs.cov_ratio)


@cases(lambda r: r["formula"] in {"y ~ x + holed + g", "count ~ x + g + offset(log(time))"})
def test_an_archive_keeps_it_all(r, tmp_path):
    fit = fitted(r, cov_type="cluster", groups="school")
    for rows in True, False:
        save(fit, tmp_path / "fit.pcrpls", data=rows)
        again = load(tmp_path / "fit.pcrpls")
        assert again.summary().as_text() == fit.summary().as_text()
        assert again.f_test("x = 1").fvalue == fit.f_test("x = 1").fvalue
        assert again.vif().equals(fit.vif())
        assert again.get_prediction(DATA).conf_int().equals(fit.get_prediction(DATA).conf_int())
        if rows:
            assert_close(again.diagnostics(), fit.diagnostics(), 1e-12)
            assert_close(again.to_statsmodels().bse, fit.bse)

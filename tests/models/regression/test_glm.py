"""glm against R's, and on the input that troubles it."""

import pickle
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pcrpls import GLM, PcrplsError, PcrplsWarning, anova, datasets, glm, ols
from tests.support import assert_close, reference

R = reference("glm")
CASES = [*R["cases"], *R["wage"]]


@pytest.fixture(scope="module")
def data():
    return pd.DataFrame(R["data"])


@pytest.fixture(scope="module", params=CASES, ids=lambda r: f"{r['family']}: {r['formula']}")
def case(request, data):
    r = request.param
    table = datasets.load("Wage") if "wage" in r["formula"] else data
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Aliased")
        options = {name: r[name] for name in ("family", "link", "weights")}
        return glm(r["formula"], table, **options), r, table


def assert_same_table(table, columns):
    assert list(table) == list(columns)
    for name, values in columns.items():
        np.testing.assert_allclose(table[name], np.array(values, float), rtol=1e-6, atol=1e-10)


def test_coefficients_and_tests_equal_r(case):
    fit, r, _ = case
    assert fit.params.index.tolist() == r["names"]
    assert_close(fit.params, r["coef"])
    ours = pd.concat([fit.params, fit.bse, fit.tvalues, fit.pvalues], axis=1).dropna()
    np.testing.assert_allclose(ours, r["tests"], rtol=1e-6)
    assert_close(np.sqrt(np.diag(fit.cov_params())), fit.bse)


def test_statistics_equal_r(case):
    fit, r, _ = case
    assert (fit.nobs, fit.df_resid) == (r["nobs"], r["df_resid"])
    names = ["deviance", "null_deviance", "llf", "aic"]
    if r["weights"] != "some":  # R's BIC counts rows of weight zero.
        names.append("bic")
    for name in names:
        assert_close(getattr(fit, name), r[name])
    assert_close(fit.scale, r["dispersion"])


def test_predictions_and_residuals_equal_r(case):
    fit, r, table = case
    assert_close(fit.fittedvalues[:12], r["fitted"])
    assert_close(fit.resid[:12], r["resid"]["deviance"])
    assert_close(fit.resid_pearson[:12], r["resid"]["pearson"])
    assert_close(fit.resid_response[:12], r["resid"]["response"])
    for which in ("mean", "linear"):
        assert_close(fit.predict(table.head(6), which), r[which]["fit"])
        assert_close(fit.get_prediction(table.head(6), which).se_mean, r[which]["se.fit"])


def test_sequential_anova_equals_r(case):
    fit, r, _ = case
    table = anova(fit)
    assert table.index.tolist() == r["anova"]["rows"]
    assert_same_table(table, r["anova"]["columns"])


def test_a_fit_pickles_and_works_without_its_rows(case):
    fit, _, table = case
    bare = type(fit)(replace(fit._state, source=replace(fit._state.source, frame=None)))
    saved = pickle.dumps(bare)
    assert b"statsmodels" not in saved
    assert pickle.loads(saved).summary().as_text() == fit.summary().as_text()
    assert_close(bare.predict(table), fit.fittedvalues)


@pytest.mark.parametrize("r", R["nested"], ids=lambda r: r["family"])
def test_nested_anova_equals_r(data, r):
    fits = [glm(formula, data, family=r["family"]) for formula in r["formulas"]]
    assert_same_table(anova(*fits), r["columns"])


def test_anova_checks_its_fits(data):
    def fit(formula, family="poisson"):
        return glm(formula, data, family=family)

    with pytest.warns(PcrplsWarning, match="not nested"):
        anova(fit("count ~ x"), fit("count ~ g + z"))
    with pytest.raises(PcrplsError, match="one family"):
        anova(fit("count ~ x"), fit("count ~ x + z", "gaussian"))


def test_the_default_family_is_least_squares(data):
    fit, plain = GLM("size ~ x + g", data).fit(), ols("size ~ x + g", data)
    assert_close(fit.conf_int(), plain.conf_int())
    assert_close(fit.get_prediction().conf_int(), plain.get_prediction().conf_int())
    assert (fit.aic, fit.rsquared, fit.ssr) == pytest.approx((plain.aic, plain.rsquared, plain.ssr))


def test_logistic_bands_are_the_textbook_s():
    r, wage = R["wage"][0], datasets.load("Wage")
    band = glm(r["formula"], wage, family="binomial").get_prediction(wage.head(6)).conf_int()
    eta = (
        np.array(r["linear"]["fit"])[:, None] + np.outer(r["linear"]["se.fit"], [-1, 1]) * 1.959964
    )
    assert_close(band, 1 / (1 + np.exp(-eta)), 1e-7)


def test_a_band_does_not_cross_the_pole_of_the_inverse_link(data):
    fit = glm("size ~ x", data, family="Gamma")
    pole = -fit.params.iloc[0] / fit.params.iloc[1]
    band = fit.get_prediction({"x": [0.95 * pole]}).summary_frame().iloc[0]
    assert 0 < band.mean_ci_lower < band["mean"] < band.mean_ci_upper == np.inf


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("I(x > 0.2) ~ z + x + g", "from 'x'\\."),
        ("I(yes & g != 'b') ~ g + x", "from 'g'\\."),
        ("I(x + z > 0.5) ~ x + z", "from 'x', 'z'"),
        ("I(x > 99) ~ x", "never varies"),
    ],
)
def test_separation_is_named(data, formula, cause, link):
    with pytest.warns(PcrplsWarning, match=f"Separation.*{cause}"):
        fit = glm(formula, data, family="binomial", link=link)
    assert "Separation" in fit.summary().as_text()
    assert np.isfinite(fit.fittedvalues).all()


def test_separation_is_found_among_many_terms(data):
    many = pd.concat([data] * 5, ignore_index=True)
    noise = pd.DataFrame(np.random.default_rng(0).standard_normal((400, 30))).add_prefix("u")
    table = noise.assign(g=many.g, y=many.yes & (many.g != "b"))
    with pytest.warns(PcrplsWarning, match="perfectly from 'g'\\."):
        glm("y ~ .", table, family="binomial")


def test_a_level_with_no_counts_is_separation(data):
    with pytest.warns(PcrplsWarning, match="Separation.*'g'"):
        glm("I(count * (g != 'c')) ~ x + g", data, family="poisson")


def test_a_far_point_is_not_separation(data):
    far = pd.concat([data, data.head(1).assign(x=1e4, yes=True)], ignore_index=True)
    fits = [glm("yes ~ x", table, family="binomial") for table in (far, data)]
    assert_close(fits[0].params, fits[1].params, 1e-6)


def test_units_do_not_matter(data):
    fit = glm("yes ~ x + z", data, family="binomial")
    moved = data.assign(x=np.round(data.x * 1000) + 1e12, z=data.z * 1e-9)
    other = glm("yes ~ x + z", moved, family="binomial")
    assert_close(other.predict(moved), fit.fittedvalues)
    assert_close(other.tvalues[1:], fit.tvalues[1:])
    small, plain = (glm(f"I(size * {unit}) ~ x", data, link="log") for unit in (1e-9, 1))
    assert small.params["x"] == pytest.approx(plain.params["x"], rel=1e-6)


def test_a_step_out_of_range_is_halved():
    # R stops here, and asks for starting values.
    x, y = np.arange(8.0), np.array([1, 1, 1.2, 1.5, 2, 3, 60, 4])
    fit = glm("y ~ x", {"x": x, "y": y}, family="Gamma")
    score = np.array([np.ones(8), x]) @ (y - fit.fittedvalues)
    assert (fit.fittedvalues > 0).all()
    assert np.abs(score).max() < 1e-5


def test_an_estimate_on_the_boundary_warns():
    table = {"x": np.arange(8.0), "y": [0, 0, 0, 0, 1, 3, 6, 12]}
    with pytest.warns(PcrplsWarning, match="edge of what the identity link allows"):
        glm("y ~ x", table, family="poisson", link="identity")


def test_rows_without_trials_do_not_count(data):
    empty = data.assign(wins=data.wins * (data.index > 4), trials=data.trials * (data.index > 4))
    formula = "cbind(wins, trials - wins) ~ x"
    fit, rest = (glm(formula, table, family="binomial") for table in (empty, data[5:]))
    assert (fit.nobs, len(fit.resid), fit.aic) == pytest.approx((75, 80, rest.aic))
    assert_close(fit.conf_int(), rest.conf_int())


def test_missing_values_keep_their_places(data):
    holed = data.assign(x=data.x.mask(data.index == 2))
    fit = glm("yes ~ x", holed, family="binomial", na_action="exclude")
    for values in (fit.resid, fit.predict(), fit.predict(holed), fit.get_prediction().se_mean):
        assert values.index[values.isna()].tolist() == [2]


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("share ~ x", "binomial", "successes are not whole"),
        ("size ~ x", "poisson", "counts are not whole"),
        ("yes ~ x + twice", "binomial", "Aliased.*'twice'"),
    ],
)
def test_doubtful_input_warns(data, formula, family, message):
    with pytest.warns(PcrplsWarning, match=message):
        glm(formula, data, family=family)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("count ~ x", {"family": "binomial"}, "from 0 to 1.*'count' is .* in row"),
        ("x ~ z", {"family": "poisson"}, "counts of 0 or more.*in row 0"),
        ("count ~ z", {"family": "Gamma"}, "a positive response"),
        ("cbind(wins, -trials) ~ x", {"family": "binomial"}, "counts of 0 or more"),
        ("cbind(0 * wins, 0 * trials) ~ x", {"family": "binomial"}, "nothing to fit"),
        ("cbind(wins, trials) ~ x", {"family": "poisson"}, "one response"),
        ("answer ~ x", {}, "answer"),
        ("yes ~ x", {"family": "logistic"}, "family must be one of"),
        ("yes ~ x", {"family": "binomial", "link": "sqrt"}, "for the binomial family"),
    ],
)
def test_bad_calls_are_explained(data, formula, options, message):
    with pytest.raises(PcrplsError, match=message):
        glm(formula, data, **options)

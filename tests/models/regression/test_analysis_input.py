"""The analysis of a regression on awkward input, and on input that it refuses."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from pcrpls import PcrplsError, PcrplsWarning, anova, datasets, glm, load, ols, plsr, save, step
from tests.support import assert_close, reference

DATA = pd.DataFrame(reference("regression")["data"])
AWKWARD = DATA.assign(
    **{"dose (mg)": DATA.time, "x1": DATA.z, "e1": DATA.w},
    kind=DATA.g.map({"a": "a", "b": "b - c, 2", "c": "b"}),
)
NAMED = ols("y ~ poly(x, 2) + `dose (mg)` + x1 * kind + e1 + I(x1 - size/2)", AWKWARD)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    terms=st.lists(st.tuples(st.integers(0, 10), st.floats(0.5, 20)), min_size=1, max_size=4),
    value=st.floats(-5, 5),
)
def test_any_names_can_be_combined(terms, value):
    names, row = NAMED.params.index, np.zeros(11)
    for j, factor in terms:
        row[j] += factor
    text = "+".join(f"{factor:.17e}*{names[j]}" for j, factor in terms) + f" = {value!r}"
    test = NAMED.t_test(text)
    assert_close(test.effect, row @ NAMED.params)
    assert_close(test.sd, np.sqrt(row @ NAMED.cov_params() @ row))
    assert_close(test.tvalue**2, NAMED.f_test((row, value)).fvalue)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"()+-*/=, .20", "x1", "kindb", "(Intercept)", "q"]), max_size=8))
def test_any_text_is_tested_or_explained(parts):
    try:
        assert np.isfinite(NAMED.t_test("".join(parts)).effect).all()
    except PcrplsError as error:
        message = str(error)
    else:
        return
    assert "hypothesis" in message


def test_units_change_no_statistic():
    moved = DATA.assign(x=np.round(DATA.x * 1000) + 1e10, z=DATA.z * 1e-9)
    fit, other = (ols("y ~ x + z + g", table, cov_type="HC3") for table in (DATA, moved))
    assert_close(other.f_test("x = 0, z = 0").fvalue, fit.f_test("x = 0, z = 0").fvalue)
    assert_close([other.fvalue, other.condition_number], [fit.fvalue, fit.condition_number])
    assert_close(other.diagnostics(), fit.diagnostics())
    assert_close(other.vif(), fit.vif())
    assert_close(other.predict_terms(se=True), fit.predict_terms(se=True))


def test_the_robust_covariance_reaches_every_interval():
    fit = ols("y ~ x + z", DATA, weights="w", cov_type="HC1")
    x = np.column_stack([np.ones(36), DATA.x, DATA.z])
    assert_close(fit.get_prediction().se_mean ** 2, np.diag(x @ fit.cov_params().to_numpy() @ x.T))
    assert_close(fit.predict_terms(se=True)[1].x, abs(DATA.x - DATA.x.mean()) * fit.bse["x"])
    assert_close(fit.fvalue, fit.f_test("x, z").fvalue)
    assert "Covariance,HC1" in fit.summary().as_csv()
    assert "P>|z|" in glm("y ~ x", DATA, cov_type="HC1").summary().as_text()
    with pytest.warns(PcrplsWarning, match="no account of cov_type"):
        anova(ols("y ~ x", DATA, weights="w"), fit)


def test_the_clusters_stay_out_of_the_dot():
    fit = ols("y ~ .", DATA[["y", "x", "school"]], cov_type="cluster", groups="school")
    assert fit.params.index.tolist() == ["(Intercept)", "x"]


def test_a_leverage_of_one_is_reported():
    for cov_type, outcome in ("HC1", "too small"), ("HC3", "not defined"):
        with pytest.warns(PcrplsWarning, match=f"leverage of 1.*row '4'.*{outcome}"):
            ols("y ~ x + alone", DATA, cov_type=cov_type)


def test_terms_add_up_to_the_linear_predictor():
    fit = glm("count ~ x * g + offset(log(time))", DATA, family="poisson", weights="w")
    terms = fit.predict_terms()
    total = terms.sum(axis=1) + terms.attrs["constant"] + np.log(DATA.time)
    assert_close(total, fit.predict(which="linear"))


def test_an_exact_dependence_has_infinite_inflation():
    with pytest.warns(PcrplsWarning, match="Aliased"):
        fit = ols("y ~ x + twice + z + g", DATA)
    with pytest.warns(PcrplsWarning, match="'x', 'twice' is infinite"):
        table = fit.vif()
    assert_close(table.vif, [np.inf, np.inf, *ols("y ~ x + z + g", DATA).vif().vif[1:]])
    assert fit.condition_number == np.inf
    with pytest.raises(PcrplsError, match="'twice', which is aliased"):
        fit.t_test("x = twice")
    with pytest.warns(PcrplsWarning, match="'NIR' is infinite"):
        plsr("octane ~ NIR", datasets.load("gasoline"), ncomp=1).vif()


def test_several_responses():
    fit, one = ols("cbind(y, size) ~ x + z", DATA), ols("size ~ x + z", DATA)
    assert_close(fit.vif(), one.vif())
    bands = (each.get_prediction(DATA, weights=3).summary_frame() for each in (fit, one))
    assert_close(next(bands)["size"], next(bands))
    for member in fit.diagnostics, fit.dfbetas, fit.predict_terms, fit.to_statsmodels:
        with pytest.raises(PcrplsError, match="takes one response"):
            member()
    with pytest.raises(PcrplsError, match="needs one response"):
        fit.plot("diagnostics")
    with pytest.raises(PcrplsError, match="cov_type takes one response"):
        ols("cbind(y, size) ~ x", DATA, cov_type="HC0")


def test_a_fit_without_its_rows_gives_no_other_terms(tmp_path):
    for weights in None, "w":
        fit = ols("y ~ x + g", DATA, weights=weights)
        save(fit, tmp_path / "fit.pcrpls", data=False)
        if weights is None:
            assert_close(load(tmp_path / "fit.pcrpls").predict_terms(DATA), fit.predict_terms())
    with pytest.raises(PcrplsError, match="needs the training rows"):
        load(tmp_path / "fit.pcrpls").predict_terms(DATA)


@pytest.mark.parametrize(
    ("formula", "family", "start"),
    [
        ("yes ~ x", "binomial", [5, -50]),
        ("yes ~ x", "binomial", [900, 0]),
        ("count ~ x", "poisson", [100, 100]),
        ("count ~ x", "poisson", [-500, 0]),
        ("count ~ x", "negative.binomial", pd.Series({"x": 3.0})),
    ],
)
def test_a_bad_start_gives_the_same_fit(formula, family, start):
    fit = glm(formula, DATA, family=family, start=start)
    assert_close(fit.params, glm(formula, DATA, family=family).params, 1e-6)


def test_a_separated_coefficient_has_one_infinite_limit():
    formula = "I(yes & g != 'b') ~ x + g"
    with pytest.warns(PcrplsWarning, match="Separation"):
        fit = glm(formula, DATA, family="binomial")
    low, high = fit.conf_int(method="profile").loc["gb"]
    held = "I(yes & g != 'b') ~ x + I(g == 'c') + offset(b * (g == 'b'))"
    there = glm(held, DATA, family="binomial", env={"b": high})
    assert (low, there.deviance - fit.deviance) == (-np.inf, pytest.approx(3.841459))
    with pytest.warns(PcrplsWarning, match="Separation"):
        fit = glm("I(x > 0) ~ x", DATA, family="binomial")
    assert 0 < fit.conf_int(method="profile").loc["x", 0] < fit.params["x"]
    assert fit.conf_int(method="profile").loc["x", 1] == np.inf


def test_counts_that_are_not_overdispersed_get_the_poisson_fit():
    with pytest.warns(PcrplsWarning, match="theta is infinite"):
        fit = glm("wins ~ trials + x", DATA, family="negative.binomial")
    plain = glm("wins ~ trials + x", DATA, family="poisson")
    assert (fit.theta, fit.aic) == (np.inf, plain.aic + 2)
    assert fit.params.equals(plain.params)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cov_type": "HC4"}, "cov_type must be one of"),
        ({"cov_type": "cluster"}, "go together"),
        ({"groups": "g"}, "go together"),
        ({"cov_type": "cluster", "groups": DATA.g}, "name of a column"),
        ({"cov_type": "cluster", "groups": "scool"}, "Did you mean 'school'"),
        ({"cov_type": "cluster", "groups": "holed"}, "'holed' is missing in row 1"),
        ({"cov_type": "cluster", "groups": "g", "subset": "g == 'a'"}, "at least 2 clusters"),
        ({"start": [1]}, "2 finite numbers"),
        ({"start": [1, np.nan]}, "2 finite numbers"),
        ({"start": pd.Series({"z": 1})}, "start names 'z'"),
        ({"start": [-1, 0], "link": "identity"}, "start does not give valid means"),
    ],
)
def test_bad_keywords(options, message):
    with pytest.raises(PcrplsError, match=message):
        glm("count ~ x", DATA, family="poisson", **options)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.t_test("x1 = 0"), "'x1', which is no coefficient. Did you mean 'x'"),
        (lambda fit: fit.t_test("x * z = 0"), "multiply one variable by another"),
        (lambda fit: fit.t_test("2x = 0"), "not 'x'"),
        (lambda fit: fit.t_test([1, 0]), "a matrix with 3 columns"),
        (lambda fit: fit.t_test([0, 0, 0]), "no coefficient in it"),
        (lambda fit: fit.f_test("x = 0, 2 * x = 0"), "follows from the others"),
        (lambda fit: fit.conf_int(level=95), "such as 0.95"),
        (lambda fit: fit.conf_int(0.1, level=0.9), "not both"),
        (lambda fit: fit.conf_int(method="profile"), "cannot follow cov_type"),
        (lambda fit: fit.get_prediction(DATA, weights="x"), "must not be negative"),
        (lambda fit: fit.get_prediction(DATA, weights=[1, 2]), "2 entries"),
        (lambda fit: fit.plot("terms", terms="g"), "no term 'g'"),
        (lambda fit: fit.plot("diagnostics", [None]), "4 matplotlib Axes"),
    ],
)
def test_bad_questions(ask, message):
    with pytest.raises(PcrplsError, match=message):
        ask(ols("y ~ x + z", DATA, cov_type="HC0"))


def test_a_fit_that_diverges_is_explained():
    table = {
        "x": [61.953362, 221.034632, -68.599833, -259.377822],
        "z": [0.5245347, 0.00397265, 0.74837552, 0.96899797],
        "y": [7.08348377, 161.699055, 0.175474196, 0.00471018474],
    }
    with pytest.raises(PcrplsError, match="diverged"):
        glm("y ~ x + offset(z / 9)", table, family="inverse.gaussian", link="log")


def test_step_leaves_a_start_behind():
    fits = [glm("yes ~ x + time", DATA, family="binomial", start=s) for s in (None, [0, 1, 0])]
    assert step(fits[1]).params.equals(step(fits[0]).params)
    assert len(step(fits[1]).params) == 2

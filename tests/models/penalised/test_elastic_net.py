import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pcrpls
from pcrpls import PcrplsError, PcrplsWarning, datasets, elastic_net, glm, lasso, ridge
from pcrpls.cli import main
from tests.support import assert_close, reference

COLUMNS = ["AtBat", "Hits", "Walks", "Years", "CRuns", "CRBI", "PutOuts", "Assists"]
RIGHT = " + ".join(COLUMNS)
RESPONSES = {"gaussian": "Salary", "binomial": "I(Salary > 500)", "poisson": "HmRun"}
OFFSETS = {"gaussian": "2 * Runs", "binomial": "Runs / 50", "poisson": "log(Runs + 1)"}
WIDE = {"gaussian": "octane", "binomial": "I(octane > 87)", "poisson": "round(octane - 83)"}
R = reference("elastic_net")


def hitters():
    return datasets.load("Hitters").dropna()


def heart():
    return datasets.load("SAheart")


def call_of(family, case):
    tall, spectra = f"{RESPONSES[family]} ~ {RIGHT}", datasets.load("gasoline")[:30]
    given = np.array([2, 0.1, 0.01, 0]) * (100 if family == "gaussian" else 1)
    factors = [1, 0, 2, 0.5, np.inf, 1, 3, 1]
    offset = f"{tall} + offset({OFFSETS[family]})"
    return {
        "plain": (tall, hitters(), {}),
        "lasso": (tall, hitters(), {"alpha": 1}),
        "ridge": (tall, hitters(), {"alpha": 0}),
        "weighted": (offset, hitters(), {"alpha": 0.3, "weights": "Years"}),
        "factors": (tall, hitters(), {"alpha": 0.7, "penalty_factor": factors}),
        "unscaled": (tall, hitters(), {"scale": False}),
        "no_intercept": (f"{tall} - 1", hitters(), {}),
        "given": (tall, hitters(), {"lam": given}),
        "wide": (f"{WIDE[family]} ~ NIR[, seq(1, 401, 10)]", spectra, {}),
        "crowded": (f"{WIDE[family]} ~ NIR", spectra, {"alpha": 0.002}),
        "counts": (f"cbind(Hits, AtBat - Hits) ~ {' + '.join(COLUMNS[2:])}", hitters(), {}),
        "separated": ("I(Years > 6) ~ AtBat + Hits + Walks + Years", hitters(), {"alpha": 1}),
        "few": ("HmRun ~ AtBat + Hits + Walks", hitters()[:14], {}),
    }[case]


@pytest.mark.parametrize(("family", "case"), [(f, case) for f in RESPONSES for case in R[f]])
def test_it_equals_a_converged_cv_glmnet(family, case):
    (formula, data, keywords), r = call_of(family, case), R[family][case]
    fit = elastic_net(formula, data, family=family, segments=5, seed=7, **keywords)
    path = fit.coef_path.iloc[r["kept"]]
    if case == "no_intercept":
        path.insert(0, "(Intercept)", 0.0)
    assert len(fit.coef_path) == r["count"]
    np.testing.assert_allclose(path.index, r["lambda"], rtol=1e-7)
    for ours, theirs in zip(path.to_numpy()[:, r["shown"]], r["coef"], strict=True):
        assert_close(ours, theirs, 1e-6)
        assert_close(ours[1:], theirs[1:], 1e-6)
    points = [fit.at(lam=lam) for lam in path.index]
    assert [point.df for point in points] == r["df"]
    np.testing.assert_allclose([point.rsquared for point in points], r["explained"], atol=1e-7)
    assert fit.null_deviance == pytest.approx(r["null_deviance"], rel=1e-8)
    np.testing.assert_allclose(fit.cv.deviance.iloc[r["curve"]], r["cvm"], rtol=1e-6)
    np.testing.assert_allclose(fit.cv.se.iloc[r["curve"]], r["cvsd"], rtol=1e-5)
    chosen = fit.lam, fit.select("one-se").lam
    assert chosen == pytest.approx((r["lambda_min"], r["lambda_1se"]), rel=1e-7)


@pytest.mark.parametrize(("alpha", "other"), [(0, ridge), (1, lasso)])
def test_its_ends_are_ridge_and_the_lasso(alpha, other):
    ours = elastic_net("Salary ~ .", hitters(), alpha=alpha, weights="Years")
    theirs = other("Salary ~ .", hitters(), convention="glmnet", weights="Years")
    assert_close(ours.coef_path, theirs.coef_path, 1e-8)
    assert_close(ours.cv.msep, theirs.cv.msep, 1e-8)


def test_no_penalty_is_glm_and_an_infinite_one_the_intercept():
    fit = elastic_net("chd ~ .", heart(), family="binomial", lam=[0, np.inf], segments=3)
    plain = glm("chd ~ .", heart(), family="binomial")
    assert_close(fit.at(lam=0).params, plain.params, 1e-8)
    assert fit.at(lam=0).deviance == pytest.approx(plain.deviance)
    assert fit.at(lam=np.inf).deviance == pytest.approx(plain.null_deviance)


def test_off_the_path_the_fit_is_exact_and_is_saved(tmp_path):
    fit = elastic_net("chd ~ .", heart(), family="binomial", lam=[0.1, 0.001]).at(lam=0.02)
    assert_close(fit.params, elastic_net("chd ~ .", heart(), family="binomial", lam=0.02).params)
    pcrpls.save(fit, tmp_path / "fit.pcrpls", data=False)
    lean = pcrpls.load(tmp_path / "fit.pcrpls")
    assert lean.predict(heart()).equals(fit.predict(heart()))
    assert lean.select().lam == 0.001
    with pytest.raises(PcrplsError, match="saved without the rows"):
        lean.at(lam=0.03)


def test_predictions_are_means_and_missing_where_any_column_is():
    rows = hitters().assign(Assists=lambda d: d.Assists.mask(d.index == d.index[0]))
    formula = f"HmRun ~ {RIGHT} + offset(log(AtBat))"
    fit = elastic_net(formula, hitters(), family="poisson", lam=4)
    eta = fit.params.iloc[0] + rows[COLUMNS].to_numpy() @ fit.coef().to_numpy() + np.log(rows.AtBat)
    np.testing.assert_allclose(fit.predict(rows, which="linear"), eta)
    np.testing.assert_allclose(fit.predict(rows), np.exp(eta))
    assert np.isnan(fit.predict(rows).iloc[0])


def test_penalty_factors_go_by_column_by_term_or_in_order():
    credit, formula = datasets.load("Credit"), "Balance ~ Income + Region + Age"
    ways = [
        [1, 0, 0, 3],
        {"Region": 0, "Age": 3},
        pd.Series({"Age": 3, "RegionWest": 0, "RegionSouth": 0}),
    ]
    first, *others = (elastic_net(formula, credit, lam=1e3, penalty_factor=way) for way in ways)
    assert first.variables == ["RegionSouth", "RegionWest"]
    assert all(fit.params.equals(first.params) for fit in others)


def test_separation_ends_the_path_cleanly():
    formula, rows = "I(Years > 6) ~ Hits + Years", hitters()
    fit = elastic_net(formula, rows, family="binomial", alpha=1)
    assert len(fit.coef_path) < 100
    assert "separate the classes" in " ".join(fit.summary().as_text().split())
    with pytest.warns(PcrplsWarning, match="ends early: at lam = 0 the columns separate"):
        assert len(elastic_net(formula, rows, family="binomial", lam=[0.1, 0, 0.01]).coef_path) == 2
    with pytest.raises(PcrplsError, match="at lam = 0 the columns separate"):
        elastic_net(formula, rows, family="binomial", lam=0)
    with pytest.raises(PcrplsError, match="the unpenalised columns separate"):
        elastic_net(formula, rows, family="binomial", penalty_factor={"Years": 0})


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_an_unpenalised_level_of_zeros_alone_is_refused(family):
    rows = heart().assign(rare=lambda d: (d.chd == 0) & (d.index < 30))
    with pytest.raises(PcrplsError, match="slopes grow without limit"):
        elastic_net("chd ~ age + rare", rows, family=family, penalty_factor={"rare": 0})


@pytest.mark.parametrize(
    ("formula", "keywords", "message"),
    [
        ("I(age > 0) ~ ldl", {"family": "binomial"}, "one class only"),
        (
            "famhist ~ ldl",
            {"family": "binomial", "subset": "famhist == 'Absent'"},
            "it is 'Absent'",
        ),
        ("I(sbp > 217) ~ ldl", {"family": "binomial"}, "in one segment.*There are 1"),
        ("cut(age, 3) ~ ldl", {"family": "binomial"}, "two classes, but .* has 3"),
        ("age ~ ldl", {"family": "binomial"}, "from 0 to 1"),
        ("ldl ~ age", {"family": "poisson"}, "needs counts, but 'ldl' is 5.73 in row 0"),
        ("I(-age) ~ ldl", {"family": "poisson"}, "0 or more"),
        ("I(0 * age) ~ ldl", {"family": "poisson"}, "no row that is used has the count above 0"),
        ("cbind(age, sbp) ~ ldl", {}, "takes one response"),
        ("age ~ 1", {}, "needs a predictor"),
        ("age ~ ldl", {"family": "Gamma"}, "family must be"),
        ("age ~ ldl", {"alpha": 2}, "alpha must be one number from 0"),
        ("age ~ ldl", {"alpha": [0.1, 0.5]}, "alpha must be one number"),
        ("age ~ ldl", {"lam": -1}, "0 or more"),
        ("age ~ .", {"lam": 0, "subset": range(8)}, "no single fit"),
        ("age ~ ldl + sbp", {"penalty_factor": [1]}, "each of the 2 columns"),
        ("age ~ ldl + sbp", {"penalty_factor": [0, 0]}, "no column penalised"),
        ("age ~ ldl + sbp", {"penalty_factor": [1, np.nan]}, "0 or more"),
        ("age ~ ldl + sbp", {"penalty_factor": {"spb": 1}}, "names 'spb'"),
    ],
)
def test_bad_input_is_named(formula, keywords, message):
    with pytest.raises(PcrplsError, match=message):
        elastic_net(formula, heart(), **keywords)


@pytest.mark.parametrize("family", RESPONSES)
def test_a_constant_column_gets_a_slope_of_0(family):
    with pytest.warns(PcrplsWarning, match="'one' is constant"):
        fit = elastic_net("chd ~ age + one", heart().assign(one=0.1), family=family, lam=0.01)
    assert fit.variables == ["age"]


def test_a_constant_response_is_its_own_fit():
    with pytest.warns(PcrplsWarning, match="nothing to explain"):
        fit = elastic_net("y ~ x1 + x2", datasets.load("cement").assign(y=3.0))
    assert fit.params.tolist() == [3, 0, 0]


def test_the_plots_draw_the_fits_own_numbers():
    train, test = heart()[:300], heart()[300:]
    fit = elastic_net("chd ~ .", train, family="binomial", lam=[0.2, 0.05, 0.01])
    lines = {x.get_label(): x for x in fit.plot(ax=Figure().add_subplot(), newdata=test).lines}
    assert_close(lines["Cross-validation"].get_ydata(), fit.cv.deviance.sort_index())
    p = fit.at(lam=0.01).predict(test)
    assert lines["Test"].get_ydata()[0] == pytest.approx(
        -2 * np.log(p.where(test.chd == 1, 1 - p)).mean()
    )
    drawn = [x.get_ydata() for x in fit.plot("path", Figure().add_subplot(), units="data").lines]
    assert any(np.array_equal(y, fit.coef_path["age"]) for y in drawn)


def test_the_command_takes_every_keyword(capsys):
    options = ["--family=binomial", "--alpha=0.9", "--penalty-factor=0,1", "--select=one-se"]
    assert main(["elastic-net", "chd ~ age + ldl", "SAheart", *options]) == 0
    keywords = {"family": "binomial", "alpha": 0.9, "penalty_factor": [0, 1]}
    fit = elastic_net("chd ~ age + ldl", heart(), **keywords).select("one-se")
    assert capsys.readouterr().out.strip() == fit.summary().as_text().strip()


def test_update_and_the_bootstrap_keep_the_penalty():
    keywords = {"family": "binomial", "lam": 0.05, "penalty_factor": {"age": 0}}
    fit = elastic_net("chd ~ age + ldl", heart(), **keywords)
    wider = elastic_net("chd ~ age + ldl + sbp", heart(), **keywords)
    assert fit.update(". ~ . + sbp").params.equals(wider.params)
    rows = pcrpls.RRandom(1).sample(462, 462 * 3, replace=True).reshape(3, 462, order="F")
    refit = elastic_net("chd ~ age + ldl", heart().iloc[rows[2]], **keywords)
    assert_close(fit.bootstrap(3).samples.iloc[2], refit.params)

"""`glm(validation=)` against boot's cv.glm and R's own refits."""

import numpy as np
import pytest

from pcrpls import PcrplsError, compare, datasets, glm, load, ols, save
from tests.support import assert_close, reference

CREDIT = datasets.load("Credit")[:60].eval("high = 1 * (Balance > 400)").eval("others = 9 - Cards")
CALLS = {
    "gaussian": ("Balance ~ Income + Student", "gaussian", None),
    "binomial": ("high ~ Income + Age", "binomial", None),
    "trials": ("cbind(Cards, others) ~ Income + Age", "binomial", None),
    "poisson": ("Cards ~ Income + offset(log(Age))", "poisson", None),
    "Gamma": ("Limit ~ Income + Married", "Gamma", "log"),
}


@pytest.mark.parametrize("name", CALLS)
def test_errors_are_r_s(name):
    (formula, family, link), theirs = CALLS[name], reference("glm_validation")[name]
    fit = glm(formula, CREDIT, family=family, link=link, validation="LOO")
    assert_close(fit.cv.msep, theirs["loo"])
    fit = glm(formula, CREDIT, family=family, link=link, segments=4, segment_type="interleaved")
    assert_close(fit.cv.predictions, theirs["means"])
    assert_close(fit.cv.deviance, theirs["deviance"])


def test_the_folds_are_those_of_every_other_fit():
    keywords = {"validation": "CV", "seed": 3, "weights": "Cards"}
    fits = {f.__name__: f("Balance ~ poly(Income, 2)", CREDIT, **keywords) for f in (ols, glm)}
    assert fits["glm"].cv.segments == fits["ols"].cv.segments
    errors = compare(fits).table.loc[["CV error", "CV std error"]]
    assert_close(errors["glm"], errors["ols"])
    assert "CV deviance" in fits["glm"].summary().as_text()


def test_errors_outlast_the_rows(tmp_path):
    fit = glm("high ~ Income", CREDIT, family="binomial", validation="LOO")
    save(fit, tmp_path / "fit", data=False)
    cv = load(tmp_path / "fit").cv
    assert_close([cv.deviance, cv.se, cv.msep], [fit.cv.deviance, fit.cv.se, fit.cv.msep], 1e-14)


def test_a_mean_outside_the_family_has_infinite_deviance():
    table = {"x": [1, 2, 3, 4, 5, 30.0], "y": [9, 8, 7, 5, 5, 1]}
    fit = glm("y ~ x", table, family="poisson", link="identity", validation="LOO")
    assert fit.cv.deviance == np.inf
    assert np.isfinite(fit.cv.msep)


def test_cv_needs_validation():
    with pytest.raises(PcrplsError, match="needs a validated fit"):
        _ = glm("high ~ Income", CREDIT).cv

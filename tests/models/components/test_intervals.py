"""Prediction intervals: their definition, their exact cases and their coverage."""

import pickle
from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pytest

import pcrpls
from benchmarks.workloads import latent_table
from pcrpls import PcrplsError, ols, pcr, plsr, ridge
from tests.models.components.tables import FIVE_FOLDS, GASOLINE, TEST, TRAIN
from tests.support import assert_close, reference
from validation.simulations import FITTERS, coverage, simulated

METHODS = ["ols", "pcr", "plsr", "cppls", "continuum", "ridge", "lasso", "subsets"]
NEW = latent_table(5, 4, seed=1)


def limits(fit, new=NEW):
    return fit.get_prediction(new).summary_frame()


def test_margins_against_the_definition_worked_in_r():
    found = limits(plsr("octane ~ NIR", TRAIN, ncomp=3, **FIVE_FOLDS), TEST)
    margin = reference("calibration")["limits"]["margin"]
    assert_close(found["obs_ci_upper"] - found["mean"], margin)
    assert_close(found["mean"] - found["obs_ci_lower"], margin)


def test_intervals_are_wider_where_the_validation_flatters():
    raised = reference("calibration")["limits"]["raised"]
    ncomp, fit = np.argmax(raised) + 1, plsr("octane ~ NIR", TRAIN, ncomp=10, **FIVE_FOLDS)
    assert raised[1] == 1 < max(raised)
    plain = type(fit)(replace(fit._state, validation=None)).at(ncomp)
    ratio = limits(fit.at(ncomp), TEST)["mean_se"] / limits(plain, TEST)["mean_se"]
    assert_close(ratio**2, np.full(10, max(raised)))


@pytest.mark.parametrize("weights", [None, np.linspace(1, 5, 20)], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("method", "end"),
    [
        ("pcr", {}),
        ("plsr", {}),
        ("ridge", {"lam": 0}),
        ("lasso", {"lam": 0}),
        ("subsets", {"size": 4}),
    ],
)
def test_a_path_that_ends_at_least_squares_has_its_intervals(method, end, weights):
    data = latent_table(20, 4)
    fit = getattr(pcrpls, method)("y ~ .", data, weights=weights, **end)
    assert_close(limits(fit), limits(ols("y ~ .", data, weights=weights)))


def test_ridge_has_the_standard_errors_of_its_sandwich():
    data = latent_table(20, 4)
    found = limits(ridge("y ~ .", data, lam=7, scale=False))
    x = data.iloc[:, 1:].to_numpy()
    rows, x = NEW.iloc[:, 1:].to_numpy() - x.mean(axis=0), x - x.mean(axis=0)
    leverage = 1 / 20 + ((x @ np.linalg.solve(x.T @ x + 7 * np.eye(4), rows.T)) ** 2).sum(axis=0)
    ratio = (found["mean_ci_upper"] - found["mean"]) / (found["obs_ci_upper"] - found["mean"])
    assert_close(ratio**2, leverage / (1 + leverage))


@pytest.mark.parametrize(
    ("shape", "name", "count"),
    [
        ("tall", "plsr, least CV", 20),
        ("tall", "pcr, least CV", 20),
        ("tall", "ridge", 20),
        ("wide", "plsr, least CV", 20),
        ("wide", "pcr, ncomp=5", 20),
    ],
)
def test_coverage(shape, name, count):
    assert 0.93 <= coverage(FITTERS[name], simulated(shape, count)) <= 0.97


@pytest.mark.parametrize("method", METHODS)
def test_intervals_follow_the_units_and_skip_incomplete_rows(method):
    data, function = latent_table(25, 4), getattr(pcrpls, method)
    new = NEW.assign(x2=[1, np.nan, 3, 4, 5])
    found = limits(function("y ~ .", data), new)
    assert found.isna().all(axis=1).tolist() == [False, True, False, False, False]
    assert_close(limits(function("I(1000 * y) ~ .", data), new), 1000 * found)


def test_each_response_has_its_own_intervals():
    data = latent_table(25, 4)
    both = limits(pcr("cbind(y, x1) ~ x2 + x3 + x4", data, ncomp=2))
    assert_close(both["x1"], limits(pcr("x1 ~ x2 + x3 + x4", data, ncomp=2)))


@pytest.mark.parametrize("method", METHODS)
def test_a_fit_without_its_rows_gives_the_same_answers_at_a_fixed_size(method):
    small, large = (
        getattr(pcrpls, method)("y ~ .", latent_table(rows, 4), validation="LOO")
        for rows in (20, 90)
    )
    for fit in small, large:
        lean = fit._without_rows()
        assert_close(limits(lean), limits(fit), 1e-13)
        assert_close(lean.cv.se, fit.cv.se, 1e-13)
        assert str(lean.summary()) == str(fit.summary())
    sizes = [len(pickle.dumps(fit._without_rows())) for fit in (small, large)]
    assert sizes[1] < sizes[0] + 70 * 8


def test_components_without_rows_serve_every_point():
    fit = plsr("octane ~ NIR", GASOLINE, ncomp=10, validation="LOO")
    lean = fit._without_rows()
    assert len(pickle.dumps(lean)) < 200_000
    for rule in "one-se", "onesigma", "bic":
        ours, whole = lean.select(rule), fit.select(rule)
        assert_close(limits(ours, TEST), limits(whole, TEST), 1e-12)
        assert_close(ours.diagnostics(TEST), whole.diagnostics(TEST), 1e-12)
        assert_close(ours.selectivity_ratio(), whole.selectivity_ratio())
        assert_close(ours.vip(), whole.vip())
    with pytest.raises(PcrplsError, match="needs the training rows"):
        lean.jackknife()


def test_ridge_without_rows_has_intervals_only_where_it_stood():
    lean = ridge("y ~ .", latent_table(90, 4), lam=[1, 5, 25])._without_rows()
    with pytest.raises(PcrplsError, match="Save it standing at this point"):
        limits(lean.at(lam=2))


def partitioned(rows):
    table = latent_table(rows, 4).assign(fold=np.arange(rows) % 5)
    return table, dd.from_pandas(table, npartitions=3)


@pytest.mark.parametrize("options", [{}, {"segments": "fold"}], ids=str)
@pytest.mark.parametrize(
    ("method", "point"), [("plsr", {"ncomp": 2}), ("ridge", {"lam": 3}), ("lasso", {"lam": 3})]
)
def test_partitioned_rows_give_the_same_intervals(method, point, options):
    whole, parts = (
        getattr(pcrpls, method)("y ~ . - fold", data, **point, **options)
        for data in partitioned(100)
    )
    assert_close(limits(parts), limits(whole))
    assert_close(limits(parts._without_rows()), limits(whole))


def test_components_of_partitioned_rows():
    table, lazy = partitioned(2000)
    whole, parts = (plsr("y ~ . - fold", data, ncomp=2) for data in (table, lazy))
    assert_close(parts.vip(), whole.vip())
    assert_close(parts.selectivity_ratio(), whole.selectivity_ratio())
    assert_close(parts.criteria, whole.criteria)
    assert_close(parts.predict(lazy).compute(), whole.fittedvalues)
    ours, theirs = parts.diagnostics(table), whole.diagnostics(table)
    assert_close(ours[["t2", "q", "student_resid"]], theirs[["t2", "q", "student_resid"]])
    assert 0.04 < ours["q_flag"].mean() < 0.06
    assert_close(parts._without_rows().diagnostics(table), ours)


def test_few_partitioned_rows_say_what_they_lack():
    table, lazy = partitioned(40)
    with pytest.raises(PcrplsError, match='fit with validation="CV"'):
        limits(plsr("y ~ . - fold", lazy, ncomp=2))
    whole, parts = (plsr("y ~ .", data, ncomp=2, segments="fold") for data in (table, lazy))
    np.testing.assert_allclose(limits(parts)["mean_se"], limits(whole)["mean_se"], rtol=0.05)
    with pytest.raises(PcrplsError, match='use q_limit="training"'):
        parts.diagnostics(table)
    for needs_rows in parts.jackknife, parts.nested, lambda: parts.select("randomization"):
        with pytest.raises(PcrplsError, match="partitioned data"):
            needs_rows()
    for method, options in (pcrpls.cppls, {}), (plsr, {"method": "nipals"}):
        with pytest.raises(PcrplsError, match="needs all the rows at once"):
            method("y ~ .", lazy, **options)

"""Ordinary input that breaks other tools, and shortcuts against plain refits."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from pcrpls import PcrplsError, PcrplsWarning, lasso, ols, ridge, subsets
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.penalised.glmnet import GlmnetLasso, GlmnetRidge
from pcrpls.methods.penalised.lasso import LassoSolver
from pcrpls.methods.penalised.ridge import RidgeSolver
from pcrpls.methods.subsets.solver import Backward, Exhaustive, Forward
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.segments import interleaved
from tests.linalg.cases import TROUBLES, seeds, troubled
from tests.support import assert_close

METHODS = {
    "ridge": ridge,
    "lasso": lasso,
    "glmnet ridge": partial(ridge, convention="glmnet"),
    "glmnet lasso": partial(lasso, convention="glmnet"),
    "exhaustive": subsets,
    "forward": partial(subsets, search="forward"),
    "backward": partial(subsets, search="backward"),
}
FOLDS = {"segments": 4, "segment_type": "interleaved"}


@pytest.fixture(params=METHODS)
def method(request):
    return METHODS[request.param]


def table(n=24, p=4):
    rng = np.random.default_rng(5)
    x = rng.standard_normal((n, p)) + rng.standard_normal((n, 1))
    data = pd.DataFrame(x, columns=[f"x{j}" for j in range(p)])
    return data.assign(y=x @ np.linspace(2, 0, p) + rng.standard_normal(n))


def assert_same_fit(fit, other, tolerance=1e-9):
    assert_close(fit.fittedvalues, other.fittedvalues, tolerance)
    assert_close(fit.cv.msep, other.cv.msep, tolerance)


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize(
    "kind", [RidgeSolver, LassoSolver, GlmnetRidge, GlmnetLasso, Exhaustive, Forward, Backward]
)
@settings(max_examples=2)
@given(seed=seeds)
def test_merged_folds_equal_plain_refits(kind, trouble, seed):
    sample = troubled(trouble, np.random.default_rng(seed), 32, 5)
    quick = Folds(sample, Scaling(scale=True), interleaved(32, 4))
    solver = kind.on_default_grid(quick.problem) if hasattr(kind, "on_default_grid") else kind(5)
    rss = quick.problem.rss(solver.solve(quick.problem))
    slow = replace(quick, shortcuts=False)
    assert_close(quick.validate(solver, rss).msep, slow.validate(solver, rss).msep, 1e-9)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("value", [0.7, 1])
def test_a_constant_column_gets_slope_0_and_one_warning(method, value, scale):
    with pytest.warns(PcrplsWarning, match="'c' is constant") as caught:
        fit = method("y ~ c + .", table().assign(c=value), scale=scale, **FOLDS)
    assert len(caught) == 1
    assert not fit.coef_path["c"].any()
    assert_same_fit(fit, method("y ~ .", table(), scale=scale, **FOLDS))


@pytest.mark.parametrize(
    ("method", "own"), [(ridge, {"lam": 2}), (lasso, {"lam": 2}), (subsets, {"size": 4})]
)
@pytest.mark.parametrize("folds", [FOLDS, {"validation": "LOO", "scale": False}])
def test_a_level_seen_once_is_left_out_of_its_fold(method, own, folds):
    data = table().assign(g=["rare"] + ["common"] * 23)
    fit = method("y ~ .", data, **own, **folds)
    rest = table().drop(fit.cv.segments[0])
    without = method("y ~ .", rest, scale=folds.get("scale", True), **own)
    assert_close(fit.cv.predictions.iloc[0, -1], without.predict(data[:1]), 1e-10)


def test_dependent_columns_end_at_least_squares(method):
    data = table().assign(twin=lambda d: d.x0, total=lambda d: d.x1 + d.x2)
    fit = method("y ~ .", data, **FOLDS)
    end = fit.at(lam=0) if hasattr(fit, "lam") else fit.at(fit.coef_path.index[-1])
    assert end.df_model == 4
    assert_close(end.fittedvalues, ols("y ~ .", table()).fittedvalues, 1e-10)
    assert np.abs(fit.coef_path.to_numpy()).max() < 10


def test_a_constant_response_gives_the_intercept_alone(method):
    with pytest.warns(PcrplsWarning, match="nothing to explain"):
        fit = method("y ~ .", table().assign(y=0.7))
    assert fit.params.tolist() == [0.7, 0, 0, 0, 0]
    assert np.isfinite(fit.criteria.to_numpy()).all()
    assert "NA" not in str(fit.summary())


def test_a_response_orthogonal_to_x_gives_the_intercept_alone(method):
    data = table().assign(y=ols("y ~ .", table()).resid + 3)
    assert_close(method("y ~ .", data).params, [3, 0, 0, 0, 0], 1e-13)


def test_offsets_and_units_change_nothing(method):
    data = table().round(3) * 1000 // 1
    fit, x = method("y ~ .", data, **FOLDS), data.drop(columns="y")
    for changed in x + 1e9, x * np.logspace(-8, 8, 4):
        assert_same_fit(method("y ~ .", changed.assign(y=data["y"]), **FOLDS), fit)
    # glmnet's grid for ridge does not follow the units of unscaled columns.
    for scale in [True] if method is METHODS["glmnet ridge"] else [True, False]:
        small, usual = (method("y ~ .", d, scale=scale, **FOLDS) for d in (data * 1e-9, data))
        assert_close(small.coef(), usual.coef(), 1e-9)


@pytest.mark.parametrize("method", [ridge, lasso])
def test_unscaled_columns_from_tiny_to_huge_are_solved_accurately(method):
    data = table() * [*np.logspace(-8, 8, 4), 1]
    expected = ols("y ~ .", table()).coef() / np.logspace(-8, 8, 4)
    np.testing.assert_allclose(method("y ~ .", data, lam=0, scale=False).coef(), expected, 1e-10)


@pytest.mark.parametrize(("n", "p"), [(2, 1), (3, 1), (3, 2), (7, 4)])
@pytest.mark.parametrize("validation", [None, "CV", "LOO"])
def test_tiny_tables_have_the_usual_shapes(method, n, p, validation):
    fit = method("y ~ .", table(n, p), validation=validation)
    assert (fit.params.shape, fit.resid.shape) == ((p + 1,), (n,))
    assert np.isfinite(fit.coef_path.to_numpy()).all()
    assert validation is None or np.isfinite(fit.cv.msep).all()
    assert "Coefficients" in str(fit.summary())


@pytest.mark.parametrize("method", [ridge, lasso])
def test_a_tiny_lam_on_wide_data_interpolates(method):
    data = table(8, 20)
    fit = method("y ~ .", data, lam=[1e-13, 0], validation="LOO")
    assert_close(fit.fittedvalues, data["y"], 1e-10)
    assert_close(*fit.coef_path.to_numpy(), 1e-10)
    assert_close(*fit.cv.msep, 1e-10)


def test_weights_count_at_mean_1_and_zero_drops_a_row(method):
    w = np.tile([1, 2, 5], 8) * (np.arange(24) < 20)
    fit = method("y ~ .", table(), weights=1000 * w, **FOLDS)
    other = method("y ~ .", table()[:20], weights=w[:20], **FOLDS)
    assert_close(fit.coef_path, other.coef_path, 1e-10)
    assert_close(fit.cv.msep, other.cv.msep, 1e-10)


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (table().assign(x1=np.where(np.arange(24) == 3, np.inf, 1)), {}, "x1.*3"),
        (table().assign(x1=np.nan), {}, "row"),
        (table(), {"weights": -np.ones(24)}, "weight"),
        (table().assign(y="a"), {}, "y"),
    ],
)
def test_bad_data_is_refused(method, data, keywords, message):
    with pytest.raises(PcrplsError, match=message):
        method("y ~ .", data, **keywords)


def test_new_data_in_any_order_with_gaps_and_unseen_levels(method):
    data = table().assign(g=list("abc") * 8)
    fit = method("y ~ .", data)
    new = data.iloc[[5, 2], ::-1]
    assert_close(fit.predict(new), fit.fittedvalues[[5, 2]], 1e-12)
    assert fit.predict(new.assign(x3=[np.nan, 1])).isna().tolist() == [True, False]
    with pytest.raises(PcrplsError, match="'z'"):
        fit.predict(new.assign(g="z"))


def test_a_fit_moves_and_prints_without_its_rows(method):
    fit = method("y ~ .", table(), **FOLDS)
    state = replace(fit._state, source=replace(fit._state.source, frame=None), problem=None)
    bare = type(fit)(pickle.loads(pickle.dumps(state))).select("min")
    assert str(bare.summary()) == str(fit.summary())
    where = {"lam": 0.123} if hasattr(fit, "lam") else {"size": 1}
    assert bare.at(**where).predict(table()).equals(fit.at(**where).predict(table()))

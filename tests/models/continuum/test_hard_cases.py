"""Ordinary input that breaks other tools, for both forms of `continuum`."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, PcrplsWarning, continuum, ols
from tests.support import assert_close

GAMMAS = [0, 0.05, 0.5, 1, 3, np.inf]


@pytest.fixture(params=[{"gamma": GAMMAS}, {"delta": [0, 0.5, 20, np.inf]}], ids=["gamma", "delta"])
def fit(request):
    return partial(continuum, "y ~ .", **request.param)


@pytest.fixture
def table():
    rng = np.random.default_rng(4)
    x = pd.DataFrame(rng.normal(size=(24, 3)) @ rng.normal(size=(3, 3)), columns=[*"abc"])
    # Multiples of 1/1024 can be shifted by 1e9 without rounding.
    return (x.assign(y=x.a - x.b + rng.normal(size=24)) * 1024).round() / 1024


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("value", [0.7, 1.0])
def test_a_constant_column(fit, table, value, scale):
    with pytest.warns(PcrplsWarning, match="'k' is constant") as warned:
        ours = fit(table.assign(k=value), scale=scale)
    without = fit(table, scale=scale)
    assert len(warned) == 1
    assert (ours.coef_path.k == 0).all()
    assert_close(ours.coef_path.drop(columns="k"), without.coef_path)
    assert_close(ours.cv.msep, without.cv.msep)


def test_only_constant_columns(fit, table):
    with pytest.warns(PcrplsWarning, match="constant"):
        ours = fit(table[["y"]].assign(k=0.7))
    assert_close(ours.params, [table.y.mean(), 0])
    assert ours.ncomp == 0
    assert "nan" not in str(ours.summary()).lower()


@pytest.mark.parametrize("scale", [False, True])
def test_a_level_seen_in_one_row(fit, table, scale):
    ours = fit(table.assign(g=["rare"] + ["usual"] * 23), scale=scale, validation="LOO")
    coef = fit(table[1:], scale=scale).coef_path
    expected = (coef @ [1, *table.iloc[0, :3]])[~fit(table)._state.solver.mean_only]
    assert np.isfinite(ours.cv.msep).all()
    assert_close(ours.cv.predictions.iloc[0].loc[expected.index], expected)


def test_dependent_columns_stop_at_the_rank(table):
    table = table.assign(copy=table.a, total=table.a + table.b)
    default = continuum("y ~ .", table, gamma=GAMMAS)
    with pytest.warns(PcrplsWarning, match="above the rank"):
        beyond = continuum("y ~ .", table, gamma=0.5, ncomp=5)
    assert default.coef_path.index[-1][1] == beyond.ncomp == 3
    assert_close(beyond.fittedvalues, ols("y ~ a + b + c", table).fittedvalues)
    assert_close(default.coef_path["copy"], default.coef_path.a)


def test_a_constant_response(fit, table):
    with pytest.warns(PcrplsWarning, match="response 'y' is constant"):
        ours = fit(table.assign(y=0.7))
    assert (ours.coef_path == [0.7, 0, 0, 0]).all(axis=None)
    assert not np.isnan([ours.gamma, ours.delta]).any()
    assert "nan" not in str(ours.summary()).lower()


def test_a_response_orthogonal_to_the_predictors(fit, table):
    ours = fit(table.assign(y=ols("y ~ .", table).resid + 2))
    assert_close(ours.coef_path, np.tile([2, 0, 0, 0], (len(ours.coef_path), 1)), 1e-14)


@pytest.mark.parametrize("gamma", GAMMAS[:-1])
def test_a_factorial_design_is_least_squares_after_one_factor(gamma):
    design = pd.MultiIndex.from_product([[-1, 1]] * 3, names=[*"abc"]).to_frame(index=False)
    design["y"] = [3, 1, 4, 1, 5, 9, 2, 6]
    path = continuum("y ~ .", design, gamma=gamma, ncomp=3).coef_path
    assert_close(path[1:], np.tile(ols("y ~ .", design).params, (3, 1)), 1e-13)


def test_a_huge_offset(fit, table):
    ours, plain = fit(table + 1e9), fit(table)
    assert_close(ours.coef_path[[*"abc"]], plain.coef_path[[*"abc"]])
    assert_close(ours.cv.msep, plain.cv.msep, 1e-6)


@pytest.mark.parametrize("unit", [1e-9, 1e9, 1e-60, 1e60])
def test_other_units(table, unit):
    ours, plain = continuum("y ~ .", table * unit), continuum("y ~ .", table)
    assert_close(ours.coef_path[[*"abc"]], plain.coef_path[[*"abc"]])
    assert (ours.gamma, ours.ncomp) == (plain.gamma, plain.ncomp)


def test_columns_of_very_different_sizes_when_scaled(fit, table):
    sizes = [1e-8, 1, 1e8, 1]
    ours, plain = fit(table * sizes, scale=True), fit(table, scale=True)
    assert_close(ours.coef_path * [1, *sizes[:3]], plain.coef_path)
    assert_close(ours.cv.msep, plain.cv.msep)


@pytest.mark.parametrize("columns", [["a"], ["a", "b", "c"]])
@pytest.mark.parametrize("rows", [2, 3, 7])
def test_few_rows_or_one_predictor(fit, table, rows, columns):
    ours = fit(table[:rows][["y", *columns]])
    assert ours.params.shape == (1 + len(columns),)
    assert len(ours.cv.segments) == rows
    assert np.isfinite(ours.cv.msep).all()
    assert "nan" not in str(ours.summary()).lower()


@pytest.mark.parametrize(
    "point",
    [{"gamma": 0, "ncomp": 1}, {"gamma": 1e-13, "ncomp": 1}, {"delta": 0}, {"delta": 1e-13}],
)
def test_wide_data_near_zero_gives_the_least_norm(point):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(8, 20)), rng.normal(size=8)
    ours = continuum("y ~ .", pd.DataFrame(x).add_prefix("x").assign(y=y), **point)
    assert_close(ours.coef(), np.linalg.pinv(x - x.mean(axis=0), rcond=1e-10) @ y)


def test_unusable_data_is_refused_by_name(fit, table):
    with pytest.raises(PcrplsError, match=r"'b'.*\b5\b"):
        fit(table.assign(b=table.b.mask(table.index == 5, np.inf)))
    with pytest.raises(PcrplsError, match="row"):
        fit(table.assign(y=np.nan))
    with pytest.raises(PcrplsError, match="negative"):
        fit(table, weights=table.a)
    with pytest.raises(PcrplsError, match="'y'"):
        fit(table.assign(y=["low", "high"] * 12))


def test_columns_too_uneven_to_square_are_refused(fit, table):
    with pytest.raises(PcrplsError, match="Use scale=True"):
        fit(table * [1e-50, 1, 1e50, 1])


def test_new_data(fit, table):
    table = table.assign(g=[*"uvw"] * 8)
    ours = fit(table)
    assert_close(ours.predict(table.iloc[[4], ::-1]), ours.fittedvalues[4])
    gaps = ours.predict(table.assign(a=table.a.mask(table.index == 2)))
    assert_close(gaps, ours.fittedvalues.mask(table.index == 2))
    with pytest.raises(PcrplsError, match="'z'"):
        ours.predict(table.assign(g="z"))

"""`continuum` as users call it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar

from pcrpls import Continuum, PcrplsError, continuum, datasets, ols, pcr, plsr
from tests.support import assert_close

GAMMAS = [0, 0.05, 0.5, 1, 3, np.inf]


@pytest.fixture(scope="module")
def cement():
    return datasets.load("cement")


@pytest.fixture(scope="module")
def surface():
    return continuum("Salary ~ .", datasets.load("Hitters"), scale=True, seed=2)


def stone_index(cement, delta):
    x = cement.drop(columns="y")
    unit = ((x - x.mean()) / (x.std() * 12**0.5)).assign(y=cement.y)
    fit = continuum("y ~ .", unit, delta=delta, validation="LOO")
    return 1 - fit.cv.msep / (cement.y.var() * 13 / 12)


def test_the_cement_index_along_delta(cement):
    index = stone_index(cement, [0.001, 0.01, 0.05, 0.1, 0.5, 1, 10])
    assert index.round(4).tolist() == [0.9686, 0.9710, 0.9692, 0.9660, 0.9535, 0.9483, 0.9379]
    assert round(stone_index(cement, 0).iloc[0], 5) == 0.96538


def test_the_best_delta_for_cement(cement):
    best = minimize_scalar(
        lambda delta: -stone_index(cement, delta).iloc[0],
        bounds=(0.005, 0.02),
        options={"xatol": 1e-6},
    )
    assert (round(best.x, 4), round(-best.fun, 5)) == (0.0118, 0.97098)


def test_the_surface_passes_through_least_squares_pls_and_pcr(surface):
    call = {"data": datasets.load("Hitters"), "scale": True, "validation": "CV", "seed": 2}
    assert surface.cv.rmsep.loc[np.inf].round(1).tolist()[:4] == [452.0, 351.9, 353.2, 355.0]
    for gamma, peer in [(1.0, plsr("Salary ~ .", **call)), (np.inf, pcr("Salary ~ .", **call))]:
        assert_close(surface.cv.rmsep.loc[gamma], peer.cv.rmsep)
        assert_close(surface.cv.adjusted_rmsep.loc[gamma], peer.cv.adjusted_rmsep)
        assert_close(surface.coef_path.loc[gamma], peer.coef_path)
        assert_close(surface.at(gamma=gamma).explained_variance, peer.explained_variance)
    least_squares = ols("Salary ~ .", **call)
    assert_close(surface.at(gamma=0, ncomp=1).params, least_squares.params)
    assert_close(surface.cv.rmsep.loc[0.0, 1], least_squares.cv.rmsep)


def test_at_gamma_one_the_calibration_tools_are_those_of_pls(surface):
    ours = surface.at(gamma=1, ncomp=3)
    pls = plsr("Salary ~ .", datasets.load("Hitters"), scale=True, validation="CV", seed=2).at(3)
    assert_close(ours.loading_weights, pls.loading_weights)
    assert_close(ours.vip(), pls.vip())
    assert_close(ours.jackknife(), pls.jackknife())
    assert_close(ours.diagnostics(), pls.diagnostics())


def test_wide_data_at_gamma_one_gives_the_pls_vignette():
    gasoline = datasets.load("gasoline")
    fit = continuum("octane ~ NIR", gasoline[:50], gamma=1, ncomp=4, validation="LOO")
    assert fit.cv.rmsep.round(4).tolist()[2:] == [0.2966, 0.2524, 0.2476]
    assert fit.rmsep(gasoline[50:]).round(4).tolist() == [1.5369, 1.1696, 0.2445, 0.2341, 0.3287]


def test_with_nothing_given_it_stands_at_the_least_error_of_the_surface(surface):
    assert (surface.gamma, surface.ncomp) == surface.cv.rmsep.idxmin()
    assert len(surface.cv.segments) == 10


def test_one_value_is_kept_and_the_other_is_validated(cement):
    by_ncomp, by_gamma = continuum("y ~ .", cement, ncomp=2), continuum("y ~ .", cement, gamma=2)
    assert by_ncomp.ncomp == 2
    assert by_ncomp.gamma == by_ncomp.cv.rmsep.xs(2, level="ncomp").idxmin()
    assert (2, by_gamma.ncomp) == by_gamma.cv.rmsep.idxmin()


def test_one_point_is_not_validated(cement):
    for fit in continuum("y ~ .", cement, gamma=0.5, ncomp=2), continuum("y ~ .", cement, delta=3):
        with pytest.raises(PcrplsError, match="needs a validated fit"):
            fit.select("min")


def test_moving_along_the_path_equals_fitting_there(surface):
    moved = surface.at(gamma=0.5, ncomp=2)
    direct = Continuum("Salary ~ .", datasets.load("Hitters")).fit(gamma=0.5, ncomp=2, scale=True)
    assert (moved.gamma, moved.ncomp, moved.at(3).gamma) == (0.5, 2, 0.5)
    assert moved.delta == pytest.approx(direct.delta)
    assert_close(moved.params, direct.params)
    assert_close(moved.scores.iloc[:, :2], direct.scores)
    with pytest.raises(PcrplsError, match="not on this fit's path"):
        surface.at(gamma=0.123)
    with pytest.raises(
        PcrplsError, match=r"delta=1\.5 is not on this fit's path, which has 1, 2\."
    ):
        continuum("y ~ .", datasets.load("cement"), delta=[1, 2]).at(delta=1.5)


@pytest.mark.parametrize("rule", ["onesigma", "one-se", "randomization"])
def test_rules_for_a_simpler_fit_keep_the_best_gamma(surface, rule):
    simpler = surface.select(rule)
    assert simpler.gamma == surface.gamma
    assert simpler.ncomp <= surface.ncomp


def test_along_delta_the_simpler_fit_is_the_one_nearer_pcr(cement):
    fit = continuum("y ~ .", cement, delta=[-1e5, np.inf, 0, 1, 30, 300], validation="LOO")
    assert fit.cv.msep.index.tolist() == [0, 1, 30, 300, np.inf, -1e5]
    assert fit.select("one-se").gamma > fit.gamma


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("gamma", GAMMAS)
def test_fitting_by_the_reported_delta_gives_the_fit_back(cement, gamma, scale):
    fit = continuum("y ~ .", cement, gamma=gamma, ncomp=1, scale=scale)
    back = continuum("y ~ .", cement, delta=fit.delta, scale=scale)
    assert (back.gamma, back.delta, back.ncomp) == (pytest.approx(gamma), fit.delta, 1)
    assert_close(back.params, fit.params)


@pytest.mark.parametrize("path", [{"gamma": GAMMAS, "ncomp": 3}, {"delta": [0, 2, np.inf]}])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("shape", [(40, 4), (12, 30)])
def test_validation_equals_refitting_each_fold(shape, scale, path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=shape)).add_prefix("x")
    table = table.assign(y=table.x0 + rng.normal(size=len(table)), w=rng.uniform(1, 3, len(table)))
    call = {"scale": scale, "weights": "w", **path}
    fit = continuum("y ~ .", table, segments=4, **call)
    for rows in fit.cv.segments:
        coef = continuum("y ~ .", table.drop(index=rows), **call).coef_path
        expected = np.c_[np.ones(len(rows)), table.iloc[rows, :-2]] @ coef.T
        fitted = ~fit._state.solver.mean_only
        assert_close(fit.cv.predictions.iloc[rows, fitted], expected.loc[:, fitted])


def test_whole_weights_act_as_repeated_rows(cement):
    counts = np.arange(13) % 3
    weighted = continuum("y ~ .", cement, weights=counts, gamma=0.3, ncomp=2)
    repeated = continuum("y ~ .", cement.loc[cement.index.repeat(counts)], gamma=0.3, ncomp=2)
    assert_close(weighted.params, repeated.params)


def test_the_summary_shows_the_surface_and_its_landmarks(surface):
    page = surface.summary(full=True)
    table = page.tables[1].to_frame()
    assert_close(table.iloc[:, :19], surface.cv.rmsep.unstack().iloc[:, 1:])
    marks = surface.at(gamma=0.5).summary().tables[1].to_frame().iloc[:, -1]
    expected = {"0": "least squares", "0.5": "<- chosen", "1": "PLS", "inf": "PCR"}
    assert marks[marks != ""].to_dict() == expected


def test_the_default_path_says_where_it_stops_short():
    fit = continuum("octane ~ NIR", datasets.load("gasoline"), gamma=[0.5, 2], segments=2)
    assert fit.coef_path.index[-1] == (2, 20)
    assert "The path ends at 20 of 29 factors. Give ncomp to go further." in fit.summary().notes


@pytest.mark.parametrize("path", [{}, {"delta": [0.1, 5]}])
def test_a_fit_pickles_and_needs_no_rows_to_predict_or_print(cement, path):
    fit = continuum("y ~ .", cement, **path)
    bare = pickle.loads(pickle.dumps(fit._without_rows()))
    assert_close(bare.predict(cement), fit.fittedvalues)
    assert str(bare.summary()) == str(fit.summary())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"gamma": -1}, "gamma must be 0 or more, not -1"),
        ({"gamma": [1, -np.inf]}, "gamma must be 0 or more"),
        ({"gamma": np.nan}, "gamma must hold numbers"),
        ({"gamma": "0.5"}, "gamma must hold numbers"),
        ({"gamma": True}, "gamma must hold numbers"),
        ({"gamma": []}, "one number, or a flat list"),
        ({"gamma": [[0, 1]]}, "one number, or a flat list"),
        ({"gamma": np.arange(20_000)}, "at most 10000"),
        ({"delta": -1}, "delta=-1 belongs to no gamma"),
        ({"delta": 1, "gamma": 1}, "gamma or delta, not both"),
        ({"delta": 1, "ncomp": 2}, "delta gives one factor"),
        ({"ncomp": 1.5}, "ncomp must be a whole number"),
    ],
)
def test_bad_tuning_values_are_refused(cement, keywords, message):
    with pytest.raises(PcrplsError, match=message):
        continuum("y ~ .", cement, **keywords)


def test_several_responses_are_refused(cement):
    with pytest.raises(PcrplsError, match="takes one response"):
        continuum("cbind(y, x1) ~ .", cement)


@pytest.mark.parametrize("where", [{"gamma": None}, {"gamma": "a"}, {"ncomp": [1, 2]}])
def test_at_takes_one_number(surface, where):
    with pytest.raises(PcrplsError, match="takes one number"):
        surface.at(**where)

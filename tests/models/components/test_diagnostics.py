"""Leverage, T^2, Q and their limits; VIP and the selectivity ratio."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from benchmarks.workloads import latent_table
from pcrpls import PcrplsError, continuum, cppls, ols, pcr, plsr
from tests.models.components.tables import FIVE_FOLDS, HOLED_OIL, OIL, TEST, TRAIN
from tests.support import assert_close, reference
from validation.simulations import FITTERS, false_alarms, simulated

R, LIMITS = reference("calibration")["diagnostics"], reference("calibration")["limits"]


@pytest.fixture(scope="module")
def fit():
    return plsr("octane ~ NIR", TRAIN, ncomp=6, **FIVE_FOLDS).at(3)


def test_training_rows_against_r(fit):
    table = fit.diagnostics()
    for name in "leverage", "t2", "q":
        assert_close(table[name], R[name])
    assert_close(table["student_resid"], R["student"])
    assert_close(table["q_limit"].iloc[0], LIMITS["q_training"])
    assert_close(table["t2_limit"].iloc[0], LIMITS["t2_training"])
    assert table["q_flag"].tolist() == [q > LIMITS["q_training"] for q in R["q"]]


def test_new_rows_against_r(fit):
    table = fit.diagnostics(TEST)
    assert table.index.equals(TEST.index)
    assert_close(table["t2"], R["new_t2"])
    assert_close(table["q"], R["new_q"])
    assert_close(table["q_limit"].iloc[0], LIMITS["q_cv"])
    assert_close(table["t2_limit"].iloc[0], LIMITS["t2_new"])
    errors = TEST["octane"] - fit.predict(TEST)
    assert_close(table["student_resid"] / table["resid_limit"], errors / LIMITS["margin"])


def test_importance_against_r(fit):
    assert_close(fit.vip(), R["vip"])
    assert_close(fit.selectivity_ratio(), R["selectivity"])


def test_simpls_with_one_response_has_the_same_importance_and_flags(fit):
    simpls = plsr("octane ~ NIR", TRAIN, ncomp=3, method="simpls", **FIVE_FOLDS)
    assert_close(simpls.vip(), R["vip"])
    assert_close(simpls.diagnostics(TEST), fit.diagnostics(TEST))


def test_false_alarms():
    tall, wide = (false_alarms(FITTERS["plsr, ncomp=5"], simulated(s, 8)) for s in ("tall", "wide"))
    assert tall.between(0.03, 0.09).all()
    assert wide["new: Q, CV limit"] < 0.08
    assert wide["new: Q, training limit"] > 2 * 0.05


def test_each_kind_of_outlier_raises_its_own_flag(fit):
    rows = TRAIN.mean().to_frame().T.loc[[0, 0, 0, 0]].reset_index(drop=True)
    rows.iloc[1, 1:] += 6 * fit.scores["Comp 1"].std() * fit.loadings["Comp 1"].to_numpy()
    rows.iloc[2, 1:] += 0.02 * (-1) ** np.arange(401)
    rows["octane"] = fit.predict(rows) + np.array([0, 0, 0, 2])
    flags = fit.diagnostics(rows)[["t2_flag", "q_flag", "resid_flag"]]
    assert_close(flags, np.eye(4, 3, -1))


def test_new_rows_need_no_response_and_may_be_incomplete(fit):
    new = TEST.drop(columns="octane")
    new.iloc[1, 5] = np.nan
    table = fit.diagnostics(new)
    assert table["student_resid"].isna().all()
    assert table[["leverage", "t2", "q"]].isna().sum().tolist() == [1, 1, 1]
    assert table["flag"].iloc[1]


def test_at_full_rank_it_is_least_squares_and_nothing_is_off_the_components():
    data = latent_table(30, 4).assign(w=np.linspace(0.5, 3, 30))
    data.loc[3, "x2"] = np.nan
    call = {"formula": "y ~ .", "data": data, "weights": "w", "na_action": "exclude"}
    table = pcr(**call, scale=True).diagnostics()
    assert_close(table["leverage"], ols(**call).leverage)
    assert table["q"].isna().sum() == 1
    assert not table["q_flag"].any()


@given(st.sampled_from([pcr, plsr, cppls]), st.integers(1, 4), st.booleans(), st.integers(0, 99))
def test_laws(method, ncomp, scale, seed):
    fit = method("cbind(y, x1) ~ .", latent_table(15, 7, seed), ncomp=ncomp, scale=scale)
    table = fit.diagnostics()
    assert_close(table["leverage"].sum(), ncomp + 1)
    assert_close(table["q"].sum(), fit._state.x_ss * (1 - fit.explained_variance.sum() / 100))
    assert_close((fit.vip() ** 2).mean(), 1)


def test_continuum_at_gamma_1_has_the_diagnostics_of_pls(fit):
    surface = continuum("octane ~ NIR", TRAIN, gamma=[0.5, 1], ncomp=4, **FIVE_FOLDS)
    for whole in surface, surface._without_rows():
        ours, theirs = whole.at(gamma=1, ncomp=3).diagnostics(TEST), fit.diagnostics(TEST)
        for name in "t2", "q", "q_limit":
            assert_close(ours[name], theirs[name])


def test_rows_with_missing_cells_are_judged_too():
    fit = plsr("yellow ~ chemical", HOLED_OIL, ncomp=2, method="nipals", scale=True)
    own, again = fit.diagnostics(), fit.diagnostics(HOLED_OIL)
    assert np.isfinite(own.to_numpy(float)).all()
    assert_close(again[["t2", "q"]], own[["t2", "q"]])


def test_no_components():
    fit = plsr("yellow ~ chemical", OIL, ncomp=2).at(0)
    assert not fit.diagnostics()["t2_flag"].any()
    with pytest.raises(PcrplsError, match="explains nothing"):
        fit.vip()


@pytest.mark.parametrize("options", [{"alpha": 5}, {"alpha": "5%"}, {"q_limit": "box"}])
def test_bad_settings(fit, options):
    with pytest.raises(PcrplsError, match=f"{next(iter(options))} must"):
        fit.diagnostics(**options)


def test_extreme_is_the_flag_at_a_level_shared_by_the_rows(fit):
    for rows, count in (None, 50), (TEST, 10):
        table = fit.diagnostics(rows)
        assert table["extreme"].equals(fit.diagnostics(rows, alpha=0.05 / count)["flag"])
        assert table["extreme"].sum() < table["flag"].sum()


def test_clean_sets_seldom_have_an_extreme_row():
    tables = [plsr("y ~ .", latent_table(100, 20, s), ncomp=3).diagnostics() for s in range(30)]
    assert all(table["flag"].any() for table in tables)
    assert sum(table["extreme"].any() for table in tables) <= 9

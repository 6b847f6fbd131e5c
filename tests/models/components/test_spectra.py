"""msc, snv and savgol in the formula of a fit."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.signal import savgol_filter

from pcrpls import PcrplsError, model_matrix, plsr
from tests.models.components.tables import FIVE_FOLDS, TEST, TRAIN
from tests.support import assert_close, reference

R = reference("calibration")["preprocessing"]
SPECTRA = TRAIN.iloc[:, 1:].to_numpy()


def applied(expression, spectra=SPECTRA):
    return model_matrix(f"~ 0 + {expression}", {"x": spectra}).to_numpy()


def test_msc_learns_in_every_fold_as_crossval_does():
    fit = plsr("octane ~ msc(NIR)", TRAIN, ncomp=5, **FIVE_FOLDS)
    assert_close([fit.cv.rmsep, fit.cv.adjusted_rmsep], R["msc_cv"])
    assert_close(fit.jackknife()["std err"], R["msc_jackknife"])
    assert_close(fit.predict(TEST), R["msc_test"])
    assert_close(fit.predict(TEST[:1]), R["msc_test"][0])


def test_msc_with_a_given_reference_is_what_r_validates():
    env = {"mean_spectrum": SPECTRA.mean(axis=0)}
    fit = plsr("octane ~ msc(NIR, mean_spectrum)", TRAIN, ncomp=5, env=env, **FIVE_FOLDS)
    assert_close([fit.cv.rmsep, fit.cv.adjusted_rmsep], R["msc_once"])


def test_snv():
    assert_close(plsr("octane ~ snv(NIR)", TRAIN, ncomp=5).predict(TEST), R["snv_test"])


@pytest.mark.parametrize("settings", [(5, 2, 0), (11, 2, 1), (15, 3, 2), (401, 2, 0), (1, 0, 0)])
def test_savgol_is_scipys(settings):
    assert_close(
        applied("savgol(x, {}, {}, {})".format(*settings)), savgol_filter(SPECTRA, *settings)
    )


@pytest.mark.parametrize("nest", ["savgol(msc(NIR), 7, 2, 1)", "msc(savgol(snv(NIR), 7))"])
def test_nested_steps_are_learned_from_the_training_rows_of_each_fold(nest):
    fit = plsr(f"octane ~ {nest}", TRAIN, ncomp=3, **FIVE_FOLDS)
    rows = fit.cv.segments[2]
    fold = plsr(f"octane ~ {nest}", TRAIN.drop(rows), ncomp=3)
    assert_close(fit.cv.predictions[3].iloc[rows], fold.predict(TRAIN.iloc[rows]))


@given(st.sampled_from(["msc", "snv"]), st.floats(0.1, 10), st.floats(-5, 5))
def test_offset_and_gain_are_removed(step, gain, offset):
    data = {"y": TRAIN["octane"].to_numpy()[:12], "x": SPECTRA[:12, ::20]}
    fit = plsr(f"y ~ {step}(x)", data, ncomp=2)
    assert_close(fit.predict({"x": offset + gain * data["x"]}), fit.fittedvalues)


@pytest.mark.parametrize("step", ["msc(x)", "snv(x)", "savgol(x, 5)"])
def test_an_incomplete_spectrum_costs_only_its_own_row(step):
    y, x = TRAIN["octane"].to_numpy(), SPECTRA.copy()
    x[4, 100] = np.nan
    fit = plsr(f"y ~ {step}", {"y": y, "x": x}, ncomp=2, segments=3)
    rest = plsr(f"y ~ {step}", {"y": np.delete(y, 4), "x": np.delete(x, 4, 0)}, ncomp=2, segments=3)
    assert_close(fit.cv.rmsep, rest.cv.rmsep)
    assert np.flatnonzero(fit.predict({"x": x}).isna()).tolist() == [4]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("savgol(x, 10)", "must be odd, to have a centre. Use 9 or 11"),
        ("savgol(x, 403)", "longer than the 401 columns. Shorten it"),
        ("savgol(x, 5, 5)", "order, with a window of 5"),
        ("savgol(x, 5, 2, 3)", "deriv, with order 2"),
        ("savgol(x, 5.5)", "window"),
        ("msc(x, c(1, 2))", "401"),
        ("snv(0 * x)", "the spectrum is flat"),
    ],
)
def test_bad_settings(expression, message):
    with pytest.raises(PcrplsError, match=message):
        applied(expression)


@pytest.mark.parametrize("step", ["{}", "msc({})", "snv({})", "savgol({}, 5)"])
def test_new_spectra_of_another_length(step):
    fit = plsr(f"y ~ {step.format('x')}", {"y": TRAIN["octane"].to_numpy(), "x": SPECTRA}, ncomp=2)
    with pytest.raises(PcrplsError, match=r"(?s)(?=.*400)(?=.*401)"):
        fit.predict({"x": SPECTRA[:, :400]})
    fit = plsr(f"octane ~ {step.format('NIR')}", TRAIN, ncomp=2)
    with pytest.raises(PcrplsError, match="400 columns in the new data, but had 401"):
        fit.predict(TEST.iloc[:, :-1])

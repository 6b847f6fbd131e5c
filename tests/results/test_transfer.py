"""Transfer to another instrument, against the definitions and on a simulated instrument."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression

import pcrpls
from pcrpls import PcrplsError, plsr

AXIS = np.arange(1000, 1120, 2)
NAMES, FORMULA = [str(place) for place in AXIS], "y ~ savgol(., 5, 2, 1)"


def instruments(count=260):
    """The second instrument is shifted along the axis, has another gain, and adds a curve."""
    rng = np.random.default_rng(0)
    amounts, index = rng.normal(size=(count, 3)), pd.Index([f"S{k}" for k in range(count)])
    y = 10 + amounts[:, 0] + rng.normal(size=count) / 50
    for shift, gain, curve in (0, 1, 0), (2, 1.2, 1):
        peaks = np.exp(-(((AXIS + shift - np.array([[1030], [1050], [1090]])) / 15) ** 2))
        x = gain * amounts @ peaks + curve * np.sin(AXIS / 9) + rng.normal(size=(count, 60)) / 200
        yield pd.DataFrame(x, index, NAMES).assign(y=y)


OLD, NEW = instruments()
STANDARDS, ORIGINAL, TEST = NEW[40:60], OLD[40:60], NEW[60:]
FIT = plsr(FORMULA, OLD[:40], ncomp=4).at(3)
METHODS = {"bias": {}, "slope": {}, "direct": {"original": ORIGINAL}}


def moved(method, fit=FIT, standards=STANDARDS):
    original = {"original": ORIGINAL.loc[standards.index]} if method == "direct" else {}
    return fit.transfer(standards, method=method, **original)


def test_bias_and_slope_follow_their_definitions():
    found, before = FIT.predict(STANDARDS), FIT.predict(TEST)
    assert_allclose(moved("bias").predict(TEST), before + (STANDARDS.y - found).mean())
    slope, level = np.polyfit(found, STANDARDS.y, 1)
    assert_allclose(moved("slope").predict(TEST), level + slope * before)
    assert_allclose(moved("slope").coef(), slope * FIT.coef())
    assert_allclose(moved("slope").params.iloc[0], level + slope * FIT.params.iloc[0])
    assert moved("slope").fittedvalues.equals(FIT.fittedvalues)


@pytest.mark.parametrize("formula", [FORMULA, "y ~ .", "y ~ msc(band(., 1010, 1100))"])
def test_direct_is_pls_of_the_raw_spectra(formula):
    fit = plsr(formula, OLD[:40], ncomp=3)
    peer = PLSRegression(3, scale=False, tol=1e-28, max_iter=5000)
    mapped = peer.fit(STANDARDS[NAMES], ORIGINAL[NAMES]).predict(TEST[NAMES])
    expected = fit.predict(pd.DataFrame(mapped, columns=NAMES))
    assert_allclose(moved("direct", fit).predict(TEST), expected, rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_the_standards_errors_are_by_leave_one_out(method):
    own = [
        moved(method, FIT, STANDARDS.drop(k)).predict(STANDARDS.loc[[k]]) for k in STANDARDS.index
    ]
    errors = STANDARDS.y - FIT.predict(STANDARDS), STANDARDS.y - pd.concat(own)
    assert_allclose(moved(method).transfer_rmsep, [np.sqrt((e**2).mean()) for e in errors])
    assert "from 20 standards" in moved(method).summary().as_text()


@pytest.mark.parametrize("method", METHODS)
def test_it_predicts_flags_and_is_saved_like_any_fit(method, tmp_path):
    fit, spiked = moved(method), TEST.drop(columns="y")
    spiked.iloc[0, 30] += 3
    limits = fit.get_prediction(TEST).summary_frame()
    assert TEST.y.between(limits["obs_ci_lower"], limits["obs_ci_upper"]).mean() > 0.88
    assert_allclose(fit.rmsep(TEST)[3], fit.performance(TEST).loc["test", "rmse"])
    assert FIT.diagnostics(spiked)["flag"].all()
    flags = fit.diagnostics(spiked)["flag"]
    assert flags.iloc[0]
    assert flags.mean() < 0.25
    for data in True, False:
        pcrpls.save(fit, tmp_path / "fit.pcrpls", data=data)
        loaded = pcrpls.load(tmp_path / "fit.pcrpls")
        assert_allclose(loaded.get_prediction(TEST).summary_frame(), limits)
        assert loaded.diagnostics(spiked)["flag"].equals(flags)


def test_the_correction_follows_the_fit_along_its_path():
    assert_allclose(moved("slope").at(1).predict(TEST), moved("slope", FIT.at(1)).predict(TEST))
    ridge = pcrpls.ridge(FORMULA, OLD[:40], lam=[1, 10])
    found = moved("bias", ridge).at(lam=3).predict(TEST)
    assert_allclose(found, moved("bias", ridge.at(lam=3)).predict(TEST))


def test_transfers_follow_one_another():
    first, later = moved("direct"), NEW[:10]
    shift = (later.y - first.predict(later)).mean()
    assert_allclose(first.transfer(later).predict(TEST), first.predict(TEST) + shift)


def test_standards_pair_by_label_and_need_no_response():
    fit = FIT.transfer(STANDARDS[NAMES], method="direct", original=ORIGINAL[NAMES][::-1])
    assert_allclose(fit.predict(TEST), moved("direct").predict(TEST))
    gap = FIT.predict(ORIGINAL) - FIT.predict(STANDARDS)
    assert_allclose(fit.transfer_rmsep["before"], np.sqrt((gap**2).mean()))


@pytest.mark.parametrize(
    ("standards", "options", "message"),
    [
        (STANDARDS[NAMES], {}, "needs the standards' measured 'y'"),
        (STANDARDS.assign(y=np.nan), {}, "'S40', .* has no measured value"),
        (STANDARDS[:1], {"method": "slope"}, "standards that differ"),
        (STANDARDS, {"original": ORIGINAL}, 'belong to method="direct"'),
        (STANDARDS, {"method": "direct"}, "Give that table as original="),
        (STANDARDS, {"method": "direct", "original": ORIGINAL[1:]}, "20 rows, and original has 19"),
        (STANDARDS, {"method": "direct", "original": OLD[41:61]}, "original has no row 'S40'"),
        (STANDARDS, {"method": "direct", "original": OLD[:20].reset_index()}, "do not pair up"),
        (STANDARDS[:3], {"method": "direct", "original": ORIGINAL[:3]}, "needs 4 standards"),
    ],
)
def test_what_is_refused(standards, options, message):
    with pytest.raises(PcrplsError, match=message):
        FIT.transfer(standards, **options)


def test_nothing_drops_the_transfer_silently(tmp_path):
    fit = moved("bias")
    for lose in fit.r_code, fit.update, lambda: pcrpls.write_r(fit, tmp_path / "fit.rds"):
        with pytest.raises(PcrplsError, match="would lose this fit's transfer"):
            lose()


def test_the_map_takes_one_grid_to_another(tmp_path):
    other = NEW.iloc[:, ::2].rename(columns=lambda name: name if name == "y" else f"{name}.5")
    fit = FIT.transfer(other[40:60], method="direct", original=ORIGINAL)
    pcrpls.save(fit, tmp_path / "fit.pcrpls", data=False)
    loaded = pcrpls.load(tmp_path / "fit.pcrpls")
    assert loaded.predict(other[60:]).equals(fit.predict(other[60:]))
    assert loaded.performance(other[60:]).loc["test", "rmse"] < 2 * FIT.rmsep(OLD[60:])[3]
    assert loaded.diagnostics(other[60:])["flag"].mean() < 0.3
    assert np.isnan(loaded.transfer_rmsep["before"])

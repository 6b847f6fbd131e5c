"""Method names, test errors, degrees of freedom, shrinkage, and hard cases of the estimators."""

import re
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from benchmarks.workloads import latent_table
from pcrpls import PcrplsError, PcrplsWarning, cppls, datasets, ols, pcr, plsr
from tests.models.components.tables import GASOLINE, HOLED_OIL, OIL, TEST, TRAIN
from tests.support import ROOT, assert_close, assert_close_up_to_sign, reference

R = reference("calibration")
VARIANTS = {
    "simpls": partial(plsr, method="simpls"),
    "nipals": partial(plsr, method="nipals"),
    "cppls": cppls,
    "powered": partial(cppls, lower=0.2, upper=0.9),
}


def test_the_docs_cover_every_name_that_pls_exports():
    rows = re.findall(r"^\|(.*?)\|", (ROOT / "docs" / "pls-in-r.md").read_text("utf-8"), re.M)
    assert set(R["exports"]) <= set(re.findall(r"`([\w.]+)", " ".join(rows)))


def test_training_validation_and_test_errors():
    fit = plsr("octane ~ NIR", TRAIN, ncomp=10, validation="LOO")
    assert_close([fit.msep(), fit.cv.msep, fit.msep(TEST)], R["errors"]["msep"])
    assert_close([fit.r2(), fit.cv.r2, fit.r2(TEST)], R["errors"]["r2"])
    assert_close_up_to_sign(fit.transform(TEST), R["errors"]["scores"])
    assert_close(fit.transform(TRAIN), fit.scores)


@pytest.mark.parametrize("method", ["kernelpls", "widekernelpls", "oscorespls", "nipals"])
def test_names_of_the_default_estimator(method):
    fit = plsr("sensory ~ chemical", OIL, ncomp=4, method=method)
    assert_close(fit.coef(), np.array(R["simpls"]["kernel"]["coef"])[:, :, 3])


def test_an_unknown_method():
    with pytest.raises(PcrplsError, match="method must be one of 'svdpc', 'nipals'"):
        pcr("yellow ~ chemical", OIL, method="simpls")


def test_simpls_keeps_its_digits_to_the_last_component():
    x = GASOLINE.iloc[:, 1:].to_numpy()
    y = np.column_stack([GASOLINE["octane"], np.cos(np.arange(60))])
    fit = plsr("y ~ x", {"y": y, "x": x}, ncomp=59, method="simpls")
    assert_close(
        fit.coef(), np.linalg.lstsq(x - x.mean(axis=0), y - y.mean(axis=0), 1e-10)[0], 1e-10
    )
    assert_close(fit.scores.T @ fit.scores, np.eye(59), 1e-10)


@pytest.mark.parametrize(("name", "method"), [("pls", plsr), ("pcr", pcr)])
def test_new_rows_with_missing_cells(name, method):
    fit = method("yellow ~ chemical", HOLED_OIL[:12], ncomp=3, method="nipals")
    new, (predictions, scores) = HOLED_OIL[12:], R["new_gaps"][name]
    assert_close(fit.predict(new)[:2], predictions[:2])
    assert_close_up_to_sign(fit.transform(new)[:2], scores[:2])
    assert_close(fit.predict(new), fit.predict(new.fillna(HOLED_OIL[:12].mean())))
    assert_close(fit.predict(HOLED_OIL[:12]), fit.fittedvalues)
    assert fit.predict(new * np.nan).isna().all()


def test_missing_cells_that_cannot_be_borne():
    with pytest.raises(PcrplsError, match="'z' has no values"):
        plsr("yellow ~ chemical + z", OIL.assign(z=np.nan), method="nipals")
    with pytest.raises(PcrplsError, match="missing"):
        plsr("yellow ~ chemical", HOLED_OIL, method="nipals", na_action="fail")


@pytest.mark.parametrize("method", [plsr, pcr])
def test_with_missing_cells_a_weight_counts_as_repeats(method):
    repeats = np.arange(16) % 3
    options = {"ncomp": 3, "method": "nipals"}
    weighted = method("yellow ~ chemical", HOLED_OIL, weights=repeats, **options)
    repeated = method("yellow ~ chemical", HOLED_OIL.iloc[np.repeat(range(16), repeats)], **options)
    assert_close(weighted.params, repeated.params)


@pytest.mark.parametrize("holes", [False, True])
@pytest.mark.parametrize("name", VARIANTS)
def test_hard_columns(name, holes):
    data, fitter = latent_table(20, 6), partial(VARIANTS[name], "cbind(y, x1) ~ .", segments=3)
    if holes:
        data.loc[[2, 7], "x3"] = np.nan
    plain = fitter(data, ncomp=2, scale=True)
    with pytest.warns(PcrplsWarning, match="'same' is constant"):
        padded = fitter(data.assign(same=0.7), ncomp=2, scale=True)
    assert_close(padded.coef(), np.vstack([plain.coef(), [0, 0]]))
    assert_close(padded.cv.rmsep, plain.cv.rmsep)
    moved = fitter(data.assign(x2=data["x2"] * 1e-9, x4=data["x4"] + 1e6), ncomp=2, scale=True)
    assert_close(moved.fittedvalues, plain.fittedvalues, 1e-7)


@pytest.mark.parametrize("name", VARIANTS)
def test_the_end_of_the_path_is_least_squares_despite_a_summed_column(name):
    data = latent_table(20, 5)
    fit = VARIANTS[name]("cbind(y, x1) ~ .", data.assign(total=data["x2"] + data["x3"]))
    assert fit.ncomp == 4
    assert_close(fit.fittedvalues, ols("cbind(y, x1) ~ .", data).fittedvalues)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_constant_response_and_three_rows(name):
    data = latent_table(8, 3)
    data.loc[0, "x1"] = np.nan
    with pytest.warns(PcrplsWarning, match="nothing to explain"):
        fit = VARIANTS[name]("y ~ .", data.assign(y=0.7), ncomp=2, validation="LOO")
    assert fit.params.tolist() == [0.7, 0, 0, 0]
    assert np.isfinite(VARIANTS[name]("y ~ .", data[:4], validation="LOO").cv.rmsep).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lower": 0.7}, "Both are 0.5 unless given"),
        ({"lower": [0.1, 0.2], "upper": [0.3]}, "equal length"),
        ({"y_add": np.ones(3)}, "y_add has 3 rows"),
        ({"y_add": "mroe"}, "mroe"),
        ({"y_add": np.r_[np.nan, np.ones(15)]}, "missing or infinite in row G1"),
    ],
)
def test_bad_settings_of_cppls(options, message):
    with pytest.raises(PcrplsError, match=message):
        cppls("yellow ~ chemical", OIL, **options)


def test_freedom_against_finite_differences_in_r():
    fit = plsr("octane ~ NIR", TRAIN, ncomp=10)
    assert_close(fit.criteria["df"][1:], R["freedom"], 1e-7)
    assert_close(fit.at(4).df_resid, 49 - R["freedom"][3], 1e-7)
    deviance, count = 50 * np.log(np.ravel(R["errors"]["msep"][0])), np.r_[0, R["freedom"]] + 1
    assert fit.select("aic").ncomp == np.argmin(deviance + 2 * count)
    assert fit.select("bic").ncomp == np.argmin(deviance + np.log(50) * count)


@settings(max_examples=8)
@given(st.sampled_from([3, 6, 14]), st.booleans(), st.booleans(), st.integers(0, 99))
def test_freedom_is_the_trace_of_the_jacobian(columns, scale, weighted, seed):
    table = latent_table(8, columns, seed).to_numpy()
    options = {"ncomp": 2, "scale": scale, "weights": np.arange(1, 9) if weighted else None}

    def fitted(change):
        return plsr("y ~ x", {"y": table[:, 0] + change, "x": table[:, 1:]}, **options)

    steps = 1e-6 * np.eye(8)
    trace = sum((fitted(h).fittedvalues - fitted(-h).fittedvalues) @ h for h in steps) / 2e-12
    assert_close(fitted(0).df_model + 1, trace, 1e-6)


@pytest.mark.parametrize("method", [pcr, plsr])
def test_criteria_do_not_choose_interpolation(method):
    fit = method("octane ~ NIR", TRAIN)
    assert fit.criteria["aic"].idxmin() > 40
    assert 3 <= fit.select("bic").df_model <= fit.select("aic").df_model <= 49 / 2


def test_criteria_say_when_the_freedom_is_unknown():
    with pytest.raises(PcrplsError, match="not known for PLS with several responses"):
        plsr("sensory ~ chemical", OIL).select("aic")


@pytest.mark.parametrize(("name", "method"), [("pcr", pcr), ("pls", plsr)])
def test_shrinkage_factors(name, method):
    fit = method("y ~ .", datasets.load("cement"), scale=True)
    factors = [fit.at(m).shrinkage_factors for m in range(1, 5)]
    assert_close(np.transpose(factors), R["shrinkage"][name])

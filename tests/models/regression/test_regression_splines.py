"""Polynomials, steps and regression splines through ols, against R and ISLR's seventh lab."""

import numpy as np
import pytest

from pcrpls import anova, datasets, ols
from tests.support import assert_close, reference

R = reference("splines")


@pytest.fixture(scope="module")
def wage():
    return datasets.load("Wage")


def left_out_error(formula, wage):
    return float(np.squeeze(ols(formula, wage, validation="LOO").cv.msep))


@pytest.mark.parametrize("formula", R["regressions"])
def test_fits_bands_and_leave_one_out_equal_r(wage, formula):
    fit, r = ols(formula, wage), R["regressions"][formula]
    frame = fit.get_prediction({"age": R["ages"]}).summary_frame()
    assert fit.params.index.tolist() == r["names"]
    assert_close(fit.params, r["coef"])
    assert_close(frame.mean_se, r["se"])
    assert_close(frame[["mean", "mean_ci_lower", "mean_ci_upper"]], r["band"])
    assert_close(frame[["mean", "obs_ci_lower", "obs_ci_upper"]], r["prediction"])
    assert left_out_error(formula, wage) == pytest.approx(r["loo"], rel=1e-9)


@pytest.mark.parametrize(
    ("term", "key"), [("poly(age, {})", "loo_by_degree"), ("ns(age, df = {})", "loo_by_df")]
)
def test_choosing_the_size_by_leave_one_out(wage, term, key):
    errors = [left_out_error(f"wage ~ {term.format(size)}", wage) for size in range(1, 9)]
    assert_close(errors, R[key], 1e-9)


@pytest.mark.parametrize(
    ("term", "printed"),
    [
        ("poly(age, 4)", [111.7036, 447.0679, -478.3158, 125.5217, -77.9112]),
        ("cut(age, 4)", [94.158, 24.053, 23.665, 7.641]),
        ("bs(age, knots = c(25, 40, 60))", [60.494, 3.98, 44.631, 62.839, 55.991, 50.688, 16.606]),
    ],
)
def test_printed_coefficients(wage, term, printed):
    assert ols(f"wage ~ {term}", wage).params.tolist() == pytest.approx(printed, abs=5e-4)


def test_printed_anova_of_degrees(wage):
    table = anova(*(ols(f"wage ~ poly(age, {degree})", wage) for degree in range(1, 6)))
    assert table["RSS"].round().tolist() == [5022216, 4793430, 4777674, 4771604, 4770322]
    assert table["F"][1:].round(4).tolist() == [143.5931, 9.8888, 3.8098, 0.8050]

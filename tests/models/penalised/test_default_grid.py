import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pcrpls import datasets, lasso, ols, ridge


def precise(noise):
    """One large effect and two small ones, measured almost without error."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 3)), columns=["a", "b", "c"])
    return table.assign(y=table @ [1e4, 1, 0.1] + noise * rng.normal(size=80))


@pytest.mark.parametrize("as_given", [lambda rows: rows, lambda rows: dd.from_pandas(rows, 2)])
def test_the_lasso_goes_on_to_its_least_error_on_spectra(as_given):
    meat = datasets.load("meatspec")
    fit = lasso("fat ~ .", as_given(meat[:172]), segments=5)
    lam = fit.cv.msep.index
    assert lam[-1] < fit.lam < lam[99]
    np.testing.assert_allclose(lam[1:] / lam[:-1], 1e-4 ** (1 / 99))
    # At the end of the first 100 values, it is 2.58.
    assert fit.rmsep(meat[172:])[fit.lam] < 2.3
    assert "smallest lam" not in fit.summary().as_text()


@pytest.mark.parametrize("method", [ridge, lasso])
@pytest.mark.parametrize("noise", [1e-3, 0])
def test_precise_data_is_not_left_with_the_bias_of_the_grids_end(method, noise):
    fit = method("y ~ .", precise(noise))
    np.testing.assert_allclose(fit.params, ols("y ~ .", precise(noise)).params, atol=noise + 1e-6)


def test_the_grid_stops_at_least_squares_and_says_so():
    rows = precise(0).assign(y=lambda d: d.a + d.b + d.c + 0.3 * np.sin(np.arange(80)))
    fit = lasso("y ~ .", rows)
    assert (len(fit.cv.msep), fit.lam) == (100, fit.cv.msep.index[-1])
    assert "all but least squares" in " ".join(fit.summary().as_text().split())


@pytest.mark.parametrize("keywords", [{"convention": "glmnet"}, {"lam": [100, 10]}])
def test_other_grids_stay_as_they_are(keywords):
    fit = lasso("y ~ .", precise(1e-3), **keywords)
    assert fit.lam == fit.cv.msep.index[-1] >= 10
    assert "a smaller may do better" in " ".join(fit.summary().as_text().split())

import numpy as np
import pytest
from statsmodels.datasets import longley

from pcrpls import datasets
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.regression.ols import OLSSolver
from tests.linalg import exact
from tests.linalg.cases import plain, sample_of, spectra
from tests.support import assert_close

at_full_rank = pytest.mark.parametrize("solver", [OLSSolver, PCRSolver, PLSSolver])
scaled_or_not = pytest.mark.parametrize("scale", [False, True])


def digits_at_full_rank(solver, x, y, scale):
    path = solver(x.shape[1]).fit(sample_of(x, y), Scaling(scale=scale))
    ours = np.append(path.intercept[-1], path.coef[-1])
    return exact.correct_digits(ours, exact.least_squares(x, y))


@at_full_rank
@scaled_or_not
def test_longley_keeps_twelve_digits(solver, scale):
    data = longley.load_pandas()
    assert digits_at_full_rank(solver, data.exog.to_numpy(), data.endog.to_numpy(), scale) >= 12


@at_full_rank
@scaled_or_not
def test_a_quintic_keeps_eight_digits(solver, scale):
    # Wampler's first problem. The response reaches 3e6, and every coefficient is 1.
    x = np.arange(21.0)[:, None] ** np.arange(1, 6)
    assert digits_at_full_rank(solver, x, 1 + x.sum(axis=1), scale) >= 8


@pytest.mark.parametrize("rows", [40, 70_000])
@pytest.mark.parametrize("seed", range(2))
def test_columns_from_tiny_to_huge_unscaled(rows, seed):
    rng = np.random.default_rng(seed)
    sample = plain(rng, 40, 9)
    units = rng.permutation(np.logspace(-8, 8, 9))
    x, y = sample.x * units, sample.y[:, 0]
    # Repeating the rows leaves the slopes as they are, and leads to the route for large data.
    repeated = sample_of(np.tile(x, (rows // 40, 1)), np.tile(y, rows // 40))
    for solver, path in [(PCRSolver, exact.pcr(x, y)), (PLSSolver, exact.pls(x, y, 9, 400))]:
        ours = solver(9).fit(repeated, Scaling()).coef[1:, :, 0]
        for point, expected in zip(ours, path, strict=True):
            assert_close(point * units, expected * units, 1e-10)
    assert digits_at_full_rank(OLSSolver, x, y, scale=False) >= 12


def test_pls_on_gasoline_at_every_number_of_components():
    gasoline = datasets.load("gasoline")
    x, y = gasoline.drop(columns="octane").to_numpy(), gasoline["octane"].to_numpy()
    ours = PLSSolver(59).fit(sample_of(x, y), Scaling()).coef[1:, :, 0]
    for point, expected in zip(ours, exact.pls(x, y, 59, 50), strict=True):
        assert_close(point, expected, 1e-12)


def test_pls_does_not_stop_early_on_a_close_fit():
    sample = spectra(np.random.default_rng(0), 30, 40)
    ours = PLSSolver(29).fit(sample, Scaling()).coef[-1]
    assert_close(ours, exact.pls(sample.x, sample.y[:, 0], 29)[-1], 1e-9)

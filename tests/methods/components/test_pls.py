import numpy as np
import pytest
from hypothesis import given

from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.methods.components.pls import PLSSolver
from tests.linalg.cases import centred, orthonormal, plain, sample_of, samples, seeds
from tests.support import assert_close, assert_close_up_to_sign


def solved(sample):
    problem = Problem.of(sample, Scaling())
    solver = PLSSolver(problem.rank)
    return solver.finish(problem, solver.solve(problem))


def nipals(x, y, ncomp):
    """Fitted values, weights and loadings, by deflating X."""
    fitted, weights, loadings = [np.zeros(y.shape)], [], []
    for _ in range(ncomp):
        weights.append(np.linalg.svd(x.T @ y, full_matrices=False)[0][:, 0])
        t = x @ weights[-1]
        loadings.append(t @ x / (t @ t))
        fitted.append(fitted[-1] + np.outer(t, t @ y / (t @ t)))
        x = x - np.outer(t, loadings[-1])
    return np.array(fitted), np.array(weights).T, np.array(loadings).T


@given(samples(responses=3))
def test_it_is_the_estimator_of_nipals(sample):
    x, y = centred(sample)
    path = solved(sample)
    assert_close(x @ path.coef, nipals(x, y, len(path) - 1)[0], 1e-10)


@pytest.mark.parametrize("responses", [1, 2])
def test_large_wide_data_gives_the_components_of_nipals(responses):
    sample = plain(np.random.default_rng(0), 100, 900, responses)
    x, y = centred(sample)
    path = PLSSolver(5).fit(sample, Scaling())
    fitted, weights, loadings = nipals(x, y, 5)
    assert_close(x @ path.coef, fitted, 1e-10)
    assert_close_up_to_sign(path.components.weights, weights, 1e-10)
    assert_close_up_to_sign(path.components.loadings, loadings, 1e-10)


@given(samples(responses=3))
def test_at_the_rank_it_is_least_squares(sample):
    x, y = centred(sample)
    assert_close(solved(sample).coef[-1], np.linalg.pinv(x, rcond=1e-10) @ y, 1e-10)


@given(seeds)
def test_with_orthonormal_columns_one_step_is_least_squares(seed):
    rng = np.random.default_rng(seed)
    x, y = orthonormal(rng, 20, 5), rng.standard_normal(20)
    path = solved(sample_of(x, y))
    assert_close(path.coef[1:], [x.T @ y] * 5, 1e-13)
    scores = x @ path.components.projection
    assert_close(scores.T @ scores, np.diag(path.components.score_ss), 1e-12)


@given(samples(wide=False))
def test_each_direction_has_the_greatest_covariance_still_allowed(sample):
    x, y = centred(sample)
    directions = solved(sample).components.projection
    s = x.T @ y[:, 0]
    for m, direction in enumerate(directions.T):
        forbidden = np.linalg.qr(x.T @ x @ directions[:, :m])[0]
        best = s - forbidden @ (forbidden.T @ s)
        size = np.linalg.norm(best) / np.linalg.norm(direction)
        assert np.abs(direction * size - best).max() < 1e-11 * np.linalg.norm(s)


@given(samples(wide=False))
def test_it_is_least_squares_in_the_krylov_space(sample):
    x, y = centred(sample)
    basis = x.T @ y
    for coef in solved(sample).coef[1:]:
        basis = np.linalg.qr(basis)[0]
        assert_close(coef, basis @ np.linalg.lstsq(x @ basis, y)[0], 1e-9)
        basis = np.column_stack([basis, x.T @ x @ basis[:, -1]])


@given(samples())
def test_it_fits_at_least_as_closely_as_pcr(sample):
    problem = Problem.of(sample, Scaling())
    pls, pcr = (problem.rss(kind(problem.rank).solve(problem)) for kind in (PLSSolver, PCRSolver))
    assert (pls <= pcr + 1e-12 * pcr[0]).all()


def test_a_response_orthogonal_to_x_gets_the_intercept_alone():
    columns = orthonormal(np.random.default_rng(0), 20, 5)
    path = solved(sample_of(columns[:, :4] * [1, 2, 3, 4], columns[:, 4] + 3))
    assert np.abs(path.coef).max() < 1e-14
    assert_close(path.intercept, [3] * 5, 1e-14)
    assert len(path.components) == 4

import numpy as np
import pytest
from hypothesis import given

from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.components.pcr import PCRSolver
from tests.linalg.cases import centred, plain, samples, troubled
from tests.support import assert_close


def solved(sample):
    problem = Problem.of(sample, Scaling())
    return PCRSolver(problem.rank).solve(problem)


@given(samples(responses=3))
def test_at_the_rank_it_is_least_squares_of_least_norm(sample):
    x, y = centred(sample)
    assert_close(solved(sample).coef[-1], np.linalg.pinv(x, rcond=1e-10) @ y, 1e-10)


@given(samples())
def test_scores_are_orthogonal_with_the_squared_singular_values(sample):
    x, _ = centred(sample)
    components = solved(sample).components
    scores, d = x @ components.projection, np.linalg.svdvals(x)[: len(components)]
    assert_close(scores.T @ scores, np.diag(d**2), 1e-12)
    assert_close(components.score_ss, d**2, 1e-12)


@given(samples())
def test_each_direction_keeps_all_or_none_of_least_squares(sample):
    x, y = centred(sample)
    path = solved(sample)
    vt = np.linalg.svd(x)[2][: len(path) - 1]
    whole = vt @ np.linalg.pinv(x, rcond=1e-10) @ y[:, 0]
    assert_close(path.coef[:, :, 0] @ vt.T, np.tri(len(path), len(vt), -1) * whole, 1e-10)


@pytest.mark.parametrize("shape", [(600, 200), (100, 900)])
def test_large_problems_agree_with_a_plain_svd(shape):
    sample = plain(np.random.default_rng(0), *shape)
    x, y = centred(sample)
    u, d, vt = np.linalg.svd(x, full_matrices=False)
    path = solved(sample)
    steps = (vt * (u.T @ y / d[:, None]))[: len(path) - 1]
    assert_close(path.coef[1:], steps.cumsum(axis=0), 1e-10)


def test_past_the_rank_the_last_fit_repeats():
    sample = troubled("summed_column", np.random.default_rng(0), 20, 4)
    x, y = centred(sample)
    least = np.linalg.pinv(x, rcond=1e-10) @ y
    assert_close(PCRSolver(5).fit(sample, Scaling()).coef[3:], [least] * 3, 1e-12)

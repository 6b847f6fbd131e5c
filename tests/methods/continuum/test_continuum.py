"""The continuum solver against its definition, and against the laws that follow from it."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.linalg import hadamard, null_space
from scipy.optimize import minimize

from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.continuum.solver import ContinuumSolver, OneFactorSolver
from tests.support import assert_close, assert_close_up_to_sign


def problem_of(x, y, center=True):
    return Problem.of(Sample(x, y[:, None], np.ones(len(y))), Scaling(center))


def diagonal_problem(eigenvalues, s):
    d = np.sqrt(np.array(eigenvalues, float))
    return problem_of(np.diag(d), np.array(s) / d, center=False)


def cross_products(problem):
    return problem.x.T @ problem.x, problem.x.T @ problem.y[:, 0]


def solve(problem, gamma, ncomp):
    return ContinuumSolver((float(gamma),), ncomp).solve(problem)


@st.composite
def problems(draw):
    """Collinear data, tall or wide."""
    n, p = draw(st.integers(4, 25)), draw(st.integers(1, 12))
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    rotation = np.linalg.qr(rng.normal(size=(p, p)))[0]
    x = rng.normal(size=(n, p)) * draw(st.floats(0.6, 1)) ** np.arange(p) @ rotation
    return problem_of(x, x @ rng.normal(size=p) + rng.normal(size=n))


def log_criterion(c, big_s, s, gamma):
    c = c / np.linalg.norm(c)
    return np.log((c @ s) ** 2) + (gamma - 1) * np.log(c @ big_s @ c)


def climbed_peaks(big_s, s, gamma, starts=5):
    """The heights that a general optimiser reaches from every axis and from random starts."""

    def downhill(a, basis):
        c = basis @ a
        slope = s / (c @ s) + (gamma - 1) * big_s @ c / (c @ big_s @ c) - gamma * c / (c @ c)
        return -log_criterion(c, big_s, s, gamma), -2 * slope @ basis

    def climb(basis):
        size = basis.shape[1]
        axes = np.eye(size) + 1e-3 * rng.normal(size=(size, size))
        for start in [*axes, *rng.normal(size=(starts, size))]:
            yield -minimize(downhill, start, (basis,), jac=True, options={"gtol": 1e-9}).fun

    rng, (e, v) = np.random.default_rng(0), np.linalg.eigh(big_s)
    # A peak at a small eigenvalue is narrow among directions, and broad among scores.
    kept = e > 1e-13 * e[-1]
    return np.array([*climb(v), *climb(v[:, kept] / np.sqrt(e[kept]))])


def assert_global_maxima(problem, gamma, ncomp):
    big_s, s = cross_products(problem)
    factors = solve(problem, gamma, ncomp).factors[0].projection
    for k, c in enumerate(factors.T):
        allowed = null_space((big_s @ factors[:, :k]).T) if k else np.eye(len(s))
        assert_close(allowed @ (allowed.T @ c), c)
        best = climbed_peaks(allowed.T @ big_s @ allowed, allowed.T @ s, gamma).max()
        assert log_criterion(c, big_s, s, gamma) == pytest.approx(best, abs=1e-7)


@pytest.mark.parametrize("gamma", [0.1, 0.5, 0.9, 1.0, 1.5, 4.0])
@pytest.mark.parametrize("shape", [(20, 5), (6, 8)])
def test_every_factor_is_the_maximum_found_from_many_starts(gamma, shape):
    rng = np.random.default_rng(3)
    x = rng.normal(size=shape) * 0.5 ** np.arange(shape[1])
    assert_global_maxima(problem_of(x, rng.normal(size=shape[0])), gamma, 3)


@pytest.mark.parametrize("gamma", [0.3, 0.5])
@pytest.mark.parametrize("winner", range(3))
def test_the_highest_of_three_peaks_wins_wherever_it_lies(gamma, winner):
    eigenvalues = np.array([1, 1e-5, 1e-10])
    heights = np.roll([1.1, 1.0, 0.95], winner)
    problem = diagonal_problem(eigenvalues, eigenvalues ** ((1 - gamma) / 2) * heights)
    big_s, s = cross_products(problem)
    ridge = s / (eigenvalues + np.geomspace(1e-12, 1e2, 500)[:, None])
    rises = np.diff([log_criterion(c, big_s, s, gamma) for c in ridge]) > 0
    assert (rises[:-1] & ~rises[1:]).sum() == 3
    assert_global_maxima(problem, gamma, 2)
    score = np.sqrt(eigenvalues) * solve(problem, gamma, 1).factors[0].projection[:, 0]
    assert np.abs(score).argmax() == winner


@given(st.integers(0, 2**32 - 1), st.floats(0.05, 0.95))
def test_no_delta_beats_the_first_factor_where_peaks_are_nearly_level(seed, gamma):
    rng = np.random.default_rng(seed)
    e = np.sort(10 ** rng.uniform(-12, 0, 6))[::-1]
    # Along each eigenvector alone, T is about 1.
    s = e ** ((1 - gamma) / 2) * rng.uniform(0.9, 1.1, 6)
    c = s / (e + np.geomspace(1e-15, 1e3, 20_000)[:, None])
    c /= np.linalg.norm(c, axis=1, keepdims=True)
    scanned = np.log((c @ s) ** 2) + (gamma - 1) * np.log(c**2 @ e)
    ours = solve(diagonal_problem(e, s), gamma, 1).factors[0].projection[:, 0]
    assert log_criterion(ours, np.diag(e), s, gamma) >= scanned.max() - 1e-11


@pytest.mark.parametrize("top", [0, 1e-300, 1e-17, 1e-12, -1e-9])
def test_the_boundary_case_adds_a_part_along_the_top_eigenvector(top):
    problem = diagonal_problem([4, 1, 0.5], [top, 1, 1])
    path = solve(problem, 3, 1)
    assert np.abs(path.factors[0].projection[:, 0]).round(3).tolist() == [0.765, 0.489, 0.419]
    assert path.delta[0] == pytest.approx(-4)
    assert_global_maxima(problem, 3, 3)


@pytest.mark.parametrize("gamma", [0.3, 1.1, 3, 8])
@pytest.mark.parametrize("s", [[0, 0, 1, 1, 0.5], [1, 2, 0, 1, 1]])
def test_tied_eigenvalues_and_zero_covariances(gamma, s):
    assert_global_maxima(diagonal_problem([4, 4, 1, 1, 0.5], s), gamma, 2)


@given(problems(), st.sampled_from([0, 1e-300, 1e-14]))
def test_gamma_zero_is_least_squares_from_the_first_factor_on(problem, gamma):
    expected = np.linalg.pinv(problem.x, rcond=1e-10) @ problem.y
    for coef in solve(problem, gamma, problem.rank).coef[1:]:
        assert_close(coef, expected)


@given(problems(), st.sampled_from([1, 1 - 1e-13, 1 + 1e-13]))
def test_gamma_one_is_pls(problem, gamma):
    expected = PLSSolver(problem.rank).solve(problem)
    assert_close(solve(problem, gamma, problem.rank).coef, expected.coef)


@given(problems(), st.sampled_from([np.inf, 1e300, 1e25, 1e16]))
def test_infinite_gamma_is_pcr(problem, gamma):
    ours, expected = solve(problem, gamma, problem.rank), PCRSolver(problem.rank).solve(problem)
    assert_close(ours.coef, expected.coef)
    assert_close_up_to_sign(ours.factors[0].projection, expected.components.projection)


@given(problems(), st.floats(0, 20))
def test_factors_are_unit_with_orthogonal_scores_and_end_at_least_squares(problem, gamma):
    path = solve(problem, gamma, problem.rank)
    factors = path.factors[0]
    scores = problem.x @ factors.projection
    assert_close(np.linalg.norm(factors.projection, axis=0), np.ones(problem.rank))
    assert_close(scores.T @ scores, np.diag(factors.score_ss))
    assert_close(scores @ factors.loadings.T, problem.x)
    assert_close(path.coef[-1], np.linalg.pinv(problem.x, rcond=1e-10) @ problem.y)


@given(problems(), st.floats(1e-4, 0.999))
def test_sundbergs_relation_to_ridge(problem, gamma):
    big_s, s = cross_products(problem)
    path = solve(problem, gamma, 1)
    b = path.coef[1, :, 0]
    delta = (b @ big_s @ b) / (b @ b) * gamma / (1 - gamma)
    assert path.delta[0] == pytest.approx(delta, rel=1e-9)
    assert_close(b, np.linalg.solve(big_s + delta * np.eye(len(s)), s) / (1 - gamma))


@given(problems())
def test_the_first_factors_variance_never_falls_as_gamma_grows(problem):
    gammas = (0.0, *np.geomspace(1e-3, 1e3, 40), np.inf)
    path = ContinuumSolver(gammas, 1).solve(problem)
    variances = np.array([factors.score_ss[0] for factors in path.factors])
    assert (np.diff(variances) >= -1e-12 * variances[1:]).all()


@given(problems(), st.floats(0, 10) | st.sampled_from([1, np.inf]))
def test_delta_gives_the_same_fit_and_gamma_back(problem, gamma):
    path = solve(problem, gamma, 1)
    back = OneFactorSolver((path.delta[0],)).solve(problem)
    assert_close(back.coef[0], path.coef[1])
    assert back.gamma[0] == pytest.approx(gamma, rel=1e-8)


def test_some_deltas_are_stationary_but_belong_to_no_maximum():
    problem = diagonal_problem([1, 1e-4], [1, 0.1])
    valley = OneFactorSolver((1e-2,)).solve(problem)
    gamma, (big_s, s) = valley.gamma[0], cross_products(problem)
    c, peak = valley.factors[0].projection[:, 0], solve(problem, gamma, 1).factors[0].projection
    assert_close(s / (c @ s) + (gamma - 1) * big_s @ c / (c @ big_s @ c), gamma * c)
    assert log_criterion(c, big_s, s, gamma) < log_criterion(peak[:, 0], big_s, s, gamma) - 0.1


@given(st.floats(0, 0.99) | st.floats(1, 100), st.integers(0, 1000))
def test_orthonormal_columns_are_not_shrunk(gamma, seed):
    x, y = hadamard(16)[:, 1:8] / 4, np.random.default_rng(seed).normal(size=16)
    path = solve(problem_of(x, y), gamma, 7)
    assert_close(path.coef[1:, :, 0], np.tile(x.T @ y, (7, 1)))
    if gamma < 1:
        assert 1 / (1 + path.delta[0]) == pytest.approx(1 - gamma)


def exact_path(x, y, gamma, ncomp):
    """The definition in 120 digits: confine S, scan the ridge directions, and polish the best."""
    x, y = mpmath.matrix(x), mpmath.matrix(y)
    big_s, s = x.T * x, x.T * y
    allowed, slopes, path = mpmath.eye(x.cols), mpmath.zeros(x.cols, 1), []
    for _ in range(ncomp):
        e, v = mpmath.eigsy(allowed.T * big_s * allowed)
        c = allowed * v * exact_factor(list(e), list(v.T * allowed.T * s), gamma)
        slopes += c * (c.T * s)[0] / (c.T * big_s * c)[0]
        path.append([float(value) for value in slopes])
        allowed = allowed * mpmath.qr(allowed.T * big_s * c)[0][:, 1:]
    return np.array(path)


def exact_factor(e, s, gamma):
    def direction(t):
        delta = mpmath.exp(t) if gamma < 1 else -max(e) - mpmath.exp(t)
        c = mpmath.matrix([si / (ei + delta) for si, ei in zip(s, e, strict=True)])
        return c / mpmath.norm(c)

    def height(t):
        c = direction(t)
        return mpmath.fdot(c, s) ** 2 * mpmath.fdot(e, [ci**2 for ci in c]) ** (gamma - 1)

    t, step = max(map(mpmath.mpf, range(-60, 60)), key=height), mpmath.mpf(1)
    for _ in range(45):
        step /= 2
        t = max([t - step, t, t + step], key=height)
    return direction(t)


@pytest.mark.parametrize("gamma", [0.02, 0.5, 2.0])
def test_columns_from_1e_minus_8_to_1e8_keep_every_slopes_digits(gamma):
    rng = np.random.default_rng(5)
    sizes = np.array([1e-8, 1e4, 1, 1e8, 1e-4])
    x, y = rng.normal(size=(12, 5)) * sizes, rng.normal(size=12)
    with mpmath.workdps(120):
        expected = exact_path(x, y, mpmath.mpf(gamma), 4)
    ours = solve(problem_of(x, y, center=False), gamma, 4).coef[1:, :, 0]
    np.testing.assert_allclose(ours, expected, rtol=1e-8)


@pytest.mark.parametrize("gamma", [0.05, 1, 3])
def test_scores_stay_orthogonal_in_clusters_of_nearly_equal_eigenvalues(gamma):
    rng = np.random.default_rng(1)
    e = np.repeat([1, 0.5, 1e-6], 20) * (1 + 10 ** rng.uniform(-17, -8, 60))
    problem = diagonal_problem(e, rng.normal(size=60) * 10 ** rng.uniform(-14, 0, 60))
    factors = solve(problem, gamma, 60).factors[0]
    scores = problem.x @ factors.projection / np.sqrt(factors.score_ss)
    assert_close(scores.T @ scores, np.eye(60), 1e-12)


def test_a_grid_is_its_gammas_one_by_one():
    rng = np.random.default_rng(2)
    problem, gammas = problem_of(rng.normal(size=(9, 4)), rng.normal(size=9)), (0, 0.4, 2, np.inf)
    expected = np.concatenate([solve(problem, gamma, 6).coef for gamma in gammas])
    assert_close(ContinuumSolver(tuple(map(float, gammas)), 6).solve(problem).coef, expected)

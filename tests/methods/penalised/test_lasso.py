import numpy as np
import pytest
import scipy
from hypothesis import example, given, settings, strategies as st

from pcrpls.arrays import EPS
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.penalised.lasso import Knots
from tests.linalg.cases import TROUBLES, orthonormal, plain, sample_of, scalings, seeds, troubled
from tests.support import assert_close


def assert_optimal(problem, tolerance=1e-9):
    """The KKT conditions hold at every knot, and half way between knots."""
    knots = Knots.of(problem)
    assert (np.diff(knots.lam) < 0).all()
    assert knots.lam[-1] == 0
    lam = np.concatenate([knots.lam, (knots.lam[1:] + knots.lam[:-1]) / 2])
    coef = knots.coef(lam)[:, :, 0]
    residuals = problem.y.T - coef @ problem.x.T
    products = residuals @ problem.x
    slack = tolerance * (problem.norms * np.linalg.norm(problem.y) + lam[:, None])
    # Merely storing the slopes as doubles moves the residuals by this much.
    rounding = 8 * EPS * np.abs(coef) @ problem.norms
    slack += np.outer(rounding, problem.norms)
    assert (np.abs(products) <= lam[:, None] + slack).all()
    assert (np.abs(products - lam[:, None] * np.sign(coef)) <= slack)[coef != 0].all()
    gap = np.sqrt(knots.rss(lam)[:, 0]) - np.linalg.norm(residuals, axis=1)
    assert (np.abs(gap) <= tolerance * np.linalg.norm(problem.y) + rounding).all()
    assert knots.df(lam).max() <= problem.rank


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("shape", [(30, 6), (9, 14)])
@settings(max_examples=10)
@given(seed=seeds, scaling=scalings)
@example(seed=0, scaling=Scaling(center=False, scale=True))
def test_kkt_conditions_hold_along_the_path(trouble, shape, seed, scaling):
    sample = troubled(trouble, np.random.default_rng(seed), *shape)
    assert_optimal(Problem.of(sample, scaling))


@settings(max_examples=300)
@given(seeds, st.integers(2, 9), st.integers(1, 12), scalings)
@example(0, 2, 1, Scaling())
def test_kkt_conditions_hold_where_many_columns_tie(seed, n, p, scaling):
    rng = np.random.default_rng(seed)
    assert_optimal(
        Problem.of(sample_of(rng.integers(0, 2, (n, p)), rng.integers(0, 3, n)), scaling)
    )


@settings(max_examples=100)
@given(seeds, st.integers(4, 15), st.sampled_from([(30, 8), (7, 12)]))
@example(89, 8, (30, 8))
@example(54, 11, (30, 8))
@example(13, 13, (30, 8))
def test_kkt_conditions_hold_where_columns_are_nearly_twins(seed, digits, shape):
    rng = np.random.default_rng(seed)
    sample = plain(rng, *shape)
    sample.x[:, :4] = sample.x[:, 4:8] + 10.0**-digits * rng.standard_normal((shape[0], 4))
    assert_optimal(Problem.of(sample, Scaling(scale=True)))


@given(seeds)
def test_orthonormal_columns_are_soft_thresholded(seed):
    rng = np.random.default_rng(seed)
    x, y, lam = orthonormal(rng, 20, 5), rng.standard_normal(20), rng.uniform(0, 2, 7)
    expected = np.sign(y @ x) * np.maximum(np.abs(y @ x) - lam[:, None], 0)
    assert_close(Knots.of(Problem.of(sample_of(x, y), Scaling())).coef(lam), expected, 1e-12)


def test_columns_that_tie_join_at_one_knot():
    x = scipy.linalg.hadamard(8)[:, 1:5]
    knots = Knots.of(Problem.of(sample_of(x, x @ [2, -2, 2, 1]), Scaling()))
    assert_close(knots.lam, [16, 8, 0], 1e-14)
    assert_close(knots.coef(knots.lam), [[0, 0, 0, 0], [1, -1, 1, 0], [2, -2, 2, 1]], 1e-14)


@given(seeds)
def test_a_wide_path_ends_at_the_least_l1_norm(seed):
    problem = Problem.of(plain(np.random.default_rng(seed), 8, 20), Scaling(scale=True))
    x, y = problem.x[1:], problem.y[1:, 0]
    least = scipy.optimize.linprog(np.ones(40), A_eq=np.hstack([x, -x]), b_eq=y).x
    assert_close(Knots.of(problem).coef(np.zeros(1)), least[:20] - least[20:])


@given(seeds, st.floats(0, 1))
def test_a_fraction_is_that_share_of_the_last_norm(seed, fraction):
    knots = Knots.of(Problem.of(plain(np.random.default_rng(seed), 15, 8), Scaling(scale=True)))
    norms = np.abs(knots.coef(knots.lam_at(np.array([fraction, 1])))).sum(axis=(1, 2))
    assert norms[0] / norms[1] == pytest.approx(fraction, abs=1e-12)


@given(seeds, st.floats(0, 1.5))
def test_stopping_early_changes_nothing_above(seed, share):
    problem = Problem.of(plain(np.random.default_rng(seed), 12, 9), Scaling(scale=True))
    whole = Knots.of(problem)
    lam = whole.lam[:1] * share
    assert_close(Knots.of(problem, lam[0]).coef(lam), whole.coef(lam), 1e-13)

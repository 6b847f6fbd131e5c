import mpmath
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from pcrpls.arrays import row_blocks
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.penalised import ridge_loo
from pcrpls.methods.penalised.ridge import RidgeSolver
from pcrpls.methods.penalised.ridge_spectrum import RidgeSolution
from pcrpls.resampling import folds
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.segments import single_rows
from tests.linalg.cases import TROUBLES, orthonormal, plain, sample_of, scalings, seeds, troubled
from tests.support import assert_close

shapes = st.sampled_from([(20, 4), (6, 11), (7, 6)])


@given(seeds, shapes, scalings, st.floats(0.01, 100))
def test_the_normal_equations_and_the_trace(seed, shape, scaling, lam):
    problem = Problem.of(plain(np.random.default_rng(seed), *shape, 2), scaling)
    x, y, spectrum, at = problem.x, problem.y, RidgeSolution.of(problem), np.array([lam])
    smoother = np.linalg.solve(x.T @ x + lam * np.eye(shape[1]), x.T)
    assert_close(spectrum.coef(at), smoother @ y, 1e-10)
    assert_close(spectrum.df(at), np.trace(x @ smoother), 1e-10)
    assert_close(spectrum.rss(at), ((y - x @ smoother @ y) ** 2).sum(axis=0), 1e-9)


@given(seeds, shapes, st.sampled_from([0, 1e-300, 1e-14]))
def test_no_penalty_is_least_squares_of_least_norm(seed, shape, lam):
    problem = Problem.of(plain(np.random.default_rng(seed), *shape), Scaling(scale=True))
    expected = np.linalg.pinv(problem.x, 1e-12) @ problem.y
    assert_close(RidgeSolution.of(problem).coef(np.array([lam])), expected)


@given(seeds, st.floats(0, 100))
def test_orthonormal_columns_shrink_alike(seed, lam):
    rng = np.random.default_rng(seed)
    x, y = orthonormal(rng, 15, 4), rng.standard_normal(15)
    path = RidgeSolver((lam,)).fit(sample_of(x, y), Scaling())
    assert_close(path.coef, y @ x / (1 + lam), 1e-12)


@given(seeds, st.floats(1e-6, 5) | st.just(0))
def test_df_is_turned_into_its_lam(seed, df):
    sample = troubled("graded", np.random.default_rng(seed), 20, 5)
    spectrum = RidgeSolution.of(Problem.of(sample, Scaling()))
    assert_close(spectrum.df(spectrum.lam_at(np.array([df]))), df, 1e-12)


def left_out_exactly(sample, problem, lam):
    """Each row's error, and RSS on all rows, from 60-digit refits with the scales held fixed."""
    n, p = sample.x.shape
    with mpmath.workdps(60):
        exact = np.vectorize(mpmath.mpf, otypes=[object])
        x = np.column_stack([exact(np.ones(n)), exact(sample.x) / exact(problem.x_scale)])
        y, w = exact(sample.y[:, 0]), exact(sample.unit_weights)
        errors, rss = [], []
        for i in range(n):
            weighted = x.T * np.where(np.arange(n) == i, 0, w)
            normal = mpmath.matrix(weighted @ x + np.diag([0] + [mpmath.mpf(lam)] * p))
            residuals = y - x @ np.array(list(mpmath.lu_solve(normal, weighted @ y)))
            errors.append(float(residuals[i]))
            rss.append(float(w @ residuals**2))
    return errors, rss


@pytest.mark.parametrize("trouble", sorted(TROUBLES.keys() - {"constant_response"}))
@pytest.mark.parametrize("shape", [(10, 3), (6, 7)])
@settings(max_examples=2)
@given(seed=seeds.map(lambda seed: seed + 1), scale=st.booleans())
def test_the_closed_form_equals_exact_refits(trouble, shape, seed, scale):
    sample = troubled(trouble, np.random.default_rng(seed), *shape)
    problem = Problem.of(sample, Scaling(scale=scale))
    lam = np.median(problem.svd.d**2) * np.array([1e-5, 1])
    left_out = RidgeSolver(tuple(lam)).leave_one_out(sample, problem)
    errors, rss = zip(*(left_out_exactly(sample, problem, one) for one in lam), strict=True)
    assert_close(left_out.residuals, np.transpose(errors), 1e-9)
    assert_close(left_out.rss, np.transpose(rss), 1e-9)


@pytest.mark.parametrize(
    "trouble", ["none", "constant_in_one_fold", "repeated_row", "summed_column", "outlier_in_x"]
)
@settings(max_examples=10)
@given(seed=seeds, shape=shapes, center=st.booleans())
def test_unscaled_it_equals_plain_refits_from_0_to_inf(trouble, seed, shape, center):
    sample = troubled(trouble, np.random.default_rng(seed), *shape, 2)
    solver = RidgeSolver((0.0, 1e-9, 2.0, np.inf))
    quick, slow = (
        Folds(sample, Scaling(center), single_rows(shape[0]), shortcuts=on) for on in (True, False)
    )
    assert_close(quick.residuals(solver), slow.residuals(solver), 1e-9)
    assert_close(quick.coefficients(solver, 2), slow.coefficients(solver, 2), 1e-9)


@pytest.mark.parametrize(
    "trouble", ["none", "zero_weights", "constant_in_one_fold", "outlier_in_x", "outlier_in_y"]
)
@settings(max_examples=5)
@given(seed=seeds, center=st.booleans())
def test_summed_in_blocks_it_equals_plain_refits(trouble, seed, center):
    sample = troubled(trouble, np.random.default_rng(seed), 25, 4, 2)
    solver, scaling = RidgeSolver((0.0, 2.0, 50.0)), Scaling(center)
    # A refit takes its own rows' weights at mean 1, and the closed form keeps those of all rows.
    sample.weights[:] = 3 * np.sign(sample.weights)
    rss = Problem.of(sample, scaling).rss(solver.fit(sample, scaling))
    slow = Folds(sample, scaling, single_rows(25), shortcuts=False).validate(solver, rss)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(folds, "_MOST_KEPT", 0)
        patch.setattr(ridge_loo, "row_blocks", lambda n, *_, **__: row_blocks(n, 1, 7))
        quick = Folds(sample, scaling, single_rows(25)).validate(solver, rss)
    assert len(quick.fold_ss) == 1
    for name in "msep", "adjusted_msep", "bias", "se", "loss", "loss_se", "null_msep":
        assert_close(getattr(quick, name), getattr(slow, name), 1e-8)


@given(seeds)
def test_summed_in_blocks_it_counts_each_row_by_its_weight(seed):
    sample = troubled("zero_weights", np.random.default_rng(seed), 25, 4, 2)
    solver, rows = RidgeSolver((0.1, 5.0)), Folds(sample, Scaling(scale=True), single_rows(25))
    rss = rows.problem.rss(solver.solve(rows.problem))
    kept = rows.validate(solver, rss)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(folds, "_MOST_KEPT", 0)
        patch.setattr(ridge_loo, "row_blocks", lambda n, *_, **__: row_blocks(n, 1, 7))
        summed = rows.validate(solver, rss)
    for name in "msep", "optimism", "bias", "se", "loss_se":
        assert_close(getattr(summed, name), getattr(kept, name), 1e-10)

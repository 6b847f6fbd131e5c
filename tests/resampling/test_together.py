"""The routes that fit all folds together are held to the plain refit."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from statsmodels.datasets import longley

from pcrpls import datasets
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.components.simpls import SimplsSolver
from pcrpls.resampling.costs import Route
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.segments import interleaved, single_rows
from tests.linalg import exact
from tests.linalg.cases import TROUBLES, latent, plain, sample_of, seeds, spectra, troubled
from tests.resampling.routes import TOGETHER, each_route_together, taking
from tests.resampling.test_folds import assert_as_refitted, outcomes
from tests.support import assert_close

components = pytest.mark.parametrize("kind", [PCRSolver, PLSSolver])
scaled_or_not = pytest.mark.parametrize("scale", [False, True])


def together(route, sample, scaling, solver, segments=None):
    with taking(route):
        return Folds(sample, scaling, segments or interleaved(len(sample), 4)).together(solver)


def assert_as_reduced(whole, sample, scaling, solver):
    problem = Problem.of(sample, scaling)
    path = solver.finish(problem, solver.solve(problem))
    assert problem.rank >= solver.ncomp
    assert whole.constant.tolist() == problem.constant.tolist()
    for ours, expected in zip(whole.path.coef, path.coef, strict=True):
        assert_close(ours * problem.norms[:, None], expected * problem.norms[:, None], 1e-9)
    for name, expected in vars(path.components).items():
        if expected is not None:
            assert_close(getattr(whole.path.components, name), expected, 1e-9)
    assert_close(whole.path.predict(sample.x), path.predict(sample.x), 1e-9)
    assert_close(whole.rss, problem.rss(path), 1e-10)
    assert_close(whole.x_ss, problem.norms @ problem.norms, 1e-11)
    np.testing.assert_allclose(whole.x_sd, problem.x_sd, 1e-11)
    np.testing.assert_allclose(whole.y_sd, problem.y_sd, 1e-11)


@components
@pytest.mark.parametrize("trouble", TROUBLES)
@settings(max_examples=4)
@given(seeds)
def test_every_route_agrees_with_refitting(kind, trouble, seed):
    rng = np.random.default_rng([seed, *trouble.encode()])
    (n, p), q = rng.choice([(24, 6), (14, 26), (40, 25)]), rng.choice([1, 1, 3, 8])
    sample, route = troubled(trouble, rng, n, p, q), TOGETHER[rng.integers(3)]
    center, scale, loo = (rng.random(3) < [0.8, 0.5, 0.15]).tolist()
    scaling = Scaling(center or trouble == "offsets", scale, pareto=scale and rng.random() < 0.3)
    solver = kind(int(rng.integers(1, 7)))
    segments = single_rows(n) if loo else interleaved(n, 4)
    assert_as_refitted(sample, scaling, segments, solver, floor=trouble == "exact_fit", route=route)
    if whole := together(route, sample, scaling, solver, segments).whole:
        assert_as_reduced(whole, sample, scaling, solver)


@pytest.mark.parametrize("kind", [PCRSolver, PLSSolver, SimplsSolver])
@each_route_together
@pytest.mark.parametrize(
    "trouble", ["zero_weights", "constant_column", "summed_column", "graded", "repeated_row"]
)
def test_ordinary_trouble_needs_no_fallback(kind, route, trouble):
    sample, scaling = troubled(trouble, np.random.default_rng(0), 40, 12), Scaling(scale=True)
    sample.x[:] += 1e3 * sample.x.std(axis=0)
    found = together(route, sample, scaling, kind(5))
    assert found.errors.sure.all()
    assert_as_reduced(found.whole, sample, scaling, kind(5))


@components
@each_route_together
@scaled_or_not
def test_components_within_the_noise(kind, route, scale):
    sample, scaling = latent(np.random.default_rng(0), 200, 150), Scaling(scale=scale)
    found = together(route, sample, scaling, kind(12))
    assert found.errors.sure.all()
    assert_as_reduced(found.whole, sample, scaling, kind(12))
    assert_as_refitted(sample, scaling, found.segments, kind(12), route=route)


@components
@each_route_together
@pytest.mark.parametrize("responses", [1, 2])
def test_a_table_large_enough_for_blas_to_share_out(kind, route, responses):
    sample = latent(np.random.default_rng(0), 700, 520, responses)
    found = together(route, sample, Scaling(), kind(3))
    assert found.errors.sure.all()
    assert_as_refitted(sample, Scaling(), found.segments, kind(3), route=route)


@components
@each_route_together
@pytest.mark.parametrize("offset", [0, 1e3, 1e9])
def test_no_route_finds_more_components_than_the_rank(kind, route, offset):
    rng = np.random.default_rng(0)
    sample = plain(rng, 40, 12)
    sample.x[:] = sample.x[:, :4] @ rng.standard_normal((4, 12)) + offset
    assert together(route, sample, Scaling(), kind(5)).whole is None
    assert_as_refitted(sample, Scaling(), interleaved(40, 4), kind(6), route=route)


@components
@each_route_together
@scaled_or_not
def test_ill_conditioned_spectra_closely_fitted(kind, route, scale):
    sample, scaling = spectra(np.random.default_rng(0), 40, 50), Scaling(scale=scale)
    found = together(route, sample, scaling, kind(10))
    # Cross-products would square a condition number of 1e4.
    assert found.errors.sure.all() == (route is Route.ROWS)
    assert_as_refitted(sample, scaling, found.segments, kind(10), route=route)


def test_only_the_fold_that_needs_it_is_refitted():
    sample, segments = plain(np.random.default_rng(0), 40, 6), single_rows(40)
    sample.x[:, 0] = np.arange(40) == 11
    found = together(Route.ROWS, sample, Scaling(), PCRSolver(6), segments)
    assert np.flatnonzero(~found.errors.sure).tolist() == [11]
    assert_as_refitted(sample, Scaling(), segments, PCRSolver(6), route=Route.ROWS)


@components
@scaled_or_not
def test_folds_in_several_batches(kind, scale):
    sample = troubled("weights", np.random.default_rng(0), 30, 40, 2)
    with patch("pcrpls.resampling.costs._ROOM", 20_000):
        assert 1 < together(Route.ROWS, sample, Scaling(), kind(3)).job.batch_size < 30
        assert_as_refitted(sample, Scaling(scale=scale), single_rows(30), kind(3), route=Route.ROWS)


@components
def test_columns_that_each_fold_learns_again(kind):
    sample, solver = plain(np.random.default_rng(0), 30, 10), kind(4)
    folds = Folds(sample, Scaling(), interleaved(30, 5), lambda rows: sample.x ** (2 + rows[4] % 2))
    expected = outcomes(replace(folds, shortcuts=False), solver, np.ones((5, 1)))
    with taking(Route.ROWS):
        assert folds.together(solver).errors.sure.all()
        for name, ours in outcomes(folds, solver, np.ones((5, 1))).items():
            assert_close(ours, expected[name], 1e-10)


@each_route_together
def test_axes_that_do_not_converge_are_found_exactly(route):
    sample = latent(np.random.default_rng(0), 120, 90)
    with patch("pcrpls.linalg.batch.lanczos.most_steps", lambda count: 15):
        found = together(route, sample, Scaling(), PCRSolver(10))
        assert found.whole is None
        assert not found.errors.sure.any()
        assert_as_refitted(sample, Scaling(), found.segments, PCRSolver(10), route=route)


@components
@each_route_together
@pytest.mark.parametrize("size", [1e-200, 1e-100, 1e100, 1e200])
@pytest.mark.parametrize("part", ["x", "y"])
def test_columns_out_of_range_are_left_to_the_route_that_refuses_them(kind, route, size, part):
    sample = plain(np.random.default_rng(0), 30, 5, 2)
    getattr(sample, part)[:, 0] *= size
    assert together(route, sample, Scaling(scale=True), kind(2)).whole is None


def slopes_by(route, solver, x, y, scale=False):
    """The path on all rows, as a model would have it."""
    sample, scaling = sample_of(x, y), Scaling(scale=scale)
    with taking(route):
        folds = Folds(sample, scaling, single_rows(len(x)))
        # Without validation, even small data may take the route on the rows.
        whole = folds.together(solver).whole if route is Route.ROWS else folds.whole(solver)
    return whole.path if whole else solver.fit(sample, scaling)


@components
@each_route_together
@scaled_or_not
def test_longley_and_a_quintic_keep_their_digits(kind, route, scale):
    data, powers = longley.load_pandas(), np.arange(21.0)[:, None] ** np.arange(1, 6)
    cases = (data.exog.to_numpy(), data.endog.to_numpy(), 12), (powers, 1 + powers.sum(axis=1), 8)
    for x, y, digits in cases:
        path = slopes_by(route, kind(x.shape[1]), x, y, scale)
        ours = np.append(path.intercept[-1], path.coef[-1])
        assert exact.correct_digits(ours, exact.least_squares(x, y)) >= digits


@each_route_together
@pytest.mark.parametrize("ncomp", [2, 3, 5, 9])
def test_columns_from_tiny_to_huge_unscaled(route, ncomp):
    rng = np.random.default_rng(0)
    sample, units = plain(rng, 40, 9), rng.permutation(np.logspace(-8, 8, 9))
    x, y = sample.x * units, sample.y[:, 0]
    for kind, path in [(PCRSolver, exact.pcr(x, y)), (PLSSolver, exact.pls(x, y, ncomp, 400))]:
        ours = slopes_by(route, kind(ncomp), x, y).coef[-1, :, 0]
        assert_close(ours * units, path[ncomp - 1] * units, 1e-10)


def test_pls_on_gasoline_at_any_number_of_components():
    gasoline = datasets.load("gasoline")
    x, y = gasoline.drop(columns="octane").to_numpy(), gasoline["octane"].to_numpy()
    expected = exact.pls(x, y, 58, 50)
    for ncomp in 3, 10, 30, 58:
        ours = slopes_by(Route.ROWS, PLSSolver(ncomp), x, y).coef[-1]
        assert_close(ours, expected[ncomp - 1], 1e-12)


@components
def test_the_rows_take_over_where_cross_products_lose_digits(kind):
    sample = spectra(np.random.default_rng(0), 300, 150)
    folds = Folds(sample, Scaling(), interleaved(300, 4))
    with taking(Route.ONE_GRAM):
        assert folds.together(kind(8)).grams is not None
        whole = folds.whole(kind(8))
    assert folds.together(kind(8)).grams is None
    assert_close(whole.path.coef, kind(8).fit(sample, Scaling()).coef, 1e-9)


@each_route_together
def test_folds_that_reach_least_squares_early_end_there(route):
    sample = latent(np.random.default_rng(0), 600, 60)
    found = together(route, sample, Scaling(), PLSSolver(50))
    assert found.whole is None
    assert found.errors.sure.all()
    assert_as_refitted(sample, Scaling(), found.segments, PLSSolver(50), route=route)

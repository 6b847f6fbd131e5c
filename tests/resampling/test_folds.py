"""Every route and shortcut is held to the plain refit, and the plain refit to the definition."""

import itertools
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.regression.ols import OLSSolver
from pcrpls.resampling.costs import Route
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.segments import consecutive, interleaved, single_rows
from tests.linalg.cases import TROUBLES, plain, sample_of, scalings, seeds, spectra, troubled
from tests.resampling.routes import taking
from tests.support import assert_close

solvers = pytest.mark.parametrize("kind", [PCRSolver, PLSSolver, OLSSolver])
components = pytest.mark.parametrize("kind", [PCRSolver, PLSSolver])
scaled_or_not = pytest.mark.parametrize("scale", [False, True])
sizes = pytest.mark.parametrize("large", [False, True], ids=["as small", "as large"])

THRESHOLDS = [
    "pcrpls.linalg.decompose.SMALL_WORK",
    "pcrpls.linalg.reduction.SMALL_WORK",
    "pcrpls.linalg.secular._COMPILED_WORK",
    "pcrpls.methods.components.pls._COMPILED_WORK",
]


def outcomes(folds, solver, rss):
    validation = folds.validate(solver, rss)
    return {
        "errors": validation.fold_ss,
        "adjusted": [validation.msep + [[[0]], [[1]]] * validation.optimism],
        "residuals": folds.residuals(solver),
        "slopes": folds.coefficients(solver, len(rss) // 2),
    }


def assert_as_refitted(
    sample, scaling, segments, solver, large=False, floor=0.0, route=Route.REDUCED
):
    """Each fold and row is held to 1e-9 of its own size, so that an outlier hides nothing."""
    problem = Problem.of(sample, scaling)
    rss = problem.rss(solver.solve(problem))
    expected = outcomes(Folds(sample, scaling, segments, shortcuts=False), solver, rss)
    with ExitStack() as stack, taking(route):
        for threshold in THRESHOLDS if large else []:
            stack.enter_context(patch(threshold, 0))
        ours = outcomes(Folds(sample, scaling, segments), solver, rss)
    for name in ours:
        for actual, wanted in zip(ours[name], expected[name], strict=True):
            assert np.abs(actual - wanted).max() <= 1e-9 * max(np.abs(wanted).max(), floor), name


@solvers
@pytest.mark.parametrize("trouble", TROUBLES)
@settings(max_examples=4)
@given(seeds)
def test_shortcuts_agree_with_refitting(kind, trouble, seed):
    # The seed decides everything, since hypothesis would spend so few examples on simple choices.
    rng = np.random.default_rng([seed, *trouble.encode()])
    (n, p), q = rng.choice([(20, 5), (10, 16), (16, 11)]), rng.choice([1, 1, 3])
    sample, (center, scale, loo, whole, large) = (
        troubled(trouble, rng, n, p, q),
        (rng.random(5) < [0.7, 0.5, 0.7, 0.7, 0.5]).tolist(),
    )
    # Uncentred, an offset of 1e9 is a condition number of 1e9: no route has nine digits.
    scaling = Scaling(center or trouble == "offsets", scale)
    solver = kind(Problem.of(sample, scaling).rank if whole else 3)
    segments = single_rows(n) if loo else interleaved(n, 4)
    assert_as_refitted(sample, scaling, segments, solver, large, floor=trouble == "exact_fit")


@components
@pytest.mark.parametrize("outlier", [1e5, 1e6, 1e7, 1e9])
def test_an_outlier_in_wide_data_does_not_blur_the_other_rows(kind, outlier):
    sample = plain(np.random.default_rng(0), 10, 16)
    sample.x[0, 0] = outlier
    assert_as_refitted(sample, Scaling(), interleaved(10, 4), kind(3))


@sizes
@pytest.mark.parametrize("seed", range(3))
def test_pls_of_several_responses_on_graded_columns(large, seed):
    sample = troubled("graded", np.random.default_rng(seed), 16, 11, 3)
    assert_as_refitted(sample, Scaling(), single_rows(16), PLSSolver(11), large)


@components
@scaled_or_not
@sizes
@pytest.mark.parametrize("shape", [(30, 40), (40, 15)])
def test_ill_conditioned_spectra_closely_fitted(kind, scale, large, shape):
    sample, scaling = spectra(np.random.default_rng(0), *shape), Scaling(scale=scale)
    solver, segments = kind(min(shape[0] - 2, shape[1])), single_rows(shape[0])
    assert_as_refitted(sample, scaling, segments, solver, large)


@components
@scaled_or_not
@sizes
@pytest.mark.parametrize("units", [[1, 1, 1, 1], [3, 2, 2, 1]])
def test_tied_eigenvalues_and_zero_scores(kind, scale, large, units):
    # Within a tie PCR's slopes are not unique, but the prediction of the row left out is.
    x = np.array([*itertools.product([-1, 1], repeat=4), (0, 0, 0, 0)]) * units
    sample = sample_of(x, x.sum(axis=1) + np.random.default_rng(0).standard_normal(17))
    folds = Folds(sample, Scaling(scale=scale), single_rows(17))
    refit = replace(folds, shortcuts=False)
    with patch(THRESHOLDS[2], 0 if large else 1e9), patch(THRESHOLDS[3], 0 if large else 1e9):
        assert_close(folds.residuals(kind(4)), refit.residuals(kind(4)), 1e-9)
        assert_close(folds.coefficients(kind(4), 4), refit.coefficients(kind(4), 4), 1e-9)


@solvers
@scaled_or_not
def test_only_the_rows_that_need_it_are_refitted(kind, scale):
    sample = plain(np.random.default_rng(0), 40, 5)
    sample.x[3, 0], sample.y[7] = 1e9, 1e9
    sample.x[:, 4] = np.arange(40) == 11
    left_out = kind(5).leave_one_out(sample, Problem.of(sample, Scaling(scale=scale)))
    assert np.flatnonzero(left_out.unsafe).tolist() == [3, 7, 11]


@solvers
@pytest.mark.parametrize("folds", [35, 70])
@pytest.mark.parametrize("trouble", ["weights", "summed_column", "outlier_in_x"])
def test_more_folds_than_are_kept(kind, folds, trouble):
    sample = troubled(trouble, np.random.default_rng(0), 70, 4)
    assert_as_refitted(sample, Scaling(scale=True), interleaved(70, folds), kind(3))


@solvers
@pytest.mark.parametrize("level", [0, 1e-9])
def test_a_training_set_far_from_most_rows(kind, level):
    sample = plain(np.random.default_rng(0), 60, 3)
    sample.x[:, 0] *= level
    sample.x[:40, 0] += 0.7
    segments = replace(consecutive(60, 2), bounds=np.array([0, 40, 60]))
    assert_as_refitted(sample, Scaling(scale=True), segments, kind(3))


@solvers
@scaled_or_not
@pytest.mark.parametrize("shape", [(2, 1), (3, 1), (2, 5), (3, 2)])
def test_the_fewest_rows(kind, scale, shape):
    sample = plain(np.random.default_rng(0), *shape)
    assert_as_refitted(sample, Scaling(scale=scale), single_rows(shape[0]), kind(2))


@components
@scaled_or_not
def test_many_blocks_of_folds(kind, scale):
    sample = plain(np.random.default_rng(0), 150, 60)
    assert_as_refitted(sample, Scaling(scale=scale), single_rows(150), kind(15))


@given(seeds, scalings, st.integers(2, 6))
def test_the_plain_refit_is_the_definition(seed, scaling, count):
    sample = troubled("weights", np.random.default_rng(seed), 24, 3)
    x = np.column_stack([sample.x, np.ones((24, int(scaling.center)))])
    y, w, segments = sample.y[:, 0], sample.weights / sample.weights.sum(), interleaved(24, count)

    def residuals(rows):
        root = np.sqrt(w[rows])
        return y - x @ np.linalg.lstsq(root[:, None] * x[rows], root * y[rows])[0]

    held_out, training, optimism = np.empty(24), w @ residuals(np.arange(24)) ** 2, 0
    for k, rows in enumerate(segments):
        errors = residuals(segments.without(k))
        held_out[rows] = errors[rows]
        optimism += w[rows].sum() * (w @ errors**2 - training)
    folds = Folds(sample, scaling, segments, shortcuts=False)
    validation = folds.validate(OLSSolver(3), np.array([[24 * training]]))
    assert_close(folds.residuals(OLSSolver(3)), held_out, 1e-11)
    assert_close(validation.msep, w @ held_out**2, 1e-11)
    assert_close(validation.optimism, optimism, 1e-10)
    assert_close(validation.bias, w @ held_out, 1e-9)

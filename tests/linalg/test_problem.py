from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from pcrpls.errors import PcrplsError
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.components.pls import PLSSolver
from tests.linalg.cases import plain, sample_of, scalings, seeds, troubled
from tests.support import assert_close

# Tall and wide, below and above the size at which cross-products are tried.
shapes = pytest.mark.parametrize("shape", [(30, 5), (8, 20), (3000, 50), (80, 900)])


@shapes
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("scale", [False, True])
def test_it_has_the_cross_products_of_the_standardised_rows(shape, center, scale):
    sample = troubled("zero_weights", np.random.default_rng(0), *shape)
    problem, n = Problem.of(sample, Scaling(center, scale)), len(sample) - 2
    w = sample.weights * n / sample.weights.sum()
    x_mean, y_mean = w @ sample.x / n, w @ sample.y / n
    sd = np.sqrt(w @ (sample.x - x_mean) ** 2 / (n - 1))
    x, y = (sample.x - center * x_mean) / (sd if scale else 1), sample.y - center * y_mean
    assert_close(problem.x.T @ problem.x, w * x.T @ x, 1e-13)
    assert_close(problem.x.T @ problem.y, w * x.T @ y, 1e-13)
    assert_close(problem.x_sd, sd, 1e-13)


@shapes
@pytest.mark.parametrize("offset", [0, 1e9])
def test_rank_sees_through_units_and_offsets(shape, offset):
    rng, (n, p) = np.random.default_rng(0), shape
    x = rng.standard_normal((n, 3)) @ rng.standard_normal((3, p)) + offset
    full = plain(rng, n, p).x + offset
    for columns, rank in (x, 3), (full, min(n - 1, p)):
        for units in 1, np.logspace(-8, 8, p):
            assert Problem.of(sample_of(columns * units, x[:, 0]), Scaling()).rank == rank


@shapes
def test_a_constant_column_is_exactly_zero(shape):
    sample = troubled("constant_column", np.random.default_rng(0), *shape)
    problem = Problem.of(sample, Scaling(scale=True))
    assert np.flatnonzero(problem.constant).tolist() == [shape[1] - 1]
    assert not PLSSolver(3).solve(problem).coef[:, -1].any()


@given(seeds)
def test_a_huge_offset_changes_no_prediction(seed):
    far = troubled("offsets", np.random.default_rng(seed), 20, 4)
    near = replace(far, x=far.x - 1e9)
    ours, expected = (PLSSolver(3).fit(s, Scaling()).predict(s.x) - 1e3 for s in (far, near))
    assert_close(ours, expected, 1e-11)


@given(seeds, scalings)
def test_rss_of_a_path_from_other_rows(seed, scaling):
    sample = troubled("weights", np.random.default_rng(seed), 20, 4, 2)
    path = PLSSolver(3).fit(sample.take(np.arange(12)), scaling)
    residuals = sample.y[:, None] - path.intercept - np.einsum("ip,apq->iaq", sample.x, path.coef)
    expected = np.tensordot(sample.unit_weights, residuals**2, 1)
    assert_close(Problem.of(sample, scaling).rss(path), expected, 1e-12)


@shapes
@pytest.mark.parametrize(("size", "word"), [(1e170, "large"), (1e-170, "small")])
def test_numbers_that_cannot_be_squared_are_refused(shape, size, word):
    sample = plain(np.random.default_rng(0), *shape)
    sample.x[:, 0] *= size
    with pytest.raises(PcrplsError, match=f"predictor 1 is too {word} to square"):
        Problem.of(sample, Scaling())

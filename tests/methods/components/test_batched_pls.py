import numpy as np
import pytest
from hypothesis import given

from pcrpls.linalg.batch.products import Rows
from pcrpls.linalg.sample import Sample
from pcrpls.methods.components.batched_pls import batched_pls, dominant_directions
from pcrpls.methods.components.pls import PLSSolver
from tests.linalg.cases import scalings, seeds, troubled
from tests.support import assert_close


@given(seeds, scalings)
def test_each_fit_may_have_its_own_responses_and_counts_of_rows(seed, scaling):
    rng = np.random.default_rng(seed)
    sample = troubled("weights", rng, 30, rng.choice([6, 50]), rng.choice([1, 2]))
    counts = rng.integers(0, 3, (4, 30))
    y = np.stack([rng.permutation(sample.y) for _ in counts])
    fit = batched_pls(batch := Rows(sample, scaling).batch(counts, y.mT), 4)
    assert fit.sure.all()
    for k, residuals in enumerate(batch.y - fit.effects.mT @ fit.scores):
        alone = Sample(sample.x, y[k], sample.weights).take(np.repeat(np.arange(30), counts[k]))
        assert_close(
            y[k] - residuals.T, PLSSolver(4).fit(alone, scaling).predict(sample.x)[:, -1], 1e-10
        )


@pytest.mark.parametrize("shape", [(3, 8), (8, 3), (150, 140), (140, 150)])
def test_the_dominant_direction_is_the_first_singular_vector(shape):
    covariances = np.random.default_rng(0).standard_normal((2, *shape))
    for matrix, ours in zip(covariances, dominant_directions(covariances), strict=True):
        u, _, vt = np.linalg.svd(matrix)
        sign = np.sign(u[np.abs(u[:, 0]).argmax(), 0])
        assert_close(ours / np.linalg.norm(ours), sign * vt[0], 1e-11)

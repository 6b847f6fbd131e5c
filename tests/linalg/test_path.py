"""Rows give the same numbers in whatever shape and order of memory they come."""

import numpy as np
import pytest

from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.sample import Sample


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(0, 200), (20, 7000), (300, 4)])
def test_predictions_keep_their_digits_under_an_offset(shape, order):
    rng, (n, p) = np.random.default_rng(0), shape
    centred, coef = rng.integers(-9, 9, shape), rng.integers(-9, 9, (3, p, 2))
    path = CoefPath(coef / 8, np.full(p, 1e15), np.array([1.0, 2.0]))
    predictions = path.predict(np.asarray(centred + 1e15, order=order))
    assert predictions.shape == (n, 3, 2)
    assert np.array_equal(predictions, np.einsum("ij,ajq->iaq", centred, coef) / 8 + [1, 2])


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_sample_gives_the_rows_that_are_asked_for(order):
    x, rows = np.asarray(np.arange(20.0).reshape(5, 4), order=order), np.array([3, 0, 3])
    assert np.array_equal(Sample(x, x[:, :1], np.ones(5)).take(rows).x, x[rows])

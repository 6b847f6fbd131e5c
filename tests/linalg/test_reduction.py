from dataclasses import replace

import numpy as np
import pytest

from pcrpls.linalg.reduction import Gram, Triangular, reduce_groups, reduce_rows
from tests.linalg.cases import plain, troubled
from tests.support import assert_close


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("kind", [Gram, Triangular])
def test_groups_read_in_one_pass_match_their_own_rows(kind, order):
    rng = np.random.default_rng(0)
    sample = troubled("zero_weights", rng, 70_000, 20, 2)
    sample = replace(sample, x=np.asarray(sample.x, order=order))
    groups = rng.integers(3, size=len(sample))
    groups[:5] = 3
    for group, part in enumerate(reduce_groups(kind, sample, groups, 4)):
        own = groups == group
        rows = np.column_stack([np.ones(own.sum()), np.c_[sample.x, sample.y][own] - sample.origin])
        products = part.products if kind is Gram else part.r.T @ part.r
        assert_close(products, sample.weights[own] * rows.T @ rows, 1e-12)
        assert part.nobs == np.count_nonzero(sample.weights[own])


def test_cross_products_step_aside_when_they_would_lose_digits():
    rng = np.random.default_rng(0)
    assert reduce_rows(Gram, plain(rng, 100, 5)).factor() is not None
    assert reduce_rows(Gram, troubled("graded", rng, 100, 5)).factor() is not None
    assert reduce_rows(Gram, troubled("nearly_collinear", rng, 100, 5)).factor() is None


def test_factors_about_different_origins_merge():
    sample = plain(np.random.default_rng(0), 40, 3)
    first, second = (
        reduce_rows(Triangular, sample.take(rows)) for rows in np.split(np.arange(40), 2)
    )
    merged, whole = (first + second).about(sample.origin).r, reduce_rows(Triangular, sample).r
    assert_close(merged.T @ merged, whole.T @ whole, 1e-13)

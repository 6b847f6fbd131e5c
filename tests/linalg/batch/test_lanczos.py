import numpy as np
import pytest
from hypothesis import example, given, settings

from pcrpls.linalg.batch.lanczos import leading_axes
from pcrpls.linalg.batch.products import Matrices
from tests.linalg.cases import seeds
from tests.support import assert_close_up_to_sign


def with_singular_values(rng, d, rows, columns):
    u, v = (np.linalg.qr(rng.standard_normal((size, len(d))))[0] for size in (rows, columns))
    return u * d @ v.T, v


@given(seeds)
def test_the_axes_are_those_of_the_svd(seed):
    rng = np.random.default_rng(seed)
    matrices = rng.standard_normal((3, *rng.integers(2, 60, 2)))
    count = int(rng.integers(1, min(matrices.shape[1:]) + 1))
    axes, sure = leading_axes(Matrices(matrices), count)
    assert sure.all()
    for ours, expected in zip(axes, np.linalg.svd(matrices)[2], strict=True):
        assert_close_up_to_sign(ours.T, expected[:count].T, 1e-10)


def test_axes_far_shorter_than_the_first_keep_their_digits():
    x, v = with_singular_values(np.random.default_rng(0), np.logspace(0, -9, 40), 60, 80)
    axes, sure = leading_axes(Matrices(x[None]), 20)
    assert sure.all()
    assert_close_up_to_sign(axes[0].T, v[:, :20], 1e-10)


@pytest.mark.parametrize("spacing", [0.3, 0.01, 0.002])
@settings(max_examples=5)
@given(seeds)
@example(1437)
def test_a_repeated_singular_value_is_not_passed_over(spacing, seed):
    rng = np.random.default_rng(seed)
    d = (1 - spacing) ** np.arange(200)
    d[-1] = d[3]
    x, _ = with_singular_values(rng, d, 220, 200)
    assert not leading_axes(Matrices(x[None]), 5)[1].any()
    assert leading_axes(Matrices(x[None]), 2)[1].all()


def test_a_fit_of_low_rank_does_not_spoil_the_others():
    rng = np.random.default_rng(0)
    matrices = rng.standard_normal((3, 30, 20))
    matrices[0], matrices[1] = 0, with_singular_values(rng, [3, 2, 1], 30, 20)[0]
    with np.errstate(invalid="ignore"):
        assert leading_axes(Matrices(matrices), 3)[1].tolist() == [False, True, True]
        assert leading_axes(Matrices(matrices), 4)[1].tolist() == [False, False, True]

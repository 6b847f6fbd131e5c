"""loess on arrays: R's tree, the definition written out, and its laws."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from pcrpls.methods.smoothing.loess import direct
from pcrpls.methods.smoothing.loess.fit import LoessFit, LoessSettings
from pcrpls.methods.smoothing.loess.interpolated import place_vertices
from tests.support import assert_close, reference

seeds = st.integers(0, 10_000)
quick = settings(max_examples=20, deadline=None, derandomize=True)


def fitted(x, y, w=None, **keywords):
    w = np.ones(len(y)) if w is None else w
    return LoessFit(x.reshape(len(y), -1), y, w, LoessSettings(**keywords)).estimate()[1].fitted


def test_the_vertices_are_r_s_with_many_ties():
    for tree in reference("loess")["trees"]:
        vertices = place_vertices(np.array(tree["x"], float), tree["span"])
        assert vertices[1:-1].tolist() == tree["cuts"]


@quick
@given(seeds, st.integers(0, 2), st.sampled_from([0.3, 0.75, 2]), st.booleans())
def test_a_polynomial_of_the_degree_is_left_as_it_is(seed, degree, span, is_direct):
    rng = np.random.default_rng(seed)
    x, w = rng.standard_normal(60), rng.uniform(0.1, 3, 60)
    y = np.polyval(rng.standard_normal(degree + 1), x)
    assert_close(fitted(x, y, w, span=span, degree=degree, direct=is_direct), y, 1e-11)


@quick
@given(seeds, st.sampled_from([1e-9, 1.0, 1e12]), st.integers(1, 2), st.sampled_from([1, 4]))
def test_units_and_the_order_of_rows_do_not_matter(seed, unit, p, iterations):
    rng = np.random.default_rng(seed)
    x, y, w, order = rng.random((70, p)), rng.random(70), rng.random(70), rng.permutation(70)
    units = unit ** np.array([1, -1])[:p]
    moved = fitted((x[order] + 3) * units, y[order] * unit, w[order] / unit, iterations=iterations)
    assert_close(moved / unit, fitted(x, y, w, iterations=iterations)[order], 1e-10)


@pytest.mark.parametrize(("p", "is_direct"), [(1, False), (1, True), (2, True)])
def test_the_statistics_are_those_of_the_whole_matrix(p, is_direct):
    rng, n = np.random.default_rng(p), 90
    x, w = rng.random((n, p)).round(2), rng.uniform(0.5, 2, n)
    w[[3, 40]] = 0
    hat = np.column_stack([fitted(x, unit, w, span=0.4, direct=is_direct) for unit in np.eye(n)])
    estimate, rows = LoessFit(x, x[:, 0], w, LoessSettings(0.4, direct=is_direct)).estimate()
    left = (np.eye(n) - hat)[w > 0]
    assert_close(rows.leverage, hat.diagonal(), 1e-11)
    assert_close(estimate.delta1, np.sum(left**2), 1e-11)
    assert_close(estimate.delta2, np.sum((left @ left.T) ** 2), 1e-11)
    assert_close(estimate.surface.variance(x), hat[:, w > 0] ** 2 @ (1 / w[w > 0]), 1e-11)


def test_many_rows_with_a_small_span_give_the_local_fits_at_the_vertices():
    rng = np.random.default_rng(0)
    x, y = rng.lognormal(size=30_000), rng.standard_normal(30_000)
    surface = LoessFit(x[:, None], y, np.ones(30_000), LoessSettings(0.01)).estimate()[0].surface
    for k in range(0, len(surface.vertices), 37):
        offsets = x - surface.vertices[k]
        near = np.argsort(np.abs(offsets))[:300]
        root = (1 - np.abs(offsets[near] / offsets[near[-1]]) ** 3) ** 1.5
        local = np.polynomial.Polynomial.fit(offsets[near], y[near], 2, w=root)
        assert_close(surface.coef[2 * k : 2 * k + 2], [local(0), local.deriv()(0)], 1e-9)


def test_a_far_outlier_in_x_costs_no_digits():
    x = np.append(np.linspace(0, 1, 40), 1e7)
    y = 1 + x - 3 * x**2
    assert_close(fitted(x, y, span=1, direct=True)[:40], y[:40], 1e-9)


def test_the_shortcut_for_delta2_barely_moves_the_degrees_of_freedom(monkeypatch):
    x = np.random.default_rng(0).random((400, 1))
    fit = LoessFit(x, x[:, 0], np.ones(400), LoessSettings(0.3, direct=True))
    exact = fit.estimate()[0].df_resid
    monkeypatch.setattr(direct, "_EXACT_ROWS", 0)
    assert 0 < exact - fit.estimate()[0].df_resid < 1

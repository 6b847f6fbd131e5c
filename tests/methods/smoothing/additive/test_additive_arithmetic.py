"""Laws of the bases, the criteria's derivatives, and the distribution behind the tests."""

import numpy as np
import pytest
import scipy
from hypothesis import given, strategies as st

from pcrpls.linalg.sample import Sample
from pcrpls.methods.regression.families import FAMILIES
from pcrpls.methods.smoothing.additive.bases import BASES
from pcrpls.methods.smoothing.additive.bases.base import BasisOptions
from pcrpls.methods.smoothing.additive.criteria import Sensitivity
from pcrpls.methods.smoothing.additive.method import METHODS, Additive
from pcrpls.methods.smoothing.additive.significance import mixture_tail
from pcrpls.methods.smoothing.additive.terms import Covariate, SmoothTerm
from tests.support import assert_close

seeds, sizes = st.integers(0, 10**6), st.integers(4, 14)


def basis_of(name, x, k):
    return BASES[name].learn(x, BasisOptions(k, (False,) * x.shape[1], None))


def points(seed, count=40, variables=1):
    return np.random.default_rng(seed).normal(size=(count, variables))


@given(seeds, sizes, st.sampled_from(["cr", "cc"]))
def test_a_cubic_basis_interpolates_as_scipy_does(seed, k, name):
    basis = basis_of(name, x := points(seed), k)
    ends = "natural" if name == "cr" else "periodic"
    spline = scipy.interpolate.CubicSpline(basis.knots, basis.values, bc_type=ends)
    assert_close(basis.columns(x), spline(x[:, 0]), 1e-10)


@given(seeds, sizes, st.sampled_from(["cr", "cc", "tp"]))
def test_the_penalty_is_the_integral_of_the_squared_second_derivative(seed, k, name):
    basis = basis_of(name, points(seed, 20), k)
    coef = np.random.default_rng(seed).normal(size=basis.size)
    curve = scipy.interpolate.CubicHermiteSpline(
        basis.knots, basis.values @ coef, basis.slopes @ coef
    )
    gaps, middles = np.diff(basis.knots), (basis.knots[1:] + basis.knots[:-1]) / 2
    integral = gaps @ (curve(middles, 2) ** 2 + (curve(middles, 3) * gaps) ** 2 / 12)
    assert ((basis.roots[0] @ coef) ** 2).sum() == pytest.approx(integral, rel=1e-6)


@given(seeds, sizes, st.sampled_from([("cr", 1), ("ps", 1), ("tp", 1), ("tp", 2)]))
def test_a_plane_has_no_penalty_even_beyond_the_data(seed, k, kind):
    basis = basis_of(kind[0], x := points(seed, variables=kind[1]), k)
    coef = np.linalg.lstsq(basis.columns(x), 1 + x.sum(axis=1))[0]
    assert np.abs(basis.roots[0] @ coef).max() < 1e-8 * np.abs(basis.roots[0]).max()
    assert_close(basis.columns(3 * x) @ coef, 1 + 3 * x.sum(axis=1), 1e-7)


@given(seeds, st.integers(-3, 3))
def test_a_cyclic_basis_repeats(seed, turns):
    basis = basis_of("cc", x := points(seed), 6)
    assert_close(basis.columns(x + turns * np.ptp(x)), basis.columns(x), 1e-10)


def test_a_grid_keeps_the_thin_plate_functions_that_share_an_eigenvalue():
    x = np.indices((12, 12)).reshape(2, -1).T.astype(float)
    columns, swapped = (basis_of("tp", x, 10).columns(at) for at in (x, x[:, ::-1]))
    assert_close(columns @ np.linalg.lstsq(columns, swapped)[0], swapped, 1e-8)


KINDS = [
    (name, link)
    for name in ("gaussian", "binomial", "poisson", "Gamma")
    for link in FAMILIES[name].links
]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("family", "link"), KINDS)
def test_a_criterion_has_the_derivatives_that_differences_give(family, link, method):
    rng = np.random.default_rng(1)
    x = rng.random((90, 3))
    mean = 0.4 + 0.15 * np.sin(6 * x[:, 0]) + 0.3 * x[:, 1] * (x[:, 2] - 0.5)
    y, weights = rng.binomial(20, mean) / 20, np.full(90, 20.0)
    a, b, c = (Covariate(name, j) for j, name in enumerate("abc"))
    tensor = SmoothTerm("te", (b, c), True, ("cr", "cr"), (4, 3), (None, None))
    model = Additive((SmoothTerm("s", (a,), k=(6,)), tensor), True, family, link, method, None)
    fit = model.search(Sample(x, y[:, None], weights))

    def at(log_sp):
        each = np.exp(log_sp)[:, None] * fit.matrix.penalties
        solution = (
            fit.rows.solve(each.sum(axis=0), fit.best.solution)
            if fit.best.solution.rows
            else fit.best.solution.quadratic.solve(each.sum(axis=0))
        )
        return fit.criterion.value(solution), fit.criterion.derivatives(
            Sensitivity(solution, each, True)
        )

    here, step = np.clip(fit.best.log_sp, -1, 4) + 0.5, 1e-2
    pairs = [(at(here + move), at(here - move)) for move in step * np.eye(3)]
    gradient, hessian = at(here)[1]
    assert_close(gradient, [(up[0] - down[0]) / (2 * step) for up, down in pairs], 2e-4)
    assert_close(
        hessian, [(up[1].gradient - down[1].gradient) / (2 * step) for up, down in pairs], 2e-4
    )


@given(st.integers(1, 400), st.floats(0.01, 40), st.none() | st.integers(1, 10**6))
def test_equal_weights_give_the_chi_squared_and_f_tails(count, ratio, df):
    expected = (
        scipy.special.chdtrc(count, count * ratio)
        if df is None
        else scipy.special.fdtrc(count, df, ratio)
    )
    found = mixture_tail(np.full(count, 3.0), 3 * count * ratio, df)
    assert found == pytest.approx(expected, rel=1e-7, abs=1e-300)


@given(st.floats(0.001, 0.9), st.floats(0.01, 200))
def test_two_pairs_of_weights_give_a_difference_of_exponentials(weight, x):
    expected = (np.exp(-x / 2) - weight * np.exp(-x / (2 * weight))) / (1 - weight)
    assert mixture_tail(np.array([1, 1, weight, weight]), x, None) == pytest.approx(
        expected, rel=1e-8
    )

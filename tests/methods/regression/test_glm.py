"""The passes of glm, held to a plain iteration on the whole matrix and to exact arithmetic."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest
import scipy
from hypothesis import given, settings, strategies as st

from pcrpls.methods.regression import glm_problem, separation
from pcrpls.methods.regression.families import Response
from pcrpls.methods.regression.glm import estimate
from pcrpls.methods.regression.glm_problem import GLMProblem
from pcrpls.methods.regression.separation import is_separated, may_be_separated
from tests.support import assert_close

MODELS = [("binomial", "logit"), ("binomial", "probit"), ("poisson", "log"), ("Gamma", "log")]


def drawn(seed, rows, columns, model, intercept=True):
    rng = np.random.default_rng(seed)
    x, offset = rng.standard_normal((rows, columns)), rng.normal(0, 0.2, rows)
    eta = x @ rng.normal(0, 0.6 / np.sqrt(columns), columns) + offset
    y = {
        "binomial": rng.random(rows) < scipy.special.expit(eta),
        "poisson": rng.poisson(np.exp(eta)),
        "Gamma": rng.gamma(4, np.exp(eta) / 4),
    }[model[0]]
    response = Response.of(y[:, None].astype(float), rng.uniform(0.2, 3, rows))
    return GLMProblem(x, intercept, response, offset, *model)


def plain_iteration(problem, steps):
    """The textbook's iteration: the coefficients and their covariance."""
    x = np.column_stack([np.ones((len(problem.x), int(problem.intercept))), problem.x])
    eta = glm_problem.LINKS[problem.link].link(problem.distribution.start(problem.response))
    for _ in range(steps):
        root_w, residuals = problem.working(eta)
        q, r = np.linalg.qr(root_w[:, None] * x)
        coef = np.linalg.solve(r, q.T @ (root_w * (eta + residuals - problem.offset)))
        eta = x @ coef + problem.offset
    return coef, np.linalg.inv(r.T @ r)


@pytest.fixture(scope="module", autouse=True)
def small_tables_count_as_large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(glm_problem, "SMALL_WORK", 0)
        patch.setattr(glm_problem, "_CACHED", 64)
        patch.setattr(separation, "_ROWS_A_ROUND", 3)
        yield


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    columns=st.integers(1, 6),
    model=st.sampled_from(MODELS),
    intercept=st.booleans(),
    spread=st.sampled_from([0, 8]),
    aliased=st.booleans(),
    order=st.sampled_from("CF"),
)
def test_blocks_give_the_plain_fit(seed, columns, model, intercept, spread, aliased, order):
    problem = drawn(seed, 400, columns, model, intercept)
    units = 10.0 ** np.linspace(-spread, spread, columns)
    x = problem.x * units
    if aliased:
        x = np.column_stack([x, problem.x.sum(axis=1)])
    found = estimate(replace(problem, x=np.asarray(x, order=order)))
    assert found.converged
    assert found.kept.tolist() == [True] * (intercept + columns) + [False] * aliased
    coef, covariance = plain_iteration(problem, found.steps)
    scale = np.concatenate([np.ones(int(intercept)), units])
    root = found.uncentred(found.root)[found.kept] * scale[:, None]
    assert_close(found.uncentred(found.coef)[found.kept] * scale, coef, 1e-10)
    assert_close(root @ root.T, covariance, 1e-10)


@pytest.mark.parametrize("degree", [2, 5])
def test_powers_of_x_keep_their_digits(degree):
    problem = drawn(1, 120, 1, MODELS[0])
    x = (problem.x + 8) ** np.arange(1, degree + 1)
    found = estimate(replace(problem, x=x))
    r = problem.response
    with mpmath.workdps(50):
        exact = np.vectorize(mpmath.mpf, otypes=[object])
        full, y, w = exact(np.column_stack([np.ones(120), x])), exact(r.y), exact(r.w)
        mu = (w * y + 0.5) / (w + 1)
        eta = np.vectorize(mpmath.log)(mu / (1 - mu))
        for _ in range(found.steps):
            weighted = full.T * (w * mu * (1 - mu))
            inverse = np.array((mpmath.matrix((weighted @ full).tolist()) ** -1).tolist())
            coef = inverse @ (weighted @ (eta - problem.offset + (y - mu) / (mu * (1 - mu))))
            eta = full @ coef + problem.offset
            mu = 1 / (1 + np.vectorize(mpmath.exp)(-eta))
    se = np.linalg.norm(found.uncentred(found.root), axis=1)
    np.testing.assert_allclose(found.uncentred(found.coef), coef.astype(float), rtol=1e-8)
    np.testing.assert_allclose(se**2, inverse.diagonal().astype(float), rtol=1e-8)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), rows=st.integers(5, 16), model=st.sampled_from(MODELS[:3]))
def test_both_tests_of_separation_agree_with_the_whole_programme(seed, rows, model):
    problem = drawn(seed, rows, 3, model)
    x, sides = np.column_stack([np.ones(rows), problem.x]), problem.sides
    gains, fixed = (sides[:, None] * x)[sides != 0], x[sides == 0]
    zeros = np.zeros(len(gains)), np.zeros(len(fixed))
    best = scipy.optimize.linprog(-gains.sum(axis=0), -gains, zeros[0], fixed, zeros[1], (-1, 1))
    separated = -best.fun > 1e-6
    assert is_separated(problem) == separated
    assert may_be_separated(estimate(problem)) >= separated


def test_an_ordinary_fit_needs_no_linear_programme():
    assert not may_be_separated(estimate(drawn(0, 3000, 4, MODELS[0])))

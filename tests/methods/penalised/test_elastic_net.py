from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from pcrpls.linalg.jit_budget import JitBudget
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.penalised import net_path
from pcrpls.methods.penalised.elastic_net import ElasticNetMethod
from pcrpls.methods.penalised.net_data import NET_FAMILIES
from tests.linalg.cases import plain, scalings, seeds, troubled
from tests.support import assert_close

families = pytest.mark.parametrize("family", NET_FAMILIES)
alphas = st.sampled_from([0, 0.01, 0.5, 0.95, 1])


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    monkeypatch.setattr(net_path, "_INTERPRETED", JitBudget(0))


def with_response(family, sample, rng):
    """The same rows, with an offset and a response of that family which follows theirs."""
    n = len(sample)
    z = np.argsort(np.argsort(sample.y[:, 0])) / n * 4 - 2
    counted = np.flatnonzero(sample.weights)
    if family != "gaussian":
        sample.y[:, 0] = rng.poisson(np.exp(z)) if family == "poisson" else rng.logistic(z) > 0
        sample.y[counted[:2], 0] = 0, 1
    return replace(sample, offset=rng.normal(0, 0.3, n) if rng.random() < 0.5 else None)


def assert_optimal(method, sample, scaling):
    """Along glmnet's grid, the gradient of the objective is 0, or within the penalty's reach."""
    _, path = method.settled_on(sample, scaling)
    x, y, w = sample.x, sample.y[:, 0], sample.weights / sample.weights.sum()
    centred = x - x[0] - w @ (x - x[0])
    sd = np.sqrt(w @ centred**2)
    x, varying = (centred if scaling.center else x), sd > 0
    rest = y if sample.offset is None else y - sample.offset
    spread = np.sqrt(w @ (rest - scaling.center * w @ rest) ** 2)
    s = spread if method.family == "gaussian" else 1
    v = np.ones(len(sd)) if method.factors is None else np.array(method.factors)
    v, unit = v / v.mean(), np.where(varying & scaling.scale, sd, 1)

    residuals = w * (y - path.predict(sample.x, sample.offset)[:, :, 0].T)
    b, lam = path.coef * unit, path.lam[:, None]
    pull = residuals @ x / unit - lam * v * (1 - method.alpha) * b / s
    reach = lam * v * method.alpha
    excess = np.where(b != 0, np.abs(pull - reach * np.sign(b)), np.abs(pull) - reach)
    assert (excess <= 1e-7 * spread * np.sqrt(w @ x**2) / unit)[:, varying].all()
    assert not b[:, ~varying].any()
    assert not scaling.center or np.abs(residuals.sum(axis=1)).max() <= 1e-7 * spread
    assert len(path) >= 5
    return path


@families
@settings(max_examples=40)
@given(seeds, st.sampled_from([(40, 1), (40, 6), (12, 25)]), alphas, scalings, st.booleans())
def test_optimality_conditions(family, seed, shape, alpha, scaling, has_factors):
    rng = np.random.default_rng(seed)
    sample = with_response(family, troubled("zero_weights", rng, *shape), rng)
    factors = rng.uniform(0.2, 3, shape[1])
    factors[0] *= shape != (40, 6)
    method = ElasticNetMethod(family, alpha, factors=tuple(factors) if has_factors else None)
    assert_optimal(method, sample, scaling)


@families
@pytest.mark.parametrize(
    "trouble",
    ["graded", "constant_column", "summed_column", "nearly_collinear", "repeated_row", "offsets"],
)
@settings(max_examples=6)
@given(seeds, st.sampled_from([(40, 6), (12, 25)]), alphas, st.booleans())
def test_optimality_conditions_on_troubled_columns(family, trouble, seed, shape, alpha, scale):
    rng = np.random.default_rng(seed)
    sample = with_response(family, troubled(trouble, rng, *shape), rng)
    # A prediction from an offset of 1e9 has no more than 7 digits.
    sample.x[:] -= 0.999e9 * (trouble == "offsets")
    assert_optimal(ElasticNetMethod(family, alpha), sample, Scaling(scale=scale))


@families
@pytest.mark.parametrize("alpha", [0, 0.003, 0.5, 1])
@settings(max_examples=2)
@given(seeds, scalings)
def test_optimality_conditions_on_many_columns(family, alpha, seed, scaling):
    """Only some columns are fitted at a time; with small alpha, the steps are on the rows."""
    rng = np.random.default_rng(seed)
    sample = with_response(family, troubled("weights", rng, 40, 700), rng)
    factors = (0.0, *rng.uniform(0.5, 2, 699))
    path = assert_optimal(ElasticNetMethod(family, alpha, factors=factors), sample, scaling)
    assert (np.count_nonzero(path.slopes[-1]) > 300) == (alpha < 0.5)


@families
@settings(max_examples=10)
@given(seeds, alphas)
def test_a_fit_does_not_depend_on_the_rest_of_the_path(family, seed, alpha):
    rng = np.random.default_rng(seed)
    sample, scaling = with_response(family, plain(rng, 20, 30), rng), Scaling(scale=True)
    _, whole = ElasticNetMethod(family, alpha).settled_on(sample, scaling)
    some = np.array([-1, 2, len(whole) // 2, 2])
    alone = ElasticNetMethod(family, alpha, tuple(whole.lam[some])).fit(sample, scaling)
    assert_close(alone.coef, whole.coef[some], 1e-7)


@families
def test_the_loop_gives_the_same_interpreted(family, monkeypatch):
    rng = np.random.default_rng(1)
    sample, method = with_response(family, plain(rng, 30, 5), rng), ElasticNetMethod(family, 0.5)
    compiled = method.settled_on(sample, Scaling())[1]
    monkeypatch.setattr(net_path, "_INTERPRETED", budget := JitBudget(1e6))
    assert_close(method.settled_on(sample, Scaling())[1].coef, compiled.coef, 1e-8)
    assert 0 < budget.left < 1e6

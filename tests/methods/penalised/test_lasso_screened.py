import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.penalised import lasso, lasso_screened
from pcrpls.methods.penalised.glmnet import GlmnetLasso
from pcrpls.methods.penalised.lasso import Knots, largest_product
from pcrpls.methods.penalised.lasso_homotopy import follow
from pcrpls.methods.penalised.lasso_screened import screened
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.segments import interleaved
from tests.linalg.cases import TROUBLES, plain, sample_of, scalings, seeds, spectra, troubled
from tests.support import assert_close


@pytest.fixture(autouse=True)
def few_candidates(monkeypatch):
    """So that on small tables, too, checks fail and runs are repeated."""
    monkeypatch.setattr(lasso_screened, "_CANDIDATES", 6)
    monkeypatch.setattr(lasso_screened, "_RUN", 9)
    monkeypatch.setattr(lasso_screened, "_STRIDE", 2)


def is_the_plain_path(problem, least=0.0):
    """False if the screened route gives up. Otherwise it must have found the same knots."""
    if (found := screened(problem, least)) is None:
        return False
    quick, slow = Knots.gathered(found, problem), Knots.gathered(follow(problem, least), problem)
    assert quick.columns.tolist() == slow.columns.tolist()
    np.testing.assert_allclose(quick.lam, slow.lam, rtol=1e-6)
    lengths = problem.norms[quick.columns]
    assert_close(quick.slopes * lengths, slow.slopes * lengths, 1e-8)
    assert ((quick.slopes != 0) == (slow.slopes != 0)).all()
    assert_close(quick.knot_rss, slow.knot_rss, 1e-9)
    return True


@settings(max_examples=30)
@given(seeds, st.integers(3, 30), st.integers(31, 400), scalings, st.sampled_from([0, 0.05, 2]))
def test_it_finds_the_plain_path(seed, n, p, scaling, share):
    problem = Problem.of(troubled("weights", np.random.default_rng(seed), n, p), scaling)
    assert is_the_plain_path(problem, share * largest_product(problem))


@pytest.mark.parametrize("trouble", TROUBLES)
@settings(max_examples=4)
@given(seed=seeds, scaling=scalings)
def test_on_troubled_data_it_finds_the_plain_path_or_gives_up(trouble, seed, scaling):
    problem = Problem.of(troubled(trouble, np.random.default_rng(seed), 15, 120), scaling)
    is_easy = trouble in {"none", "zero_weights", "tiny_units", "constant_column"}
    assert is_the_plain_path(problem) or not is_easy


@settings(max_examples=40)
@given(seeds, scalings)
def test_among_ties_and_on_spectra_it_finds_the_plain_path_or_gives_up(seed, scaling):
    rng = np.random.default_rng(seed)
    is_the_plain_path(Problem.of(sample_of(rng.integers(0, 2, (8, 40)), rng.random(8)), scaling))
    is_the_plain_path(Problem.of(spectra(rng, 12, 60), scaling))


@settings(max_examples=10)
@given(seeds)
def test_of_copies_it_takes_the_first(seed):
    sample = plain(np.random.default_rng(seed), 12, 30)
    copied = sample_of(np.hstack([sample.x, -sample.x]), sample.y)
    assert is_the_plain_path(Problem.of(copied, Scaling(scale=True)))


@settings(max_examples=5)
@given(seeds, scalings)
def test_validation_on_glmnets_grid_equals_plain_refits(seed, scaling):
    sample = troubled("weights", np.random.default_rng(seed), 20, 150)
    segments = interleaved(20, 4)
    solver = GlmnetLasso.on_default_grid(Problem.of(sample, scaling))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lasso, "is_worth_screening", lambda problem: True)
        found = Folds(sample, scaling, segments).residuals(solver)
    for k, rows in enumerate(segments):
        path = solver.solve(Problem.of(sample.take(segments.without(k)), scaling))
        assert_close(found[rows], sample.y[rows, None] - path.predict(sample.x[rows]), 1e-9)

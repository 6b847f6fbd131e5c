import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings

from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.subsets import (
    compiled as subsets_compiled,
    exhaustive as subsets_exhaustive,
    tree as subsets_tree,
)
from pcrpls.methods.subsets.solver import Backward, Exhaustive, Forward, every_rss
from tests.linalg.cases import TROUBLES, orthonormal, plain, sample_of, seeds, troubled
from tests.support import assert_close

SCALED = Scaling(scale=True)


def rss_of(problem, columns):
    x = problem.x[:, list(columns)]
    return float(((problem.y - x @ np.linalg.lstsq(x, problem.y, 1e-11)[0]) ** 2).sum())


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("shape", [(25, 7), (6, 8)])
@settings(max_examples=5)
@given(seed=seeds)
def test_branch_and_bound_equals_trying_every_subset(trouble, shape, seed):
    problem = Problem.of(troubled(trouble, np.random.default_rng(seed), *shape), SCALED)
    columns, sizes = range(shape[1]), range(problem.rank + 1)
    best = [min(rss_of(problem, c) for c in itertools.combinations(columns, k)) for k in sizes]
    assert_close(problem.rss(Exhaustive(problem.rank).solve(problem)), best, 1e-10)


@given(seeds)
def test_a_shorter_path_is_the_start_of_the_whole(seed):
    problem = Problem.of(plain(np.random.default_rng(seed), 30, 10), SCALED)
    for search in Exhaustive, Forward, Backward:
        assert_close(search(3).solve(problem).coef, search(10).solve(problem).coef[:4], 1e-12)


@pytest.mark.parametrize("search", [Forward, Backward])
@given(seed=seeds)
def test_each_step_is_the_best_single_step(search, seed):
    problem = Problem.of(plain(np.random.default_rng(seed), 15, 7), SCALED)
    path = search(7).solve(problem)
    subsets = [set(np.flatnonzero(row)) for row in path.which]
    assert_close(problem.rss(path), [rss_of(problem, subset) for subset in subsets], 1e-12)
    for small, large in itertools.pairwise(subsets):
        if search is Forward:
            assert large == min(
                (small | {j} for j in set(range(7)) - small), key=lambda c: rss_of(problem, c)
            )
        else:
            assert small == min((large - {j} for j in large), key=lambda c: rss_of(problem, c))


@pytest.mark.parametrize("search", [Exhaustive, Forward, Backward])
@given(seed=seeds)
def test_orthonormal_columns_are_hard_thresholded(search, seed):
    rng = np.random.default_rng(seed)
    x, y = orthonormal(rng, 20, 6), rng.standard_normal(20)
    place = np.argsort(np.argsort(-np.abs(y @ x)))
    expected = (y @ x) * (place < np.arange(7)[:, None])
    assert_close(search(6).fit(sample_of(x, y), Scaling()).coef, expected, 1e-12)


@given(seeds)
def test_every_rss_is_that_of_its_subset(seed):
    problem = Problem.of(troubled("summed_column", np.random.default_rng(seed), 12, 4), SCALED)
    expected = [rss_of(problem, [j for j in range(4) if k >> j & 1]) for k in range(16)]
    assert_close(every_rss(problem), expected, 1e-12)


@pytest.mark.parametrize("advance", [subsets_tree.advance, subsets_compiled.advance])
def test_a_search_resumes_after_every_node_compiled_or_not(advance, monkeypatch):
    monkeypatch.setattr(subsets_exhaustive, "_next_spell", lambda p: (advance, 1))
    problem = Problem.of(plain(np.random.default_rng(0), 40, 14), SCALED)
    sizes, rss = np.bitwise_count(np.arange(2**14)), every_rss(problem)
    best = [rss[sizes == k].min() for k in range(15)]
    assert_close(problem.rss(Exhaustive(14).solve(problem)), best, 1e-12)


def run(script):
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )


def test_ctrl_c_stops_a_long_search():
    script = """
import signal, threading, numpy as np, pandas as pd, pcrpls
signal.signal(signal.SIGINT, signal.default_int_handler)
data = pd.DataFrame(np.random.default_rng(0).standard_normal((70, 61))).add_prefix("x")
pcrpls.subsets("x0 ~ .", data.iloc[:, :28], size=1)
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    pcrpls.subsets("x0 ~ .", data, size=20)
except KeyboardInterrupt:
    print("stopped")"""
    assert run(script).stdout == "stopped\n"

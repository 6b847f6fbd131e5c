"""Small work is interpreted, large work is compiled, and the answers are the same."""

import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.linalg import hadamard

from pcrpls.linalg.jit_budget import JitBudget
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.continuum.solver import ContinuumSolver
from tests.linalg.cases import TROUBLES, sample_of, seeds, troubled
from tests.support import assert_close

TEXTBOOK_FITS = """
import sys
from pcrpls import continuum, datasets, lasso, pcr, plsr, ridge, subsets
hitters, gasoline = datasets.load("Hitters"), datasets.load("gasoline")
for method in pcr, plsr:
    method("Salary ~ .", hitters, scale=True, validation="LOO").summary()
    method("octane ~ NIR", gasoline, validation="LOO").summary()
for method in ridge, lasso, subsets:
    method("Salary ~ .", hitters).summary()
subsets("lpsa ~ . - train", datasets.load("prostate"), validation="CV").summary()
continuum("y ~ .", datasets.load("cement"), validation="LOO").summary()
continuum("Salary ~ .", hitters).summary()
print("numba" in sys.modules)
"""


def test_textbook_fits_need_no_compiler():
    run = subprocess.run([sys.executable, "-c", TEXTBOOK_FITS], capture_output=True, text=True)
    assert run.stdout == "False\n", run.stderr


@pytest.mark.parametrize(
    ("pieces", "covered"), [([4, 4, 4, 1], [True, True, False, False]), ([6, 1], [False, False])]
)
def test_once_the_compiler_is_needed_it_does_the_rest(pieces, covered):
    budget = JitBudget(10)
    assert [budget.covers(work, at_most=5) for work in pieces] == covered


def assert_alike(sample):
    problem, fits = Problem.of(sample, Scaling()), []
    for left in np.inf, 0:
        with patch("pcrpls.methods.continuum.solver._UNCOMPILED", JitBudget(left)):
            fits.append(ContinuumSolver((0, 0.01, 0.6, 1, 3), 4).solve(problem).predict(sample.x))
    assert_close(*fits, 1e-9)


@pytest.mark.parametrize("trouble", TROUBLES)
@settings(max_examples=3)
@given(seeds)
def test_continuum_factors_are_the_same_compiled(trouble, seed):
    assert_alike(troubled(trouble, np.random.default_rng(seed), 12, 4))


@pytest.mark.parametrize("slopes", [[1, 0, 0, 0], [0, 0, 0, 1], [1, 2, 3, 4]])
def test_so_are_those_of_tied_eigenvalues_and_zero_covariances(slopes):
    x = hadamard(8)[:, 1:5] * [3, 2, 2, 1]
    assert_alike(sample_of(x, x @ slopes))

import numpy as np
import pytest
from hypothesis import given, strategies as st

from pcrpls.linalg.secular import SecularEquations, separated
from tests.linalg.cases import seeds
from tests.support import assert_close


@pytest.mark.parametrize("equations", [1, 10**9], ids=["arrays", "compiled"])
@given(seeds, st.integers(1, 12), st.booleans(), st.booleans())
def test_roots_and_vectors_solve_the_downdated_eigenproblem(equations, seed, size, ties, zeros):
    rng = np.random.default_rng(seed)
    values = rng.integers(1, 4, size) / 3 if ties else 10 ** rng.uniform(-4, 0, size)
    values = np.sort(values)[::-1]
    u = rng.standard_normal(size + 1)
    if zeros:
        u[:-1][rng.random(size) < 0.5] = 1e-30
    u /= np.linalg.norm(u)
    roots = SecularEquations(np.append(separated(values), 0), size, equations).roots(u[None])

    z = np.sqrt(values) * u[:-1]
    matrix = np.diag(values) - np.outer(z, z)
    vectors = roots.vectors[0, :, :-1] * np.sqrt(values) / np.sqrt(roots.values * roots.squares).T
    assert roots.sound.all()
    assert_close(roots.values, np.linalg.eigvalsh(matrix)[::-1], 1e-12)
    assert_close(vectors @ vectors.T, np.eye(size), 1e-12)
    assert_close(vectors.T * roots.values @ vectors, matrix, 1e-12)

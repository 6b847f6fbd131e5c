"""The degrees of freedom of PLS: the trace of its Jacobian (Kraemer and Sugiyama, 2011).

With K = XX', the residuals of m components are r(K) y, for the polynomial r of degree m with
r(0) = 1 that makes them orthogonal to the scores. Differentiating that condition gives
d(residuals) = (I - 2P) r(K) dy, where P projects on the scores. On the principal axes r(K) is
diagonal, so the trace is a short sum, and no power of K is ever formed.
"""

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.linalg.path import Components
from pcrpls.linalg.problem import Problem

# Along an axis that holds less of y than this, the residual's share of y is mostly rounding.
_FAINT = 1e-9


def pls_freedom(problem: Problem, components: Components) -> Floats:
    """The degrees of freedom of the slopes with 0, 1, ... components, for one response."""
    u, d, vt = problem.svd
    z, directions = u.T @ problem.y[:, 0], vt @ components.projection
    if not z.any():
        return np.arange(len(components) + 1.0)
    scores = np.linalg.qr(d[:, None] * directions)[0]
    residuals = z[:, None] - (scores * (z @ scores)).cumsum(axis=1)
    kept = divide_or_zero(residuals, z[:, None])

    faint = np.abs(z) <= _FAINT * np.linalg.norm(z)
    if faint.any():
        kept[faint] = _polynomials(d, directions, d[faint] ** 2)
    traces = (1 - kept * (1 - 2 * (scores**2).cumsum(axis=1))).sum(axis=0)
    return np.concatenate([[0.0], traces])


def _polynomials(d: Floats, directions: Floats, at: Floats) -> Floats:
    """Each r at some eigenvalues. Its roots are those of X'X within the span of the directions."""
    within = d[:, None] * np.linalg.qr(directions)[0]
    values = np.empty((len(at), directions.shape[1]))
    for m in range(directions.shape[1]):
        factors = 1 - at[:, None] / np.linalg.svd(within[:, : m + 1], compute_uv=False) ** 2
        # An eigenvalue that is a root to rounding is a root, however large the other factors are.
        values[:, m] = np.where(np.abs(factors) < 1e-12, 0, factors).prod(axis=1)
    return values

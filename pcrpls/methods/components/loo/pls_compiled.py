"""The steps of `CompiledPLS`. Each array has a fold on its first axis."""

from typing import NamedTuple

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats
from pcrpls.linalg.compiled import compiled


class FoldBlock(NamedTuple):
    """A block of folds on their way. Only the latest projection and loading are kept."""

    rows: Floats
    loss: Floats
    most_components: Floats
    covariances: Floats
    projections: Floats
    loadings: Floats
    slopes: Floats
    chosen_slopes: Floats
    predicted: Floats
    explained: Floats
    slack: Floats
    live: Bools


def started(rows: Floats, loss: Floats, most: Floats, covariances: Floats, steps: int) -> FoldBlock:
    """FoldBlock with no component yet. Fold i's X'X lacks `loss[i] * outer(rows[i], rows[i])`."""
    return FoldBlock(
        rows,
        loss,
        most,
        covariances,
        projections=np.zeros(rows.shape),
        loadings=np.zeros(rows.shape),
        slopes=np.zeros(rows.shape),
        chosen_slopes=np.zeros(rows.shape),
        predicted=np.zeros((len(rows), steps)),
        explained=np.zeros((len(rows), steps)),
        slack=np.ones(len(rows)),
        live=np.ones(len(rows), bool),
    )


@compiled
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@compiled
def _add(target: Floats, amount: float, vector: Floats) -> None:
    for j in range(len(target)):
        target[j] += amount * vector[j]


@compiled
def _sweep(s: Floats, basis: Floats, count: int) -> None:
    """Take out of `s` its parts along orthonormal rows, four at a time to read it less often."""
    for k in range(0, count - 3, 4):
        h0 = h1 = h2 = h3 = 0.0
        for j in range(len(s)):
            h0 += s[j] * basis[k, j]
            h1 += s[j] * basis[k + 1, j]
            h2 += s[j] * basis[k + 2, j]
            h3 += s[j] * basis[k + 3, j]
        w0, w1, w2, w3 = basis[k], basis[k + 1], basis[k + 2], basis[k + 3]
        for j in range(len(s)):
            s[j] -= h0 * w0[j] + h1 * w1[j] + h2 * w2[j] + h3 * w3[j]
    for k in range(count - count % 4, count):
        _add(s, -_dot(s, basis[k]), basis[k])


@compiled
def _project(
    folds: FoldBlock, i: int, m: int, weights: Floats, passes: int, rounding: Floats
) -> None:
    """Find fold i's weight m, and replace its last projection with the next."""
    s, w, r = folds.covariances[i], weights[m], folds.projections[i]
    for _ in range(passes):
        _sweep(s, weights, m)
    j = 0
    while j < len(s) and abs(s[j]) <= rounding[j]:
        j += 1
    folds.live[i] = j < len(s) and m < folds.most_components[i]
    if folds.live[i]:
        inverse = 1 / np.sqrt(_dot(s, s))
        overlap = _dot(folds.loadings[i], s) * inverse
        for j in range(len(s)):
            w[j] = s[j] * inverse
            r[j] = w[j] - overlap * r[j]


@compiled
def _regress(folds: FoldBlock, i: int, m: int, w: Floats, product: Floats, chosen: int) -> None:
    """Add component m to fold i. `product` is its projection times the X'X of all rows."""
    s, r, loading = folds.covariances[i], folds.projections[i], folds.loadings[i]
    along = _dot(folds.rows[i], r)
    _add(product, -folds.loss[i] * along, folds.rows[i])
    score_ss = _dot(r, product)
    share = score_ss / (score_ss + folds.loss[i] * along**2) if score_ss > 0 else 0.0
    folds.slack[i], folds.live[i] = min(folds.slack[i], share), share > EPS
    if folds.live[i]:
        inverse = 1 / score_ss
        theta = _dot(s, w) * inverse
        for j in range(len(s)):
            loading[j] = product[j] * inverse
        _add(s, -theta, product)
        _add(folds.slopes[i], theta, r)
        if m < chosen:
            _add(folds.chosen_slopes[i], theta, r)
        folds.predicted[i, m], folds.explained[i, m] = theta * along, theta**2 * score_ss


@compiled
def fit_on_axes(
    folds: FoldBlock, eigenvalues: Floats, passes: int, rounding: Floats, chosen: int
) -> None:
    """With a diagonal X'X each fold runs to its end alone, while its weights are in the cache."""
    steps, width = folds.predicted.shape[1], len(eigenvalues)
    weights, product = np.empty((steps, width)), np.empty(width)
    for i in range(len(folds.live)):
        r = folds.projections[i]
        for m in range(steps):
            _project(folds, i, m, weights, passes, rounding)
            if folds.live[i]:
                for j in range(width):
                    product[j] = eigenvalues[j] * r[j]
                _regress(folds, i, m, weights[m], product, chosen)
            if not folds.live[i]:
                break


@compiled
def project_all(folds: FoldBlock, m: int, weights: Floats, passes: int, rounding: Floats) -> None:
    for i in range(len(folds.live)):
        if folds.live[i]:
            _project(folds, i, m, weights[i], passes, rounding)


@compiled
def regress_all(folds: FoldBlock, m: int, weights: Floats, products: Floats, chosen: int) -> None:
    for i in range(len(folds.live)):
        if folds.live[i]:
            _regress(folds, i, m, weights[i, m], products[i], chosen)

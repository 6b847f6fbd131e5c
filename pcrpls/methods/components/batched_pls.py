"""PLS for a batch of fits at once: each component takes two products with X for all of them.

The fits may differ in their rows and in their responses, as folds, permutations and bootstrap
samples do.
"""

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats, divide_or_zero, row_blocks
from pcrpls.linalg.batch.lanczos import leading_axes
from pcrpls.linalg.batch.products import Batch, Matrices
from pcrpls.linalg.path import Components
from pcrpls.methods.components.base import AxisFit, BatchFit
from pcrpls.progress import with_progress

# Up to this order, a whole eigenproblem takes no longer than iterating for its first vector.
DENSE_ORDER = 128
# Up to this order, cross-products take less time than the thirty passes of an iteration.
_MULTIPLIED_ORDER = 512
# So many numbers stay in the cache between two steps of work on them.
_CACHED = 2**17
# Residuals within so many roundings of 0 leave nothing for another component.
_EXHAUSTED = 64


def dominant_directions(covariances: Floats) -> Floats:
    """From (fits, responses, columns), each fit's direction of X that covaries most with Y.

    They are (fits, 1, columns), and not normalised. The response that counts most in a direction
    covaries with it positively.
    """
    if covariances.shape[1] == 1:
        return covariances
    mix = _dominant_mix(covariances)
    largest = np.take_along_axis(mix, np.abs(mix).argmax(axis=2, keepdims=True), axis=2)
    directions: Floats = mix * np.sign(largest) @ covariances
    return directions


def _dominant_mix(covariances: Floats) -> Floats:
    """The first left singular vectors (fits, 1, responses), from the smaller eigenproblem."""
    if covariances.shape[1] <= covariances.shape[2]:
        return _first_axis(covariances.mT)
    return _first_axis(covariances) @ covariances.mT


def _first_axis(tall: Floats) -> Floats:
    """The first right singular vectors (fits, 1, order) of matrices (fits, rows, order)."""
    order = tall.shape[2]
    products = tall.mT @ tall if order <= _MULTIPLIED_ORDER else None
    if order > DENSE_ORDER:
        axis, sure = leading_axes(Matrices(tall if products is None else products), 1)
        if sure.all():
            return axis
    return np.linalg.eigh(tall.mT @ tall if products is None else products)[1][:, :, -1:].mT


def batched_pls(batch: Batch, ncomp: int, kept: int = 0) -> BatchFit:
    """`ncomp` components of each fit. One that reaches least squares before gets zeros after.

    The steps are those of `pls_components`. The first `kept` fits get their `projection`.
    """
    fits, responses = batch.y.shape[:2]
    # Near least squares the covariances are mostly rounding along the earlier weights, unless the
    # residuals vanish too. On wide data they do, and that spares storing the long weights.
    stored = fits if batch.columns < batch.size else kept
    weights = np.zeros((stored, ncomp, batch.columns))
    scores, weighed = np.zeros((2, fits, ncomp, batch.size))
    # Each score's length, and the unit score as a mix of the weights.
    lengths, mixes = np.zeros((fits, ncomp)), np.zeros((fits, ncomp, ncomp))
    effects, live = np.zeros((fits, ncomp, responses)), batch.floor < np.inf
    unfitted = batch.weigh(batch.y)
    y_rounding = 4 * EPS * np.sqrt(np.abs(np.vecdot(batch.y, unfitted)))
    covariances = batch.covariances(unfitted)

    for m in with_progress(range(ncomp), "Finding components", ncomp):
        if responses > 1:
            covariances[~np.isfinite(covariances).all(axis=(1, 2))] = 0
        w, here = dominant_directions(covariances), slice(m, m + 1)
        _project_out(w[:stored], weights[:, :m], weights[:, :m])
        to_unit = 1 / np.sqrt(w @ w.mT)
        t = batch.scores(w) * to_unit
        overlap = _project_out(t, scores[:, :m], weighed[:, :m])
        t_weighed = batch.weigh(t)
        length = np.sqrt(t @ t_weighed.mT)
        effect = t @ unfitted.mT / length
        if (faint := live & ~(np.abs(effect[:, 0]) > y_rounding).any(axis=1)).any():
            live[faint] = ~_only_rounding(batch, covariances, y_rounding, faint)
            if not live.any():
                break
        going = live[:, None, None]
        np.multiply(w[:stored], to_unit[:stored], out=weights[:, here], where=going[:stored])
        np.divide(t, length, out=scores[:, here], where=going)
        np.divide(t_weighed, length, out=weighed[:, here], where=going)
        mix = np.eye(1, ncomp, m) - overlap @ mixes[:, :m]
        np.divide(mix, length, out=mixes[:, here], where=going)
        lengths[live, m], effects[live, m] = length[live, 0, 0], effect[live, 0]
        if m + 1 == ncomp:
            break
        # Starting again from the residuals keeps more digits, but takes a product a response.
        if responses == 1:
            unfitted -= effects[:, here] * weighed[:, here]
            covariances = batch.covariances(unfitted)
        else:
            loadings = batch.covariances(weighed[:, here])
            for some in row_blocks(responses, loadings.size, _CACHED):
                covariances[:, some] -= effects[:, m, some, None] * loadings

    # A score that takes a long direction lies along a short axis of X, which rounding blurs.
    sure = np.sqrt(np.vecdot(mixes, mixes).max(axis=1)) * batch.floor < 1
    projection, first = mixes[:kept] @ weights[:kept], None
    if kept and live[0]:
        first = Components(
            projection=projection[0].T * lengths[0],
            loadings=batch.covariances(weighed[:1] / lengths[0, :, None])[0].T,
            y_loadings=effects[0].T / lengths[0],
            score_ss=lengths[0] ** 2,
            weights=weights[0].T,
        )
    return BatchFit(scores, effects, sure, projection, first, lengths)


def pls_on_axes(d: Floats, y: Floats, ncomp: int) -> AxisFit:
    """PLS of many responses (fits, responses, axes) on one X, which is the diagonal matrix `d`.

    The responses lie wholly in its span, so a fit reaches least squares as its residuals vanish.
    """
    scores = np.zeros((len(y), ncomp, len(d)))
    lengths, effects = np.zeros((len(y), ncomp)), np.zeros((len(y), ncomp, y.shape[1]))
    for fits in row_blocks(len(y), ncomp * len(d), _CACHED):
        left, found = y[fits].copy(), scores[fits]
        rounding = (_EXHAUSTED * EPS) ** 2 * np.vecdot(left, left)
        for m in range(min(ncomp, len(d))):
            w = dominant_directions(left * d)
            t = w * d
            _project_out(t, found[:, :m], found[:, :m])
            live = (np.vecdot(left, left) > rounding).any(axis=1, keepdims=True)
            length = np.sqrt(np.vecdot(t, t)) * live
            t *= divide_or_zero(1, length)[:, None]
            effect = np.vecdot(left, t)
            left -= effect[:, :, None] * t
            found[:, m], effects[fits, m] = t[:, 0], effect
            lengths[fits, m] = divide_or_zero(length, np.sqrt(np.vecdot(w, w)))[:, 0]
    return AxisFit(scores, lengths, effects)


def _project_out(vectors: Floats, basis: Floats, weighed: Floats) -> Floats:
    """Make vectors (fits, 1, size) orthogonal to the basis, in place. Returns their coordinates.

    The first of the two passes may skip all but the latest row, which alone overlaps with one
    response in exact arithmetic. If the second then finds more than rounding, a third follows.
    """
    latest = vectors @ weighed[:, -1:].mT
    if not latest.size:
        return latest
    vectors -= latest * basis[:, -1:]
    total = vectors @ weighed.mT
    vectors -= total @ basis
    if (total @ total.mT > 1e-18 * latest**2).any():
        along = vectors @ weighed.mT
        vectors -= along @ basis
        total += along
    total[:, :, -1:] += latest
    return total


def _only_rounding(batch: Batch, covariances: Floats, y_rounding: Floats, fits: Bools) -> Bools:
    """Whether no column of these fits, however short, has more to give."""
    lengths = np.broadcast_to(batch.lengths, (len(batch), batch.columns))[fits, None]
    faint = np.abs(covariances[fits]) <= lengths * y_rounding[fits, :, None]
    return np.asarray(faint.all(axis=(1, 2)))

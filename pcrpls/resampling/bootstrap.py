"""The bootstrap's samples, drawn as R's boot draws them, and its percentile interval."""

from __future__ import annotations

import numpy as np
import scipy

from pcrpls.arrays import Floats, Ints, row_blocks
from pcrpls.errors import PcrplsError
from pcrpls.resampling.rrandom import RRandom

# The draws are held all at once, since boot deals each one to another sample.
MOST_DRAWS = 10**9


def draws(units: int, nboot: int, random: RRandom) -> Ints:
    """The positions (nboot, units) in each sample."""
    if units * nboot > MOST_DRAWS:
        raise PcrplsError(
            f"{nboot} samples of {units} rows are more than {MOST_DRAWS:,} draws. Lower nboot."
        )
    drawn = np.empty((units, nboot), np.int32)
    for block in row_blocks(units, nboot):
        drawn[block] = random.sample(units, drawn[block].size, replace=True).reshape(-1, nboot)
    return drawn.T


def counts_of(drawn: Ints) -> Ints:
    """How often each sample holds each unit."""
    flat = drawn + drawn.shape[1] * np.arange(len(drawn))[:, None]
    return np.bincount(flat.ravel("K"), minlength=drawn.size).reshape(drawn.shape)


def percentile(values: Floats, share: float) -> float:
    """The order statistic of rank (n + 1) share, interpolated on the normal scale.

    That is the rule of Davison and Hinkley (1997), equation 5.8, which R's boot.ci follows.
    """
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return np.nan
    scores = scipy.special.ndtri(np.arange(1, len(ordered) + 1) / (len(ordered) + 1))
    return float(np.interp(scipy.special.ndtri(share), scores, ordered))

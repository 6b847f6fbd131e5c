"""Rows as some fits of components see them: all that a prediction or a class rule needs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg.path import CoefPath


class ScoredRows(NamedTuple):
    """The `scores` (fits, ncomp, rows) of any rows, under fits to `nobs` training rows.

    On its training rows, with weights of mean 1, each score has length 1. `lengths` (fits, ncomp)
    are the scores' usual lengths, and `effects` (fits, ncomp, responses) the slopes on them. A
    component that does not exist is 0 in all three. `y_mean` is (fits, responses).
    """

    scores: Floats
    lengths: Floats
    effects: Floats
    y_mean: Floats
    nobs: int

    @classmethod
    def of(cls, path: CoefPath, x_scale: Floats, nobs: int, ncomp: int, x: Floats) -> ScoredRows:
        """Under the one fit `path`, to columns that were divided by `x_scale`."""
        found = path.components
        assert found is not None
        lengths, absent = np.sqrt(found.score_ss), (0, ncomp - len(found))
        centred = x - path.x_mean
        if path.x_remainder is not None:
            centred -= path.x_remainder
        scores = centred @ (found.projection / x_scale[:, None] / lengths)
        return cls(
            np.pad(scores.T, [absent, (0, 0)])[None],
            np.pad(lengths, absent)[None],
            np.pad((found.y_loadings * lengths).T, [absent, (0, 0)])[None],
            path.y_mean[None],
            nobs,
        )

    def predictions(self) -> Floats:
        """With 0 to ncomp components, as (fits, points, rows, responses)."""
        steps = self.scores[..., None] * self.effects[:, :, None]
        return running_sums(steps) + self.y_mean[:, None, None]


def running_sums(steps: Floats) -> Floats:
    """The sums of the first 0, 1, 2 and so on of `steps` (fits, ncomp, ...)."""
    sums = np.zeros((len(steps), steps.shape[1] + 1, *steps.shape[2:]))
    np.cumsum(steps, axis=1, out=sums[:, 1:])
    return sums

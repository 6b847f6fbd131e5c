"""The losses of any fit whose response comes from a family of distributions."""

from __future__ import annotations

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg.sample import Sample
from pcrpls.methods.regression.families import Family, Response
from pcrpls.resampling.validation import Loss


def family_losses(family: Family) -> tuple[Loss, Loss]:
    """The deviance, and the squared error of the mean. A binomial response is a proportion.

    The deviance is per trial, as in cv.glmnet. The squared error is per row, as in boot's cv.glm.
    """

    def deviance(sample: Sample, means: Floats) -> Floats:
        y = Response.of(sample.y, None).y[:, None, None]
        with np.errstate(all="ignore"):
            values = np.maximum(family.unit_deviance(y, means), 0)
        # A link can carry a held-out row to a mean that the family does not allow.
        allowed = (means >= family.bounds[0]) & (means <= family.bounds[1])
        return np.where(allowed & ~np.isnan(values), values, np.inf)

    def squares(sample: Sample, means: Floats) -> Floats:
        return (Response.of(sample.y, None).y[:, None, None] - means) ** 2

    def trials(sample: Sample) -> Floats:
        return Response.of(sample.y, sample.weights).w

    return (
        Loss("deviance", "deviance", deviance, trials),
        Loss("msep", "MSEP", squares, lambda sample: sample.weights * (trials(sample) > 0)),
    )

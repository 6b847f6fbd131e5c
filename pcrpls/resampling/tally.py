"""From each fold's errors to the outcome of the validation, wherever the rows were."""

from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Bools, Floats
from pcrpls.resampling.validation import Validation


class MeanErrors(NamedTuple):
    """How the mean does as a prediction of each response.

    Its leave-one-out errors have the weighted squares `fold_ss` (folds, responses), and the mean
    `bias`. `variance` is the mean square about it.
    """

    fold_ss: Floats
    bias: Floats
    variance: Floats


def tally(
    errors: tuple[Floats, Floats, Floats],
    fold_weight: Floats,
    mean: MeanErrors,
    mean_only: Bools,
    training_rss: Floats,
    nobs: int,
) -> Validation:
    """`errors` are the three `FoldErrors` of all folds. The points `mean_only` get the mean's."""
    sums, squares, overall = errors
    bias = sums.sum(axis=0) / fold_weight.sum()
    optimism = np.average(overall, axis=0, weights=fold_weight) - training_rss / nobs
    own_ss = squares[:, mean_only.argmax()].copy() if mean_only.any() else None
    squares[:, mean_only] = mean.fold_ss[:, None]
    bias[mean_only], optimism[mean_only] = mean.bias, 0
    null_msep = mean.fold_ss.sum(axis=0) / fold_weight.sum()
    return Validation(
        squares,
        fold_weight,
        bias,
        optimism,
        null_msep,
        mean.variance,
        nobs,
        mean_only=mean_only,
        own_ss=own_ss,
    )

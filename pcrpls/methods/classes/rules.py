"""The rules that turn PLS scores into classes.

Each takes rows scored by fits to an indicator of every class, and gives each class a discriminant
(fits, points, rows, classes). A row goes to the class of the greatest. The scores are orthonormal,
so the slopes of the indicators on them hold the classes' mean scores, and no rule needs the
training rows.
"""

from collections.abc import Callable

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.methods.components.scored import ScoredRows, running_sums

# The least share of a direction's variance that counts as lying within the classes. With enough
# components on wide data, every class shrinks to a point.
_LEAST_WITHIN = 1e-10


def greatest_indicator(rows: ScoredRows, prior: Floats) -> Floats:
    """The predicted indicators themselves."""
    return rows.predictions()


def nearest_centroid(rows: ScoredRows, prior: Floats) -> Floats:
    """Minus half the squared distance to each class's mean score, but for a term that all share."""
    means = divide_or_zero(rows.effects, rows.nobs * rows.y_mean[:, None])[:, :, None]
    steps = rows.lengths[..., None, None] ** 2 * means * (rows.scores[..., None] - means / 2)
    return np.where(rows.y_mean[:, None, None] > 0, running_sums(steps), -np.inf)


def linear_discriminant(rows: ScoredRows, prior: Floats) -> Floats:
    """The logarithm of each class's probability under LDA, but for a term that all share.

    Let E hold each class's mean score times the root of its size. The scores' scatter within the
    classes is I - E'E, and (I - E'E)^-1 E' = E' (I - EE')^-1, whose order is the number of classes.
    """
    per_root = divide_or_zero(1, np.sqrt(rows.nobs * rows.y_mean))[:, None, None]
    e = rows.effects[:, :, None] * per_root
    between, axes = np.linalg.eigh(running_sums(e.mT * e))
    stretched = axes / np.maximum(1 - between, _LEAST_WITHIN)[:, :, None]
    along = running_sums(rows.scores[..., None] * e) @ stretched @ axes.mT * per_root
    at_means = np.vecdot(stretched * between[:, :, None], axes)[:, :, None] * per_root**2
    with np.errstate(divide="ignore"):
        log_prior = np.log(prior * (rows.y_mean > 0))[:, None, None]
    discriminants: Floats = max(rows.nobs - e.shape[-1], 1) * (along - at_means / 2) + log_prior
    return discriminants


CLASS_RULES: dict[str, Callable[[ScoredRows, Floats], Floats]] = {
    "lda": linear_discriminant,
    "max": greatest_indicator,
    "centroid": nearest_centroid,
}

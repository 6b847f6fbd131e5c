"""The step and the limits that both forms of the secular iteration use."""

import numpy as np

from pcrpls.arrays import EPS, Floats

MOST_STEPS = 60
# f is zero when it is this small beside its terms.
TOLERANCE = 8 * EPS
# A root this sensitive to rounding is all but tied with another, and its vector is blurred.
MOST_SENSITIVE = 1e5


def two_pole_root(constant: Floats, own: Floats, other: Floats) -> Floats:
    """The root in (0, 1) of constant - own / t + other / (1 - t), without cancellation."""
    b = constant + own + other
    total = np.abs(b) + np.sqrt((constant - own + other) ** 2 + 4 * own * other)
    # Arithmetic stands in for a branch, so that this serves arrays and compiled numbers alike.
    root: Floats = (2 * own * (b > 0) - total * (b <= 0)) / (
        total * (b > 0) + 2 * constant * (b <= 0)
    )
    return root

"""P-splines, "ps" (Eilers and Marx, 1996): cubic B-splines on even knots, second differences."""

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.methods.smoothing.additive.bases.base import BasisOptions, checked_size
from pcrpls.methods.smoothing.additive.bases.piecewise import PiecewiseCubic


def learn(x: Floats, options: BasisOptions) -> PiecewiseCubic:
    size = checked_size(options.k, default=10, least=4, distinct=len(np.unique(x)))
    margin = 0.001 * np.ptp(x)
    knots, gap = np.linspace(x.min() - margin, x.max() + margin, size - 2, retstep=True)
    each = np.eye(size)
    values = (each[:-2] + 4 * each[1:-1] + each[2:]) / 6
    slopes = (each[2:] - each[:-2]) / (2 * gap)
    return PiecewiseCubic((np.diff(each, 2, axis=0),), knots, values, slopes)

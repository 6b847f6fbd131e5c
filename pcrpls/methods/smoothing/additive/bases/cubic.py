"""Cubic regression splines, "cr" and "cc" (Wood, 2017, sections 5.3.1 and 5.3.2).

A coefficient is the spline's value at a knot. The penalty is the integral of its squared second
derivative.
"""

import numpy as np
import scipy

from pcrpls.arrays import Floats
from pcrpls.methods.smoothing.additive.bases.base import BasisOptions, quantile_knots
from pcrpls.methods.smoothing.additive.bases.piecewise import PiecewiseCubic


def natural(x: Floats, options: BasisOptions) -> PiecewiseCubic:
    """The second derivative is 0 at the end knots."""
    knots = quantile_knots(x[:, 0], options.k, default=10, least=3)
    values = np.eye(len(knots))
    return _spline(knots, values, values[:, 1:-1], periodic=False)


def periodic(x: Floats, options: BasisOptions) -> PiecewiseCubic:
    """The last knot is the first one again."""
    knots = quantile_knots(x[:, 0], options.k, default=10, least=4)
    count = len(knots) - 1
    values = np.eye(count)[np.arange(count + 1) % count]
    return _spline(knots, values, values, periodic=True)


def _spline(knots: Floats, values: Floats, bends: Floats, *, periodic: bool) -> PiecewiseCubic:
    """`values` and `bends` give the value and second derivative at each knot from the free ones."""
    gaps = np.diff(knots)[:, None]
    chords, left, right = np.diff(values, axis=0) / gaps, bends[:-1], bends[1:]
    # The slope is continuous at a knot if mass @ second derivatives = the change in the chords.
    mass = left.T @ (gaps * (2 * left + right)) / 6 + right.T @ (gaps * (left + 2 * right)) / 6
    lower = np.linalg.cholesky(mass)
    root = scipy.linalg.solve_triangular(lower, (left - right).T @ chords, lower=True)
    second = bends @ scipy.linalg.solve_triangular(lower.T, root)
    starts = chords - gaps * (2 * second[:-1] + second[1:]) / 6
    end = chords[-1] + gaps[-1] * (second[-2] + 2 * second[-1]) / 6
    return PiecewiseCubic((root,), knots, values, np.vstack([starts, end]), periodic)

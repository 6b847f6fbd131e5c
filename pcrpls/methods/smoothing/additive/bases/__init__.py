"""The bases of smooth terms, under mgcv's names for them."""

from collections.abc import Callable
from typing import NamedTuple

from pcrpls.arrays import Floats
from pcrpls.methods.smoothing.additive.bases import cubic, p_spline, random_effect, thin_plate
from pcrpls.methods.smoothing.additive.bases.base import BasisOptions, SmoothBasis


class BasisKind(NamedTuple):
    """How a basis is learned, and what it may be given.

    In a tensor product, a basis that is `by_values` keeps its coefficients, which are the
    function's values at its knots already.
    """

    learn: Callable[[Floats, BasisOptions], SmoothBasis]
    most_variables: int = 1
    takes_factors: bool = False
    by_values: bool = False


BASES = {
    "tp": BasisKind(thin_plate.learn, most_variables=2),
    "cr": BasisKind(cubic.natural, by_values=True),
    "cc": BasisKind(cubic.periodic, by_values=True),
    "ps": BasisKind(p_spline.learn),
    "re": BasisKind(random_effect.learn, most_variables=4, takes_factors=True),
}

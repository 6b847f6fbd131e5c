"""Tensor products, te (Wood, 2006): every product of the margins' functions, a penalty a margin."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.methods.smoothing.additive.bases import BasisKind
from pcrpls.methods.smoothing.additive.bases.base import (
    MOST_COEFFICIENTS,
    BasisOptions,
    SmoothBasis,
)
from pcrpls.methods.smoothing.additive.bases.piecewise import PiecewiseCubic


@dataclass(frozen=True, eq=False)
class TensorProduct(SmoothBasis):
    """The last margin's functions change fastest."""

    margins: tuple[PiecewiseCubic, ...]

    def columns(self, x: Floats) -> Floats:
        product = np.ones((len(x), 1))
        for j, margin in enumerate(self.margins):
            each = product[:, :, None] * margin.columns(x[:, j : j + 1])[:, None, :]
            product = each.reshape(len(x), product.shape[1] * margin.size)
        return product


def learn(x: Floats, kinds: Sequence[BasisKind], options: Sequence[BasisOptions]) -> TensorProduct:
    margins = [_margin(x[:, [j]], *pair) for j, pair in enumerate(zip(kinds, options, strict=True))]
    sizes = [margin.size for margin in margins]
    if (size := math.prod(sizes)) > MOST_COEFFICIENTS:
        raise PcrplsError(
            f"there are {size:,} coefficients, and the limit is {MOST_COEFFICIENTS:,}."
        )
    roots = []
    for j, margin in enumerate(margins):
        before, after = np.eye(math.prod(sizes[:j])), np.eye(math.prod(sizes[j + 1 :]))
        own = margin.roots[0] / np.linalg.norm(margin.roots[0], 2)
        roots.append(np.kron(np.kron(before, own), after))
    return TensorProduct(tuple(roots), tuple(margins))


def _margin(x: Floats, kind: BasisKind, options: BasisOptions) -> PiecewiseCubic:
    """A basis whose coefficients are values, so that its penalty means the same in every margin."""
    basis = kind.learn(x, options._replace(k=5 if options.k is None else options.k))
    assert isinstance(basis, PiecewiseCubic)
    if kind.by_values:
        return basis
    change = np.linalg.inv(basis.columns(np.linspace(x.min(), x.max(), basis.size)[:, None]))
    return replace(
        basis,
        roots=(basis.roots[0] @ change,),
        values=basis.values @ change,
        slopes=basis.slopes @ change,
    )

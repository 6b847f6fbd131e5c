"""How nearly the columns of a design depend on each other."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats, column_squares, divide_or_zero
from pcrpls.errors import quoted, warn
from pcrpls.formula.design import Design
from pcrpls.linalg.decompose import ALIASING, independent_columns, triangle


@dataclass(frozen=True, eq=False)
class Collinearity:
    """`x` is any matrix with the cross-products of the weighted columns, centred as in the fit.

    `raw_norms` are the columns' lengths before centring, and `most` bounds their rank.
    """

    x: Floats
    raw_norms: Floats
    most: int

    @classmethod
    def of_rows(cls, x: Floats, weights: Floats, center: bool) -> Collinearity:
        x, weights = x[weights > 0], weights[weights > 0]
        root_w = np.sqrt(weights)[:, None]
        centred = root_w * (x - center * (weights @ x) / weights.sum())
        reduced = triangle(centred) if len(x) > x.shape[1] else centred
        return cls(reduced, np.sqrt(column_squares(root_w * x)), len(x) - center)

    @classmethod
    def of_covariance(cls, root: Floats) -> Collinearity:
        """From a root of the inverse of the cross-products."""
        return cls(np.linalg.inv(triangle(root.T)).T, np.zeros(len(root)), len(root))

    @cached_property
    def _kept(self) -> Bools:
        return independent_columns(self.x, self.raw_norms, min(self.most, *self.x.shape))

    @cached_property
    def _scaled(self) -> Floats:
        return self.x * divide_or_zero(1, np.sqrt(column_squares(self.x)))

    @property
    def condition_number(self) -> float:
        """The largest singular value of the scaled columns, over the least."""
        if not self.x.shape[1]:
            return 1.0
        return float(np.linalg.cond(self._scaled)) if self._kept.all() else np.inf

    def inflation(self, terms: Iterable[slice]) -> Floats:
        """The generalised variance inflation factor of each term (Fox and Monette, 1992).

        It is the determinant of the term's block of the correlations, times that of the same
        block of their inverse. It is infinite for a term that has a part in an exact dependence.
        """
        kept, x = self._kept, self._scaled
        q, r = np.linalg.qr(x[:, kept])
        inverse = np.zeros((len(kept), len(r)))
        inverse[kept] = np.linalg.inv(r)
        # A constant column depends on no other, whatever rounding has left of it.
        varying = np.sqrt(column_squares(self.x)) > ALIASING**2 * self.raw_norms
        dependent = ~kept
        parts = inverse[kept] @ (q.T @ x[:, dependent & varying])
        dependent[kept] = (np.abs(parts) > ALIASING).any(axis=1)

        def factor(own: slice) -> float:
            roots = [triangle(block).diagonal() for block in (x[:, own], inverse[own].T)]
            return float(np.prod(roots[0] * roots[1]) ** 2)

        return np.array([np.inf if dependent[own].any() else factor(own) for own in terms])


def inflation_table(collinearity: Collinearity, design: Design) -> pd.DataFrame:
    terms = design.term_slices
    widths = np.array([own.stop - own.start for own in terms.values()], int)
    table = pd.DataFrame({"vif": collinearity.inflation(terms.values()), "df": widths}, list(terms))
    if len(exact := table.index[np.isinf(table["vif"])]):
        warn(
            f"the inflation of {quoted(exact)} is infinite: a column there is constant, or a "
            "combination of others."
        )
    return table

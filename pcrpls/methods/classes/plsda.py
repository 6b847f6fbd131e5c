"""PLS discriminant analysis: PLS of the classes' indicators, and then a rule on its scores."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.classes.rules import CLASS_RULES
from pcrpls.methods.components.base import NCOMP
from pcrpls.methods.components.opls import NORTHO, OrthogonalSolver
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.components.scored import ScoredRows
from pcrpls.methods.solver import Method


@dataclass(frozen=True)
class DiscriminantPLS(Method):
    """The response is a code below `classes`. Without a `prior`, the classes' shares serve."""

    ncomp: int
    classes: int
    rule: str = "lda"
    prior: tuple[float, ...] | None = None

    parameters = (NCOMP,)

    @property
    def solver(self) -> PLSSolver:
        return PLSSolver(self.ncomp)

    @property
    def points(self) -> dict[str, Floats]:
        return self.solver.points

    def indicators(self, codes: Floats) -> Floats:
        """From codes (..., 1). Of two classes the second is enough, and fixes the scores' signs."""
        return np.asarray(codes == np.arange(self.classes == 2, self.classes), float)

    def every_class(self, values: Floats, total: float = 0) -> Floats:
        """Complete values (..., indicators), whose sum over all classes is `total`."""
        return np.concatenate([total - values, values], axis=-1) if self.classes == 2 else values

    def discriminants(self, rows: ScoredRows) -> Floats:
        """Those of the rule, as (fits, points, rows, classes)."""
        # Rounding must not decide between classes of equal size.
        shares = self.every_class(rows.y_mean, 1).round(14) + 0.0
        rows = rows._replace(effects=self.every_class(rows.effects), y_mean=shares)
        return CLASS_RULES[self.rule](rows, shares if self.prior is None else np.array(self.prior))

    def fit(self, sample: Sample, scaling: Scaling) -> Classifier:
        problem = Problem.of(replace(sample, y=self.indicators(sample.y)), scaling)
        return Classifier(self, self.solver.solve(problem), problem.x_scale, problem.nobs)


class Classifier(NamedTuple):
    """The `path` of the indicators on `nobs` rows, whose columns were divided by `x_scale`."""

    method: DiscriminantPLS
    path: CoefPath
    x_scale: Floats
    nobs: int

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        """The discriminants (rows, points, classes); NaN where a predictor is missing."""
        rows = ScoredRows.of(self.path, self.x_scale, self.nobs, self.method.ncomp, x)
        found: Floats = self.method.discriminants(rows)[0].swapaxes(0, 1)
        found[np.isnan(x).any(axis=1)] = np.nan
        return found


class OrthogonalDiscriminant(DiscriminantPLS):
    """Two classes, on a path that starts at one component and counts the others as orthogonal."""

    parameters = (NORTHO,)

    @property
    def points(self) -> dict[str, Floats]:
        return OrthogonalSolver(self.ncomp - 1).points

    def discriminants(self, rows: ScoredRows) -> Floats:
        return super().discriminants(rows)[:, 1:]

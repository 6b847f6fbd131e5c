"""A generalised linear model as a method that can be fitted to any rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.regression.families import LINKS, NEGATIVE_BINOMIAL, Response
from pcrpls.methods.regression.glm import GLMEstimate, estimate
from pcrpls.methods.regression.glm_problem import GLMProblem, GLMRows
from pcrpls.methods.regression.negative_binomial import Theta, estimate_with_theta
from pcrpls.methods.solver import Method


@dataclass(frozen=True)
class GLMMethod(Method):
    """`family` and `link` are R's names. `start` has a value for each coefficient."""

    family: str
    link: str
    intercept: bool
    start: tuple[float, ...] | None = None

    def problem_of(self, sample: Sample) -> GLMProblem:
        response = Response.of(sample.y, sample.weights)
        offset = np.zeros(len(sample)) if sample.offset is None else sample.offset
        # A mask would copy all the rows.
        used = slice(None) if (response.w > 0).all() else response.w > 0
        return GLMProblem(
            sample.x[used], self.intercept, response.at(used), offset[used], self.family, self.link
        )

    def estimated(self, rows: GLMRows) -> tuple[GLMEstimate, Theta]:
        start = None if self.start is None else np.array(self.start)
        if self.family == NEGATIVE_BINOMIAL:
            return estimate_with_theta(rows, start)
        return estimate(rows, start), Theta(np.inf, np.nan)

    def fit(self, sample: Sample, scaling: Scaling) -> FittedGLM:
        return FittedGLM(self.estimated(self.problem_of(sample))[0], self.link)


class FittedGLM(NamedTuple):
    """An estimate, with the link that turns its linear predictor into a mean."""

    estimate: GLMEstimate
    link: str

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        eta = self.estimate.centred(x) @ self.estimate.coef
        with np.errstate(all="ignore"):
            return LINKS[self.link].mean(eta if offset is None else eta + offset)[:, None, None]

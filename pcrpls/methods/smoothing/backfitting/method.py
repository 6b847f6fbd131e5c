"""An additive model of Hastie's terms, as a method that can be fitted to any rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.regression.families import LINKS
from pcrpls.methods.regression.glm_method import GLMMethod
from pcrpls.methods.smoothing.backfitting.fit import BackfitEstimate, backfit
from pcrpls.methods.smoothing.backfitting.smoothers import LocalTerm, SplineTerm
from pcrpls.methods.solver import Method


@dataclass(frozen=True)
class Backfitting(Method):
    """`parametric` is the model in which every smooth term is only its polynomial."""

    parametric: GLMMethod
    terms: tuple[SplineTerm | LocalTerm, ...]

    def fit(self, sample: Sample, scaling: Scaling) -> FittedBackfit:
        estimate = backfit(self.parametric.problem_of(sample), self.terms)
        return FittedBackfit(estimate, self.parametric.link)


class FittedBackfit(NamedTuple):
    """An estimate, with the link that turns its predictor into a mean."""

    estimate: BackfitEstimate
    link: str

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        eta = self.estimate.predictor(x)
        with np.errstate(all="ignore"):
            return LINKS[self.link].mean(eta if offset is None else eta + offset)[:, None, None]

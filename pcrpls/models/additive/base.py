"""What an additive model offers, whether its smooth terms are mgcv's or Hastie's."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.methods.regression.families import Response
from pcrpls.methods.smoothing.additive.estimate import AdditiveEstimate
from pcrpls.methods.smoothing.backfitting.fit import BackfitEstimate
from pcrpls.models.additive.anova import nested_fits
from pcrpls.models.regression.generalised import GeneralisedState
from pcrpls.results.state import State
from pcrpls.results.stats.inference import InferenceState, ratio


@dataclass(frozen=True, eq=False)
class AdditiveState(GeneralisedState, InferenceState):
    """A predictor that is a constant plus a function for each term."""

    estimate: AdditiveEstimate | BackfitEstimate

    @property
    @abstractmethod
    def edf(self) -> float:
        """The effective degrees of freedom of the whole fit."""

    @property
    @abstractmethod
    def score(self) -> float:
        """The value of the criterion that judges the smoothness."""

    @property
    @abstractmethod
    def converged(self) -> bool: ...

    @property
    @abstractmethod
    def exact(self) -> bool:
        """Whether the residuals are only rounding errors."""

    @property
    @abstractmethod
    def parametric_names(self) -> list[str]:
        """The first of `param_names`: those that have tests of their own."""

    @property
    @abstractmethod
    def smoothing_parameters(self) -> pd.Series: ...

    @abstractmethod
    def smooth_tests(self) -> pd.DataFrame:
        """A row for each smooth term, starting with its `edf`."""

    @abstractmethod
    def term_tests(self) -> pd.DataFrame:
        """The table of `anova` for this fit alone."""

    @abstractmethod
    def leverage(self) -> Floats: ...

    @property
    def df_resid(self) -> float:
        return self.nobs - self.edf

    @property
    def rsquared_adj(self) -> float:
        return float(1 - self.estimate.unexplained * ratio(self.nobs - 1, self.df_resid))

    def working(self) -> tuple[Floats, Floats]:
        """The working weights and the working residuals of the rows kept."""
        frame = self.frame
        mu, slope = self.means(self.linear(frame.x, frame.offset))
        r = Response.of(frame.y, frame.weights)
        weights = np.where(r.w > 0, r.w * ratio(slope**2, self.family.variance(mu)), 0)
        return weights, np.where(r.w > 0, ratio(r.y - mu, slope), np.nan)

    def anova(self, others: Sequence[AdditiveState]) -> pd.DataFrame:
        return nested_fits([self, *others]) if others else self.term_tests()

    def mixed_anova(self, fits: Sequence[State]) -> pd.DataFrame:
        return nested_fits(fits)

    @property
    def interpretable(self) -> slice:
        return slice(len(self.parametric_names))

    def tidy_columns(self) -> dict[str, Floats]:
        return {name: v[self.interpretable] for name, v in super().tidy_columns().items()}

    def glance_values(self) -> dict[str, Any]:
        return {"df": self.edf, **super().glance_values(), "adj.r.squared": self.rsquared_adj}

    def augment_columns(self, newdata: Any) -> dict[str, Any]:
        columns = super().augment_columns(newdata)
        return columns | {".hat": self.leverage()} if newdata is None else columns

"""The state of a loess fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, warn
from pcrpls.methods.penalised.base import DF
from pcrpls.methods.smoothing.loess.direct import DirectSurface
from pcrpls.methods.smoothing.loess.fit import LoessEstimate, LoessRows
from pcrpls.methods.smoothing.loess.interpolated import InterpolatedSurface
from pcrpls.methods.smoothing.loess.method import LoessMethod
from pcrpls.methods.solver import Parameter
from pcrpls.results.state import State
from pcrpls.results.stats.prediction import Prediction
from pcrpls.results.views.variables import as_variable, in_words


@dataclass(frozen=True, eq=False)
class LoessState(State):
    """`fits` and `at_rows` have an entry for each span."""

    title = "Local regression"

    settings: LoessMethod
    fits: tuple[LoessEstimate, ...]
    at_rows: tuple[LoessRows, ...] | None = None

    @property
    def method(self) -> LoessMethod:
        return self.settings

    @property
    def here(self) -> LoessEstimate:
        return self.fits[self.point.position or 0]

    @property
    def rows_here(self) -> LoessRows:
        # Asking for the frame words the error of a fit that has no rows.
        assert self.frame is not None
        assert self.at_rows is not None
        return self.at_rows[self.point.position or 0]

    @property
    def predictors(self) -> list[str]:
        return [self.design.columns[j] for j in self.settings.columns]

    @property
    def limits(self) -> Floats:
        """The least and the greatest value (2, predictors) of each predictor."""
        surface = self.here.surface
        if isinstance(surface, DirectSurface):
            return np.quantile(surface.near.x, [0, 1], axis=0) * surface.divisors
        assert isinstance(surface, InterpolatedSurface)
        return surface.limits[:, None]

    @property
    def tuning(self) -> dict[Parameter, float]:
        return super().tuning | {DF: self.here.df}

    @property
    def fitted(self) -> Floats:
        offset = self.frame.offset
        return (self.rows_here.fitted + (0 if offset is None else offset))[:, None]

    def without_rows(self) -> Self:
        if self.settings.direct:
            raise PcrplsError(
                "a direct loess fit predicts from its training rows, so it cannot be saved without "
                "them. Save it with data=True."
            )
        return replace(super().without_rows(), at_rows=None)

    def predict_rows(self, x: Floats, offset: Floats | None) -> Floats:
        x = x[:, self.settings.columns]
        values = self.here.surface(x)
        if lost := np.count_nonzero(np.isnan(values) & ~np.isnan(x).any(axis=1)):
            warn(f"loess gives NaN for {lost} of {len(x)} rows. {self._why_unknown()}")
        return (values if offset is None else values + offset)[:, None]

    def standard_errors(self, x: Floats) -> Floats:
        """At values (rows, predictors) of the predictors alone."""
        return np.asarray(np.sqrt(self.here.variance * self.here.surface.variance(x)))

    def prediction(self, newdata: Any) -> Prediction:
        rows = self.rows(newdata)
        return Prediction(
            self.predict_rows(rows.x, rows.offset),
            self.standard_errors(rows.x[:, self.settings.columns])[:, None],
            noise_variance=np.array([self.here.variance]),
            df=self.here.df_resid,
            index=rows.index,
            responses=self.responses,
        )

    def glance_values(self) -> dict[str, Any]:
        fit = self.here
        return {"enp": fit.enp, "sigma": fit.variance**0.5, "df.residual": fit.df_resid}

    def augment_columns(self, newdata: Any) -> dict[str, Any]:
        columns = super().augment_columns(newdata)
        return columns | {".hat": self.rows_here.leverage} if newdata is None else columns

    def anova(self, others: Sequence[Self]) -> pd.DataFrame:
        """Each fit against the last before it, by the F test of Cleveland and Devlin (1988)."""
        if not others:
            raise PcrplsError("loess has no terms to test. Give anova two fits or more.")
        fits = [state.here for state in (self, *others)]
        enp, rss, delta1, delta2 = np.array(
            [(f.enp, f.variance * f.delta1, f.delta1, f.delta2) for f in fits]
        ).T
        largest = fits[enp.argmax()]
        gain, one, two = (np.abs(np.diff(v, prepend=np.nan)) for v in (rss, delta1, delta2))
        with np.errstate(divide="ignore", invalid="ignore"):
            f = gain / one / largest.variance
            p = scipy.special.fdtrc(one**2 / two, largest.df_resid, f)
        columns = {"ENP": enp, "RSS": rss, "F-value": f, "Pr(>F)": p}
        return pd.DataFrame(columns, pd.RangeIndex(1, len(fits) + 1))

    def _why_unknown(self) -> str:
        if self.settings.direct:
            return "The rows near them do not determine the local polynomial."
        (name,) = self.predictors
        ends = in_words(as_variable(self, name, self.limits[:, 0]))
        low, high = (end if isinstance(end, str) else f"{end:g}" for end in ends)
        return (
            f"They lie outside the data, where {name} runs from {low} to {high}. "
            'To extrapolate, fit with surface="direct".'
        )

"""The state of an additive model with the terms of Hastie's gam package."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.methods.regression.glm_method import GLMMethod
from pcrpls.methods.smoothing.backfitting.fit import BackfitEstimate, NonlinearPart
from pcrpls.methods.smoothing.backfitting.method import Backfitting
from pcrpls.models.additive.base import AdditiveState
from pcrpls.models.additive.terms import backfitted_terms
from pcrpls.results.stats.inference import ratio


@dataclass(frozen=True, eq=False)
class BackfitState(AdditiveState):
    """The coefficients include each smooth term's linear part. Terms are drawn about `centre`."""

    title = "Generalised additive model"

    estimate: BackfitEstimate
    centre: Floats

    @cached_property
    def method(self) -> Backfitting:
        parametric = GLMMethod(self.family_name, self.link_name, self.design.intercept)
        return Backfitting(parametric, backfitted_terms(self.design))

    @cached_property
    def parts(self) -> dict[str, NonlinearPart]:
        return {part.name: part for part in self.estimate.parts}

    @property
    def deviance(self) -> float:
        return self.estimate.linear.deviance

    @property
    def pearson(self) -> float:
        return self.estimate.linear.pearson

    @property
    def edf(self) -> float:
        return self.estimate.df

    @property
    def score(self) -> float:
        """GCV, or UBRE if the dispersion is known. Nothing was chosen by it."""
        if self.family.free_dispersion:
            return float(ratio(self.nobs * self.deviance, self.df_resid**2))
        return (self.deviance + 2 * self.edf) / self.nobs - 1

    @property
    def converged(self) -> bool:
        return self.estimate.linear.converged

    @property
    def exact(self) -> bool:
        mu = self.means(np.array([self.term_constant]))[0]
        level = self.nobs * self.source.mean_weight * ratio(mu**2, self.family.variance(mu))[0]
        is_rounding = self.pearson <= 1e-26 * (self.null_deviance + np.nan_to_num(level))
        return self.family.free_dispersion and bool(is_rounding)

    @property
    def smoothing_parameters(self) -> pd.Series:
        return pd.Series(dtype=float, name="sp")

    # The coefficients.

    @property
    def parametric_names(self) -> list[str]:
        return self.param_names

    @property
    def estimates(self) -> Floats:
        return self._as_given(self.estimate.linear.coef[:, None])

    @property
    def covariance(self) -> Floats:
        root = self._as_given(self.estimate.linear.root)
        return self.scale * (root @ root.T)

    @property
    def standard_errors(self) -> Floats:
        return np.asarray(np.sqrt(self.covariance.diagonal()))[:, None]

    def _as_given(self, values: Floats) -> Floats:
        """For the columns as they are in the data, and NaN for those that are aliased."""
        linear = self.estimate.linear
        return np.where(linear.kept[:, None], linear.uncentred(values), np.nan)

    # The predictions.

    def linear(self, x: Floats, offset: Floats | None) -> Floats:
        return self.estimate.predictor(x) + (0 if offset is None else offset)

    def linear_se(self, x: Floats) -> Floats:
        return np.asarray(np.sqrt(self.scale * self.estimate.variance(x)))

    def leverage(self) -> Floats:
        return self.working()[0] * self.estimate.variance(self.frame.x)

    @property
    def term_constant(self) -> float:
        linear = self.estimate.linear
        return float(linear.centred(self.centre[None])[0] @ linear.coef)

    def term_effects(self, x: Floats, labels: Sequence[str]) -> tuple[Floats, Floats]:
        slices = self.design.term_slices
        pairs = [self.effect_of(label, x[:, slices[label]]) for label in labels]
        effects, se = np.reshape(pairs, (len(labels), 2, len(x))).transpose(1, 2, 0)
        return effects, se

    def effect_of(self, label: str, columns: Floats) -> tuple[Floats, Floats]:
        """One term and its standard error, from its own columns of the design."""
        linear, own, first = self.estimate.linear, self.design.term_slices[label], self._first
        centred = columns - self.centre[own]
        effect = centred @ linear.coef[first:][own]
        variance = np.square(centred @ linear.root[first:][own]).sum(axis=1)
        if part := self.parts.get(label):
            effect += part.curve(columns[:, :1])
            variance += part.curve.variance(columns[:, :1])
        return effect, np.sqrt(self.scale * variance)

    # The tests.

    def smooth_tests(self) -> pd.DataFrame:
        """Whether each term needs more than its polynomial, under the names of R's table."""
        df, score = np.array([(part.df, part.score) for part in self.estimate.parts]).T
        edf = df + [term.degree for term in self.method.terms]
        score[(df < 1e-9) | self.exact] = np.nan
        if self.family.free_dispersion:
            f = ratio(ratio(score, df), self.scale)
            tests = {"Npar F": f, "Pr(F)": scipy.special.fdtrc(df, self.df_resid, f.clip(0))}
        else:
            tests = {"Npar Chisq": score, "P(Chi)": scipy.special.chdtrc(df, score.clip(0))}
        return pd.DataFrame({"edf": edf, "Npar Df": df} | tests, list(self.parts))

    def term_tests(self) -> pd.DataFrame:
        return self.smooth_tests().drop(columns="edf")

    def parametric_tests(self) -> pd.DataFrame:
        """What the linear part of each term adds to those before it, with the curves held."""
        kept, slices = self.estimate.linear.kept, self.design.term_slices.values()
        df, squares = (
            np.array([values[self._first :][own].sum() for own in slices], float)
            for values in (kept, self.estimate.sequential)
        )
        mean = divide_or_zero(squares, df)
        f = np.where(df > 0, ratio(mean * self.df_resid, self.pearson), np.nan)
        p = scipy.special.fdtrc(df, self.df_resid, f)
        columns = {"Df": df, "Sum Sq": squares, "Mean Sq": mean, "F value": f, "Pr(>F)": p}
        return pd.DataFrame(columns, self.term_labels)

    @property
    def _first(self) -> int:
        """The position of the first slope."""
        return int(self.design.intercept)

"""The state of an additive model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.formula.model_matrix import INTERCEPT
from pcrpls.methods.smoothing.additive.estimate import AdditiveEstimate
from pcrpls.methods.smoothing.additive.method import Additive, AdditivePredictor
from pcrpls.methods.smoothing.additive.terms import CentredSmooth
from pcrpls.models.additive.base import AdditiveState
from pcrpls.models.additive.terms import additive_method
from pcrpls.results.stats.inference import ratio


@dataclass(frozen=True, eq=False)
class GAMState(AdditiveState):
    """Standard errors come from the posterior covariance, as in mgcv."""

    title = "Generalised additive model"

    estimate: AdditiveEstimate

    @cached_property
    def method(self) -> Additive:
        name = "REML" if self.estimate.criterion == "REML" else "GCV.Cp"
        return additive_method(self.design, self.family_name, self.link_name, name)

    @property
    def predictor(self) -> AdditivePredictor:
        return self.estimate.predictor

    @property
    def smooths(self) -> tuple[CentredSmooth, ...]:
        return self.predictor.smooths

    @property
    def deviance(self) -> float:
        return self.estimate.deviance

    @property
    def pearson(self) -> float:
        return self.estimate.pearson

    @property
    def edf(self) -> float:
        return self.estimate.edf

    @property
    def score(self) -> float:
        return self.estimate.score

    @property
    def converged(self) -> bool:
        return self.estimate.converged

    @property
    def exact(self) -> bool:
        return self.estimate.exact

    @property
    def scale(self) -> float:
        return self.estimate.scale

    @property
    def parameter_count(self) -> float:
        return self.estimate.aic_df + self.family.free_dispersion

    # The coefficients.

    @cached_property
    def parametric_names(self) -> list[str]:
        columns = [self.design.columns[j] for j in self.predictor.parametric]
        return [INTERCEPT] * self.design.intercept + columns

    @property
    def param_names(self) -> list[str]:
        own = [f"{smooth.label}.{j + 1}" for smooth in self.smooths for j in range(smooth.size)]
        return self.parametric_names + own

    @cached_property
    def _root(self) -> Floats:
        """A root of the covariance, with NaN for an aliased parametric coefficient."""
        root = self.predictor.root
        aliased = ~root.any(axis=1) & (np.arange(len(root)) < len(self.parametric_names))
        return np.where(aliased[:, None], np.nan, root)

    @property
    def estimates(self) -> Floats:
        return np.where(np.isnan(self._root[:, :1]), np.nan, self.predictor.coef[:, None])

    @property
    def covariance(self) -> Floats:
        return self.scale * (self._root @ self._root.T)

    @property
    def standard_errors(self) -> Floats:
        return np.asarray(np.sqrt(self.scale) * np.linalg.norm(self._root, axis=1, keepdims=True))

    # The predictions.

    def linear(self, x: Floats, offset: Floats | None) -> Floats:
        return self.predictor.linear(self._checked(x), offset)

    def linear_se(self, x: Floats) -> Floats:
        return np.asarray(np.sqrt(self.scale) * self.predictor.standard_error(x))

    @cached_property
    def parametric_terms(self) -> dict[str, slice]:
        """The coefficients of each term that is not smooth."""
        place = {
            column: self.design.intercept + j for j, column in enumerate(self.predictor.parametric)
        }
        return {
            label: slice(place[own.start], place[own.stop - 1] + 1)
            for label, own in self.design.term_slices.items()
            if own.start in place
        }

    @cached_property
    def smooth_terms(self) -> dict[str, slice]:
        return {s.label: own for s, own in zip(self.smooths, self.predictor.slices, strict=True)}

    @property
    def term_labels(self) -> list[str]:
        return [*self.parametric_terms, *self.smooth_terms]

    @property
    def term_constant(self) -> float:
        return float(self.predictor.coef[0]) * self.design.intercept

    def term_effects(self, x: Floats, labels: Sequence[str]) -> tuple[Floats, Floats]:
        places = self.parametric_terms | self.smooth_terms
        effects, se = self.predictor.terms(self._checked(x), [places[label] for label in labels])
        return effects, np.sqrt(self.scale) * se

    def _checked(self, x: Floats) -> Floats:
        """Refuse a level of `by` that the data had, but none of the rows that were fitted."""
        if self.source.frame is not None and x is self.source.frame.x:
            return x
        for term in dict.fromkeys(smooth.term for smooth in self.smooths):
            if term.by and term.by.levels:
                known = [s.level for s in self.smooths if s.term == term and s.level is not None]
                codes = x[:, term.by.column]
                unseen = codes >= (min(known) if term.by.ordered else 0)
                if len(new := codes[unseen & ~np.isin(codes, known)]):
                    raise PcrplsError(
                        f"{term.written} has no curve for the level "
                        f"{term.by.levels[int(new[0])]!r}, which none of the fitted rows has."
                    )
        return x

    def leverage(self) -> Floats:
        return self.working()[0] * self.predictor.standard_error(self.frame.x) ** 2

    # The tables.

    @property
    def smoothing_parameters(self) -> pd.Series:
        names = [
            smooth.label + str(j + 1) * (len(smooth.basis.roots) > 1)
            for smooth in self.smooths
            for j in range(len(smooth.basis.roots))
        ]
        return pd.Series(self.estimate.sp, names, name="sp", copy=True)

    def smooth_tests(self) -> pd.DataFrame:
        table = self.estimate.table
        return self._tests(
            self.smooth_terms, table.edf, table.ref_df, table.statistic, table.pvalue
        )

    def _tests(self, labels: Any, *columns: Any) -> pd.DataFrame:
        names = ["edf", "Ref.df", "F" if self.family.free_dispersion else "Chi.sq", "p-value"]
        return pd.DataFrame(dict(zip(names, columns, strict=True)), list(labels), dtype=float)

    def parametric_tests(self) -> pd.DataFrame:
        """Wald's test of each term that is not smooth."""
        df, squares = np.zeros((2, len(self.parametric_terms)))
        for j, own in enumerate(self.parametric_terms.values()):
            root, coef = self.predictor.root[own], self.predictor.coef[own]
            lengths = np.linalg.norm(root, axis=1)
            kept = lengths > 0
            z = np.linalg.lstsq(root[kept] / lengths[kept, None], coef[kept] / lengths[kept])[0]
            df[j], squares[j] = kept.sum(), ratio(z @ z, self.scale) if kept.any() else np.nan
        if self.family.free_dispersion:
            statistic = ratio(squares, df)
            p = scipy.special.fdtrc(df, self.df_resid, statistic)
        else:
            statistic, p = squares, scipy.special.chdtrc(df, squares)
        return self._tests(self.parametric_terms, df, df, statistic, p)

    @property
    def df_for_anova(self) -> float:
        """Tests need more degrees of freedom than the edf, since smoothing biases the fit."""
        found = self.estimate
        return self.nobs - found.ref_df - (found.aic_df - found.edf)

    def term_tests(self) -> pd.DataFrame:
        return pd.concat([self.parametric_tests(), self.smooth_tests()])

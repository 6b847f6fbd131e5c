"""A model's neighbours, with one term more or one fewer, and R's table that tests them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.errors import PcrplsError, one_of
from pcrpls.formula.build import build_frame
from pcrpls.formula.design import Design
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.parser import parse_formula
from pcrpls.formula.source import RowCounts
from pcrpls.formula.syntax import backticked, deparse
from pcrpls.formula.terms import bare_names, expand
from pcrpls.formula.update import updated_formula
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.regression.glm import estimate
from pcrpls.methods.regression.ols import least_squares
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.results.base import Results, state_of
from pcrpls.results.linear_state import sample_of
from pcrpls.results.state import State
from pcrpls.results.stats.inference import ratio
from pcrpls.results.update import own_table_advice, rerun

TermScope = str | Sequence[str] | Results[Any]
Variables = frozenset[str]


class Candidates(NamedTuple):
    """A model and its neighbours, each with one term more (`sign` 1) or one fewer (-1)."""

    state: OLSState | GLMState
    sign: int
    counts: RowCounts
    labels: list[str]
    deviance: Floats
    rank: Ints

    @classmethod
    def of(
        cls, state: OLSState | GLMState, sign: int, frame: ModelFrame, columns: Mapping[str, Bools]
    ) -> Candidates:
        """The first of the sets of `columns` of the frame is the model itself."""
        weights = np.ones(len(frame.y)) if frame.weights is None else frame.weights
        if isinstance(state, OLSState):
            problem = Problem.of(sample_of(frame), state.scaling)
            fits = [least_squares(_on_columns(problem, own)) for own in columns.values()]
            mean_weight = weights[weights > 0].mean()
            found = [
                (f.residual_products[0, 0] * mean_weight, f.kept.sum() + state.has_intercept)
                for f in fits
            ]
        else:
            rows = state.method.problem_of(Sample(frame.x, frame.y, weights, offset=frame.offset))
            rows = rows.with_theta(state.theta)
            estimates = [estimate(rows.on_columns(own)) for own in columns.values()]
            found = [(each.deviance, each.kept.sum()) for each in estimates]
        deviance, rank = map(np.array, zip(*found, strict=True))
        return cls(state, sign, RowCounts.of(frame), list(columns), deviance, rank)

    @property
    def df(self) -> Floats:
        return np.append(np.nan, self.sign * (self.rank[1:] - self.rank[0]))

    @property
    def fit_loss(self) -> Floats:
        """Minus twice the log-likelihood, but for a constant."""
        state, n = self.state, self.counts.complete
        if isinstance(state, OLSState) or state.family_name == "gaussian":
            with np.errstate(divide="ignore"):
                return n * np.log(self.deviance / n)
        return self.deviance / state.scale

    def aic(self, k: float) -> Floats:
        aic = self.fit_loss + k * self.rank
        return aic if isinstance(self.state, OLSState) else aic - aic[0] + aic_of(self.state, k)

    def table(self, test: str | None, k: float) -> pd.DataFrame:
        """The columns, and their names, are those of R's table for this kind of fit."""
        state, is_ols = self.state, isinstance(self.state, OLSState)
        free_dispersion = isinstance(state, OLSState) or state.family.free_dispersion
        test = one_of("test", test or ("F" if free_dispersion else "LRT"), ["F", "LRT", "Chisq"])
        change, df = self._gain(self.deviance), np.where(self.df > 0, self.df, np.nan)
        columns = {"Df": self.df}
        if is_ols:
            columns |= {"Sum of Sq": change, "RSS": self.deviance, "AIC": self.aic(k)}
        else:
            columns["Deviance"] = self.deviance
            if np.isfinite(aic := self.aic(k)).any():
                columns["AIC"] = aic
        if test == "F":
            larger = np.arange(len(df)) * (self.sign > 0)
            residual_df = self.counts.used - self.rank[larger].astype(float)
            f = ratio(change / df, ratio(self.deviance[larger], residual_df))
            columns |= {"F value": f, "Pr(>F)": scipy.special.fdtrc(df, residual_df, f)}
        else:
            statistic = self._gain(self.fit_loss)
            if not is_ols:
                columns["scaled dev." if free_dispersion else "LRT"] = statistic
            columns["Pr(>Chi)"] = scipy.special.chdtrc(df, statistic)
        return pd.DataFrame(columns, self.labels)

    def _gain(self, loss: Floats) -> Floats:
        """How much lower the loss is in the larger model of each pair."""
        return np.append(np.nan, np.maximum(self.sign * (loss[0] - loss[1:]), 0))


def _on_columns(problem: Problem, own: Bools) -> Problem:
    cut: dict[str, Any] = {
        name: getattr(problem, name)[..., own] for name in ("x", "x_mean", "x_sd")
    }
    return replace(problem, **cut, x_remainder=None)


def deviance_of(state: OLSState | GLMState) -> float:
    return float(state.ssr[0]) if isinstance(state, OLSState) else state.deviance


def aic_of(state: OLSState | GLMState, k: float) -> float:
    """R's `extractAIC`, which leaves out theta, and for least squares a constant."""
    if isinstance(state, GLMState):
        return state.criterion(2) + (k - 2) * state.rank - 2 * state.has_theta
    n = len(state.frame.y)
    with np.errstate(divide="ignore"):
        return float(n * np.log(deviance_of(state) / n) + k * state.rank)


def _terms(right: str) -> dict[Variables, str]:
    """The terms of a right side, each as the set of its variables, with its label."""
    terms = expand(parse_formula(f"~ {right}"), right, [])
    names = [
        backticked(v) if isinstance(v, str) else deparse(v, exact=True) for v in terms.variables
    ]
    return {
        frozenset(names[j] for j in term): ":".join(names[j] for j in term) for term in terms.terms
    }


def own_terms(state: State) -> dict[Variables, str]:
    return _labels(state.design)


def _labels(design: Design) -> dict[Variables, str]:
    """Each label is read alone: among the others, a:b could be respelt as b:a."""
    return {term: label for label in design.term_slices for term in _terms(label)}


def scope_terms(state: State, scope: TermScope) -> dict[Variables, str]:
    """A scope is a formula, in which a dot is the fit's right side; a list of terms; or a fit."""
    if isinstance(scope, Results):
        return own_terms(state_of(scope))
    if not (
        isinstance(scope, str)
        or (isinstance(scope, Sequence) and all(isinstance(s, str) for s in scope))
    ):
        raise PcrplsError(
            f'a scope is a formula such as "~ . + a * b", or a list of terms, not {scope!r}.'
        )
    text = scope if isinstance(scope, str) else " + ".join(["1", *scope])
    formula = parse_formula(updated_formula(state.design, text if "~" in text else f"~ {text}"))
    return (
        own_terms(state)
        if "." in bare_names(formula.right)
        else _terms(deparse(formula.right, exact=True))
    )


def dropping(state: OLSState | GLMState, labels: Sequence[str]) -> Candidates:
    design = state.design
    columns = {"<none>": np.ones(design.width, bool)}
    for label in labels:
        columns[label] = np.ones(design.width, bool)
        columns[label][design.term_slices[label]] = False
    return Candidates.of(state, -1, state.frame, columns)


def adding(state: OLSState | GLMState, added: Mapping[Variables, str]) -> Candidates:
    """As in R, all are fitted to the rows that are complete for every term."""
    call = rerun(state, ". ~ . + " + " + ".join(added.values()), None, {})
    rows = {
        name: call.keywords[name]
        for name in call.keywords.keys() & {"subset", "weights", "na_action", "env"}
    }
    is_binomial = isinstance(state, GLMState) and state.family.proportions
    with own_table_advice():
        frame = build_frame(
            call.formula, call.data, response="binomial" if is_binomial else "numbers", **rows
        )
    terms, slices = _labels(frame.design), frame.design.term_slices
    # A new margin changes how an old term is coded, so the fit's own columns are kept.
    blocks = [state.frame.x[np.isin(state.frame.positions, frame.positions)]]
    blocks += [frame.x[:, slices[terms[term]]] for term in added]
    owner = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    labels = ["<none>", *added.values()]
    columns = {label: np.isin(owner, [0, k]) for k, label in enumerate(labels)}
    return Candidates.of(state, 1, replace(frame, x=np.hstack(blocks)), columns)


def droppable(own: Mapping[Variables, str], kept: Collection[Variables] = ()) -> list[str]:
    """The terms that no higher one contains."""
    return [
        label
        for term, label in own.items()
        if term not in kept and not any(term < other for other in own)
    ]


def addable(own: Collection[Variables], upper: Mapping[Variables, str]) -> dict[Variables, str]:
    """The terms whose margins are all there."""
    absent = {term: label for term, label in upper.items() if term not in own}
    return {
        term: label for term, label in absent.items() if not any(other < term for other in absent)
    }

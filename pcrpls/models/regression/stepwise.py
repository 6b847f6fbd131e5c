"""R's `drop1`, `add1` and `step`: what single terms are worth, and a search by AIC."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.errors import PcrplsError, PcrplsWarning, one_of, quoted, warn
from pcrpls.formula.build import build_frame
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
from pcrpls.models.training import noted
from pcrpls.results.base import Results, recording, state_of
from pcrpls.results.linear_state import sample_of
from pcrpls.results.state import State
from pcrpls.results.stats.inference import ratio
from pcrpls.results.update import rerun

TermScope = str | Sequence[str] | Results[Any]
Variables = frozenset[str]
# A step must lower the AIC by more than rounding does.
_LEAST_GAIN = 1e-7


class _Candidates(NamedTuple):
    """A model and its neighbours, each with one term more (`sign` 1) or one fewer (-1)."""

    state: OLSState | GLMState
    sign: int
    labels: list[str]
    deviance: Floats
    rank: Ints

    @classmethod
    def of(
        cls, state: OLSState | GLMState, sign: int, frame: ModelFrame, columns: Mapping[str, Bools]
    ) -> _Candidates:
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
        return cls(state, sign, list(columns), *map(np.array, zip(*found, strict=True)))

    @property
    def df(self) -> Floats:
        return np.append(np.nan, self.sign * (self.rank[1:] - self.rank[0]))

    @property
    def fit_loss(self) -> Floats:
        """Minus twice the log-likelihood, but for a constant."""
        state, n = self.state, len(self.state.frame.y)
        if isinstance(state, OLSState) or state.family_name == "gaussian":
            with np.errstate(divide="ignore"):
                return n * np.log(self.deviance / n)
        return self.deviance / state.scale

    def aic(self, k: float) -> Floats:
        aic = self.fit_loss + k * self.rank
        return aic if isinstance(self.state, OLSState) else aic - aic[0] + _aic(self.state, k)

    def table(self, test: str | None, k: float) -> pd.DataFrame:
        state, df = self.state, self.df
        tested, change = (
            np.where(df > 0, df, np.nan),
            self.sign * (self.deviance[0] - self.deviance),
        )
        change = np.append(np.nan, np.maximum(change[1:], 0))
        is_ols, is_free = (
            isinstance(state, OLSState),
            isinstance(state, OLSState) or state.family.free_dispersion,
        )
        columns = {"Df": df} | (
            {"Sum of Sq": change, "RSS": self.deviance} if is_ols else {"Deviance": self.deviance}
        )
        if np.isfinite(aic := self.aic(k)).any() or is_ols:
            columns["AIC"] = aic
        if one_of("test", test or ("F" if is_free else "LRT"), ["F", "LRT", "Chisq"]) == "F":
            larger = np.arange(len(df)) * (self.sign > 0)
            residual_df = float(state.nobs) - self.rank[larger].astype(float)
            columns["F value"] = f = ratio(
                change / tested, ratio(self.deviance[larger], residual_df)
            )
            columns["Pr(>F)"] = scipy.special.fdtrc(tested, residual_df, f)
        else:
            statistic = np.append(
                np.nan, np.maximum(self.sign * (self.fit_loss[0] - self.fit_loss[1:]), 0)
            )
            if not is_ols:
                columns["scaled dev." if is_free else "LRT"] = statistic
            columns["Pr(>Chi)"] = scipy.special.chdtrc(tested, statistic)
        return pd.DataFrame(columns, self.labels)


def _on_columns(problem: Problem, own: Bools) -> Problem:
    cut: dict[str, Any] = {
        name: getattr(problem, name)[..., own] for name in ("x", "x_mean", "x_sd")
    }
    return replace(problem, **cut, x_remainder=None)


def _deviance(state: OLSState | GLMState) -> float:
    return float(state.ssr[0]) if isinstance(state, OLSState) else state.deviance


def _aic(state: OLSState | GLMState, k: float) -> float:
    """R's `extractAIC`, which leaves out theta, and for least squares a constant."""
    if isinstance(state, GLMState):
        return state.criterion(2) + (k - 2) * state.rank - 2 * state.has_theta
    n = len(state.frame.y)
    with np.errstate(divide="ignore"):
        return float(n * np.log(_deviance(state) / n) + k * state.rank)


def _checked(function: str, fit: Any, k: float) -> OLSState | GLMState:
    state = state_of(fit) if isinstance(fit, Results) else None
    if not isinstance(state, OLSState | GLMState):
        raise PcrplsError(
            f"{function} takes a fit by ols or glm. To choose among the columns of other methods, "
            "see subsets, lasso and compare."
        )
    if isinstance(k, bool) or not isinstance(k, int | float | np.number) or not 0 <= k < 1e300:
        raise PcrplsError(
            f"k, the penalty for each coefficient, must be a number from 0, not {k!r}."
        )
    state.check_one_response(function)
    return state


def _terms(right: str) -> dict[Variables, str]:
    """The terms of a right side, each as the set of its variables, with its label."""
    terms = expand(parse_formula(f"~ {right}"), right, [])
    names = [
        backticked(v) if isinstance(v, str) else deparse(v, exact=True) for v in terms.variables
    ]
    return {
        frozenset(names[j] for j in term): ":".join(names[j] for j in term) for term in terms.terms
    }


def _own_terms(state: State) -> dict[Variables, str]:
    return _terms(" + ".join(["1", *state.design.term_slices]))


def _scope_terms(state: State, scope: TermScope) -> dict[Variables, str]:
    """A scope is a formula, in which a dot is the fit's right side; a list of terms; or a fit."""
    if isinstance(scope, Results):
        return _own_terms(state_of(scope))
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
        _own_terms(state)
        if "." in bare_names(formula.right)
        else _terms(deparse(formula.right, exact=True))
    )


def _dropping(state: OLSState | GLMState, labels: Sequence[str]) -> _Candidates:
    design, columns = state.design, {}
    for label in ["<none>", *labels]:
        columns[label] = np.ones(design.width, bool)
        columns[label][design.term_slices.get(label, slice(0))] = False
    return _Candidates.of(state, -1, state.frame, columns)


def _adding(state: OLSState | GLMState, added: Mapping[Variables, str]) -> _Candidates:
    """As in R, all are fitted to the rows that are complete for every term."""
    call = rerun(state, ". ~ . + " + " + ".join(added.values()), None, {})
    rows = {
        name: call.keywords[name]
        for name in call.keywords.keys() & {"subset", "weights", "na_action", "env"}
    }
    is_binomial = isinstance(state, GLMState) and state.family.proportions
    frame = build_frame(
        call.formula, call.data, response="binomial" if is_binomial else "numbers", **rows
    )
    terms, slices = _terms(" + ".join(frame.design.term_slices)), frame.design.term_slices

    def columns_of(wanted: Iterable[Variables]) -> Bools:
        own = np.zeros(frame.design.width, bool)
        for term in wanted:
            own[slices[terms[term]]] = True
        return own

    base = columns_of(_own_terms(state))
    columns = {"<none>": base} | {label: base | columns_of([term]) for term, label in added.items()}
    fewer = replace(state, source=replace(state.source, frame=frame, counts=RowCounts.of(frame)))
    return _Candidates.of(state if len(frame.y) == len(state.frame.y) else fewer, 1, frame, columns)


def _droppable(own: Mapping[Variables, str], kept: Collection[Variables] = ()) -> list[str]:
    """The terms that no higher one contains."""
    return [
        label
        for term, label in own.items()
        if term not in kept and not any(term < other for other in own)
    ]


def _addable(own: Collection[Variables], upper: Mapping[Variables, str]) -> dict[Variables, str]:
    """The terms whose margins are all there."""
    absent = {term: label for term, label in upper.items() if term not in own}
    return {
        term: label for term, label in absent.items() if not any(other < term for other in absent)
    }


def drop1(
    fit: Any, scope: TermScope | None = None, *, test: str | None = None, k: float = 2
) -> pd.DataFrame:
    """Test each term by leaving it out, as R's `drop1` does.

    Parameters
    ----------
    fit : result of `ols` or `glm`
    scope : str or list of str, optional
        The terms to try, as a formula or a list. By default, all that no interaction contains.
    test : {"F", "LRT"}, optional
        By default F if the dispersion is estimated, and otherwise the likelihood ratio.
    k : float
        The AIC's penalty for each coefficient.

    Returns
    -------
    DataFrame
        R's table. The row "<none>" is the fit itself.

    Examples
    --------
    >>> from pcrpls import datasets, drop1, ols
    >>> drop1(ols("y ~ x1 + x2", datasets.load("cement"))).round(1)
             Df  Sum of Sq     RSS   AIC  F value  Pr(>F)
    <none>  NaN        NaN    57.9  25.4      NaN     NaN
    x1      1.0      848.4   906.3  59.2    146.5     0.0
    x2      1.0     1207.8  1265.7  63.5    208.6     0.0
    """
    state = _checked("drop1", fit, k)
    own = _own_terms(state)
    asked = {} if scope is None else _scope_terms(state, scope)
    if absent := [label for term, label in asked.items() if term not in own]:
        raise PcrplsError(f"the fit has no term {quoted(absent)} to drop.")
    state.warn_if_robust()
    return _dropping(
        state, _droppable(own) if scope is None else [own[term] for term in asked]
    ).table(test, k)


def add1(fit: Any, scope: TermScope, *, test: str | None = None, k: float = 2) -> pd.DataFrame:
    """Test each of some further terms by adding it alone, as R's `add1` does.

    Parameters
    ----------
    fit : result of `ols` or `glm`
    scope : str or list of str
        The largest model, such as ``"~ . + a * b"``. A term is tried once its margins are in.
    test : {"F", "LRT"}, optional
        By default F if the dispersion is estimated, and otherwise the likelihood ratio.
    k : float
        The AIC's penalty for each coefficient.

    Returns
    -------
    DataFrame
        R's table. The row "<none>" is the fit itself.

    Examples
    --------
    >>> from pcrpls import add1, datasets, ols
    >>> add1(ols("y ~ x1", datasets.load("cement")), "~ . + x2 + x3")["AIC"].round(1).tolist()
    [63.5, 25.4, 65.1]
    """
    state = _checked("add1", fit, k)
    if not (added := _addable(_own_terms(state), _scope_terms(state, scope))):
        raise PcrplsError("the scope has no term that the fit lacks.")
    state.warn_if_robust()
    candidates = _adding(state, added)
    if (count := candidates.state.nobs) < state.nobs:
        warn(
            f"the new terms have missing values, so every row of the table is fitted to {count} "
            f"of the {state.nobs} rows."
        )
    return candidates.table(test, k)


def step(
    fit: Any,
    scope: TermScope | Mapping[str, TermScope] | None = None,
    *,
    direction: str | None = None,
    k: float = 2,
) -> Any:
    """Add and drop terms, one at a time, while that lowers the AIC, as R's `step` does.

    A term stays while an interaction contains it. The tests of the fit that comes back do not
    allow for the search, and so are too hopeful.

    Parameters
    ----------
    fit : result of `ols` or `glm`
    scope : str, fit or dict, optional
        The largest model, as a formula such as ``"~ .^2"`` or as a fit; or a dict of "lower" and
        "upper".
    direction : {"both", "backward", "forward"}, optional
        By default "both", or "backward" without a scope.
    k : float
        The penalty for each coefficient. The logarithm of the number of rows gives BIC.

    Returns
    -------
    The last fit, whose `steps` is R's table of the search.

    Examples
    --------
    >>> from pcrpls import datasets, ols, step
    >>> found = step(ols("y ~ .", datasets.load("cement")))
    >>> found.model.formula, found.steps["Step"].tolist()
    ('y ~ x1 + x2 + x4', ['', '- x3'])
    """
    state = _checked("step", fit, k)
    direction = one_of(
        "direction",
        direction or ("backward" if scope is None else "both"),
        ["both", "backward", "forward"],
    )
    limits = scope if isinstance(scope, Mapping) else {"upper": "~ ." if scope is None else scope}
    limits = {
        one_of("a key of scope", key, ["lower", "upper"]): value for key, value in limits.items()
    }
    lower, upper = (_scope_terms(state, limits.get(key, "~ 1")) for key in ("lower", "upper"))
    if absent := [label for term, label in lower.items() if term not in _own_terms(state)]:
        raise PcrplsError(
            f"the lower scope has {quoted(absent)}, which the fit lacks. Start from a fit with it."
        )
    if not np.isfinite(_aic(state, k)):
        raise PcrplsError(
            "this fit has no finite AIC, as with a quasi family or an exact fit, so step cannot "
            "compare it. Use drop1."
        )

    if (
        direction != "backward"
        and scope is not None
        and not upper.keys() - _own_terms(state)
        and (direction == "forward" or not upper)
    ):
        warn(
            "the scope has no term that the fit lacks. As in R, its dot means the fit's own "
            "terms. To offer all those of a larger fit, give that fit as the scope."
        )
    steps = [("", state.nobs - state.rank, _deviance(state), _aic(state, k))]
    while change := _best_change(state, lower, upper, direction, k):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PcrplsWarning)
            # Starting values belong to the first model's columns.
            usual_start: dict[str, Any] = (
                {"start": None} if "start" in state.source.call.options else {}
            )
            fit = fit.update(f". ~ . {change}", **usual_start)
        _check_same_rows(state, state := state_of(fit))
        if _aic(state, k) >= steps[-1][3] + _LEAST_GAIN:
            break
        steps.append((change, state.nobs - state.rank, _deviance(state), _aic(state, k)))
    noted(*state.notes)
    return recording(fit, {"steps": tuple(steps)})


def _best_change(
    state: OLSState | GLMState,
    lower: Collection[Variables],
    upper: Mapping[Variables, str],
    direction: str,
    k: float,
) -> str:
    """Such as "- x", or nothing if no neighbour is better. An aliased term goes first."""
    own, scores = _own_terms(state), {"": _aic(state, k)}
    if direction != "forward" and (labels := _droppable(own, lower)):
        fewer = _dropping(state, labels)
        if len(aliased := np.flatnonzero(fewer.df == 0)):
            return f"- {fewer.labels[aliased[-1]]}"
        scores |= {f"- {label}": aic for label, aic in zip(labels, fewer.aic(k)[1:], strict=True)}
    if direction != "backward" and (added := _addable(own, upper)):
        more = _adding(state, added)
        _check_same_rows(state, more.state)
        found = zip(added.values(), more.aic(k)[1:], more.df[1:], strict=True)
        scores |= {f"+ {label}": aic for label, aic, df in found if df}
    return min(scores, key=scores.__getitem__)


def _check_same_rows(before: State, after: State) -> None:
    if before.nobs != after.nobs:
        raise PcrplsError(
            f"missing values change the number of rows from {before.nobs} to {after.nobs} during "
            "the search, so the AICs do not compare. Drop the incomplete rows first."
        )

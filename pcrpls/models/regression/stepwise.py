"""R's `drop1`, `add1` and `step`: what single terms are worth, and a search by AIC."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.errors import PcrplsError, PcrplsWarning, one_of, quoted, warn
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.single_terms import (
    TermScope,
    Variables,
    addable,
    adding,
    aic_of,
    deviance_of,
    droppable,
    dropping,
    own_terms,
    scope_terms,
)
from pcrpls.models.training import noted
from pcrpls.results.base import Results, recording, state_of

# A step must lower the AIC by more than rounding does.
_LEAST_GAIN = 1e-7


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
    own = own_terms(state)
    asked = {} if scope is None else scope_terms(state, scope)
    if absent := [label for term, label in asked.items() if term not in own]:
        raise PcrplsError(f"the fit has no term {quoted(absent)} to drop.")
    state.warn_if_robust()
    labels = droppable(own) if scope is None else [own[term] for term in asked]
    return dropping(state, labels).table(test, k)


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
    if not (added := addable(own_terms(state), scope_terms(state, scope))):
        raise PcrplsError("the scope has no term that the fit lacks.")
    state.warn_if_robust()
    candidates = adding(state, added)
    if (count := candidates.counts.used) < state.nobs:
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
    lower, upper = (scope_terms(state, limits.get(key, "~ 1")) for key in ("lower", "upper"))
    if absent := [label for term, label in lower.items() if term not in own_terms(state)]:
        raise PcrplsError(
            f"the lower scope has {quoted(absent)}, which the fit lacks. Start from a fit with it."
        )
    if not np.isfinite(aic_of(state, k)):
        raise PcrplsError(
            "this fit has no finite AIC, as with a quasi family or an exact fit, so step cannot "
            "compare it. Use drop1."
        )

    meant_to_add = direction == "forward" or (
        direction == "both" and "upper" in limits and not upper
    )
    if scope is not None and meant_to_add and not upper.keys() - own_terms(state):
        warn(
            "the scope has no term that the fit lacks. As in R, its dot means the fit's own "
            "terms. To offer all those of a larger fit, give that fit as the scope."
        )
    steps = [("", state.nobs - state.rank, deviance_of(state), aic_of(state, k))]
    while change := _best_change(state, lower, upper, direction, k):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PcrplsWarning)
            # Starting values belong to the first model's columns.
            usual_start: dict[str, Any] = (
                {"start": None} if "start" in state.source.call.options else {}
            )
            fit = fit.update(f". ~ . {change}", **usual_start)
        _check_same_rows(state.nobs, (state := state_of(fit)).nobs)
        if aic_of(state, k) >= steps[-1][3] + _LEAST_GAIN:
            break
        steps.append((change, state.nobs - state.rank, deviance_of(state), aic_of(state, k)))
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
    own, scores = own_terms(state), {"": aic_of(state, k)}
    if direction != "forward" and (labels := droppable(own, lower)):
        fewer = dropping(state, labels)
        if len(aliased := np.flatnonzero(fewer.df == 0)):
            return f"- {fewer.labels[aliased[-1]]}"
        scores |= {f"- {label}": aic for label, aic in zip(labels, fewer.aic(k)[1:], strict=True)}
    if direction != "backward" and (added := addable(own, upper)):
        more = adding(state, added)
        _check_same_rows(state.nobs, more.counts.used)
        found = zip(added.values(), more.aic(k)[1:], more.df[1:], strict=True)
        scores |= {f"+ {label}": aic for label, aic, df in found if df}
    return min(scores, key=scores.__getitem__)


def _check_same_rows(before: int, after: int) -> None:
    if before != after:
        raise PcrplsError(
            f"missing values change the number of rows from {before} to {after} during "
            "the search, so the AICs do not compare. Drop the incomplete rows first."
        )

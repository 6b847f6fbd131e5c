"""`cppls`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError
from pcrpls.formula.build import build_frame
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.scope import check_row_order
from pcrpls.formula.source import PER_ROW, Source
from pcrpls.formula.syntax import backticked
from pcrpls.methods.components.cppls import CanonicalSolver
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.components.model import NCOMP_PARAMETER, ComponentCount, fit_components
from pcrpls.models.components.results import CPPLSResults
from pcrpls.models.components.state import CPPLSState
from pcrpls.models.options import FIT_PARAMETERS, Options
from pcrpls.models.request import Request
from pcrpls.models.training import Training
from pcrpls.registry import KEYWORDS, KeywordRule
from pcrpls.results.linear_state import sample_of

KEYWORDS["y_add"] = KeywordRule(names_column=True, by_row=True)

_WEIGHTS_NOTE = (
    "As in R, the weights act on the means of X and on the canonical correlations alone. The "
    "regression on the scores and all errors are unweighted."
)


class AdditionalResponses(NamedTuple):
    """Additional responses for every row of the table, the columns they read, and their name."""

    values: Floats
    columns: list[str]
    label: object


def _added(request: Request, y_add: Any) -> AdditionalResponses | None:
    if y_add is None:
        return None
    names = [y_add] if isinstance(y_add, str) else y_add
    if not (isinstance(names, list | tuple) and {type(name) for name in names} == {str}):
        check_row_order(y_add, "y_add", as_table(request.data).index)
        return AdditionalResponses(_numbers(y_add), [], PER_ROW)
    table = as_table(request.data)
    terms = " + ".join(backticked(name) if name in table else name for name in names)
    frame = build_frame(
        f"~ 0 + {terms}",
        request.data,
        env=request.env,
        keep_missing_predictors=True,
        response="none",
    )
    return AdditionalResponses(frame.x, frame.design.predictor_names, terms)


def _numbers(y_add: Any) -> Floats:
    try:
        values = np.asarray(y_add, float)
    except (TypeError, ValueError):
        values = np.empty(())
    if values.ndim not in (1, 2) or not values.size:
        raise PcrplsError("y_add must name columns, or be numbers with a row for each of the data.")
    return values.reshape(len(values), -1)


def _on_rows_kept(values: Floats, frame: ModelFrame) -> Floats:
    if len(values) != frame.table_rows:
        raise PcrplsError(f"y_add has {len(values)} rows, and the data has {frame.table_rows}.")
    kept: Floats = values[frame.positions]
    if (bad := ~np.isfinite(kept).all(axis=1)).any():
        row = frame.index[int(bad.argmax())]
        raise PcrplsError(
            f"y_add is missing or infinite in row {row}. Give it a value, "
            "or leave the row out with subset."
        )
    return kept


def _with_extra(training: Training, added: AdditionalResponses | None) -> Training:
    """Hand the weights and the additional responses to the solver, which alone uses them."""
    frame, weights = training.source.frame, training.sample.unit_weights[:, None]
    assert frame is not None
    extra = np.hstack([weights, _on_rows_kept(added.values, frame)]) if added else weights
    frame = replace(frame, weights=None)
    per_row = {
        **training.source.per_row,
        **({"y_add": added.values} if added and not added.columns else {}),
    }
    source = Source.of(training.source.call, frame, per_row=per_row, env=training.source.env)
    sample = sample_of(frame, extra)
    return replace(training, source=source, sample=sample, read=CanonicalSolver.problem_of)


def _power_ranges(lower: Any, upper: Any) -> tuple[tuple[float, float], ...]:
    try:
        limits = np.column_stack([np.asarray(lower, float), np.asarray(upper, float)])
    except (TypeError, ValueError):
        limits = np.empty((0, 0))
    if limits.shape[1] != 2 or not len(limits):
        raise PcrplsError("lower and upper must be two numbers, or two lists of equal length.")
    for low, up in limits:
        if not 0 <= low <= up <= 1:
            raise PcrplsError(
                f"the powers need 0 <= lower <= upper <= 1, not lower={low:g} and upper={up:g}. "
                "Both are 0.5 unless given."
            )
    return tuple((low, up) for low, up in limits.tolist())


@model(ncomp=NCOMP_PARAMETER, fit=FIT_PARAMETERS)
def cppls(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    max_ncomp: int | None = None,
    y_add: Any = None,
    lower: float | Sequence[float] = 0.5,
    upper: float | Sequence[float] = 0.5,
    **options: Unpack[Options],
) -> CPPLSResults:
    """Fit canonical powered PLS, whose directions correlate most with a mix of the responses.

    With one response and the defaults it is `plsr`. As in R, `weights` act only on the means of
    X and on the canonical correlations.

    Parameters
    ----------
    {data}
    {ncomp}
    y_add : str, list of str or array, optional
        Additional responses, which guide the directions but are not predicted: columns or a
        block (left out of the dot), an expression, or numbers with a row for each of the data.
    lower, upper : float or list of float
        The range, or ranges, in which each component's power is sought. Near 1 the weight goes to
        the columns that correlate most with a response, and near 0 to those that vary most.
    {fit}

    Returns
    -------
    CPPLSResults

    References
    ----------
    Indahl, Liland and Naes (2009), Canonical partial least squares. J. Chemometrics 23, 495-504.

    Examples
    --------
    >>> from pcrpls import cppls, datasets
    >>> oil = datasets.load("oliveoil")
    >>> cppls("sensory ~ chemical", oil, ncomp=2, lower=0.7, upper=0.7).powers.tolist()
    [0.7, 0.7]
    """
    request = Request("cppls", formula, data, options, ncomp=ncomp, max_ncomp=max_ncomp)
    request.check_in_memory("cppls")
    count = ComponentCount.of(ncomp, max_ncomp)
    ranges, added = _power_ranges(lower, upper), _added(request, y_add)
    request.own["y_add"] = added and added.label
    if ranges != ((0.5, 0.5),):
        request.own |= {"lower": lower, "upper": upper}
    training = request.training(
        request.plan(count.validation), center=True, reserved=added.columns if added else []
    )
    notes = [] if options.get("weights") is None else [_WEIGHTS_NOTE]
    solver = partial(CanonicalSolver, ranges=ranges)
    return CPPLSResults(
        fit_components(CPPLSState, _with_extra(training, added), solver, count, notes)
    )


class CPPLS(Model):
    """Canonical powered partial least squares, in statsmodels' form. See `cppls`.

    Examples
    --------
    >>> from pcrpls import CPPLS, datasets
    >>> CPPLS("sensory ~ chemical", datasets.load("oliveoil")).fit(ncomp=2).ncomp
    2
    """

    fit = fit_method(cppls)

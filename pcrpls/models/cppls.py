"""`cppls`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError
from pcrpls.formula.build import build_frame
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.source import Source
from pcrpls.formula.syntax import backticked
from pcrpls.methods.components.cppls import CanonicalSolver
from pcrpls.models.base import documented
from pcrpls.models.components import NCOMP, check_in_memory, fit_components
from pcrpls.models.linear import LinearModel
from pcrpls.models.options import FIT_PARAMETERS, FitOptions, Options, ValidationPlan
from pcrpls.models.training import Training
from pcrpls.results.state import sample_of
from pcrpls.results.variants import CPPLSResults

_WEIGHTS_NOTE = (
    "As in R, the weights act on the means of X and on the canonical correlations alone. The "
    "regression on the scores and all errors are unweighted."
)


class Added(NamedTuple):
    """Additional responses for every row of the table, the columns they read, and their name."""

    values: Floats
    columns: list[str]
    label: object


@documented()
class CPPLS(LinearModel):
    """Canonical powered partial least squares, in statsmodels' form. See `cppls`.

    Parameters
    ----------
    {data}

    Examples
    --------
    >>> from pcrpls import CPPLS, datasets
    >>> CPPLS("sensory ~ chemical", datasets.load("oliveoil")).fit(ncomp=2).ncomp
    2
    """

    _function = "cppls"
    _always_centres = True

    def fit(
        self,
        *,
        ncomp: int | None = None,
        y_add: Any = None,
        lower: Any = 0.5,
        upper: Any = 0.5,
        **options: Unpack[FitOptions],
    ) -> CPPLSResults:
        """Fit the model. The keywords are those of `cppls`."""
        check_in_memory(self._data, "cppls")
        ranges, added = _power_ranges(lower, upper), self._added(y_add)
        own = {"ncomp": ncomp, "y_add": added and added.label}
        if ranges != ((0.5, 0.5),):
            own |= {"lower": lower, "upper": upper}
        reserved = added.columns if added else []
        training = self._training(own, options, ValidationPlan.of(options), reserved)
        notes = [] if self._weights is None else [_WEIGHTS_NOTE]
        solver = partial(CanonicalSolver, ranges=ranges)
        return fit_components(CPPLSResults, _with_extra(training, added), solver, ncomp, notes)

    def _added(self, y_add: Any) -> Added | None:
        if y_add is None:
            return None
        names = [y_add] if isinstance(y_add, str) else y_add
        if not (isinstance(names, list | tuple) and {type(name) for name in names} == {str}):
            return Added(_numbers(y_add), [], y_add)
        table = as_table(self._data)
        terms = " + ".join(backticked(name) if name in table else name for name in names)
        frame = build_frame(
            f"~ 0 + {terms}",
            self._data,
            env=self._env,
            keep_missing_predictors=True,
            matrix_only=True,
        )
        return Added(frame.x, frame.design.predictor_names, terms)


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


def _with_extra(training: Training, added: Added | None) -> Training:
    """Hand the weights and the additional responses to the solver, which alone uses them."""
    frame, weights = training.source.frame, training.sample.unit_weights[:, None]
    assert frame is not None
    extra = np.hstack([weights, _on_rows_kept(added.values, frame)]) if added else weights
    frame = replace(frame, weights=None)
    source, sample = Source.of(training.source.call, frame), sample_of(frame, extra)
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


@documented(ncomp=NCOMP, fit=FIT_PARAMETERS)
def cppls(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    y_add: Any = None,
    lower: Any = 0.5,
    upper: Any = 0.5,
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
    keywords = {"ncomp": ncomp, "y_add": y_add, "lower": lower, "upper": upper}
    fit: CPPLSResults = CPPLS._fitted(formula, data, **keywords, **options)
    return fit

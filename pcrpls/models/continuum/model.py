"""`continuum`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from pcrpls.errors import PcrplsError, is_real
from pcrpls.methods.continuum.solver import ContinuumSolver, OneFactorSolver
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.components.model import MAX_NCOMP_PARAMETER, ComponentCount, component_count
from pcrpls.models.continuum.results import (
    ContinuumResults,
    ContinuumState,
    OneFactorResults,
    OneFactorState,
)
from pcrpls.models.options import FIT_PARAMETERS, Options
from pcrpls.models.request import Request
from pcrpls.models.training import Training, data_notes
from pcrpls.results.state import Point

# Dense near 0, where the fit of collinear data changes fastest.
DEFAULT_GAMMA = (
    *(0.0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75),
    *(1.0, 1.5, 2.0, 3.0, 5.0, 10.0, np.inf),
)
# Unless `ncomp` is given, a path ends here at the latest: with several gammas, and with one.
_FACTORS_ON_A_GRID, _FACTORS_ALONE = 20, 100
_MOST_VALUES = 10_000
# A path holds four numbers for each of these: 8 GB in all.
_MOST_SLOPES = 250_000_000


def _grid(name: str, given: object) -> list[float]:
    """The distinct values of a keyword that takes one number or several, in rising order."""
    values = np.atleast_1d(np.asarray(given, object))
    if values.size > _MOST_VALUES:
        raise PcrplsError(f"{name} has {values.size} values, and at most {_MOST_VALUES} are taken.")
    if values.ndim > 1 or not values.size:
        raise PcrplsError(f"{name} must be one number, or a flat list of one or more.")
    for value in values:
        if not is_real(value):
            raise PcrplsError(f'{name} must hold numbers (float("inf") too), not {value!r}.')
    # Adding zero turns -0.0 into 0.0.
    return sorted({float(value) + 0.0 for value in values})


def _gammas(given: object) -> tuple[float, ...]:
    gammas = DEFAULT_GAMMA if given is None else tuple(_grid("gamma", given))
    if gammas[0] < 0:
        raise PcrplsError(
            f"gamma must be 0 or more, not {gammas[0]:g}: 0 is least squares, 1 is PLS and "
            "inf is PCR."
        )
    return gammas


def _deltas(given: object) -> tuple[float, ...]:
    """In the order of their gammas: from 0 to infinity, and then the negative ones."""
    deltas = {np.inf if delta == -np.inf else delta for delta in _grid("delta", given)}
    return tuple(sorted(deltas, key=lambda delta: (delta < 0, delta)))


def _check_negative(deltas: tuple[float, ...], training: Training) -> None:
    top = float(training.problem.svd.d.max(initial=0)) ** 2
    # A fit's own delta may fall short of the eigenvalue by rounding.
    if -top * (1 - 1e-12) < deltas[-1] < 0:
        raise PcrplsError(
            f"delta={deltas[-1]:g} belongs to no gamma. It must be 0 or more, or for gamma > 1 "
            f"at most {-top:.6g}, which is minus the largest eigenvalue of X'X."
        )


def _check_size(points: int, training: Training) -> None:
    columns = len(training.source.design.columns)
    if points * columns > _MOST_SLOPES:
        raise PcrplsError(
            f"a path of {points} fits of {columns} columns has more than {_MOST_SLOPES:,} slopes. "
            "Give a shorter grid, or a smaller ncomp."
        )


def _by_gamma(
    request: Request, gammas: tuple[float, ...], ncomp: ComponentCount
) -> ContinuumResults:
    one_point = len(gammas) == 1 and ncomp.is_fixed
    plan = request.plan(None if one_point else "CV")
    training = request.training(plan, center=True, several_responses=False)
    notes = data_notes(training)
    possible, more_notes = component_count(training, ncomp)
    limit = _FACTORS_ALONE if len(gammas) == 1 else _FACTORS_ON_A_GRID
    count = min(possible, limit) if ncomp.end is None else possible
    _check_size(len(gammas) * (count + 1), training)
    state = training.fit(ContinuumState, ContinuumSolver(gammas, count), notes + more_notes)
    if count < possible:
        ending = f"The path ends at {count} of {possible} factors. Give ncomp to go further."
        state = replace(state, notes=(*state.notes, ending))
    if not ncomp.is_fixed:
        return ContinuumResults(state.selected("min"))
    return ContinuumResults(
        state.moved(Point(count) if one_point else state.best_with("ncomp", count))
    )


def _by_delta(request: Request, deltas: tuple[float, ...]) -> OneFactorResults:
    plan = request.plan(None if len(deltas) == 1 else "CV")
    training = request.training(plan, center=True, several_responses=False)
    _check_negative(deltas, training)
    _check_size(len(deltas), training)
    fit = OneFactorResults(
        training.fit(OneFactorState, OneFactorSolver(deltas), data_notes(training))
    )
    return fit.at(delta=deltas[0]) if len(deltas) == 1 else fit.select("min")


@model(max_ncomp=MAX_NCOMP_PARAMETER, fit=FIT_PARAMETERS)
def continuum(
    formula: str,
    data: Any,
    *,
    gamma: ArrayLike | None = None,
    ncomp: int | None = None,
    max_ncomp: int | None = None,
    delta: ArrayLike | None = None,
    **options: Unpack[Options],
) -> ContinuumResults | OneFactorResults:
    """Regress one response on factors that range from least squares, through PLS, to PCR.

    Each factor is the unit direction c that maximises (c'X'y)^2 (c'X'Xc)^(gamma - 1), among those
    whose scores are orthogonal to the earlier ones. What is not fixed by one value is chosen by
    cross-validation, in 10 segments unless another kind is asked for.

    Parameters
    ----------
    {data}
    gamma : float or list of float, optional
        From 0 (least squares), through 1 (PLS), to infinity (PCR). By default, a grid of 21.
    ncomp : int, optional
        The number of factors at which the path ends and the fit stands. By default the path runs
        to the rank, but to at most 20 factors (100 for a single gamma).
    {max_ncomp}
    delta : float or list of float, optional
        In place of `gamma`: one factor, in the direction of ridge regression with this constant.
    {fit}

    Returns
    -------
    ContinuumResults

    References
    ----------
    Stone and Brooks (1990), Journal of the Royal Statistical Society B 52, 237-269.

    Sundberg (1993), Journal of the Royal Statistical Society B 55, 653-659.

    Examples
    --------
    >>> from pcrpls import continuum, datasets
    >>> gasoline = datasets.load("gasoline")[:50]
    >>> fit = continuum("octane ~ NIR", gasoline, ncomp=3, validation="LOO")
    >>> fit.cv.rmsep.loc[1.0].round(4).tolist()[2:]  # gamma = 1 is PLS
    [0.2966, 0.2524]
    """
    request = Request(
        "continuum",
        formula,
        data,
        options,
        gamma=gamma,
        ncomp=ncomp,
        max_ncomp=max_ncomp,
        delta=delta,
    )
    count = ComponentCount.of(ncomp, max_ncomp)
    if delta is None:
        return _by_gamma(request, _gammas(gamma), count)
    if gamma is not None:
        raise PcrplsError("give gamma or delta, not both: each of them fixes the other.")
    if count.end not in (None, 1):
        raise PcrplsError(f"delta gives one factor. For ncomp={count.end}, give gamma instead.")
    return _by_delta(request, _deltas(delta))


class Continuum(Model):
    """Continuum regression, in statsmodels' form. See `continuum`.

    Examples
    --------
    >>> from pcrpls import Continuum, datasets
    >>> Continuum("y ~ .", datasets.load("cement")).fit(gamma=0.5, ncomp=2).ncomp
    2
    """

    fit = fit_method(continuum)

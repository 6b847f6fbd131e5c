"""`ridge` and `lasso`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar, Unpack

from numpy.typing import ArrayLike

from pcrpls.errors import PcrplsError, one_of
from pcrpls.methods.penalised.base import PenalisedSolver
from pcrpls.methods.penalised.glmnet import GlmnetLasso, GlmnetRidge
from pcrpls.methods.penalised.lasso import LassoSolver
from pcrpls.methods.penalised.ridge import RidgeSolver
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.options import FIT_PARAMETERS, Options, Shuffle
from pcrpls.models.penalised.results import LassoResults, RidgeResults
from pcrpls.models.penalised.state import LassoState, PenalisedState, RidgeState, tuning_values
from pcrpls.models.request import Request, check_one_response
from pcrpls.models.training import data_notes
from pcrpls.resampling.segments import shuffled, shuffled_as_glmnet

AnyPenalised = TypeVar("AnyPenalised", bound=PenalisedState)

CONVENTION = """\
convention : {"textbook", "glmnet"}
    "glmnet" takes and reports lam as R's glmnet does, with its grid and the folds of cv.glmnet."""


class Convention(NamedTuple):
    """What lam means, how it is validated unless the call says, and how folds are drawn."""

    solver: type[PenalisedSolver]
    validation: str
    shuffle: Shuffle
    several_responses: bool = False


_RIDGE = {
    "textbook": Convention(RidgeSolver, "LOO", shuffled, several_responses=True),
    "glmnet": Convention(GlmnetRidge, "CV", shuffled_as_glmnet),
}
_LASSO = {
    "textbook": Convention(LassoSolver, "CV", shuffled),
    "glmnet": Convention(GlmnetLasso, "CV", shuffled_as_glmnet),
}


def _fit(
    request: Request, kind: type[AnyPenalised], conventions: Mapping[str, Convention], name: str
) -> AnyPenalised:
    """A path over lam, which may also be given by the method's other measure of extent."""
    name, other = one_of("convention", name, conventions), kind.extent.name
    convention, lam, extent = conventions[name], request.own["lam"], request.own[other]
    request.own["convention"] = None if name == "textbook" else name
    if lam is not None and extent is not None:
        raise PcrplsError(f"give lam or {other}, not both: each sets the other.")
    keyword, given = ("lam", lam) if extent is None else (other, extent)
    values = None if given is None else tuning_values(keyword, given)
    one_value = values is not None and len(values) == 1

    plan = request.plan(None if one_value else convention.validation, convention.shuffle)
    several = any(each.several_responses for each in conventions.values())
    training = request.training(plan, scale=True, several_responses=several)
    if not convention.several_responses:
        check_one_response(f"convention={name!r}", training.source.design)

    notes = data_notes(training)
    if values is None:
        solver = convention.solver.on_default_grid(training.problem)
    elif extent is None:
        solver = convention.solver(tuple(values.tolist()))
    else:
        solver = convention.solver.by_extent(training.problem, values)
    state = training.fit(kind, solver, notes)
    while values is None and (longer := _longer_grid(state)):
        state = training.fit(kind, longer, notes)
    if values is not None and one_value:
        return state.moved(state.locate({keyword: float(values[0])}))
    return state.selected("min")


def _longer_grid(state: PenalisedState) -> PenalisedSolver | None:
    """The default grid goes on while its end has the least error and is not least squares."""
    error = state.error_if_least_at_the_end()
    return None if error is None else state.solver.continued(state.path.solution, error)


@model(convention=CONVENTION, fit=FIT_PARAMETERS)
def ridge(
    formula: str,
    data: Any,
    *,
    lam: ArrayLike | None = None,
    df: ArrayLike | None = None,
    convention: str = "textbook",
    **options: Unpack[Options],
) -> RidgeResults:
    """Minimise RSS + lam * sum(b^2), on columns that are scaled unless ``scale=False``.

    Given one value, the fit stands there. Otherwise it stands at the least validation error:
    by default that of leave-one-out, in closed form.

    Parameters
    ----------
    {data}
    lam : float or list, optional
        The penalty, or the path in the order given. By default, 100 values evenly spaced in
        logarithm, from 1000 times the largest eigenvalue of X'X to a thousandth of the least.
        It goes on while its end has the least error and is not yet least squares.
    df : float or list, optional
        Effective degrees of freedom, in place of `lam`. They are turned into lam on all rows,
        and that lam is held fixed across folds.
    {convention}
    {fit}

    Returns
    -------
    RidgeResults

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.4.1.

    Examples
    --------
    >>> from pcrpls import datasets, ridge
    >>> fit = ridge("Salary ~ .", datasets.load("Hitters"), lam=11497.57, convention="glmnet")
    >>> round(float(fit.params["(Intercept)"]), 1)
    407.4
    """
    request = Request("ridge", formula, data, options, lam=lam, df=df)
    return RidgeResults(_fit(request, RidgeState, _RIDGE, convention))


@model(convention=CONVENTION, fit=FIT_PARAMETERS)
def lasso(
    formula: str,
    data: Any,
    *,
    lam: ArrayLike | None = None,
    fraction: ArrayLike | None = None,
    convention: str = "textbook",
    **options: Unpack[Options],
) -> LassoResults:
    """Minimise RSS/2 + lam * sum(|b|), on columns that are scaled unless ``scale=False``.

    The path is exact. Given one value, the fit stands there. Otherwise it stands at the least
    validation error: by default that of 10 random segments.

    Parameters
    ----------
    {data}
    lam : float or list, optional
        The penalty, or the path in the order given. By default, 100 values evenly spaced in
        logarithm, from where the first column joins to a ten-thousandth of that. It goes on
        while its end has the least error and is not yet least squares.
    fraction : float or list, optional
        The L1 norm of the slopes over that at lam = 0, in place of `lam`. The fraction is held
        fixed across folds, as in R's cv.lars.
    {convention}
    {fit}

    Returns
    -------
    LassoResults

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.4.2.

    Examples
    --------
    >>> from pcrpls import datasets, lasso
    >>> prostate = datasets.load("prostate")
    >>> lasso("lpsa ~ . - train", prostate, subset="train", fraction=0.375).variables
    ['lcavol', 'lweight', 'lbph', 'svi']
    """
    request = Request("lasso", formula, data, options, lam=lam, fraction=fraction)
    return LassoResults(_fit(request, LassoState, _LASSO, convention))


class Ridge(Model):
    """Ridge regression, in statsmodels' form. See `ridge`.

    Examples
    --------
    >>> from pcrpls import Ridge, datasets
    >>> round(Ridge("y ~ .", datasets.load("cement")).fit(df=2.5).df, 8)
    2.5
    """

    fit = fit_method(ridge)


class Lasso(Model):
    """The lasso, in statsmodels' form. See `lasso`.

    Examples
    --------
    >>> from pcrpls import Lasso, datasets
    >>> round(Lasso("y ~ .", datasets.load("cement")).fit(fraction=0.5).fraction, 8)
    0.5
    """

    fit = fit_method(lasso)

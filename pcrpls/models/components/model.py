"""`pcr` and `plsr`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, Unpack

import numpy as np

from pcrpls.errors import PcrplsError, one_of, quoted, whole_number
from pcrpls.methods.components.nipals import MissingPCR, MissingPLS, MissingSolver
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.components.simpls import SimplsSolver
from pcrpls.methods.solver import Solver
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.components.results import PCRResults, PLSResults
from pcrpls.models.components.state import (
    ComponentState,
    NipalsPCRState,
    NipalsPLSState,
    PCRState,
    PLSState,
    SimplsState,
)
from pcrpls.models.options import FIT_PARAMETERS, Options
from pcrpls.models.request import Request
from pcrpls.models.training import Training, data_notes, noted
from pcrpls.registry import KEYWORDS, KeywordRule
from pcrpls.results.state import Point

AnyComponents = TypeVar("AnyComponents", bound=ComponentState)

KEYWORDS.update(ncomp=KeywordRule(["max_ncomp"]), max_ncomp=KeywordRule(["ncomp"]))

MAX_NCOMP_PARAMETER = """\
max_ncomp : int, optional
    Where the path ends, in place of `ncomp`. The fit then stands at the least validation error,
    which is that of 10 segments unless another kind is asked for."""
NCOMP_PARAMETER = f"""\
ncomp : int, optional
    Where the path ends and the fit stands. By default it runs to the rank, and the fit stands
    at the least validation error, or without validation at the end.
{MAX_NCOMP_PARAMETER}"""


class Algorithm(NamedTuple):
    """The state that an algorithm gives, its solver, and its solver for missing cells if any."""

    state: type[Any]
    solver: Callable[[int], Solver]
    for_missing: type[MissingSolver] | None = None


PCR_ALGORITHMS = {
    "svdpc": Algorithm(PCRState, PCRSolver),
    **dict.fromkeys(["nipals", "nipalspc"], Algorithm(NipalsPCRState, PCRSolver, MissingPCR)),
}
PLS_ALGORITHMS = {
    **dict.fromkeys(PLSState.r_methods, Algorithm(PLSState, PLSSolver)),
    "simpls": Algorithm(SimplsState, SimplsSolver),
    **dict.fromkeys(["nipals", "nipalspls"], Algorithm(NipalsPLSState, PLSSolver, MissingPLS)),
}


class ComponentCount(NamedTuple):
    """Where a call asks a path of components to `end`, and whether validation must choose."""

    end: int | None
    to_choose: bool

    @classmethod
    def of(cls, ncomp: int | None, max_ncomp: int | None) -> ComponentCount:
        if max_ncomp is None:
            return cls(None if ncomp is None else whole_number("ncomp", ncomp), False)
        if ncomp is not None:
            raise PcrplsError(
                "give ncomp, where the fit stands, or max_ncomp, up to which it chooses; not both."
            )
        return cls(whole_number("max_ncomp", max_ncomp), True)

    @property
    def is_fixed(self) -> bool:
        return self.end is not None and not self.to_choose

    @property
    def validation(self) -> str | None:
        """The default for `Request.plan`."""
        return "CV" if self.to_choose else None


def component_count(
    training: Training, asked: ComponentCount, exist: bool = False
) -> tuple[int, list[str]]:
    """Where a path ends, and the notes on it. The components may be known to `exist`."""
    # R's pls stops here, where the smallest training set is fitted exactly.
    most = max(training.fewest_rows - 1, 1)
    if (ncomp := asked.end) is None:
        return min(training.problem.rank, most), []
    if not exist and ncomp > (rank := training.problem.rank):
        if asked.to_choose:
            return rank, []
        return rank, noted(f"ncomp={ncomp} is above the rank of X, so the path ends at {rank}.")
    if ncomp > most and training.segments is not None:
        return ncomp, [f"The smallest fold has only {most} components, and repeats that fit."]
    return ncomp, []


def fit_components(
    kind: type[AnyComponents],
    training: Training,
    solver: Callable[[int], Solver],
    ncomp: ComponentCount,
    notes: Sequence[str] = (),
) -> AnyComponents:
    """Fit the path, and stand where the call implies."""
    found = None if ncomp.end is None else training.unreduced_fit(solver(ncomp.end))
    warned = data_notes(training, found)
    count, about_count = component_count(training, ncomp, exist=found is not None)
    state = training.fit(kind, solver(count), [*notes, *warned, *about_count], found)
    if ncomp.is_fixed:
        return state.moved(Point(count))
    return state if state.validation is None else state.selected("min")


def _fit(
    request: Request, algorithms: Mapping[str, Algorithm], ncomp: ComponentCount, name: str | None
) -> Any:
    request.own["method"] = name = None if name is None else one_of("method", name, algorithms)
    kind, solver, for_missing = algorithms[name or next(iter(algorithms))]
    if not for_missing or request.na_action == "fail":
        return fit_components(
            kind, request.training(request.plan(ncomp.validation), center=True), solver, ncomp
        )
    request.check_in_memory(f"method={name!r}")
    training = request.training(
        request.plan(ncomp.validation), center=True, keep_missing_predictors=True
    )
    if not (note := _missing_cells(training)):
        return fit_components(kind, training, solver, ncomp)
    return fit_components(
        kind, replace(training, read=for_missing.problem_of), for_missing, ncomp, [note]
    )


def _missing_cells(training: Training) -> str:
    """A note on the missing predictor cells, if there are any."""
    missing = np.isnan(training.sample.x)
    if (empty := missing[training.sample.weights > 0].all(axis=0)).any():
        names = [training.source.design.columns[j] for j in np.flatnonzero(empty)]
        raise PcrplsError(f"column {quoted(names)} has no values. Leave it out of the formula.")
    if not missing.any():
        return ""
    return (
        f"Missing predictor cells: {missing.sum()}, in {missing.any(axis=1).sum()} of the rows. "
        "They are left out of every sum, and taken at their column's mean in prediction."
    )


@model(ncomp=NCOMP_PARAMETER, fit=FIT_PARAMETERS)
def pcr(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    max_ncomp: int | None = None,
    method: str | None = None,
    **options: Unpack[Options],
) -> PCRResults:
    """Regress the response on the leading principal components of the predictors.

    Parameters
    ----------
    {data}
    {ncomp}
    method : {"svdpc", "nipals"}, optional
        "nipals" (R's "nipalspc") keeps rows with missing predictor cells, in fitting and in
        prediction. On complete rows the two give the same fit.
    {fit}

    Returns
    -------
    PCRResults

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.5.1.

    Examples
    --------
    >>> from pcrpls import datasets, pcr
    >>> fit = pcr("Salary ~ .", datasets.load("Hitters"), scale=True, validation="CV", seed=2)
    >>> fit.explained_variance.cumsum().round(2).tolist()[:3]
    [38.31, 60.16, 70.84]
    """
    request = Request("pcr", formula, data, options, ncomp=ncomp, max_ncomp=max_ncomp)
    return PCRResults(_fit(request, PCR_ALGORITHMS, ComponentCount.of(ncomp, max_ncomp), method))


@model(ncomp=NCOMP_PARAMETER, fit=FIT_PARAMETERS)
def plsr(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    max_ncomp: int | None = None,
    method: str | None = None,
    **options: Unpack[Options],
) -> PLSResults:
    """Regress the responses on the directions of the predictors that covary most with them.

    Parameters
    ----------
    {data}
    {ncomp}
    method : {"kernelpls", "widekernelpls", "oscorespls", "simpls", "nipals"}, optional
        The first three are R's names for one estimator, and give the same fit. "simpls" is
        another if there are several responses. "nipals" (R's "nipalspls") keeps rows with missing
        predictor cells, in fitting and in prediction.
    {fit}

    Returns
    -------
    PLSResults

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.5.2.

    Examples
    --------
    >>> from pcrpls import datasets, plsr
    >>> fit = plsr("octane ~ NIR", datasets.load("gasoline")[:50], ncomp=10, validation="LOO")
    >>> fit.cv.rmsep.round(4).tolist()[2:4]
    [0.2966, 0.2524]
    """
    request = Request("plsr", formula, data, options, ncomp=ncomp, max_ncomp=max_ncomp)
    return PLSResults(_fit(request, PLS_ALGORITHMS, ComponentCount.of(ncomp, max_ncomp), method))


class PCR(Model):
    """Principal components regression, in statsmodels' form. See `pcr`.

    Examples
    --------
    >>> from pcrpls import PCR, datasets
    >>> PCR("y ~ .", datasets.load("cement")).fit(ncomp=2, scale=True).ncomp
    2
    """

    fit = fit_method(pcr)


class PLS(Model):
    """Partial least squares regression, in statsmodels' form. See `plsr`.

    Examples
    --------
    >>> from pcrpls import PLS, datasets
    >>> PLS("octane ~ NIR", datasets.load("gasoline")).fit(ncomp=3).ncomp
    3
    """

    fit = fit_method(plsr)

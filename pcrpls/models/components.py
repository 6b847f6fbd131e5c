"""`pcr` and `plsr`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, TypeVar, Unpack

import numpy as np

from pcrpls.data.table import is_partitioned
from pcrpls.errors import PcrplsError, one_of, quoted, whole_number
from pcrpls.methods.components.nipals import MissingPCR, MissingPLS, MissingSolver
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.components.simpls import SimplsSolver
from pcrpls.methods.solver import Solver
from pcrpls.models.base import documented
from pcrpls.models.linear import LinearModel, data_notes, noted
from pcrpls.models.options import FIT_PARAMETERS, FitOptions, Options, ValidationPlan
from pcrpls.models.training import Training
from pcrpls.results.components import ComponentResults, PCRResults, PLSResults
from pcrpls.results.variants import NipalsPCRResults, NipalsPLSResults, SimplsResults

Fitted = TypeVar("Fitted", bound=ComponentResults, covariant=True)

NCOMP = """\
ncomp : int, optional
    Where the path ends and the fit stands. By default it runs to the rank, and the fit stands
    at the least validation error, or without validation at the end."""


def check_in_memory(data: Any, method: str) -> None:
    if is_partitioned(data):
        raise PcrplsError(
            f"{method} needs all the rows at once, which partitioned data rules out. Use plsr or "
            "pcr with their default methods, or pass data.compute()."
        )


def component_count(training: Training, ncomp: int | None) -> tuple[int, list[str]]:
    """Where a path of components ends, and the notes on it."""
    rank = training.problem.rank
    # R's pls stops here, where the smallest training set is fitted exactly.
    most = max(training.fewest_rows - 1, 1)
    if ncomp is None:
        return min(rank, most), []
    ncomp = whole_number("ncomp", ncomp)
    if ncomp > rank:
        return rank, noted(f"ncomp={ncomp} is above the rank of X, so the path ends at {rank}.")
    if ncomp > most and training.segments is not None:
        return ncomp, [f"The smallest fold has only {most} components, and repeats that fit."]
    return ncomp, []


def fit_components(
    results: type[Fitted],
    training: Training,
    solver: Callable[[int], Solver],
    ncomp: int | None,
    notes: Sequence[str] = (),
) -> Fitted:
    """Fit the path, and stand where the call implies."""
    warned = data_notes(training)
    count, about_count = component_count(training, ncomp)
    fit = results(training.fit(solver(count), [*notes, *warned, *about_count]))
    if ncomp is not None:
        return fit.at(count)
    return fit if fit._state.validation is None else fit.select("min")


@dataclass(frozen=True)
class Method(Generic[Fitted]):
    """An estimator: its results, its solver, and its solver for missing cells if it bears any."""

    results: type[Fitted]
    solver: Callable[[int], Solver]
    with_gaps: type[MissingSolver] | None = None


class ComponentModel(LinearModel, Generic[Fitted]):
    """A regression on the first `ncomp` of some kind of component."""

    _always_centres = True
    _methods: ClassVar[Mapping[str, Method[Fitted]]]

    def _fit(self, ncomp: int | None, name: str | None, options: FitOptions) -> Fitted:
        name = None if name is None else one_of("method", name, self._methods)
        method = self._methods[name or next(iter(self._methods))]
        reading: dict[str, Any] = {}
        if method.with_gaps and self._na_action != "fail":
            check_in_memory(self._data, f"method={name!r}")
            reading["keep_missing_predictors"] = True
        own, plan = {"ncomp": ncomp, "method": name}, ValidationPlan.of(options)
        training = self._training(own, options, plan, **reading)
        if not (reading and method.with_gaps and (note := _missing_cells(training))):
            return fit_components(method.results, training, method.solver, ncomp)
        training = replace(training, read=method.with_gaps.problem_of)
        return fit_components(method.results, training, method.with_gaps, ncomp, [note])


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


@documented()
class PCR(ComponentModel[PCRResults]):
    """Principal components regression, in statsmodels' form. See `pcr`.

    Parameters
    ----------
    {data}

    Examples
    --------
    >>> from pcrpls import PCR, datasets
    >>> PCR("y ~ .", datasets.load("cement")).fit(ncomp=2, scale=True).ncomp
    2
    """

    _function = "pcr"
    _methods: ClassVar = {
        "svdpc": Method(PCRResults, PCRSolver),
        **dict.fromkeys(["nipals", "nipalspc"], Method(NipalsPCRResults, PCRSolver, MissingPCR)),
    }

    def fit(
        self, *, ncomp: int | None = None, method: str | None = None, **options: Unpack[FitOptions]
    ) -> PCRResults:
        """Fit the model. The keywords are those of `pcr`."""
        return self._fit(ncomp, method, options)


@documented()
class PLS(ComponentModel[PLSResults]):
    """Partial least squares regression, in statsmodels' form. See `plsr`.

    Parameters
    ----------
    {data}

    Examples
    --------
    >>> from pcrpls import PLS, datasets
    >>> PLS("octane ~ NIR", datasets.load("gasoline")).fit(ncomp=3).ncomp
    3
    """

    _function = "plsr"
    _methods: ClassVar = {
        **dict.fromkeys(
            ["kernelpls", "widekernelpls", "oscorespls"], Method(PLSResults, PLSSolver)
        ),
        "simpls": Method(SimplsResults, SimplsSolver),
        **dict.fromkeys(["nipals", "nipalspls"], Method(NipalsPLSResults, PLSSolver, MissingPLS)),
    }

    def fit(
        self, *, ncomp: int | None = None, method: str | None = None, **options: Unpack[FitOptions]
    ) -> PLSResults:
        """Fit the model. The keywords are those of `plsr`."""
        return self._fit(ncomp, method, options)


@documented(ncomp=NCOMP, fit=FIT_PARAMETERS)
def pcr(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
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
    fit: PCRResults = PCR._fitted(formula, data, ncomp=ncomp, method=method, **options)
    return fit


@documented(ncomp=NCOMP, fit=FIT_PARAMETERS)
def plsr(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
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
    fit: PLSResults = PLS._fitted(formula, data, ncomp=ncomp, method=method, **options)
    return fit

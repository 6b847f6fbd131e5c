"""`subsets`."""

from __future__ import annotations

from typing import Any, Unpack

from pcrpls.errors import one_of, whole_number
from pcrpls.methods.subsets.solver import Backward, Exhaustive, Forward, SubsetSolver, unaliased
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.options import FIT_PARAMETERS, Options
from pcrpls.models.request import Request
from pcrpls.models.subsets.results import SubsetsResults
from pcrpls.models.subsets.state import SubsetsState
from pcrpls.models.training import data_notes, noted

_SEARCHES: dict[str, type[SubsetSolver]] = {s.search: s for s in (Exhaustive, Forward, Backward)}


@model(fit=FIT_PARAMETERS)
def subsets(
    formula: str,
    data: Any,
    *,
    size: int | None = None,
    search: str = "exhaustive",
    **options: Unpack[Options],
) -> SubsetsResults:
    """Fit by least squares on the best columns of each number, as R's `regsubsets` does.

    Validation repeats the search inside every fold.

    Parameters
    ----------
    {data}
    size : int, optional
        Where the path ends and the fit stands. By default it has all sizes, and the fit stands at
        the least validation error, or without validation at the least BIC.
    search : {"exhaustive", "forward", "backward"}
        "exhaustive" is exact, and takes 60 columns at most. The others add or drop one column at
        a time.
    {fit}

    Returns
    -------
    SubsetsResults

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.3.

    Examples
    --------
    >>> from pcrpls import datasets, subsets
    >>> fit = subsets("Salary ~ .", datasets.load("Hitters"))
    >>> fit.variables
    ['AtBat', 'Hits', 'Walks', 'CRBI', 'DivisionW', 'PutOuts']
    >>> fit.select("cp").size, fit.select("adjr2").size
    (10, 11)
    """
    search = one_of("search", search, _SEARCHES)
    size = None if size is None else whole_number("size", size)
    request = Request(
        "subsets",
        formula,
        data,
        options,
        size=size,
        search=None if search == "exhaustive" else search,
    )
    plan = request.plan()
    training = request.training(plan, several_responses=False).unscaled_if_uncentred()
    solver, problem = _SEARCHES[search], training.problem
    solver.check(problem, size)

    notes, rank = data_notes(training), int(unaliased(problem).sum())
    if size is not None and size > rank:
        notes += noted(f"size={size} is above the rank of X, so the path ends at {rank}.")
    if size is None and plan is None and (~problem.constant).sum() > problem.max_rank:
        notes += noted(
            "With more columns than rows, large subsets fit any response closely, and BIC "
            'favours them. Choose the size by validation="CV" instead.'
        )
    end = rank if size is None else min(size, rank)
    fit = SubsetsResults(training.fit(SubsetsState, solver(end), notes))
    if size is not None or not end:
        return fit.at(end)
    return fit.select("bic" if plan is None else "min")


class Subsets(Model):
    """Subset selection, in statsmodels' form. See `subsets`.

    Examples
    --------
    >>> from pcrpls import Subsets, datasets
    >>> Subsets("y ~ .", datasets.load("cement")).fit(size=2).variables
    ['x1', 'x2']
    """

    fit = fit_method(subsets)

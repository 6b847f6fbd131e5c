"""`subsets`."""

from __future__ import annotations

from typing import Any, Unpack

import numpy as np
from pandas.api.types import is_list_like

from pcrpls.errors import PcrplsError, one_of, quoted, whole_number
from pcrpls.formula.design import Design
from pcrpls.linalg.problem import Problem
from pcrpls.methods.subsets.solver import (
    Backward,
    Exhaustive,
    Forward,
    SubsetSolver,
    beside,
    unaliased,
)
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.options import FIT_PARAMETERS, Options
from pcrpls.models.request import Request, columns_named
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
    force_in: list[str] | str | None = None,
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
    force_in : list of str, optional
        Names of columns that every subset keeps. A term's name stands for all its columns. They
        count in `size`, so the path starts with them alone.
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
        force_in=_names(force_in) or None,
        search=None if search == "exhaustive" else search,
    )
    plan = request.plan()
    training = request.training(plan, several_responses=False).unscaled_if_uncentred()
    solver, problem = _SEARCHES[search], training.problem
    forced = _forced(_names(force_in), training.source.design, problem, size)
    free = beside(problem, forced)[1]
    solver.check(free, None if size is None else size - len(forced))

    notes, rank = data_notes(training), len(forced) + int(unaliased(free).sum())
    if size is not None and size > rank:
        notes += noted(f"size={size} is above the rank of X, so the path ends at {rank}.")
    if size is None and plan is None and (~problem.constant).sum() > problem.max_rank:
        notes += noted(
            "With more columns than rows, large subsets fit any response closely, and BIC "
            'favours them. Choose the size by validation="CV" instead.'
        )
    end = rank if size is None else min(size, rank)
    fit = SubsetsResults(training.fit(SubsetsState, solver(end, forced), notes))
    if size is not None or end == len(forced):
        return fit.at(end)
    return fit.select("bic" if plan is None else "min")


def _names(given: Any) -> list[str]:
    names = [] if given is None else list(given) if is_list_like(given) else [given]
    for name in (name for name in names if not isinstance(name, str)):
        raise PcrplsError(f"force_in takes the names of columns or terms, not {name!r}.")
    return [str(name) for name in names]


def _forced(
    names: list[str], design: Design, problem: Problem, size: int | None
) -> tuple[int, ...]:
    marked = np.zeros(len(design.columns), bool)
    for name in names:
        marked[columns_named(design, name, "force_in")] = True
    forced = np.flatnonzero(marked).tolist()
    if size is not None and size < len(forced):
        raise PcrplsError(
            f"size={size} is below the {len(forced)} columns of force_in, which count in the size."
        )
    if aliased := np.setdiff1d(forced, beside(problem, forced)[0]).tolist():
        raise PcrplsError(
            f"force_in holds {quoted([design.columns[j] for j in aliased])}, which cannot be "
            "estimated: such a column is constant, or a combination of the forced ones before it."
        )
    return tuple(forced)


class Subsets(Model):
    """Subset selection, in statsmodels' form. See `subsets`.

    Examples
    --------
    >>> from pcrpls import Subsets, datasets
    >>> Subsets("y ~ .", datasets.load("cement")).fit(size=2).variables
    ['x1', 'x2']
    """

    fit = fit_method(subsets)

"""`glm`."""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcrpls.data.table import is_partitioned
from pcrpls.errors import PcrplsError, one_of, quoted
from pcrpls.formula.design import Design
from pcrpls.formula.source import Source
from pcrpls.methods.regression.families import FAMILY_NAMES, family_named
from pcrpls.methods.regression.glm import GLMEstimate, log_likelihood, null_deviance
from pcrpls.methods.regression.glm_method import GLMMethod
from pcrpls.methods.regression.glm_problem import GLMProblem, GLMRows
from pcrpls.methods.regression.separation import is_separated, may_be_separated
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.options import VALIDATION_PARAMETERS, ValidationOptions
from pcrpls.models.regression.generalised import check_response, fraction_note
from pcrpls.models.regression.glm_results import GLMResults
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.partitioned import partitioned_rows
from pcrpls.models.regression.robust import COVARIANCE_PARAMETERS, CovarianceChoice
from pcrpls.models.request import Request, validated
from pcrpls.models.training import aliasing, noted
from pcrpls.registry import KEYWORDS, KeywordRule
from pcrpls.results.state import State

KEYWORDS["family"] = KeywordRule(["link"])

# Finding the fewest terms that separate takes at most so many linear programmes.
_MOST_TRIALS = 40


@model(covariance=COVARIANCE_PARAMETERS, validation=VALIDATION_PARAMETERS)
def glm(
    formula: str,
    data: Any,
    *,
    family: str = "gaussian",
    link: str | None = None,
    start: ArrayLike | None = None,
    cov_type: str | None = None,
    groups: str | None = None,
    **options: Unpack[ValidationOptions],
) -> GLMResults:
    """Fit a generalised linear model, as R's `glm` does.

    Parameters
    ----------
    {data}
    family : str, optional
        "gaussian" (the default), "binomial", "poisson", "Gamma", "inverse.gaussian",
        "quasibinomial", "quasipoisson" or "negative.binomial". The last also estimates `theta`,
        as ``MASS::glm.nb`` does. A binomial response is logical (TRUE is the success), a factor
        (its first level is the failure), a proportion with the numbers of trials as `weights`,
        or ``cbind(successes, failures)``.
    link : str, optional
        R's name for the link, such as "probit", "cauchit" or "log". The default is the family's.
    start : array, optional
        The coefficients to start from, in the order of `params`. A Series is matched by name.
    {covariance}
    {validation}

    Returns
    -------
    GLMResults

    Examples
    --------
    >>> from pcrpls import datasets, glm
    >>> fit = glm("I(wage > 250) ~ poly(age, 4)", datasets.load("Wage"), family="binomial")
    >>> fit.params.round(2).tolist()
    [-4.3, 71.96, -85.77, 34.16, -47.4]
    """
    family = one_of("family", family, FAMILY_NAMES)
    links = family_named(family).links
    link = None if link is None else one_of(f"link, for the {family} family,", link, links)
    covariance = CovarianceChoice.of(cov_type, groups, data)
    request = Request("glm", formula, data, options, family=family, link=link, **vars(covariance))
    source, rows = _rows(request, family, link or links[0], covariance.columns)
    design = source.design
    method = GLMMethod(family, rows.link, design.intercept, _start(start, State(source)))
    if method.start is not None:
        recorded = {**source.call.options, "start": list(method.start)}
        source = replace(source, call=replace(source.call, options=recorded))
    found, theta = method.estimated(rows)
    rows = rows.with_theta(theta.value)
    aliased = [design.columns[j] for j in np.flatnonzero(~found.kept[design.intercept :])]
    fits = null_deviance(rows), log_likelihood(rows, found), found, *theta
    state = GLMState(source, family, rows.link, *fits)
    notes = noted(aliasing(aliased), divergence(rows, found, design), *_counts(rows, state))
    state = covariance.applied(replace(state, notes=tuple(notes)), least_squares=False)
    return GLMResults(validated(state, request.plan()))


class GLM(Model):
    """A generalised linear model, in statsmodels' form. See `glm`.

    Examples
    --------
    >>> from pcrpls import GLM, datasets
    >>> model = GLM("I(wage > 250) ~ poly(age, 4)", datasets.load("Wage"))
    >>> round(model.fit(family="binomial").deviance, 2)
    701.22
    """

    fit = fit_method(glm)


def _rows(request: Request, family: str, link: str, reserved: list[str]) -> tuple[Source, GLMRows]:
    plan, response = request.plan(), "binomial" if family_named(family).proportions else "numbers"
    if is_partitioned(request.data):
        if plan is not None:
            raise PcrplsError(
                "the validation of a glm needs all the rows at once, which partitioned data rules "
                "out. Use data.compute(), or leave validation out."
            )
        return partitioned_rows(request, family, link, response)
    source = request.source(plan, reserved, response=response)
    state = State(source)
    frame, design = state.frame, source.design
    check_response(family, design.responses, frame.y, frame.weights, frame.index)
    problem = GLMMethod(family, link, design.intercept).problem_of(state.sample)
    if not len(problem.x):
        raise PcrplsError("no row has any successes or failures, so there is nothing to fit.")
    return replace(source, counts=replace(source.counts, used=len(problem.x))), problem


def _start(given: Any, state: State) -> tuple[float, ...] | None:
    """In a Series, such as another fit's `params`, an aliased or absent coefficient starts at 0."""
    if given is None:
        return None
    names = state.param_names
    if isinstance(given, pd.Series) and given.index.inferred_type == "string":
        if len(unknown := given.index.difference(names)):
            raise PcrplsError(f"start names {quoted(unknown)}, which the model does not have.")
        given = pd.Series([given.get(name, 0) for name in names]).fillna(0)
    values = np.atleast_1d(np.array(given, object))
    if values.shape != (len(names),) or not all(
        isinstance(value, numbers.Real) and np.isfinite(float(value)) for value in values
    ):
        raise PcrplsError(
            f"start must hold {len(names)} finite numbers, one for each of {quoted(names)}."
        )
    return tuple(map(float, values))


def divergence(rows: GLMRows, found: GLMEstimate, design: Design) -> str:
    """What to say of a fit that did not end at a finite maximum."""
    advice = (
        "so the coefficients involved and their standard errors mean nothing. Merge levels, or "
        "drop or simplify the term."
    )
    if may_be_separated(found):
        if not isinstance(rows, GLMProblem):
            if found.converged and not found.at_boundary:
                return (
                    "Separation is likely: some fitted means were still moving towards a limit "
                    f"when the deviance settled. Then no finite estimate exists, {advice}"
                )
        elif is_separated(rows):
            cause = _cause_of_separation(rows, design)
            return (
                f"Separation: in some rows the response is predicted perfectly {cause}. No finite "
                f"estimate exists, {advice}"
            )
    if not found.converged:
        return f"The fit did not converge in {found.steps} iterations. Try another link."
    if found.at_boundary:
        return (
            f"The fit stopped at the edge of what the {rows.link} link allows, where its "
            "standard errors are not valid. Try another link."
        )
    return ""


def _cause_of_separation(problem: GLMProblem, design: Design) -> str:
    """Terms that separate the response. Later ones are spared first, by halves of the list."""
    terms, needed = design.term_slices, np.ones(len(design.columns), bool)
    untried = [list(terms.values())] if terms else []
    for _ in range(_MOST_TRIALS):
        if not untried:
            break
        group = untried.pop()
        columns = slice(group[0].start, group[-1].stop)
        needed[columns] = False
        if not is_separated(problem.on_columns(needed)):
            needed[columns], half = True, len(group) // 2
            untried += [group[:half], group[half:]] if half else []
    if not needed.any():
        return "since it never varies"
    labels = [label for label, columns in terms.items() if needed[columns].any()]
    return f"from {'some of ' * bool(untried)}{quoted(labels)}"


def _counts(rows: GLMRows, state: GLMState) -> Iterator[str]:
    """What is doubtful about a response that counts something."""
    if state.has_theta and np.isinf(state.theta):
        yield "The counts vary no more than Poisson's, so theta is infinite: a Poisson fit."
    yield fraction_note(rows, state)

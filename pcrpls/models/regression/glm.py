"""`glm`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from pcrpls.arrays import Bools
from pcrpls.errors import PcrplsError, one_of, quoted
from pcrpls.formula.design import Design
from pcrpls.formula.frame import ModelFrame
from pcrpls.methods.regression.families import FAMILIES, whole
from pcrpls.methods.regression.glm import (
    GLMEstimate,
    estimate,
    null_deviance,
)
from pcrpls.methods.regression.glm_method import GLMMethod
from pcrpls.methods.regression.glm_problem import GLMProblem
from pcrpls.methods.regression.separation import is_separated, may_be_separated
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.options import VALIDATION_PARAMETERS, ValidationOptions
from pcrpls.models.regression.glm_results import GLMResults
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.request import Request, validated
from pcrpls.models.training import aliasing, noted
from pcrpls.results.state import State

# Finding the fewest terms that separate takes a linear programme for each term.
_MOST_TERMS_TRIED = 20


@model(validation=VALIDATION_PARAMETERS)
def glm(
    formula: str,
    data: Any,
    *,
    family: str = "gaussian",
    link: str | None = None,
    **options: Unpack[ValidationOptions],
) -> GLMResults:
    """Fit a generalised linear model, as R's `glm` does.

    Parameters
    ----------
    {data}
    family : str, optional
        "gaussian" (the default), "binomial", "poisson", "Gamma", "inverse.gaussian",
        "quasibinomial" or "quasipoisson". A binomial response is logical (TRUE is the success), a
        factor (its first level is the failure), a proportion with the numbers of trials as
        `weights`, or ``cbind(successes, failures)``.
    link : str, optional
        R's name for the link, such as "probit" or "log". The default is the family's, as in R.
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
    family = one_of("family", family, FAMILIES)
    links = FAMILIES[family].links
    link = None if link is None else one_of(f"link, for the {family} family,", link, links)
    request = Request("glm", formula, data, options, family=family, link=link)
    plan = request.plan()
    source = request.source(
        plan, response="binomial" if FAMILIES[family].proportions else "numbers"
    )
    assert source.frame is not None
    _check_response(source.frame, family)
    problem = GLMMethod(family, link or links[0], source.design.intercept).problem_of(
        State(source).sample
    )
    if not len(problem.x):
        raise PcrplsError("no row has any successes or failures, so there is nothing to fit.")
    source = replace(source, counts=replace(source.counts, used=len(problem.x)))
    found, design = estimate(problem), source.design
    aliased = [design.columns[j] for j in np.flatnonzero(~found.kept[design.intercept :])]
    notes = tuple(
        noted(aliasing(aliased), _divergence(problem, found, design), _fractions(problem))
    )
    null, likelihood = null_deviance(problem), _log_likelihood(problem, found)
    state = GLMState(source, family, problem.link, found, null, likelihood, notes=notes)
    return GLMResults(validated(state, plan))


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


def _check_response(frame: ModelFrame, name: str) -> None:
    family, names, y = FAMILIES[name], frame.design.responses, frame.y
    if len(names) > 1 + family.proportions:
        raise PcrplsError(
            f"glm takes one response, not {quoted(names)}. Only the binomial families take two "
            "columns, as cbind(successes, failures)."
        )
    wrong: Bools
    if family.proportions and len(names) == 1:
        wrong = (y < 0) | (y > 1)
        need = "a response from 0 to 1, a factor, or cbind(successes, failures)"
    elif family.counts:
        wrong, need = y < 0, "counts of 0 or more"
    else:
        wrong, need = y <= family.bounds[0], "a positive response"
    if frame.weights is not None:
        wrong &= frame.weights[:, None] > 0
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise PcrplsError(
            f"the {name} family needs {need}, but {names[column]!r} is {y[row, column]:g} "
            f"in row {frame.index[row]}."
        )


def _log_likelihood(problem: GLMProblem, found: GLMEstimate) -> float:
    likelihood = FAMILIES[problem.family].log_likelihood
    if likelihood is None:
        return np.nan
    mu = problem.mean(found.centred(problem.x) @ found.coef + problem.offset)
    with np.errstate(all="ignore"):
        return likelihood(problem.response, mu, found.deviance)


def _divergence(problem: GLMProblem, found: GLMEstimate, design: Design) -> str:
    if may_be_separated(found) and is_separated(problem):
        terms = _separating_terms(problem, design)
        cause = f"from {quoted(terms)}" if terms else "since it never varies"
        return (
            f"Separation: in some rows the response is predicted perfectly {cause}. No finite "
            "estimate exists, so the coefficients involved and their standard errors mean nothing. "
            "Merge levels, or drop or simplify the term."
        )
    if not found.converged:
        return f"The fit did not converge in {found.steps} iterations. Try another link."
    if found.at_boundary:
        return (
            f"The fit stopped at the edge of what the {problem.link} link allows, where its "
            "standard errors are not valid. Try another link."
        )
    return ""


def _separating_terms(problem: GLMProblem, design: Design) -> list[str]:
    """Terms that separate the response, none of which can be spared."""
    needed, terms = np.ones(len(design.columns), bool), design.term_slices
    for columns in reversed(list(terms.values())[-_MOST_TERMS_TRIED:]):
        needed[columns] = False
        needed[columns] = not is_separated(problem.on_columns(needed))
    return [label for label, columns in terms.items() if needed[columns].any()]


def _fractions(problem: GLMProblem) -> str:
    family, r = FAMILIES[problem.family], problem.response
    if not family.counts or family.free_dispersion:
        return ""
    if family.proportions and not whole(r.trials * r.y, 1e-3).all():
        return (
            "Some numbers of successes are not whole. Give the numbers of trials as weights, or "
            'use family="quasibinomial".'
        )
    if not family.proportions and not whole(r.y).all():
        return 'Some counts are not whole, so there is no AIC. Consider family="quasipoisson".'
    return ""

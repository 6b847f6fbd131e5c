"""`gam`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from pcrpls.errors import PcrplsError, one_of
from pcrpls.formula.source import Source
from pcrpls.methods.regression.families import FAMILIES
from pcrpls.methods.regression.glm import null_deviance
from pcrpls.methods.regression.glm_method import GLMMethod
from pcrpls.methods.regression.separation import is_separated, may_be_separated
from pcrpls.methods.smoothing.additive.estimate import estimate
from pcrpls.methods.smoothing.additive.method import METHODS
from pcrpls.methods.smoothing.backfitting.fit import backfit
from pcrpls.methods.smoothing.backfitting.method import Backfitting
from pcrpls.models.additive.backfit_results import BackfitResults
from pcrpls.models.additive.backfit_state import BackfitState
from pcrpls.models.additive.results import GAMResults
from pcrpls.models.additive.state import GAMState
from pcrpls.models.additive.terms import additive_method, backfitted_terms
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.options import VALIDATION_PARAMETERS, ValidationOptions
from pcrpls.models.regression.generalised import check_response, fraction_note
from pcrpls.models.regression.glm import divergence
from pcrpls.models.request import Request, validated
from pcrpls.models.training import aliasing, noted
from pcrpls.results.state import State

_EXACT = "The fit is exact, so its standard errors and tests mean nothing."
_OF_MGCV = "select gamma knots scale optimizer control min_sp H paraPen discrete nei"
_HINTS = dict.fromkeys(_OF_MGCV.split(), "That option of mgcv is not offered.") | {
    "sp": "Give it in the term, as in s(x, sp = 0.1).",
    "offset": "Put it in the formula, as in offset(log(t)).",
}


@model(_HINTS, validation=VALIDATION_PARAMETERS)
def gam(
    formula: str,
    data: Any,
    *,
    family: str = "gaussian",
    link: str | None = None,
    method: str = "GCV.Cp",
    **options: Unpack[ValidationOptions],
) -> GAMResults:
    """Fit a generalised additive model, as R's `mgcv::gam` does.

    The formula may hold the smooth terms ``s(x)``, ``s(x, z)`` and ``te(x, z)``. Their options
    are ``k``, ``by``, ``sp``, and ``bs``, which is "tp", "cr", "cc", "ps" or "re".

    It may instead hold the terms of Hastie's gam package, ``s(x, df)`` and ``lo(x, span = 0.5)``.
    Their smoothness is fixed, and the result has the tests of that package.

    Parameters
    ----------
    {data}
    family : str, optional
        "gaussian" (the default), "binomial", "poisson", "Gamma", "inverse.gaussian",
        "quasibinomial" or "quasipoisson". The response is given as for `glm`.
    link : str, optional
        R's name for the link, such as "probit" or "log". The default is the family's.
    method : {"GCV.Cp", "REML"}
        What chooses the smoothing parameters. "GCV.Cp" is GCV, or UBRE if the family fixes the
        dispersion. REML is less prone to fit the noise.
    {validation}

    Returns
    -------
    GAMResults

    References
    ----------
    Wood, S. N. (2017). Generalized Additive Models: An Introduction with R, second edition.

    Examples
    --------
    >>> from pcrpls import datasets, gam
    >>> wage = datasets.load("Wage")
    >>> fit = gam("wage ~ s(age) + s(year, k = 5) + education", wage, method="REML")
    >>> fit.edf.round(2).to_dict()
    {'s(age)': 5.07, 's(year)': 1.16}
    """
    family, method = one_of("family", family, FAMILIES), one_of("method", method, METHODS)
    links = FAMILIES[family].links
    link = None if link is None else one_of(f"link, for the {family} family,", link, links)
    request = Request("gam", formula, data, options, family=family, link=link, method=method)
    request.check_in_memory("gam")
    plan, link = request.plan(), link or links[0]
    response = "binomial" if FAMILIES[family].proportions else "numbers"
    source = request.source(plan, response=response, smooths=True)
    design, frame, sample = source.design, State(source).frame, State(source).sample
    check_response(family, design.responses, frame.y, frame.weights, frame.index)

    if terms := backfitted_terms(design):
        if method != "GCV.Cp":
            raise PcrplsError(
                f"{terms[0].name} has its smoothness fixed, so there is nothing for {method} to "
                "choose. Leave method out, or use mgcv's s(x)."
            )
        backfitting = Backfitting(GLMMethod(family, link, design.intercept), terms)
        return BackfitResults(validated(_backfitted(source, backfitting), plan))

    found = estimate(additive_method(design, family, link, method).search(sample))
    # As in mgcv, the null model has an intercept even if the formula has none.
    rows = GLMMethod(family, link, intercept=True).problem_of(replace(sample, x=sample.x[:, :0]))
    source = replace(source, counts=replace(source.counts, used=len(rows.x)))
    state = GAMState(source, family, link, null_deviance(rows), found.log_likelihood, found)
    notes = noted(*_doubts(state), fraction_note(rows, state))
    return GAMResults(validated(replace(state, notes=tuple(notes)), plan))


class GAM(Model):
    """A generalised additive model, in statsmodels' form. See `gam`.

    Examples
    --------
    >>> from pcrpls import GAM, datasets
    >>> fit = GAM("wage ~ s(age)", datasets.load("Wage")).fit(method="REML")
    >>> fit.edf.round(1).tolist()
    [5.5]
    """

    fit = fit_method(gam)


def _backfitted(source: Source, method: Backfitting) -> BackfitState:
    design, sample = source.design, State(source).sample
    rows = method.parametric.problem_of(sample)
    found = backfit(rows, method.terms)
    source = replace(source, counts=replace(source.counts, used=len(rows.x)))
    mu, log_likelihood = rows.mean(found.predictor(rows.x) + rows.offset), np.nan
    if (density := rows.distribution.log_likelihood) is not None:
        with np.errstate(all="ignore"):
            log_likelihood = density(rows.response, mu, np.float64(found.linear.deviance))
    fits = null_deviance(rows), log_likelihood, found, sample.x.mean(axis=0) * design.intercept
    state = BackfitState(source, rows.family, rows.link, *fits)
    aliased = [design.columns[j] for j in np.flatnonzero(~found.linear.kept[design.intercept :])]
    doubt = divergence(rows, found.linear, design)
    at_limit = state.family.counts and state.family.variance(mu).min() < 1e-10
    if at_limit and not (may_be_separated(found.linear) and is_separated(rows)):
        doubt = (
            "Some fitted means are at the limit of what the family allows, as when a curve "
            "separates the response. Use a smaller df, or a larger span."
        ) + " The fit did not converge." * (not state.converged)
    notes = noted(aliasing(aliased), doubt, fraction_note(rows, state), _EXACT * state.exact)
    return replace(state, notes=tuple(notes))


def _doubts(state: GAMState) -> list[str]:
    found, known = state.estimate, np.isfinite(state.estimates[:, 0])
    doubts = [aliasing([name for j, name in enumerate(state.parametric_names) if not known[j]])]
    if found.at_limit:
        doubts.append(
            "Some fitted means are at the limit of what the family allows, as when a term "
            "separates the response. The coefficients involved and their standard errors mean "
            'nothing. Merge levels, give a smaller k, or try method="REML".'
        )
    if not found.converged:
        doubts.append(
            "The search for the smoothing parameters did not converge, so the fit is only where "
            "it stopped. Try another method or link, a smaller k, or a fixed sp."
        )
    if found.exact:
        doubts.append(_EXACT)
    return doubts

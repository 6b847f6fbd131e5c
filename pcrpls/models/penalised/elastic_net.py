"""`elastic_net`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, is_real, one_of, quoted
from pcrpls.formula.design import Design
from pcrpls.formula.frame import ModelFrame
from pcrpls.linalg.threads import small_products
from pcrpls.methods.penalised.elastic_net import ElasticNetMethod
from pcrpls.methods.penalised.glmnet import MOST_EXPLAINED
from pcrpls.methods.penalised.net_data import NET_FAMILIES
from pcrpls.methods.regression.families import Response, whole
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.options import FIT_PARAMETERS, Options, scaling_of
from pcrpls.models.penalised.net_results import ElasticNetResults
from pcrpls.models.penalised.net_state import ElasticNetState
from pcrpls.models.penalised.state import tuning_values
from pcrpls.models.regression.generalised import check_response
from pcrpls.models.request import Request, check_one_response, columns_named
from pcrpls.models.training import constant_note, noted
from pcrpls.resampling.segments import Segments, shuffled_as_glmnet
from pcrpls.results.state import State


@model(fit=FIT_PARAMETERS)
def elastic_net(
    formula: str,
    data: Any,
    *,
    alpha: float = 0.5,
    lam: ArrayLike | None = None,
    family: str = "gaussian",
    penalty_factor: ArrayLike | Mapping[str, float] | None = None,
    **options: Unpack[Options],
) -> ElasticNetResults:
    """Fit a linear, logistic or Poisson model with a mixed L1 and L2 penalty, as glmnet does.

    Columns are scaled unless ``scale=False``. Given one `lam`, the fit stands there. Otherwise it
    stands at the least validation deviance: by default that on the 10 folds of R's cv.glmnet.

    Parameters
    ----------
    {data}
    alpha : float, optional
        The lasso's share of the penalty, from 0 (ridge) to 1 (the lasso). The default is 0.5.
    lam : float or list, optional
        The penalty, which is glmnet's lambda, or the path in the order given. By default it is
        glmnet's grid, of 100 values at most.
    family : {"gaussian", "binomial", "poisson"}
        The distribution of the response. A binomial response is logical, a factor of two levels
        (the second is the success), a proportion with the numbers of trials as `weights`, or
        ``cbind(successes, failures)``. A Poisson response is a count.
    penalty_factor : list or dict, optional
        What multiplies each column's penalty. Give one number for each column, or a dict from
        columns or terms to numbers, where the rest have 1. A factor of 0 leaves a column
        unpenalised, and infinity keeps it out. They are rescaled to a mean of 1.
    {fit}

    Returns
    -------
    ElasticNetResults

    References
    ----------
    Zou and Hastie (2005), Journal of the Royal Statistical Society B 67, 301-320.

    Friedman, Hastie and Tibshirani (2010), Journal of Statistical Software 33(1).

    Examples
    --------
    >>> from pcrpls import datasets, elastic_net
    >>> fit = elastic_net("chd ~ .", datasets.load("SAheart"), family="binomial")
    >>> fit.select("one-se").variables
    ['tobacco', 'ldl', 'famhistPresent', 'typea', 'age']
    """
    family = one_of("family", family, NET_FAMILIES)
    if not (is_real(alpha) and 0 <= alpha <= 1):
        raise PcrplsError(
            f"alpha must be one number from 0 (ridge) to 1 (the lasso), not {alpha!r}. "
            "The size of the penalty is lam."
        )
    values = () if lam is None else tuple(tuning_values("lam", lam).tolist())
    given = _plain_factors(penalty_factor)
    own = {"alpha": alpha, "lam": lam, "family": family, "penalty_factor": given}
    request = Request("elastic_net", formula, data, options, **own)
    request.check_in_memory("elastic_net")
    plan = request.plan(None if len(values) == 1 else "CV", shuffled_as_glmnet)
    source = request.source(plan, response="binomial" if family == "binomial" else "numbers")
    frame, design = State(source).frame, source.design
    if not design.columns:
        raise PcrplsError("elastic_net needs a predictor, and the formula gives none.")
    segments, scheme = plan.divide(frame) if plan else (None, State(source).scheme)
    response = _checked_response(frame, family, segments)
    source = replace(source, counts=replace(source.counts, used=int((response.w > 0).sum())))

    scaling = scaling_of(options, design.intercept, True)
    if 0 in values and len(design.columns) + scaling.center > source.counts.used:
        raise PcrplsError(
            f"lam=0 has no single fit with {len(design.columns)} columns and only "
            f"{source.counts.used} rows. Give values above 0."
        )
    asked = ElasticNetMethod(family, float(alpha), values, _factors(given, design))
    net, path = asked.settled_on(State(source).sample, scaling)
    state = ElasticNetState(
        source,
        net,
        path,
        float(response.w.sum()),
        scaling=scaling,
        segments=segments,
        scheme=scheme,
    )
    state = replace(state, notes=_notes(state, values))
    with small_products():
        state = state.cross_validated() if plan else state
    return ElasticNetResults(state if len(values) == 1 else state.selected("min"))


class ElasticNet(Model):
    """The elastic net, in statsmodels' form. See `elastic_net`.

    Examples
    --------
    >>> from pcrpls import ElasticNet, datasets
    >>> ElasticNet("y ~ .", datasets.load("cement")).fit(lam=10).variables
    ['x1', 'x2', 'x4']
    """

    fit = fit_method(elastic_net)


def _plain_factors(given: object) -> list[float] | dict[str, float] | None:
    """A Series is matched by its labels, unless those are only positions."""
    if isinstance(given, pd.Series) and not isinstance(given.index, pd.RangeIndex):
        given = given.to_dict()
    if not isinstance(given, Mapping):
        return None if given is None else tuning_values("penalty_factor", given).tolist()
    values = tuning_values("penalty_factor", list(given.values())).tolist() if given else []
    return dict(zip(map(str, given), values, strict=True))


def _factors(
    given: list[float] | dict[str, float] | None, design: Design
) -> tuple[float, ...] | None:
    if given is None:
        return None
    factors: Floats = np.ones(len(design.columns))
    if isinstance(given, dict):
        for name, value in given.items():
            factors[columns_named(design, name, "penalty_factor")] = value
    elif len(given) == len(factors):
        factors[:] = given
    else:
        raise PcrplsError(
            f"penalty_factor needs a number for each of the {len(factors)} columns "
            f"({quoted(design.columns)}), not {len(given)}. Or give a dict by name."
        )
    if not ((factors > 0) & np.isfinite(factors)).any():
        raise PcrplsError("penalty_factor leaves no column penalised. For such a fit, use glm.")
    return tuple(factors.tolist())


def _checked_response(frame: ModelFrame, family: str, segments: Segments | None) -> Response:
    """Refuse a response that the family cannot fit, on all rows or without some segment."""
    design, name = frame.design, frame.design.responses[0]
    if family != "binomial" or len(design.responses) > 2:
        check_one_response("elastic_net", design)
    check_response(family, design.responses, frame.y, frame.weights, frame.index)
    response = Response.of(frame.y, frame.weights)
    y, counted = response.y, response.w > 0
    if family == "poisson" and (wrong := counted & ~whole(y)).any():
        raise PcrplsError(
            f"the poisson family needs counts, but {name!r} is {y[wrong][0]:g} in row "
            f"{frame.index[int(wrong.argmax())]}. For a rate, add offset(log(exposure)) to counts."
        )
    if family == "gaussian":
        return response
    is_factor = design.outcome is not None and design.outcome.contrast is not None
    labels = design.outcome.labels if design.outcome and is_factor else ()
    if len(labels) == 1:
        raise PcrplsError(f"{name!r} has one class only: it is {labels[0]!r} in every row used.")
    if len(labels) > 2:
        raise PcrplsError(
            f"the binomial family needs two classes, but {name!r} has {len(labels)}: "
            f"{quoted(labels)}. Use plsda, or one against the rest: I({name} == {labels[0]!r})."
        )
    if family == "poisson":
        kinds = {"count above 0": y > 0}
    else:
        names = labels if len(labels) == 2 else ("0", "1")
        kinds = {f"class {names[0]!r}": y < 1, f"class {names[1]!r}": y > 0}
    for kind, rows in kinds.items():
        if not (rows & counted).any():
            only = "one class only" if family == "binomial" else "nothing to explain"
            raise PcrplsError(f"{name!r} has {only}: no row that is used has the {kind}.")
        if segments and np.count_nonzero(segments.totals(1.0 * (rows & counted))) < 2:
            raise PcrplsError(
                f"every row of {name!r} with the {kind} is in one segment, so the fold without it "
                f"cannot be fitted. There are {(rows & counted).sum()}. With 2 or more, spread "
                "them by stratify; or give one lam, which needs no validation."
            )
    return response


def _notes(state: ElasticNetState, asked: tuple[float, ...]) -> tuple[str, ...]:
    path, names = state.path, state.design.columns
    notes = [constant_note([names[j] for j in np.flatnonzero(path.x_sd == 0)])]
    if not path.null_deviance:
        notes.append(
            f"The response {quoted(state.responses)} is constant: there is nothing to explain."
        )
    if lost := [value for value in asked if value < path.lam.min()]:
        notes.append(f"The path ends early: {state.net.no_minimum(max(lost))}")
    notes = noted(*notes)
    if state.family.proportions and not asked and path.explained[-1] > MOST_EXPLAINED:
        notes.append(
            f"The path ends at lam = {path.lam[-1]:.4g}, where the columns separate the classes "
            "all but perfectly."
        )
    return tuple(notes)

"""`ols`, which is also `lm`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from pcrpls.methods.regression.ols import OLSSolver
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.options import FIT_PARAMETERS, Options
from pcrpls.models.regression.ols_results import OLSResults
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.robust import COVARIANCE_PARAMETERS, CovarianceChoice
from pcrpls.models.request import Request
from pcrpls.models.training import aliasing, constant_responses, noted


@model(covariance=COVARIANCE_PARAMETERS, fit=FIT_PARAMETERS)
def ols(
    formula: str,
    data: Any,
    *,
    cov_type: str | None = None,
    groups: str | None = None,
    **options: Unpack[Options],
) -> OLSResults:
    """Fit by least squares, as R's `lm` does.

    Parameters
    ----------
    {data}
    {covariance}
    {fit}

    Returns
    -------
    OLSResults

    Examples
    --------
    >>> from pcrpls import datasets, ols
    >>> ols("y ~ x1 + x2", datasets.load("cement")).params.round(3).to_dict()
    {'(Intercept)': 52.577, 'x1': 1.468, 'x2': 0.662}
    """
    covariance = CovarianceChoice.of(cov_type, groups, data)
    request = Request("ols", formula, data, options, **vars(covariance))
    training = request.training(request.plan(), needs_predictors=False, reserved=covariance.columns)
    training = training.unscaled_if_uncentred()
    columns = training.source.design.columns
    state = training.fit(OLSState, OLSSolver(len(columns)))
    exact = "The fit has no residual degrees of freedom, so it has no standard errors."
    aliased = aliasing([columns[j] for j in np.flatnonzero(~state.path.kept)])
    notes = noted(aliased, constant_responses(training) or exact * (state.test_df == 0))
    return OLSResults(covariance.applied(replace(state, notes=tuple(notes)), least_squares=True))


lm = ols


class OLS(Model):
    """Least squares, in statsmodels' form. See `ols`.

    Examples
    --------
    >>> from pcrpls import OLS, datasets
    >>> round(OLS("y ~ .", datasets.load("cement")).fit().rsquared_adj, 3)
    0.974
    """

    fit = fit_method(ols)

"""`ols`, which is also `lm`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from pcrpls.errors import quoted
from pcrpls.methods.regression.ols import OLSSolver
from pcrpls.models.base import documented
from pcrpls.models.linear import LinearModel, constant_responses, noted
from pcrpls.models.options import FIT_PARAMETERS, FitOptions, Options, ValidationPlan
from pcrpls.results.ols import OLSResults


@documented()
class OLS(LinearModel):
    """Least squares, in statsmodels' form. See `ols`.

    Parameters
    ----------
    {data}

    Examples
    --------
    >>> from pcrpls import OLS, datasets
    >>> round(OLS("y ~ .", datasets.load("cement")).fit().rsquared_adj, 3)
    0.974
    """

    _function = "ols"
    _needs_predictors = False

    def fit(self, **options: Unpack[FitOptions]) -> OLSResults:
        """Fit the model. The keywords are those of `ols`."""
        training = self._training({}, options, ValidationPlan.of(options))
        if not training.scaling.center:
            # Scaling changes no least-squares fit, except by dropping a column of ones.
            training = replace(training, scaling=replace(training.scaling, scale=False))
        state = training.fit(OLSSolver(len(training.source.design.columns)))
        fit = OLSResults(state)
        notes = noted(_aliasing(fit), constant_responses(training) or _exactness(fit))
        return OLSResults(replace(state, notes=tuple(notes)))


def _aliasing(fit: OLSResults) -> str:
    names = [fit._source.design.columns[j] for j in np.flatnonzero(~fit._qr.kept)]
    if not names:
        return ""
    return (
        f"Aliased, and so not estimated: {quoted(names)}. An aliased column is constant, or a "
        "combination of the columns before it."
    )


def _exactness(fit: OLSResults) -> str:
    if fit.df_resid == 0:
        return "The fit has no residual degrees of freedom, so it has no standard errors."
    return ""


@documented(fit=FIT_PARAMETERS)
def ols(formula: str, data: Any, **options: Unpack[Options]) -> OLSResults:
    """Fit by least squares, as R's `lm` does.

    Parameters
    ----------
    {data}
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
    fit: OLSResults = OLS._fitted(formula, data, **options)
    return fit


lm = ols

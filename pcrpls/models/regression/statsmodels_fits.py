"""Our fits as statsmodels' results."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.errors import PcrplsError
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.robust import cluster_codes
from pcrpls.models.regression.state import RegressionState


def least_squares(state: OLSState) -> Any:
    from statsmodels.regression.linear_model import OLS, WLS

    x, used, weights = _model_matrix(state), state.used, state.frame.weights
    y = pd.Series(state.sample.y[used, 0], x.index, name=state.responses[0])
    options: dict[str, Any] = {"hasconst": state.has_intercept}
    model = OLS(y, x, **options) if weights is None else WLS(y, x, weights[used], **options)
    options = {"cov_type": state.robust.cov_type} if state.robust else {}
    if (groups := cluster_codes(state)) is not None:
        options["cov_kwds"] = {"groups": groups, "df_correction": False}
    return model.fit("qr", use_t=True, **options)


def generalised(state: GLMState) -> Any:
    """Statsmodels stops at another step than R, and has no HC1 to HC3 here, so it gets our fit."""
    from statsmodels.genmod import families, generalized_linear_model as glm

    x, used, frame, kept = _model_matrix(state), state.used, state.frame, state.kept
    y = pd.DataFrame(frame.y[used], x.index, state.design.responses).squeeze(axis=1)
    coef, root = state.estimates[kept, 0], state.uncentred(state.unscaled_root)[kept]
    shape = {"alpha": 1 / state.theta} if np.isfinite(state.theta) else {}
    with warnings.catch_warnings():
        # It warns of links that could leave the family's range, and of what our notes say.
        warnings.simplefilter("ignore")
        link = getattr(families.links, state.link.statsmodels)()
        model = glm.GLM(
            y,
            x,
            getattr(families, state.family.statsmodels)(link, **shape),
            None if frame.offset is None else frame.offset[used],
            var_weights=None if frame.weights is None else frame.weights[used],
            hasconst=state.has_intercept,
        )
        # The results read some attributes that a model gets only by fitting.
        settings = model.fit(coef, maxiter=1, scale=float(state.scale)).mle_settings
    use_t = bool(np.isfinite(state.test_df))
    fit = glm.GLMResults(model, coef, root @ root.T, state.scale, use_t=use_t)
    fit.method, fit.mle_settings, fit.converged = "IRLS", settings, state.estimate.converged
    fit.fit_history = {"iteration": state.estimate.steps}
    if state.robust:
        fit.cov_type = state.robust.cov_type
        fit.cov_params_default = state.covariance[np.ix_(kept, kept)]
    return glm.GLMResultsWrapper(fit)


def _model_matrix(state: RegressionState) -> pd.DataFrame:
    if not state.rank:
        raise PcrplsError("statsmodels needs a coefficient, and this model estimates none.")
    frame, used = state.frame, state.used
    x = np.hstack([np.ones((used.sum(), int(state.has_intercept))), frame.x[used]])
    return pd.DataFrame(x, frame.index[used], state.param_names).loc[:, state.kept]

"""The plots of least squares and of generalised linear models."""

from __future__ import annotations

from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.results.views.coefficients import estimates
from pcrpls.results.views.curves import curve_view
from pcrpls.results.views.linear import LINEAR
from pcrpls.results.views.rows import predicted, residuals

LEAST_SQUARES = (curve_view(OLSState.prediction), residuals, predicted, estimates, *LINEAR)
GENERALISED = curve_view(GLMState.prediction), residuals, predicted, estimates

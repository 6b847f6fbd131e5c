"""The plots of orthogonal PLS."""

from __future__ import annotations

import numpy as np

from pcrpls.arrays import divide_or_zero
from pcrpls.models.classes.views import CLASSES, of_components
from pcrpls.models.components.views import COMPONENTS
from pcrpls.models.orthogonal.state import OPLSState
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import prominent
from pcrpls.plots.labels import PointNames
from pcrpls.plots.marks import Guide, Points
from pcrpls.results.views.kinds import view
from pcrpls.results.views.options import titled

_MOST_NAMED = 10


@view("s")
def covariance_and_correlation(state: OPLSState) -> Chart:
    """The columns at the two tips move much with the predictive score, and reliably."""
    components, names = state.components, state.design.columns
    variance = components.score_ss[0] / (state.nobs - 1)
    covariance = components.loadings[:, 0] * variance
    correlation = divide_or_zero(covariance, state.x_sd / state.x_scale * np.sqrt(variance))
    top = prominent(covariance * correlation, names, _MOST_NAMED)
    marks: list[Mark] = [Guide(x=0), Guide(y=0), Points(covariance, correlation)]
    marks.append(PointNames(covariance[top], correlation[top], [names[j] for j in top]))
    x = Axis("Covariance with the predictive score")
    y = Axis("Correlation with it", limits=(-1.1, 1.1))
    return Chart(titled("Columns against the predictive score", state), x, y, marks)


OF_A_NUMBER = *COMPONENTS, covariance_and_correlation
OF_CLASSES = *CLASSES, of_components(covariance_and_correlation)

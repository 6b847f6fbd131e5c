"""The plots that every linear fit has, the most useful first."""

from pcrpls.results.stats.intervals import prediction
from pcrpls.results.views.coefficients import coefficients, path
from pcrpls.results.views.curves import curve_view
from pcrpls.results.views.rows import predicted, residuals
from pcrpls.results.views.validation import validation

LINEAR = validation, curve_view(prediction), predicted, residuals, coefficients, path

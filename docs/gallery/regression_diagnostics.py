"""
Checking a regression
=====================

The residuals of this straight-line fit are curved, and they spread out as the fitted value grows.
The partial residuals show which terms are to blame.
"""

from pcrpls import datasets, ols

fit = ols("mpg ~ weight + year + factor(origin)", datasets.load("Auto"))
fit.plot("diagnostics")
fit.plot("terms")

"""
Coefficients with confidence intervals
======================================

The slopes are given per standard deviation, so that their sizes can be compared.
"""

from pcrpls import datasets, ols

prostate = datasets.load("prostate")
ols("lpsa ~ . - train", prostate).plot("coefficients", units="scaled")

"""
From least squares to PCR
=========================

Continuum regression has two settings: gamma, and the number of factors. The surface shows the
validation error of every pair.
"""

from pcrpls import continuum, datasets

cement = datasets.load("cement")
fit = continuum("y ~ .", cement, scale=True, validation="LOO")
fit.plot("surface")

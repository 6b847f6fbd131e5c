"""
Choosing the number of components
=================================

Each point is the error on rows that were left out of the fit. The bars reach one standard error to
each side. Most of the gain comes with the first component.
"""

from pcrpls import datasets, pcr

hitters = datasets.load("Hitters")
fit = pcr("Salary ~ .", hitters, scale=True, validation="CV", seed=2)
fit.plot("validation")

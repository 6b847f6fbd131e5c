"""
A probability as a smooth curve
===============================

A natural spline inside a logistic regression gives the chance of a high wage at each age. The band
is a pointwise confidence interval.
"""

from pcrpls import datasets, glm

wage = datasets.load("Wage")
fit = glm("I(wage > 250) ~ ns(age, df = 4)", wage, family="binomial")
fit.plot("curve", data=False)

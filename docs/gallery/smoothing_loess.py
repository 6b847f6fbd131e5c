"""
Local regression, and outliers
==============================

The few very high wages pull the least-squares curve up. The symmetric family gives them no weight,
and follows the bulk of the data.
"""

from pcrpls import datasets, loess

wage = datasets.load("Wage")
ax = loess("wage ~ age", wage, span=0.5).plot(label="Least squares")
loess("wage ~ age", wage, span=0.5, family="symmetric").plot(ax=ax, label="Symmetric")

"""
Two smoothing splines
=====================

One curve is given 16 degrees of freedom. Leave-one-out validation chooses a smoother one.
"""

from pcrpls import datasets, smooth_spline

wage = datasets.load("Wage")
ax = smooth_spline("wage ~ age", wage, df=16).plot()
smooth_spline("wage ~ age", wage, criterion="loo").plot(ax=ax, label="By leave-one-out")

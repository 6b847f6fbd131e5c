"""
The terms of an additive model
==============================

Each panel shows what one variable adds to the wage, with the others held fixed. REML has chosen how
much each curve may bend: much for age, and hardly at all for the year.
"""

from pcrpls import datasets, gam

wage = datasets.load("Wage")
fit = gam("wage ~ s(age) + s(year, k = 5) + education", wage, method="REML")
fit.plot("terms")

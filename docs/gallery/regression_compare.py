"""
Several methods side by side
============================

The fits share their folds, so their validation errors can be compared directly.
"""

from pcrpls import compare, datasets, pcr, plsr

hitters = datasets.load("Hitters")
options = {"scale": True, "validation": "CV", "seed": 2}
fits = {"PCR": pcr("Salary ~ .", hitters, **options), "PLS": plsr("Salary ~ .", hitters, **options)}
compare(fits).plot()

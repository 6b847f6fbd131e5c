"""
How ridge, PCR and PLS shrink
=============================

Each method scales the least squares fit along each principal direction. PCR keeps a direction or
drops it, and ridge shrinks smoothly. PLS can even stretch a direction.
"""

from pcrpls import datasets, pcr, plsr, ridge

prostate = datasets.load("prostate")
formula = "lpsa ~ . - train"
ax = ridge(formula, prostate, df=5, scale=True).plot("shrinkage", label="Ridge")
pcr(formula, prostate, ncomp=5, scale=True).plot("shrinkage", ax, label="PCR")
plsr(formula, prostate, ncomp=2, scale=True).plot("shrinkage", ax, label="PLS")

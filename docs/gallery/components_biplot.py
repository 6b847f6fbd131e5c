"""
A biplot and correlation loadings
=================================

A biplot draws the samples and the columns together. In the correlation loadings, a variable near
the outer circle is well explained by the two components.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, plsr

oil = datasets.load("oliveoil")
fit = plsr("sensory ~ chemical", oil, ncomp=2, scale=True)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("biplot", left)
fit.plot("correlation-loadings", right)

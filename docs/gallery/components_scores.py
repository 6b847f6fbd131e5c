"""
Scores and loadings
===================

The scores place each sample on two components. The loadings show which wavelengths make up those
components.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, plsr

gasoline = datasets.load("gasoline")
fit = plsr("octane ~ NIR", gasoline, ncomp=3, validation="LOO")
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("scores", left, color="octane")
fit.plot("loadings", right, comps=(1, 2))

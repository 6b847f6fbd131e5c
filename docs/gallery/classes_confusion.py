"""
Confusion and ROC curves
========================

Both come from held-out rows. With six components, the oils 1 and 5 are still taken for each other.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, plsda

oils = datasets.load("mayonnaise")
fit = plsda("oil.type ~ snv(NIR)", oils[oils["train"]], ncomp=6, replicates=3)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("confusion", left)
fit.plot("roc", right)

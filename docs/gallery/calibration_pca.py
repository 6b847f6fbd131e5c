"""
A first look by principal components
====================================

The scree plot shows how many components hold the variance. The score plot shows the samples on
the first two, and names those that lie far out.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, pca

fit = pca("~ snv(.)", datasets.load("meatspec"), ncomp=6)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("scree", left)
fit.plot("scores", right, color="fat")

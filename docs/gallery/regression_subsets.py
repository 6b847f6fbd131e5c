"""
The best subset of each size
============================

The left panel shows the residual sum of squares of every subset. The right panel shows which
columns are in the best one of each size.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, subsets

prostate = datasets.load("prostate")
fit = subsets("lpsa ~ . - train", prostate)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("subsets", left)
fit.plot("variables", right)

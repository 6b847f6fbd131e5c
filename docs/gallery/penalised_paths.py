"""
The paths of ridge and the lasso
================================

Ridge shrinks all the slopes together. The lasso brings them to exactly zero, one after another.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, lasso, ridge

prostate = datasets.load("prostate")
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
ridge("lpsa ~ . - train", prostate, scale=True).plot("path", left, x="df")
lasso("lpsa ~ . - train", prostate, scale=True).plot("path", right, x="fraction")

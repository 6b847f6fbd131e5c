"""
Noise that separates
====================

The scores of 1,000 random columns split two arbitrary groups cleanly. The permutation test shows
that shuffled labels often validate as well.
"""

import matplotlib.pyplot as plt
import numpy as np

from pcrpls import plsda

noise = {"X": np.random.default_rng(1).normal(size=(40, 1000)), "group": ["a", "b"] * 20}
fit = plsda("group ~ X", noise, ncomp=2)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("scores", left)
fit.permutation_test().plot(right)

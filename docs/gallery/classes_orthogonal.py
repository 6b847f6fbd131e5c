"""
Orthogonal PLS
==============

The predictive score follows the octane number, and the first orthogonal score does not. The
wavelengths at the tips of the second plot move most with the predictive score.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, opls

fit = opls("octane ~ NIR", datasets.load("gasoline"), northo=2, scale="pareto")
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("scores", left, color="octane")
fit.plot("s", right)

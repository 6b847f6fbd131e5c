"""
Choosing wavelengths by interval PLS
====================================

Each bar is the error of one interval alone. The search starts from the best, and adds others
while they help. The coefficients are 0 outside the chosen intervals.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, ipls

fit = ipls("octane ~ NIR", datasets.load("gasoline"), intervals=20)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("intervals", left)
fit.plot("coefficients", right)

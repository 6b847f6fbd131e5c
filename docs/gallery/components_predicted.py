"""
Predicted against measured
==========================

A good calibration keeps new samples close to the diagonal. Their residuals show a bias or a curve
more clearly.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, plsr

gasoline = datasets.load("gasoline")
train, test = gasoline[:50], gasoline[50:]
fit = plsr("octane ~ NIR", train, ncomp=3)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("predicted", left, newdata=test)
fit.plot("residuals", right, newdata=test)

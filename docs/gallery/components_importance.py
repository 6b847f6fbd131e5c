"""
Which wavelengths matter
========================

The coefficients give the direction of each wavelength's effect. A VIP above 1 is often taken to
mark an important wavelength.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, plsr

gasoline = datasets.load("gasoline")
fit = plsr("octane ~ NIR", gasoline, ncomp=3, validation="LOO")
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("coefficients", left)
fit.plot("vip", right)

"""
Spectra before and after pretreatment
=====================================

Raw spectra of meat differ mostly in their level, which comes from scatter. After the standard
normal variate and a derivative, the fat content shows as a band near 930 nm.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, plot_spectra

meat = datasets.load("meatspec").rename(columns={f"V{j + 1}": 850 + 2 * j for j in range(100)})
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
plot_spectra("~ band(.)", meat, color="fat", ax=left)
plot_spectra("~ savgol(snv(.), 11, 2, 1)", meat, color="fat", ax=right)

"""
A logistic elastic net
======================

The held-out deviance chooses the penalty. The path shows which risk factors are left there.
"""

import matplotlib.pyplot as plt

from pcrpls import datasets, elastic_net

fit = elastic_net("chd ~ .", datasets.load("SAheart"), family="binomial").select("one-se")
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
fit.plot("validation", left)
fit.plot("path", right)

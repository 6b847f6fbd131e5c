"""
Finding unusual samples
=======================

Hotelling's T² is a sample's distance from the centre, within the components. Q is its squared
distance from the components. Samples beyond a limit are named.
"""

from pcrpls import datasets, plsr

gasoline = datasets.load("gasoline")
fit = plsr("octane ~ NIR", gasoline, ncomp=3, validation="LOO")
fit.plot("influence")

"""Additive models with the terms of Hastie's gam package (Hastie and Tibshirani, 1990)."""

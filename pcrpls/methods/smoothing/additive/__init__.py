"""Additive models, after Wood (2017), Generalized Additive Models, second edition."""

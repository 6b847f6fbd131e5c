"""Additive models: `gam`."""

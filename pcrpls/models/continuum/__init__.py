"""Continuum regression."""

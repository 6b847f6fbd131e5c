"""Regression on components: PCR, PLS and their variants."""

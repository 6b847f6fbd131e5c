"""Regression on derived components."""

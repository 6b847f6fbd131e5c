"""Orthogonal PLS, of a number or of two classes."""

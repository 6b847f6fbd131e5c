"""Turns a fit's state into a chart: one function for each kind of plot."""

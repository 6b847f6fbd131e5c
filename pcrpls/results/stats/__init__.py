"""Statistics that are worked out from a fit's state when they are asked for."""

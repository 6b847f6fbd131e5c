"""Classification: the arithmetic, on arrays."""

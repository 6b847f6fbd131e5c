"""Classification by PLS."""

"""What takes fits of any family, and sets them against each other."""

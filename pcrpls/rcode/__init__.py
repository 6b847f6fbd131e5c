"""Writing R's syntax. It knows no method."""

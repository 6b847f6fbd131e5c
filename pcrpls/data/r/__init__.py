"""R's own files."""

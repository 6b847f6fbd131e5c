"""Local regression (Cleveland and Grosse, 1991)."""

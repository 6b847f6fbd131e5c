"""Leave-one-out without refitting."""

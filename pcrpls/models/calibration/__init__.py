"""Around a calibration: looking at spectra, and choosing samples and intervals."""

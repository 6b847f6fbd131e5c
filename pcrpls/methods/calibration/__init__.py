"""The arithmetic around a calibration: choosing samples and intervals, and transfer."""

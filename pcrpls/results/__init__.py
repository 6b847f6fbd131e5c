"""What all fits share: their state, and the labelled results, summaries and plots of it."""

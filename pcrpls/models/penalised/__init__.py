"""Ridge regression and the lasso."""

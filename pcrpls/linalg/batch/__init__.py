"""Many fits to the same predictors, advanced together by products with them."""

"""Training and evaluating predictors."""

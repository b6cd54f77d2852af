"""What is known about words and texts, for predictors to read."""

"""`ProfileWords`: the table of predictors for each word."""

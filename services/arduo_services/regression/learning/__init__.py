"""Statistics and regressors on plain arrays. Nothing here knows the services."""

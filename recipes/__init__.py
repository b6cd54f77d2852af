"""Rebuilds each bundled model from public data. docs/models.md says how to run them."""

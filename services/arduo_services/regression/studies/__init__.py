"""Correlating features with labels, and probing encoders."""

"""Scores, totals, intervals and reasons."""

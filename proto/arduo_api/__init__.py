"""Arduo's contracts, and what both ends of a call need in order to keep them."""

__version__ = "0.2.0"

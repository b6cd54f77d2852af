"""Turns files, folders and Python objects into items."""

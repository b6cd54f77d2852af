"""Renders rows: as files, as data frames, and on a terminal."""

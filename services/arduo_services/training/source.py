"""Where a pretrained model comes from. Unlike `hub`, this needs no torch."""

from typing import NamedTuple

ENCODER = "encoder"
LANGUAGE_MODEL = "language_model"
"""The kinds of pretrained model."""


class Source(NamedTuple):
    name: str
    """A hub name, or a folder."""
    revision: str | None = None
    offline: bool = False
    """Take it from the hub's local cache, or fail."""

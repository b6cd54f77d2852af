"""Where a pretrained encoder comes from. Unlike `hub`, this needs no torch."""

from typing import NamedTuple


class Source(NamedTuple):
    name: str
    """A hub name, or a folder."""
    revision: str | None = None
    offline: bool = False
    """Take it from the hub's local cache, or fail."""

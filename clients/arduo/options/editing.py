"""The options of `edit`."""

from dataclasses import dataclass

from arduo.options.declaration import option


@dataclass(frozen=True)
class EditOptions:
    port: int | None = option(None, "0 takes a free one", usual="one that follows from FILE's path")
    no_browser: bool = option(False, "print the page's address, and do not open it")

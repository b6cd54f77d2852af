"""The options of `edit`."""

from dataclasses import dataclass

from arduo.options.declaration import option


@dataclass(frozen=True)
class EditOptions:
    port: int | None = option(
        None, "the page's port; 0 takes a free one", usual="always the same for one FILE"
    )
    no_browser: bool = option(False, "print the page's address, and do not open it")

"""What a batch job needs of the model store."""

from collections.abc import Iterable
from pathlib import Path

from arduo.options import Setup


def store_root() -> Path:
    from arduo_services.runtime.store import home

    return home().resolve()


def stored_files(setup: Setup, fingerprints: Iterable[str]) -> dict[str, Path]:
    """What another machine needs to run these models as `setup` does, by its path under a store."""
    from arduo_services.runtime.store import Store

    files = {} if setup.server else Store().portable(fingerprints)
    if setup.parser and Path(setup.parser).expanduser().is_dir():
        folder = Path(setup.parser).expanduser().resolve()
        for path in folder.rglob("*"):
            if path.is_file():
                files[f"parser/{path.relative_to(folder.parent).as_posix()}"] = path
    return files

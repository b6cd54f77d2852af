"""Temporary folders that a later run clears if their own was killed.

PREFIX…/arduo.lock    locked for as long as its process uses the folder
PREFIX…/work/         made only once the lock is held
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

_LOCK, _WORK = "arduo.lock", "work"


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """An empty folder below `parent`. Abandoned ones with the same prefix are deleted first."""
    for other in parent.glob(f"{prefix}*"):
        with suppress(OSError):  # it is in use, or another user's
            if not other.is_symlink() and (other / _LOCK).is_file() and (other / _WORK).is_dir():
                _delete(other, _locked(other))
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    lock = _locked(folder)
    try:
        (folder / _WORK).mkdir()
        yield folder / _WORK
    finally:
        _delete(folder, lock)


def _locked(folder: Path) -> BaseFileLock:
    lock = FileLock(folder / _LOCK, thread_local=False)
    lock.acquire(blocking=False)
    return lock


def _delete(folder: Path, lock: BaseFileLock) -> None:
    """What cannot be deleted now, such as a file that Windows has open, stays for a later run."""
    shutil.rmtree(folder / _WORK, ignore_errors=True)
    lock.release()
    if (folder / _WORK).exists():
        (folder / _LOCK).touch()  # on some systems, releasing it deletes it
    else:
        shutil.rmtree(folder, ignore_errors=True)

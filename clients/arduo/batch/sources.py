"""The files that a job's inputs name: paths, folders and globs, here or behind a URI."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from arduo.batch.remote_files import Uri, remote_files
from arduo.options import ReadOptions
from arduo.readers.files import File
from arduo.readers.paths import Listed, contents, readable
from arduo_api.errors import ArduoError, Reason


def listing(
    inputs: Sequence[str], output: Path, options: ReadOptions, notes: list[str]
) -> list[Listed]:
    """In order, each file once, and none of the job's own."""
    found: dict[str, Listed] = {}
    for given in inputs:
        if "://" in given:
            uri = Uri.parse(given)
            name, own = uri.public(), list(remote_files(uri))
        else:
            name, own = given, list(_local(given, output.resolve()))
        if len(own) != 1 or own[0].found:
            own = readable(name, own, options, notes)
        for one in own:
            found.setdefault(one.name if "://" in given else os.path.realpath(one.name), one)
    return [one._replace(alone=len(inputs) == 1 and not one.found) for one in found.values()]


def _local(given: str, output: Path) -> Iterator[Listed]:
    path = Path(given)
    if path.is_file():
        yield Listed(File.at(path, limited=False), str(path))
        return
    matches = [path] if path.is_dir() else sorted(map(Path, glob.glob(given, recursive=True)))  # noqa: PTH207
    if not matches:
        cause = (
            "a job reads its input twice, so it takes no pipe"
            if given == "-" or path.exists()
            else "no such file"
        )
        raise ArduoError(Reason.BAD_INPUT, f"cannot read {given}: {cause}")
    for match in matches:
        for one in contents(match) if match.is_dir() else [match]:
            if not one.resolve().is_relative_to(output):
                yield Listed(File.at(one, False) if one.is_file() else one, str(one), found=True)

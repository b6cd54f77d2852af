"""The files that a job's inputs name: paths, folders and globs, here or behind a URI."""

import glob
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import regex

from arduo.readers import files
from arduo.readers.files import File
from arduo.readers.items import ReadOptions
from arduo.readers.paths import Listed, contents, is_hidden, readable
from arduo_api.errors import ArduoError, Reason

_WILDCARD = regex.compile(r"[*?\[]")


def listing(
    inputs: Sequence[str], output: Path, options: ReadOptions, notes: list[str]
) -> list[Listed]:
    """In order, each file once, and none of the job's own."""
    found: dict[str, Listed] = {}
    for given in inputs:
        own = list(_remote(given) if "://" in given else _local(given, output.resolve()))
        if len(own) != 1 or own[0].found:
            own = readable(_public(given), own, options, notes)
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


def _remote(uri: str) -> Iterator[Listed]:
    from pyarrow import fs

    # Or the AWS library would ask a metadata address for credentials. A role's user sets it to false.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    place, mark, query = uri.partition("?")
    wild = _WILDCARD.search(place)
    base = place[: place.rindex("/", 0, wild.start())] if wild else place.rstrip("/")
    name = _public(base)
    with files.reading(name):
        system, root = fs.FileSystem.from_uri(base + mark + query)
        single = not wild and system.get_file_info(root).is_file
        inside = [] if single else system.get_file_info(fs.FileSelector(root, recursive=True))
    pattern = regex.escape(place[len(base) :] if wild else "/**")
    pattern = pattern.replace(r"\*\*/", "(.*/)?").replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
    for rest in (
        [""] if single else sorted(info.path[len(root) :] for info in inside if info.is_file)
    ):
        if single or (regex.fullmatch(pattern, rest) and not any(map(is_hidden, rest.split("/")))):
            opener = partial(system.open_input_file, root + rest)
            yield Listed(File(name + rest, opener, limited=False), name + rest, found=not single)


def _public(uri: str) -> str:
    """Without a password or options, since names go into the results."""
    if "://" not in uri:
        return uri
    parts = urlsplit(uri)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

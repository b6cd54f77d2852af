"""The files behind a URI that pyarrow reads, such as `s3://bucket/news/**/*.jsonl.gz`."""

import fnmatch
import io
import os
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Any, NamedTuple
from urllib.parse import quote, unquote

from arduo.readers import files
from arduo.readers.files import File
from arduo.readers.paths import Listed, is_hidden

_LOGIN = re.compile(r"([^/:@]*)(?::([^@]*(?:@[^/@]*)*))?@")
"""A user, and perhaps a password, which may hold "/" and "@"."""
_HOST_AND_PORT = re.compile(r"[^/:@]*:\d+/")
_OPTIONS = re.compile(r"\?\w+=.*")
_WILDCARD = re.compile(r"\*\*/|\*\*|\*|\?|\[!?[^/][^/\]]*\]")
_BUFFER_BYTES = 4 << 20
"""Each read is a request, and decompressors read a few kilobytes at a time."""


class Uri(NamedTuple):
    """As it was typed. Unlike a URL's, its parts need not be percent-encoded."""

    scheme: str
    user: str
    password: str
    host: str
    path: str
    options: str

    @classmethod
    def parse(cls, text: str) -> "Uri":
        scheme, _, rest = text.partition("://")
        user = password = options = ""
        login = _LOGIN.match(rest)
        if login and (scheme == "s3" or not _HOST_AND_PORT.match(rest)):  # a bucket has no port
            user, password, rest = login[1], login[2] or "", rest[login.end() :]
        found = _OPTIONS.search(rest)
        if found:
            rest, options = rest[: found.start()], found[0]
        host, slash, path = rest.partition("/")
        return cls(scheme, user, password, host, slash + path, options)

    def public(self, path: str | None = None) -> str:
        """Without the login and the options, since names go into results and messages."""
        return f"{self.scheme}://{self.host}{self.path if path is None else path}"

    def file_system(self, path: str) -> tuple[Any, str]:
        """pyarrow's file system, and its name for `path`."""
        from pyarrow import fs

        # Or the AWS library would ask a metadata address for credentials. A role's user sets it to false.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        login = ":".join(
            quote(unquote(part), safe="") for part in (self.user, self.password) if part
        )
        host = f"{login}@{self.host}" if login else self.host
        encoded = f"{self.scheme}://{host}{quote(path, safe='/:')}{self.options}"
        try:
            system, root = fs.FileSystem.from_uri(encoded)
        except Exception as error:  # its message may quote the whole URI
            raise files.unreadable(
                self.public(), str(error).replace(encoded, self.public())
            ) from None
        return system, root


def remote_files(uri: Uri) -> Iterator[Listed]:
    """The file that it names, or else those in its folder or matching its glob, in order."""
    from pyarrow import fs

    path = uri.path.rstrip("/")
    with files.reading(uri.public()):
        for spelling in dict.fromkeys([path, unquote(path)]):
            if "*" not in spelling:
                system, root = uri.file_system(spelling)
                if system.get_file_info(root).is_file:
                    yield _listed(system, root, uri.public(path), found=False)
                    return
        wildcard = _WILDCARD.search(path)
        folder = path[: path.rindex("/", 0, wildcard.start())] if wildcard else path
        pattern = _glob_pattern(path[len(folder) :] if wildcard else "/**")
        system, root = uri.file_system(unquote(folder))
        inside = system.get_file_info(fs.FileSelector(root, recursive=True))
    for rest in sorted(info.path[len(root) :] for info in inside if info.is_file):
        if pattern.fullmatch(rest) and not any(map(is_hidden, rest.split("/"))):
            yield _listed(system, root + rest, uri.public(folder + rest), found=True)


def _glob_pattern(glob: str) -> re.Pattern[str]:
    stars = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*"}
    parts, position = [], 0
    for wildcard in _WILDCARD.finditer(glob):
        parts.append(re.escape(unquote(glob[position : wildcard.start()])))
        if wildcard[0] in stars:
            parts.append(stars[wildcard[0]])
        else:  # one character; `translate` ends its pattern with a two-character anchor
            parts.append("(?!/)" + fnmatch.translate(wildcard[0])[:-2])
        position = wildcard.end()
    parts.append(re.escape(unquote(glob[position:])))
    return re.compile("".join(parts), re.DOTALL)


def _listed(system: Any, path: str, name: str, found: bool) -> Listed:
    return Listed(File(name, partial(_opened, system, path), limited=False), name, found=found)


def _opened(system: Any, path: str) -> IO[bytes]:
    return io.BufferedReader(system.open_input_file(path), _BUFFER_BYTES)

"""A project's settings, from `.arduo.toml` or `pyproject.toml`, and the files that they select."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from arduo.options import CheckOptions, ReadOptions
from arduo.options.jobs import READERS
from arduo.readers import files
from arduo.readers.items import Inputs
from arduo.readers.paths import Listed, is_hidden, items_of
from arduo.readers.prose import PROSE_FORMATS
from arduo_api.errors import ArduoError, Reason, quoted

_OWN_FILE, _SHARED_FILE = ".arduo.toml", "pyproject.toml"
_LIST_KEYS = ("ignore", "known-words", "known-words-file", "exclude")
_NOT_DOCUMENTS = re.compile(
    r"node_modules|site-packages|.*\.egg-info|(?:CMakeLists|robots|requirements(?:[-_.](?:dev|docs?|tests?))?)\.txt"
)
"""What a folder may hold that is no writing of the project's: packages, and lists for programs."""


@dataclass(frozen=True)
class Project:
    """The settings, with the flags that win over them."""

    reader: str
    """Empty for the service's default."""
    ignored_rules: Sequence[str]
    known_words: Sequence[str]
    word_lists: Sequence[Path]
    """The files of known words, which are no documents."""
    exclusions: GitIgnoreSpec
    root: Path
    """The folder from which the exclusions count."""

    def excludes(self, path: Path, is_folder: bool = False) -> bool:
        whole = _absolute(path)
        base = self.root if whole.is_relative_to(self.root) else whole.anchor
        name = whole.relative_to(base).as_posix()
        if whole in self.word_lists:
            return True
        return name != "." and self.exclusions.match_file(f"{name}/" if is_folder else name)

    def read_documents(self, paths: Sequence[Path], options: ReadOptions) -> Inputs:
        """As `read_paths`, less what is excluded. A folder gives no tables."""
        inputs = Inputs(keep=options.keep)
        seen: set[Path] = set()
        for listed in _listing(paths, options, self, inputs.notes):
            whole = _absolute(Path(listed.name))
            if whole not in seen:
                seen.add(whole)
                inputs.items += items_of(listed, options, False, inputs)
        return inputs


def read_project(options: CheckOptions, paths: Sequence[Path]) -> Project:
    """The settings are looked for from the working folder up, and then from the inputs' folder."""
    if options.config and options.no_config:
        raise ArduoError(Reason.BAD_REQUEST, "give --config or --no-config, not both")
    for word in options.known_words:
        if word.endswith(".txt") and Path(word).is_file():
            raise ArduoError(Reason.BAD_REQUEST, f"{word} is a file; use --known-words-file")

    file, settings = _chosen_settings(options, paths)
    folder = _absolute(file).parent if file else Path.cwd()
    known = list(options.known_words or settings.get("known-words", ()))
    word_lists = [folder / name for name in settings.get("known-words-file", ())]
    if options.known_words_file:
        word_lists = list(map(Path, options.known_words_file))
    for path in word_lists:
        known += _words_in(path)
    patterns = options.exclude or settings.get("exclude", ())
    try:
        exclusions = GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise ArduoError(Reason.BAD_REQUEST, f"cannot use an exclusion: {error}") from None
    return Project(
        reader=options.reader or settings.get("reader", ""),
        ignored_rules=list(filter(None, options.ignore or settings.get("ignore", ()))),
        known_words=list(filter(None, known)),
        word_lists=list(map(_absolute, word_lists)),
        exclusions=exclusions,
        root=Path.cwd() if options.exclude else folder,
    )


def _listing(
    paths: Sequence[Path], options: ReadOptions, project: Project, notes: list[str]
) -> Iterator[Listed]:
    for path in paths:
        is_folder = path != files.STANDARD_INPUT and path.is_dir()
        if path != files.STANDARD_INPUT and path.exists() and project.excludes(path, is_folder):
            notes.append(f"{path} is excluded")
        elif is_folder:
            for found in _contents(path, project):
                if options.format or files.format_of(found) in PROSE_FORMATS:
                    yield Listed(found, str(found), found=True)
        else:
            yield Listed(path, str(path), alone=len(paths) == 1, may_be_empty=True)


def _contents(folder: Path, project: Project) -> Iterator[Path]:
    with files.reading(str(folder)):
        entries = sorted(path for path in folder.iterdir() if not is_hidden(path.name))
    for entry in entries:
        is_folder = entry.is_dir()
        if project.excludes(entry, is_folder) or _NOT_DOCUMENTS.fullmatch(entry.name):
            continue
        if not is_folder:
            yield entry
        elif not entry.is_symlink():
            yield from _contents(entry, project)


def _absolute(path: Path) -> Path:
    """With no link followed, so that a pattern matches the name that the user sees."""
    return Path(os.path.normpath(path.absolute()))


def _chosen_settings(
    options: CheckOptions, paths: Sequence[Path]
) -> tuple[Path | None, dict[str, Any]]:
    if options.config:
        file = Path(options.config)
        table = _table_in(file)
        if table is None:
            raise _bad_settings(file, "it has no [tool.arduo] table")
        return file, _checked(table, file)
    if not options.no_config:
        for file in _candidates(paths):
            table = _table_in(file) if file.is_file() else None
            if table is not None:
                return file, _checked(table, file)
    return None, {}


def _candidates(paths: Sequence[Path]) -> Iterator[Path]:
    starts = [Path.cwd()]
    if paths:
        starts.append(Path(os.path.commonpath([_absolute(path) for path in paths])))
    for start in starts:
        for folder in (start, *start.parents):
            yield folder / _OWN_FILE
            yield folder / _SHARED_FILE


def _table_in(file: Path) -> object:
    """None for a `pyproject.toml` that says nothing of Arduo."""
    try:
        content = tomllib.loads(files.read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise _bad_settings(file, f"it is no valid TOML ({error})") from None
    tools = content.get("tool")
    shared = tools.get("arduo") if isinstance(tools, dict) else None
    if file.name == _SHARED_FILE or (shared is not None and len(content) == 1):
        return shared
    return content


def _checked(table: object, file: Path) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise _bad_settings(file, "tool.arduo must be a table")
    settings: dict[str, Any] = {}
    for key, value in table.items():
        if key == "reader":
            settings[key] = str(value).upper()
            if settings[key] not in READERS:
                cause = f"reader is {quoted(value)}, not one of {', '.join(READERS)}"
                raise _bad_settings(file, cause)
        elif key in _LIST_KEYS:
            settings[key] = value if isinstance(value, list) else [value]
            if not all(isinstance(entry, str) for entry in settings[key]):
                raise _bad_settings(file, f"{key} must be a list of strings")
        else:
            cause = f"there is no key {quoted(key)}; there are: reader, {', '.join(_LIST_KEYS)}"
            raise _bad_settings(file, cause)
    return settings


def _bad_settings(file: Path, cause: str) -> ArduoError:
    return ArduoError(Reason.BAD_REQUEST, f"cannot use the settings in {file}: {cause}")


def _words_in(path: Path) -> list[str]:
    """One word or phrase on each line. A line that starts with # is a comment."""
    lines = (line.strip() for line in files.read_lines(path))
    return [line for line in lines if not line.startswith("#")]

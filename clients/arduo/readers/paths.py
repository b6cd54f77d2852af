"""Files, folders and standard input as items."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.conllu import read_conllu
from arduo.readers.files import File, format_of
from arduo.readers.items import Inputs, Item, storable, text_item
from arduo.readers.prose import PROSE_FORMATS, read_prose
from arduo.readers.rows import row_items, text_names
from arduo.readers.tables import TABLE_FORMATS, read_table
from arduo_api.errors import ArduoError, Reason, quoted

FORMATS = (*PROSE_FORMATS, "conllu", "lines", *TABLE_FORMATS)
_SKIPPED_SHOWN = 10


class Listed(NamedTuple):
    """A file to read."""

    file: Path | File
    name: str
    found: bool = False
    """It was not named, but found in a folder, so that it gets a row if it cannot be read."""
    alone: bool = False


def read_paths(paths: Sequence[Path], options: ReadOptions, targets: bool) -> Inputs:
    """Reads everything before any work starts, so that an unreadable input costs nothing."""
    inputs = Inputs(keep=options.keep)
    for path in paths:
        listed = [Listed(path, str(path), alone=len(paths) == 1)]
        if path != files.STANDARD_INPUT and path.is_dir():
            inside = (Listed(found, str(found), True) for found in contents(path))
            listed = readable(f"the folder {path}", inside, options, inputs.notes)
        inputs.items += (item for one in listed for item in items_of(one, options, targets, inputs))
    return inputs


def readable(
    where: str, found: Iterable[Listed], options: ReadOptions, notes: list[str]
) -> list[Listed]:
    """Those of a known format. A note names the others."""
    kept: list[Listed] = []
    skipped: list[Listed] = []
    for one in found:
        (kept if options.format or format_of(one.name) in FORMATS else skipped).append(one)
    if not kept:
        kinds = ", ".join(f".{kind}" for kind in FORMATS if kind != "lines")
        raise ArduoError(Reason.BAD_INPUT, f"{where} has no file of these kinds: {kinds}")
    if skipped:
        names = ", ".join(one.name for one in skipped[:_SKIPPED_SHOWN]) + ", …" * (
            len(skipped) > _SKIPPED_SHOWN
        )
        notes.append(f"{where}: skipped {len(skipped)} file(s) of other kinds: {names}")
    return kept


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))


def contents(folder: Path) -> list[Path]:
    """All files below it, in order, but for hidden ones and those under a link to a folder."""
    with files.reading(str(folder)):
        entries = sorted(path for path in folder.iterdir() if not is_hidden(path.name))
    return [
        path
        for entry in entries
        for path in (contents(entry) if entry.is_dir() and not entry.is_symlink() else [entry])
    ]


def items_of(listed: Listed, options: ReadOptions, targets: bool, inputs: Inputs) -> Iterator[Item]:
    """As they are read. What it learns of the file goes into `inputs`, but the items do not."""
    if options.format not in (None, *FORMATS):
        cause = f"the format {quoted(options.format)} is not one of {', '.join(FORMATS)}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    try:
        yield from _file_items(listed, options, targets, inputs)
    except ArduoError as error:
        if not listed.found:
            raise
        yield Item(storable(listed.name), error=error)


def _file_items(
    listed: Listed, options: ReadOptions, targets: bool, inputs: Inputs
) -> Iterator[Item]:
    if listed.found and isinstance(listed.file, Path) and not listed.file.is_file():
        raise files.unreadable(listed.name, "it is no regular file")
    file, kind = File.of(listed.file), options.format or format_of(listed.name)
    file = file._replace(name=storable(file.name))
    by_column = options.columns or options.text_column or options.word_column
    if not options.format and kind in ("", "txt"):
        kind = "tsv" if by_column else "txt"
    if kind not in FORMATS:
        cause = f"Arduo reads no .{kind} files; if it is one of {', '.join(FORMATS)}, say so with --format"
        raise files.unreadable(file.name, cause)

    name, prefix = storable(listed.name), "" if listed.alone else f"{file.name}:"
    items: Iterable[Item]
    if kind in TABLE_FORMATS:
        table = read_table(file, kind, text_names(options), options)
        items = row_items(inputs, table, options, targets, prefix)
    elif listed.alone and (options.keep or options.target_column or options.id_column):
        raise ArduoError(
            Reason.BAD_REQUEST, f"{file.name} is no table, so it has no columns to name"
        )
    elif kind == "conllu":
        documents = read_conllu(files.read_lines(file, options.encoding), file.name)
        items = (Item(document.id or name, sentences=document.sentences) for document in documents)
    elif kind == "lines":
        lines = enumerate(files.read_lines(file, options.encoding))
        items = (text_item(f"{prefix}{number}", line) for number, line in lines if line.strip())
    else:
        text = read_prose(file, kind, options.encoding)
        items = [text_item(name, text)] if text.strip() else []

    empty = True
    for item in items:
        empty = False
        yield item
    if empty and listed.alone:
        cause = "has a header but no rows" if kind in TABLE_FORMATS else "is empty"
        raise ArduoError(
            Reason.BAD_INPUT,
            f"{file.name} {'has no prose' if kind in PROSE_FORMATS[1:] else cause}",
        )
    if empty and kind not in TABLE_FORMATS:
        yield Item(name)

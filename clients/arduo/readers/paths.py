"""Files, folders and standard input as items."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.conllu import read_conllu
from arduo.readers.files import File, format_of
from arduo.readers.items import MARKUP_NAMES, Inputs, Item, storable, text_item, with_markup
from arduo.readers.prose import PROSE_FORMATS, looks_like_markup, read_document
from arduo.readers.rows import row_items, text_names
from arduo.readers.tables import TABLE_FORMATS, read_table
from arduo_api.errors import ArduoError, Reason, quoted

FORMATS = (*PROSE_FORMATS, "conllu", "lines", *TABLE_FORMATS)
_FOLDER_FORMATS = tuple(kind for kind in FORMATS if kind not in ("lines", "json"))
"""A .json file in a folder is mostly some program's settings."""
_SKIPPED_SHOWN = 10
_SAMPLED_CHARACTERS = 20_000


class Listed(NamedTuple):
    """A file to read."""

    file: Path | File
    name: str
    found: bool = False
    """It was not named, but found in a folder, so that it gets a row if it cannot be read."""
    alone: bool = False
    may_be_empty: bool = False
    """Even when it is alone, having no prose is no error."""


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
        if options.format or format_of(one.name) in _FOLDER_FORMATS:
            kept.append(one)
        else:
            skipped.append(one)
    if not kept:
        kinds = ", ".join(f".{kind}" for kind in _FOLDER_FORMATS)
        raise ArduoError(Reason.BAD_INPUT, f"{where} has no file of these kinds: {kinds}")
    if skipped:
        names = ", ".join(one.name for one in skipped[:_SKIPPED_SHOWN])
        if len(skipped) > _SKIPPED_SHOWN:
            names += ", …"
        notes.append(f"{where}: skipped {len(skipped)} file(s) of other kinds: {names}")
    return kept


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))


def contents(folder: Path) -> list[Path]:
    """All files below it, in order, but for hidden ones and those under a link to a folder."""
    with files.reading(str(folder)):
        entries = sorted(path for path in folder.iterdir() if not is_hidden(path.name))
    found = []
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink():
            found += contents(entry)
        else:
            found.append(entry)
    return found


def files_in(paths: Sequence[Path]) -> Iterator[Path]:
    """Those that are named, and those in folders that are of a kind that Arduo reads."""
    for path in paths:
        if path != files.STANDARD_INPUT and path.is_dir():
            yield from (found for found in contents(path) if format_of(found) in FORMATS)
        else:
            yield path


def items_of(listed: Listed, options: ReadOptions, targets: bool, inputs: Inputs) -> Iterator[Item]:
    """As they are read. What it learns of the file goes into `inputs`, but the items do not."""
    if options.format not in (None, *FORMATS):
        cause = f"the format {quoted(options.format)} is not one of {', '.join(FORMATS)}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    path = "" if listed.file == files.STANDARD_INPUT else storable(listed.name)
    try:
        for item in _file_items(listed, options, targets, inputs):
            item.path = path
            yield item
    except ArduoError as error:
        if not listed.found:
            raise
        yield Item(path, error=error, path=path)


def _file_items(
    listed: Listed, options: ReadOptions, targets: bool, inputs: Inputs
) -> Iterator[Item]:
    if listed.found and isinstance(listed.file, Path) and not listed.file.is_file():
        raise files.unreadable(listed.name, "it is no regular file")
    file = File.of(listed.file)
    file = file._replace(name=storable(file.name))
    kind = options.format or _kind(file, format_of(listed.name), options)
    name = storable(listed.name)
    prefix = "" if listed.alone else f"{file.name}:"

    items: Iterable[Item]
    if kind in TABLE_FORMATS:
        table = read_table(file, kind, text_names(options), options)
        items = row_items(inputs, table, options, targets, prefix)
    elif listed.alone and (options.keep or options.target_column or options.id_column):
        cause = f"{file.name} is no table, so it has no columns to name"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    elif kind == "conllu":
        documents = read_conllu(files.read_lines(file, options.encoding), file.name)
        items = (Item(document.id or name, sentences=document.sentences) for document in documents)
    elif kind == "lines":
        inputs.places.update(("line", "column"))
        items = with_markup(_lines(file, options, prefix), options.markup, inputs, file.name)
    else:
        items = _document(file, name, kind, options, inputs)

    empty = True
    for item in items:
        empty = False
        yield item
    if empty and listed.alone and not listed.may_be_empty:
        raise ArduoError(Reason.BAD_INPUT, f"{file.name} {_lack(kind)}")
    if empty and kind not in TABLE_FORMATS:
        yield Item(name)


def _kind(file: File, extension: str, options: ReadOptions) -> str:
    """The format of a file for which none was named."""
    names_columns = options.columns or options.text_column or options.word_column
    if extension in ("", "txt"):
        return "tsv" if names_columns else options.markup or "txt"
    if extension not in FORMATS:
        if names_columns and _is_text(file, options.encoding):  # such as EyeLink's .xls
            return "tsv"
        remedy = f"if it is one of {', '.join(FORMATS)}, say so with --format"
        raise files.unreadable(file.name, f"Arduo reads no .{extension} files; {remedy}")
    return extension


def _is_text(file: File, encoding: str) -> bool:
    try:
        next(files.decoded(file._replace(limited=False), encoding), "")
    except ArduoError:
        return False
    return True


def _lack(kind: str) -> str:
    if kind in TABLE_FORMATS:
        return "has a header but no rows"
    return "is empty" if kind in ("txt", "lines", "conllu") else "has no prose"


def _lines(file: File, options: ReadOptions, prefix: str) -> Iterator[Item]:
    for number, line in enumerate(files.read_lines(file, options.encoding)):
        if line.strip():
            item = text_item(f"{prefix}{number}", line)
            item.line = number + 1
            yield item


def _document(file: File, name: str, kind: str, options: ReadOptions, inputs: Inputs) -> list[Item]:
    """One item, or none if it has no prose."""
    prose = read_document(file, kind, options.encoding, options.whole_page, options.lang or "en")
    inputs.notes += prose.notes
    inputs.has_documents = True
    if not prose.text.strip():
        return []
    item = text_item(name, prose.text)
    if not item.error:
        item.prose = prose
        inputs.places.update(item.locate([]))
    if kind == "txt" and (markup := looks_like_markup(item.text[:_SAMPLED_CHARACTERS])):
        inputs.notes.append(
            f"{file.name} looks like {MARKUP_NAMES[markup]}, and its marks count as words; "
            f"--format {markup} reads its prose alone"
        )
    return [item]

"""Files, folders and standard input as items."""

from collections.abc import Sequence
from pathlib import Path

from arduo.readers import files
from arduo.readers.conllu import read_conllu
from arduo.readers.items import Inputs, Item, ReadOptions, storable, text_item
from arduo.readers.rows import add_rows, text_names
from arduo.readers.tables import TABLE_FORMATS, read_table
from arduo_api.errors import ArduoError, Reason, quoted

FORMATS = ("txt", "conllu", *TABLE_FORMATS)
_ALIASES = {"text": "txt", "tab": "tsv", "ndjson": "jsonl"}


def read_paths(paths: Sequence[Path], options: ReadOptions, targets: bool) -> Inputs:
    """Reads everything before any work starts, so that an unreadable input costs nothing.

    A file that was named and cannot be read is an error. One in a folder gets a row with its error.
    """
    if options.format not in (None, *FORMATS):
        cause = f"the format {quoted(options.format)} is not one of {', '.join(FORMATS)}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    inputs = Inputs(keep=options.keep)
    for path in paths:
        if path != files.STANDARD_INPUT and path.is_dir():
            _add_folder(inputs, path, options, targets)
        else:
            _add_file(inputs, path, options, targets, alone=len(paths) == 1)
    return inputs


def format_of(path: Path) -> str:
    name = path.name.lower()
    for suffix in files.COMPRESSIONS:
        name = name.removesuffix(suffix)
    suffix = Path(name).suffix[1:]
    return _ALIASES.get(suffix, suffix)


def _add_folder(inputs: Inputs, folder: Path, options: ReadOptions, targets: bool) -> None:
    readable: list[Path] = []
    skipped: list[Path] = []
    for path in _contents(folder):
        (readable if options.format or format_of(path) in FORMATS else skipped).append(path)
    if not readable:
        kinds = ", ".join(f".{kind}" for kind in FORMATS)
        raise ArduoError(
            Reason.BAD_INPUT, f"the folder {folder} has no file of these kinds: {kinds}"
        )
    if skipped:
        examples = ", ".join(map(str, skipped[:3]))
        inputs.notes.append(
            f"{folder}: skipped {len(skipped)} file(s) of other kinds, such as {examples}"
        )
    for path in readable:
        try:
            _add_file(inputs, path, options, targets, alone=False)
        except ArduoError as error:
            inputs.items.append(Item(storable(str(path)), error=error))


def _contents(folder: Path) -> list[Path]:
    """All files below it, in order, but for hidden ones and those under a link to a folder."""
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    except OSError as error:
        raise files.unreadable(str(folder), error.strerror) from None
    return [
        path
        for entry in entries
        for path in (_contents(entry) if entry.is_dir() and not entry.is_symlink() else [entry])
    ]


def _add_file(inputs: Inputs, path: Path, options: ReadOptions, targets: bool, alone: bool) -> None:
    name = storable(files.name_of(path))
    kind = options.format or format_of(path)
    by_column = options.columns or options.text_column or options.word_column
    if not options.format and kind in ("", "txt"):
        kind = "tsv" if by_column else "txt"
    if kind not in FORMATS:
        cause = f"Arduo reads no .{kind} files; if it is one of {', '.join(FORMATS)}, say so with --format"
        raise files.unreadable(name, cause if path.exists() else "No such file or directory")

    count = len(inputs.items)
    if kind in TABLE_FORMATS:
        table = read_table(path, kind, text_names(options), options)
        add_rows(inputs, table, options, targets, "" if alone else f"{name}:")
        if len(inputs.items) == count and alone:
            raise ArduoError(Reason.BAD_INPUT, f"{name} has a header but no rows")
        return
    if alone and (options.keep or options.target_column or options.id_column):
        raise ArduoError(Reason.BAD_REQUEST, f"{name} is no table, so it has no columns to name")
    text = files.read_text(path, options.encoding)
    item_id = "-" if path == files.STANDARD_INPUT else name
    if kind == "conllu":
        for document in read_conllu(files.lines_of(text), name):
            inputs.items.append(Item(document.id or item_id, sentences=document.sentences))
    elif text.strip():
        inputs.items.append(text_item(item_id, text))
    if len(inputs.items) == count:
        if alone:
            raise ArduoError(Reason.BAD_INPUT, f"{name} is empty")
        inputs.items.append(Item(item_id))

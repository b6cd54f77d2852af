"""Excel workbooks, with each cell as Excel shows it."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import IO, Any

from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.files import File
from arduo.readers.tables.grid import NumberedRow, grid_table, head_of, header_place
from arduo.readers.tables.table import Table, Uncomputed, folded
from arduo_api.errors import quoted

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
"""How a workbook stores a character that XML cannot hold, such as a carriage return."""


def read_workbook(file: File, wanted: Sequence[str], options: ReadOptions, usual: str) -> Table:
    """The sheet that `options` name, or else the `usual` one, or else the one that fits."""
    import openpyxl

    content = files.seekable(file)
    _check_size(file.name, content)
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions

    @cache
    def book(results: bool) -> Any:
        """openpyxl gives either formulas or their stored results."""
        return openpyxl.load_workbook(content, read_only=True, data_only=results)

    def rows(title: str) -> Iterator[NumberedRow]:
        with files.reading(file.name, "xlsx"):
            yield from _rows(lambda results: book(results)[title])

    titles = [sheet.title for sheet in book(False).worksheets]
    named = [title for title in titles if folded(title) == folded(options.sheet or usual)]
    if options.sheet and not named:
        present = ", ".join(map(quoted, titles))
        raise files.unreadable(
            file.name, f"it has no sheet {quoted(options.sheet)}, only {present}"
        )
    heads = {title: head_of(rows(title)) for title in named or titles}
    filled = [title for title, head in heads.items() if head]
    fitting = [t for t in filled if options.columns or header_place(heads[t], wanted) is not None]
    if len(fitting) > 1:
        cause = f"the sheets {', '.join(map(quoted, fitting))} all hold texts; choose with --sheet"
        raise files.unreadable(file.name, cause)
    chosen = (fitting or filled or titles)[0]
    return grid_table(file.name, heads[chosen], lambda _: rows(chosen), wanted, options.columns)


def _check_size(name: str, content: IO[bytes]) -> None:
    """A sheet's rows stream, and its XML is many times their size. Other parts are read whole."""
    size = 0
    for part in zipfile.ZipFile(content).infolist():
        is_sheet = part.filename.startswith("xl/worksheets/")
        size += part.file_size // 4 if is_sheet else part.file_size
    if size > files.MAX_FILE_BYTES:
        raise files.too_large(name)


def _rows(sheet: Callable[[bool], Any]) -> Iterator[NumberedRow]:
    """The formulas' results take a second pass, which starts only if a formula turns up."""
    results: Iterator[Any] | None = None
    for line, cells in enumerate(_cells(sheet(False)), 1):
        if results is None and any(cell.data_type == "f" for cell in cells):
            results = islice(_cells(sheet(True)), line - 1, None)
        computed = cells if results is None else next(results)
        yield line, list(map(_value, cells, computed))


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # the size that a file states is often wrong
    yield from sheet.iter_rows()


def _value(written: Any, computed: Any) -> Any:
    value = computed.value
    if value is None:
        # A formula whose result is an empty string has the type "str".
        if written.data_type == "f" and computed.data_type != "str":
            return Uncomputed(getattr(written.value, "text", written.value))
        return None
    if computed.data_type == "e":
        return Uncomputed(value)
    if isinstance(value, str) and "_x" in value:
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value

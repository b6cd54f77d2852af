"""Tables of every format, as column names and rows."""

import json
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, chain, islice
from typing import IO, Any, NamedTuple, Self

from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.delimited import records
from arduo.readers.files import File
from arduo.report.formulas import restored
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import batched

SEPARATORS = {"tsv": "\t,;|", "csv": ",;\t|"}
TABLE_FORMATS = (*SEPARATORS, "xlsx", "jsonl", "parquet")
_TITLE_ROWS = 30
_HEAD_CHARACTERS = 1 << 20

Numbered = tuple[int, Sequence[Any]]


class Row(NamedTuple):
    cells: Sequence[Any]
    """One for each column."""
    error: ArduoError | None = None


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Iterable[Row]
    title_rows: int = 0

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that one has, in any letter case."""
        for name in names:
            found = [n for n, column in enumerate(self.columns) if column == name]
            found = found or [
                n for n, column in enumerate(self.columns) if _key(column) == _key(name)
            ]
            if len(found) > 1:
                raise files.unreadable(self.name, f"{len(found)} columns are named {quoted(name)}")
            if found:
                return found[0]
        return None

    def require(self, *names: str, remedy: str = "") -> int:
        if (found := self.find(*names)) is None:
            wanted = " or ".join(map(quoted, names))
            present = ", ".join(quoted(column, 25) for column in self.columns[:12])
            message = f"{self.name} has no column {wanted}, only {present}{remedy}"
            raise ArduoError(Reason.BAD_INPUT, message)
        return found


def read_table(
    file: File, kind: str, wanted: Sequence[str], options: ReadOptions, usual_sheet: str = ""
) -> Table:
    """The header is the first row with one of the `wanted` names, unless `columns` stand for it.

    Rows are read as they are asked for.
    """
    if kind in SEPARATORS:
        lines = files.read_lines(file, options.encoding)
        return _delimited(file.name, lines, SEPARATORS[kind], wanted, options.columns)
    if kind == "jsonl":
        return _json_lines(file, options.encoding)
    with files.reading(file.name, kind):
        if kind == "xlsx":
            return _workbook(file.name, files.seekable(file), wanted, options, usual_sheet)
        return _parquet(file)


def _key(name: object) -> str:
    return str(name).strip().casefold()


def _filled(cells: Iterable[Any]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in cells)


def _head(rows: Iterable[Numbered]) -> list[Numbered]:
    return list(islice((row for row in rows if _filled(row[1])), _TITLE_ROWS))


def _header_place(head: Sequence[Numbered], wanted: Sequence[str]) -> int | None:
    """Rows above a header are a title only if they are narrower: data is never passed over."""
    keys = set(map(_key, wanted))
    for place, (_, cells) in enumerate(head):
        names = set(map(_key, cells))
        narrower = all(_filled(above) < max(2, _filled(cells)) for _, above in head[:place])
        if keys & names and (narrower or "id" in names):
            return place
    return None


def _grid(
    name: str,
    head: Sequence[Numbered],
    rows: Callable[[int], Iterable[Numbered]],
    wanted: Sequence[str],
    columns: Sequence[str] | None,
) -> Table:
    """`rows` gives all rows, the head included, once it is told the table's width."""
    if not head:
        raise ArduoError(Reason.BAD_INPUT, f"{name} is empty")
    place = _header_place(head, wanted)
    if columns:
        # A header that is there after all is not data.
        repeated = list(map(_key, head[0][1])) == list(map(_key, columns))
        names, after, place = list(columns), head[0][0] if repeated else 0, 0
    else:
        after, cells = head[place or 0]
        names = ["" if cell is None else str(cell).strip() for cell in cells]

    def body() -> Iterator[Row]:
        for line, cells in rows(len(names)):
            if line <= after or not _filled(cells):
                continue
            error = None
            if _filled(cells[len(names) :]):
                cause = f"{len(cells)} cells under {len(names)} columns; is a separator unquoted?"
                error = ArduoError(Reason.BAD_ROW, f"{name}, line {line}: {cause}")
            yield Row([*cells[: len(names)], *[None] * (len(names) - len(cells))], error)

    return Table(name, names, body(), place or 0)


def _delimited(
    name: str,
    lines: Iterator[str],
    separators: str,
    wanted: Sequence[str],
    columns: Sequence[str] | None,
) -> Table:
    first = next(groups := batched(lines, _HEAD_CHARACTERS, lambda line: 1 + len(line)))
    start, lines = (
        [line[:_HEAD_CHARACTERS] for line in first],
        chain(first, chain.from_iterable(groups)),
    )
    heads = {separator: _head(records(start, separator)) for separator in separators}

    def fit(separator: str) -> tuple[bool, int]:
        if not (head := heads[separator]):
            return False, 0
        if columns:
            return len(head[0][1]) == len(columns), 0
        place = _header_place(head, wanted)
        return place is not None, len(head[place or 0][1])

    separator = max(separators, key=fit)
    lone = len(columns) == 1 if columns else fit(separator) == (True, 1)

    def rows(width: int) -> Iterator[Numbered]:
        for line, cells in records(lines, separator, width):
            # A table of one column has nothing to separate, so its commas are text.
            yield line, [separator.join(cells)] if lone and len(cells) > 1 else cells

    table = _grid(name, heads[separator], rows, wanted, columns)
    if table.columns[0] == "id" and "error" in table.columns:  # Arduo wrote it
        table.rows = (Row([c and restored(c) for c in row.cells], row.error) for row in table.rows)
    return table


def _workbook(
    name: str, content: IO[bytes], wanted: Sequence[str], options: ReadOptions, usual_sheet: str
) -> Table:
    import openpyxl

    # A sheet's rows stream, and its XML is many times their size. The other parts are read whole.
    parts = zipfile.ZipFile(content).infolist()
    sizes = (p.file_size // (4 if p.filename.startswith("xl/worksheets/") else 1) for p in parts)
    if sum(sizes) > files.MAX_FILE_BYTES:
        raise files.too_large(name)

    def rows(sheet: Any) -> Iterator[Numbered]:
        sheet.reset_dimensions()  # the size that a file states is often wrong
        with files.reading(name, "xlsx"):
            for line, cells in enumerate(sheet.iter_rows(values_only=True), 1):
                yield (
                    line,
                    [int(c) if isinstance(c, float) and c.is_integer() else c for c in cells],
                )

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
    sheets = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
    named = [sheet for sheet in sheets if _key(sheet.title) == _key(options.sheet or usual_sheet)]
    if options.sheet and not named:
        titles = ", ".join(quoted(sheet.title) for sheet in sheets)
        raise files.unreadable(name, f"it has no sheet {quoted(options.sheet)}, only {titles}")
    heads = [(sheet, head) for sheet in named or sheets if (head := _head(rows(sheet)))]
    fitting = [p for p in heads if options.columns or _header_place(p[1], wanted) is not None]
    if len(fitting) > 1:
        titles = ", ".join(quoted(sheet.title) for sheet, _ in fitting)
        raise files.unreadable(name, f"the sheets {titles} all hold texts; choose with --sheet")
    sheet, head = next(chain(fitting, heads), (None, []))
    return _grid(name, head, lambda _: rows(sheet), wanted, options.columns)


class _AsTyped(float):
    """A JSON number that keeps its spelling, so that the id 1e3 does not become 1000.0."""

    _spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number._spelling = spelling
        return number

    def __str__(self) -> str:
        return self._spelling


def _json_lines(file: File, encoding: str) -> Table:
    decoder = json.JSONDecoder(parse_float=_AsTyped, strict=False)

    def objects() -> Iterator[dict[str, Any] | ArduoError]:
        for line, content in enumerate(files.read_lines(file, encoding), 1):
            if content.strip():
                try:
                    found = decoder.decode(content.rstrip().removesuffix(","))
                    if not isinstance(found, dict):
                        raise ValueError("it is another kind of value")
                    yield {key.strip(): value for key, value in found.items()}
                except (ValueError, RecursionError) as error:
                    cause = f"not a JSON object ({getattr(error, 'msg', error)})"
                    cause += "; each line needs one, with no array around them" * (
                        "[" in content[:1]
                    )
                    yield ArduoError(Reason.BAD_ROW, f"{file.name}, line {line}: {cause}")

    # Any line may bring a new key, so a first pass finds the columns.
    columns = list({key: None for found in objects() if isinstance(found, dict) for key in found})
    if not columns:
        cause = next(
            (str(o) for o in objects() if isinstance(o, ArduoError)), f"{file.name} is empty"
        )
        raise ArduoError(Reason.BAD_INPUT, cause)
    rows = (
        Row(_Lazy(found.get, columns))
        if isinstance(found, dict)
        else Row([None] * len(columns), found)
        for found in objects()
    )
    return Table(file.name, columns, rows)


class _Lazy(Sequence[Any]):
    """A row that costs nothing for the cells that nobody reads."""

    def __init__(self, cell: Callable[[Any], Any], keys: Sequence[Any]) -> None:
        self._cell, self._keys = cell, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        return self._cell(self._keys[index])


def _parquet(file: File) -> Table:
    from pyarrow.parquet import ParquetFile

    opened = ParquetFile(files.seekable(file), buffer_size=1 << 20, pre_buffer=False)
    places = range(len(names := opened.schema_arrow.names))

    def rows_of(batch: Any) -> Iterator[Row]:
        column = cache(lambda place: batch.column(place).to_pylist())

        def cell(row: int, place: int) -> Any:
            with files.reading(file.name, "parquet"):
                return column(place)[row]

        return (Row(_Lazy(partial(cell, row), places)) for row in range(len(batch)))

    def batches() -> Iterator[Any]:
        with files.reading(file.name, "parquet"):
            yield from opened.iter_batches(256, use_threads=False)

    sizes = accumulate(batch.nbytes for batch in batches()) if file.limited else ()
    if any(size > files.MAX_FILE_BYTES for size in sizes):
        raise files.too_large(file.name)
    return Table(file.name, names, chain.from_iterable(map(rows_of, batches())))

"""TSV and CSV files, whatever their separator."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.files import File
from arduo.readers.tables.grid import NumberedRow, grid_table, head_of, header_place
from arduo.readers.tables.records import RecordReader
from arduo.readers.tables.table import CODE_FENCE, Row, Table
from arduo.report.formulas import restored
from arduo_api.limits import batched

SEPARATORS = {"tsv": "\t,;|", "csv": ",;\t|"}
"""By format, the likeliest first."""
_HEAD_CHARACTERS = 1 << 20
_LINES_SHOWN = 10


def read_delimited(file: File, kind: str, wanted: Sequence[str], options: ReadOptions) -> Table:
    groups = batched(files.lines_with_ends(file, options.encoding), _HEAD_CHARACTERS, len)
    first = next(groups, [])
    start = [line[:_HEAD_CHARACTERS] for line in first]
    heads = {own: head_of(RecordReader(start, own)) for own in SEPARATORS[kind]}
    separator = max(heads, key=lambda own: _fit(heads[own], wanted, options.columns))
    notes: list[str] = []

    def rows(width: int) -> Iterator[NumberedRow]:
        lines: Iterable[str] = chain(first, chain.from_iterable(groups))
        if CODE_FENCE.fullmatch(first[0]):
            lines = ("\n" if CODE_FENCE.fullmatch(line) else line for line in lines)
        reader = RecordReader(lines, separator, width, _is_spaced(heads[separator], wanted))
        yield from reader
        if reader.stray_quotes:
            notes.append(
                f"{file.name}, line {_some(reader.stray_quotes)}: a quote mark is left open, and "
                "the next lines are rows by themselves; so it was read as text, and they as rows"
            )
        if width == 1 and reader.long_cells:
            notes.append(
                f"{file.name}, line {_some(reader.long_cells)}: a quoted cell runs over several "
                "lines, and is one row; --format lines reads each line by itself"
            )

    table = grid_table(file.name, heads[separator], rows, wanted, options.columns)
    table.notes = notes
    if table.columns[0] == "id" and "error" in table.columns:  # Arduo wrote it
        table.rows = map(_without_apostrophes, table.rows)
    return table


def _fit(
    head: Sequence[NumberedRow], wanted: Sequence[str], columns: Sequence[str]
) -> tuple[bool, int]:
    """Ranks a separator: whether it gives the header that is looked for, then how many columns."""
    if not head:
        return False, 0
    if columns:
        return len(head[0][1]) == len(columns), 0
    place = header_place(head, wanted)
    return place is not None, len(head[place or 0][1])


def _is_spaced(head: Sequence[NumberedRow], wanted: Sequence[str]) -> bool:
    """Whether the header is typed as `id, text, label`."""
    place = header_place(head, wanted)
    names = [] if place is None else head[place][1]
    return len(names) > 1 and all(name.startswith(" ") for name in names[1:])


def _some(lines: Sequence[int]) -> str:
    shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
    return f"{shown} and {len(lines) - _LINES_SHOWN:,} more" if len(lines) > _LINES_SHOWN else shown


def _without_apostrophes(row: Row) -> Row:
    return Row([None if cell is None else restored(cell) for cell in row.cells], row.error)

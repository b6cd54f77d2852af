"""GECO's own files: a row for each reader and word, and the material that gives the sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from arduo.options import ReadOptions
from arduo.readers.files import File, format_of
from arduo.readers.labels import numbers
from arduo.readers.tables import TABLE_FORMATS, Row, Table, read_table
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import batched

WORD, SENTENCE = "word", "sentence_id"
_MEASURES = {
    "FXC": ["WORD_FIXATION_COUNT"],
    "FPD": ["WORD_GAZE_DURATION"],
    "TFD": ["WORD_TOTAL_READING_TIME"],
    "TRD": ["WORD_GO_PAST_TIME", "WORD_SELECTIVE_GO_PAST_TIME"],
}
_CHUNK_ROWS = 50_000


def word_means(
    paths: Sequence[Path], material: Path, labels: Sequence[str], options: ReadOptions
) -> tuple[Table, list[str]]:
    """One word a row, with each measure's mean over its readers, and notes. A skipped word counts as 0."""
    for label in labels:
        if label.upper() not in _MEASURES:
            cause = f"GECO's labels are {', '.join(_MEASURES)}, not {quoted(label)}"
            raise ArduoError(Reason.BAD_LABELS, cause)
    source = _table(material, "SENTENCE_ID", ReadOptions(encoding=options.encoding), "ALL")
    sentences = defaultdict(list)
    for word, sentence in _cells(source, ["WORD_ID", "SENTENCE_ID"]):
        sentences[sentence].append(word)

    spellings: dict[str, str] = {}
    sums: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(1 + len(labels)))
    columns = [column for label in labels for column in _MEASURES[label.upper()]]
    for path in paths:
        rows = _cells(
            _table(path, "WORD_ID", options, "DATA"), ["PP_NR", "WORD_ID", "WORD", *columns]
        )
        for chunk in batched(rows, _CHUNK_ROWS, lambda _: 1):
            readers, words, written, *cells = zip(*chunk, strict=True)
            ids = list(map("/".join, zip(readers, words, strict=True)))
            read = {
                c: np.nan_to_num(numbers(c, own, ids))
                for c, own in zip(columns, cells, strict=True)
            }
            measures = [_measure([read[c] for c in _MEASURES[label.upper()]]) for label in labels]
            for word, values in zip(
                words, np.column_stack([np.ones(len(ids)), *measures]), strict=True
            ):
                sums[word] += values
            spellings |= dict(zip(words, written, strict=True))

    whole = {name: words for name, words in sentences.items() if all(w in sums for w in words)}
    means = [
        Row([word, name, spellings[word], *(sums[word][1:] / sums[word][0]).tolist()])
        for name, words in whole.items()
        for word in words
    ]
    notes = []
    if unread := len(sentences) - len(whole):
        notes.append(
            f"left out {unread:,} sentence(s) of {source.name} with a word that nobody read"
        )
    if stray := len(sums.keys() - {word for words in sentences.values() for word in words}):
        notes.append(f"left out {stray:,} word(s) that {source.name} lacks")
    return Table("GECO", ["id", SENTENCE, WORD, *labels], means), notes


def _measure(columns: Sequence[np.ndarray]) -> np.ndarray:
    return columns[0] if len(columns) == 1 else np.maximum(columns[0] - columns[1], 0)


def _table(path: Path, header: str, options: ReadOptions, sheet: str) -> Table:
    if (kind := options.format or format_of(path)) not in TABLE_FORMATS:
        raise ArduoError(Reason.BAD_INPUT, f"{path} is none of {', '.join(TABLE_FORMATS)}")
    return read_table(File.of(path), kind, [header], options, sheet)


def _cells(table: Table, names: Sequence[str]) -> Iterator[list[str]]:
    places = [table.require(name) for name in names]
    for cells, error in table.rows:
        if error:
            raise error
        yield ["" if cells[place] is None else str(cells[place]).strip() for place in places]

"""Writes the table of words, a step at a time."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from arduo_api.arrays import Indices, Numbers
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.tensors import to_tensor
from arduo_api.v1 import profile_pb2
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.regression.features.surprisal import PassageReader
from arduo_services.regression.inputs.passages import Passage
from arduo_services.regression.words.columns import LAGGED, OF_TRAINING, OWN, Measures, available
from arduo_services.regression.words.regions import Regions
from arduo_services.regression.words.stretches import Stretch

_NO_REGION = -1


class WordTable:
    """Serves one request. It must be given each step in order, since lags run on across them."""

    def __init__(
        self, language: str, has: Collection[str], lags: int, reader: PassageReader | None
    ) -> None:
        """`has` holds the needs of columns that are met."""
        self._language, self._lags, self._reader = language, lags, reader
        self._own, self._of_training = available(OWN, has), available(OF_TRAINING, has)
        self._lagged = [n for n, column in enumerate(self._own) if column.name in LAGGED]
        self._passage: Passage | None = None
        self._position = 0
        """Of the last word so far, in that passage."""
        self._last_words = np.full((lags, len(self._lagged)), np.nan)

    def columns(self) -> list[profile_pb2.Feature]:
        lagged = [
            column._replace(
                name=f"{column.name}_lag{lag}", meaning=f"`{column.name}` {lag} word(s) earlier"
            )
            for lag in range(1, self._lags + 1)
            for column in (self._own[place] for place in self._lagged)
        ]
        return [
            profile_pb2.Feature(name=c.name, meaning=c.meaning, scale=c.scale, needs=c.needs)
            for c in (*self._own, *lagged, *self._of_training)
        ]

    def responses(self, stretches: Sequence[Stretch]) -> Iterator[pb.ProfileWordsResponse]:
        regions = Regions(stretches, self._language)
        measures = Measures(regions, self._positions(regions), self._reader)
        errors = measures.surprisal.errors | regions.errors
        own = np.column_stack([column.compute(measures) for column in self._own]).astype(np.float64)
        own[list(errors)] = np.nan
        lagged = self._earlier(own[:, self._lagged], measures.positions_in_passage)
        values = np.column_stack([own, *lagged, *(c.compute(measures) for c in self._of_training)])
        values[list(errors)] = np.nan
        values = np.vstack([values, np.full(values.shape[1], np.nan)])  # the last is `_NO_REGION`

        rows = _rows(measures, errors)
        for group in batched(rows, PIECE_BYTES, lambda row: row[0].ByteSize() + values[0].nbytes):
            yield pb.ProfileWordsResponse(
                words=[word for word, _ in group],
                values=to_tensor(values[[region for _, region in group]]),
                finished_inputs=group[-1][0].input,
            )

    def _positions(self, regions: Regions) -> Indices:
        found: list[int] = []
        sizes = regions.by_stretch.sizes().tolist()
        for stretch, size in zip(regions.stretches, sizes, strict=True):
            if stretch.context.passage is not self._passage:
                self._passage, self._position = stretch.context.passage, 0
            found += range(self._position + 1, self._position + size + 1)
            self._position += size
        return np.array(found, np.int64)

    def _earlier(self, values: Numbers, positions: Indices) -> list[Numbers]:
        """For each lag, the values so many words earlier in the passage."""
        lags, count = self._lags, len(values)
        running = np.vstack([self._last_words, values])
        self._last_words = running[count:]
        return [
            np.where((positions > lag)[:, None], running[lags - lag : lags - lag + count], np.nan)
            for lag in range(1, lags + 1)
        ]


def _rows(measures: Measures, errors: dict[int, ItemError]) -> Iterator[tuple[pb.WordProfile, int]]:
    """Each row that was asked for, and its region."""
    regions = measures.regions
    described = _descriptions(measures)
    spans = regions.spans.tolist()
    for stretch, own in zip(
        regions.stretches, regions.by_stretch.split(list(range(regions.count))), strict=True
    ):
        by_start = {spans[region][0]: region for region in own}
        for asked in own if stretch.asked is None else stretch.asked:
            if isinstance(asked, int):
                region = asked
            elif asked.span:
                region = by_start[asked.span[0]]
            else:
                row = pb.WordProfile(input=stretch.input, word=asked.word, error=asked.error)
                yield row, _NO_REGION
                continue
            row = described.get(region) or pb.WordProfile()
            if region in errors:
                row = pb.WordProfile(error=errors[region])
            row.input, row.word = stretch.input, regions.written[region]
            row.span.start, row.span.end = stretch.outward(spans[region])
            yield row, region


def _descriptions(measures: Measures) -> dict[int, pb.WordProfile]:
    """By parsed region: a row with its sentence, lemma and tags."""
    regions, dependencies = measures.regions, measures.dependencies
    trees = regions.batch.trees
    tags = [
        column.changed(lambda tag: "" if tag == "_" else tag).at(dependencies.heads).tolist()
        for column in (trees.upos, trees.xpos, trees.feats, trees.deprels)
    ]
    found = {}
    for region, sentence, lemma, upos, xpos, feats, deprel in zip(
        regions.parsed.tolist(),
        regions.sentences.tolist(),
        dependencies.lemmas(),
        *tags,
        strict=True,
    ):
        found[region] = pb.WordProfile(
            sentence_index=regions.units[sentence].sentence_index,
            lemma=lemma,
            upos=upos,
            xpos=xpos,
            feats=feats,
            deprel=deprel if upos else "",
        )
    for region in measures.literals.tolist():
        row = found[region]
        if row.upos:
            row.lemma, row.upos, row.xpos, row.feats = regions.written[region], "X", "", ""
    return found

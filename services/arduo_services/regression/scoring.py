"""Scores a stream of units, in steps, and writes the rows of each level."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import filled
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_SENTENCE, LEVEL_WORD, ItemError
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.inference.batching import overlapped
from arduo_services.lexicon.english import looks_foreign
from arduo_services.regression.evidence import Evidence, Rows, Upstream
from arduo_services.regression.predictor import Label, Predictor, predict_all
from arduo_services.regression.reading import Mention, Reading
from arduo_services.regression.totals import Totals
from arduo_services.regression.units import EndUnit, SentenceUnit, TargetUnit, Unit

_STEP_CHARACTERS = 25_000
_NEVER_HARD = frozenset({"PROPN", "NUM"})
_NO_WORDS = ArduoError(Reason.NO_WORDS, "the sentence has no letter or digit").item()


class _Scored(NamedTuple):
    """The scores of one sentence, and of its words or of one target."""

    sentence: Rows
    words: Rows
    hard: list[bool | None]
    out_of_domain: bool


class Scorer:
    """Serves one request."""

    def __init__(
        self,
        upstream: Upstream,
        predictors: Sequence[Predictor],
        levels: Collection[int],
        call: Call,
    ) -> None:
        self._upstream, self._levels, self._call = upstream, levels, call
        self._language = predictors[0].language
        self._of_words = [p for p in predictors if p.level == "word"]
        self._of_sentences = [p for p in predictors if p.level == "sentence"]
        self._word_labels = [label for p in self._of_words for label in p.labels]
        self._sentence_labels = [label for p in self._of_sentences for label in p.labels]
        self._of_passages = [p for p in predictors if p.level == "document"]
        self._totals = Totals(self._word_labels, self._sentence_labels)
        self._passage: list[Sentence] = []

    def responses(self, units: Iterable[Unit]) -> Iterator[pb.ScoreResponse]:
        finished = 0
        for step in overlapped(self._step, filled(units, _STEP_CHARACTERS, _cost)):
            response, passages = pb.ScoreResponse(), []
            for unit, reading, scored in step:
                if isinstance(unit, SentenceUnit):
                    self._write_sentence(response, unit, reading, scored)
                elif isinstance(unit, TargetUnit):
                    row = response.words.add()
                    row.CopyFrom(unit.row)
                    self._write_words([row], scored)
                else:
                    self._write_end(response, unit)
                    passages.append(self._passage)
                    finished, response.finished_offset, self._passage = unit.input + 1, 0, []
            self._write_passages(response.documents, passages)
            response.finished_inputs = finished
            yield response

    def _step(self, units: Sequence[Unit]) -> list[tuple[Unit, Reading | None, _Scored]]:
        """Computes only what the levels asked for need."""
        self._call.check()
        whole = LEVEL_DOCUMENT in self._levels
        by_sentence = whole or LEVEL_SENTENCE in self._levels
        sentences: list[Reading] = []
        mentions: list[Mention] = []
        parts = []
        for unit in units:
            reading, before = None, (len(sentences), len(mentions))
            if isinstance(unit, TargetUnit) and unit.mention:
                reading = unit.mention.reading
                mentions.append(unit.mention)
            elif isinstance(unit, SentenceUnit) and not unit.sentence.HasField("error"):
                by_word = whole or (LEVEL_WORD in self._levels and not unit.targeted)
                reading = Reading(unit.sentence) if by_word or by_sentence else None
                if reading and reading.worded:
                    sentences += [reading] if by_sentence else []
                    mentions += reading.mentions() if by_word and self._of_words else []
            parts.append(
                (unit, reading, slice(before[0], len(sentences)), slice(before[1], len(mentions)))
            )

        evidence = Evidence(self._upstream, self._language, sentences, mentions, self._call)
        of_sentences = predict_all(self._of_sentences, evidence, len(sentences))
        of_words = predict_all(self._of_words, evidence, len(mentions))
        hard = self._hard(mentions, of_words)
        read = (
            {*sentences, *(mention.reading for mention in mentions)}
            if self._language == "en"
            else ()
        )
        foreign = {reading for reading in read if looks_foreign([w.form for w in reading.words()])}
        return [
            (
                unit,
                reading,
                _Scored(of_sentences.cut(row), of_words.cut(rows), hard[rows], reading in foreign),
            )
            for unit, reading, row, rows in parts
        ]

    def _hard(self, mentions: Sequence[Mention], scores: Rows) -> list[bool | None]:
        for column, label in enumerate(self._word_labels):
            if mentions and label.hard_from is not None:
                values = scores.values[:, column]
                over = (
                    values >= label.hard_from
                    if label.higher_is_harder
                    else values <= label.hard_from
                )
                return [
                    passes and not all(word.upos in _NEVER_HARD for word in mention.words)
                    for passes, mention in zip(over.tolist(), mentions, strict=True)
                ]
        return [None] * len(mentions)

    def _write_sentence(
        self,
        response: pb.ScoreResponse,
        unit: SentenceUnit,
        reading: Reading | None,
        scored: _Scored,
    ) -> None:
        sentence = unit.sentence
        start, end = unit.outward([sentence.start, sentence.end])
        response.finished_offset = end
        place = {"input": unit.input, "sentence_index": unit.sentence_index}
        broken = sentence.error if sentence.HasField("error") else None
        error = broken or scored.sentence.errors.get(0)

        if LEVEL_SENTENCE in self._levels:
            row = response.sentences.add(
                **place, text=sentence.text, split_at_limit=sentence.split_at_limit
            )
            row.span.start, row.span.end = start, end
            values = scored.sentence.values.tolist()
            if values and not error:
                row.out_of_domain = scored.out_of_domain
            _write(
                row,
                self._sentence_labels,
                values[0] if values else (),
                error or (None if values else _NO_WORDS),
            )

        if LEVEL_WORD in self._levels and not unit.targeted:
            if broken:
                _write(response.words.add(**place), self._word_labels, (), broken)
            elif reading:
                starts, ends = unit.outward(reading.starts), unit.outward(reading.ends)
                rows = []
                for token in reading.worded:
                    rows.append(word := response.words.add(**place, word=reading.written[token]))
                    word.span.start, word.span.end = starts[token], ends[token]
                self._write_words(rows, scored)

        if LEVEL_DOCUMENT in self._levels:
            self._passage += [sentence] * bool(self._of_passages)
            totals = self._totals
            totals.error = totals.error or error or next(iter(scored.words.errors.values()), None)
            if not totals.error and reading and reading.worded:
                hard = sum(map(bool, scored.hard))
                totals.add(
                    scored.sentence.values[0], scored.words.values, len(reading.worded), hard
                )
                totals.words_out_of_domain += len(reading.worded) * scored.out_of_domain

    def _write_words(self, rows: Sequence[pb.WordScore], scored: _Scored) -> None:
        values = scored.words.values.tolist()
        for index, row in enumerate(rows):
            error = scored.words.errors.get(index) if values else row.error
            _write(row, self._word_labels, () if error else values[index], error)
            if not error:
                row.out_of_domain = scored.out_of_domain
                if (hard := scored.hard[index]) is not None:
                    row.hard = hard

    def _write_end(self, response: pb.ScoreResponse, unit: EndUnit) -> None:
        if unit.error and LEVEL_SENTENCE in self._levels:
            _write(response.sentences.add(input=unit.input), self._sentence_labels, (), unit.error)
        if unit.error and LEVEL_WORD in self._levels and not unit.targeted:
            _write(response.words.add(input=unit.input), self._word_labels, (), unit.error)
        if LEVEL_DOCUMENT in self._levels:
            self._totals.error = unit.error or self._totals.error
            response.documents.append(self._totals.row(unit.input))
            self._totals = Totals(self._word_labels, self._sentence_labels)

    def _write_passages(
        self, rows: Sequence[pb.DocumentScore], passages: Sequence[Sequence[Sentence]]
    ) -> None:
        """Adds the scores of the predictors that read a document whole."""
        if not self._of_passages:
            return
        labels = [label for predictor in self._of_passages for label in predictor.labels]
        pairs = zip(rows, passages, strict=True)
        readings = [Reading(*sentences) for row, sentences in pairs if not row.HasField("error")]
        evidence = Evidence(self._upstream, self._language, readings, (), self._call)
        values, errors = predict_all(self._of_passages, evidence, len(readings))
        places = iter(range(len(readings)))
        for row in rows:
            if row.HasField("error"):
                _write(row, labels, (), row.error)
            else:
                _write(row, labels, values[place := next(places)].tolist(), errors.get(place))


def _write(
    row: pb.WordScore | pb.SentenceScore | pb.DocumentScore,
    labels: Sequence[Label],
    values: Sequence[float],
    error: ItemError | None,
) -> None:
    if error:
        row.error.CopyFrom(error)
    for column, label in enumerate(labels):
        row.scores.add(label=label.name, value=None if error else values[column])


def _cost(unit: Unit) -> int:
    if isinstance(unit, SentenceUnit):
        return 10 + len(unit.sentence.text)
    return 10 + (len(unit.row.word) if isinstance(unit, TargetUnit) else 0)

"""Scores a stream of units, in steps, and writes the rows of each level."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_SENTENCE, LEVEL_WORD
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.inference.batching import overlapped
from arduo_services.regression.features.source import FeatureSource, Upstream
from arduo_services.regression.inputs.reading import Mention, Reading
from arduo_services.regression.inputs.units import EndUnit, SentenceUnit, TargetUnit, Unit
from arduo_services.regression.scoring.predictor import LEVELS, Predictor
from arduo_services.regression.scoring.predictor_set import Predictions, PredictorSet
from arduo_services.regression.scoring.reasons import hard_words
from arduo_services.regression.scoring.totals import Totals

_STEP_CHARACTERS = 25_000
_NO_WORDS = ArduoError(Reason.NO_WORDS, "the sentence has no letter or digit").item()


class _Part(NamedTuple):
    """A unit, and its rows among its step's verdicts."""

    unit: Unit
    reading: Reading | None
    sentence: range
    words: range


class _Step(NamedTuple):
    parts: list[_Part]
    sentences: Predictions
    words: Predictions


class Scorer:
    """Serves one request."""

    def __init__(
        self,
        upstream: Upstream,
        predictors: Sequence[Predictor],
        levels: Collection[int],
        call: Call,
        explanation: int = pb.EXPLANATION_UNSPECIFIED,
    ) -> None:
        self._upstream, self._levels, self._call = upstream, levels, call
        self._language, self._explanation = predictors[0].language, explanation
        self._of_words, self._of_sentences, self._of_passages = (
            PredictorSet(predictors, level, self._language) for level in LEVELS
        )
        self._start_document()

    def responses(self, units: Iterable[Unit]) -> Iterator[pb.ScoreResponse]:
        finished = 0
        for step in overlapped(self._step, batched(units, _STEP_CHARACTERS, _cost)):
            before = finished
            response, passages = pb.ScoreResponse(), []
            for part in step.parts:
                if isinstance(unit := part.unit, SentenceUnit):
                    self._write_sentence(response, unit, part, step)
                elif isinstance(unit, TargetUnit):
                    (row := response.words.add()).CopyFrom(unit.row)
                    if unit.mention:
                        self._write_word(row, step.words, part.words[0])
                    else:
                        self._of_words.fail(row, unit.row.error)
                else:
                    passages.append(self._passage)
                    self._write_end(response, unit)
                    finished, response.finished_offset = unit.input + 1, 0
            self._write_passages(response.documents, passages)
            response.finished_inputs = finished
            yield from _fitting(response, before)

    def _start_document(self) -> None:
        self._totals = Totals(self._of_words, self._of_sentences, self._language == "en")
        self._passage: list[Sentence] = []

    def _step(self, units: Sequence[Unit]) -> _Step:
        """Computes only what the levels asked for need."""
        self._call.check()
        whole, for_words, for_sentences = (
            level in self._levels for level in (LEVEL_DOCUMENT, LEVEL_WORD, LEVEL_SENTENCE)
        )
        every_word = whole or (for_sentences and self._explanation)
        sentences: list[Reading] = []
        mentions: list[Mention] = []
        parts = []
        for unit in units:
            reading, before = None, (len(sentences), len(mentions))
            if isinstance(unit, TargetUnit) and unit.mention:
                mentions.append(unit.mention)
            elif isinstance(unit, SentenceUnit) and not unit.sentence.HasField("error"):
                by_word = every_word or (for_words and not unit.targeted)
                reading = Reading(unit.sentence) if by_word or for_sentences else None
                if reading and reading.worded:
                    sentences += [reading] if whole or for_sentences else []
                    mentions += reading.mentions() if by_word and self._of_words.labels else []
            rows = range(before[0], len(sentences)), range(before[1], len(mentions))
            parts.append(_Part(unit, reading, *rows))

        evidence = FeatureSource(self._upstream, self._language, sentences, mentions, self._call)
        return _Step(
            parts,
            self._of_sentences.verdicts(evidence, self._explanation * for_sentences),
            self._of_words.verdicts(evidence, self._explanation * for_words, judged=for_words),
        )

    def _write_sentence(
        self, response: pb.ScoreResponse, unit: SentenceUnit, part: _Part, step: _Step
    ) -> None:
        sentence, reading = unit.sentence, part.reading
        start, end = unit.outward([sentence.start, sentence.end])
        response.finished_offset = end
        place = {"input": unit.input, "sentence_index": unit.sentence_index}
        broken = sentence.error if sentence.HasField("error") else None
        tokens = list(zip(reading.worded, part.words, strict=False)) if reading else []

        if LEVEL_SENTENCE in self._levels:
            row = response.sentences.add(
                **place, text=sentence.text, split_at_limit=sentence.split_at_limit
            )
            row.span.start, row.span.end = start, end
            if not (reading and part.sentence):
                self._of_sentences.fail(row, broken or _NO_WORDS)
            else:
                self._of_sentences.write(row, step.sentences, part.sentence[0])
                if self._explanation and (hard := [t for t, at in tokens if step.words.hard[at]]):
                    named = hard_words(reading.written[token] for token in hard)
                    row.reasons = "; ".join(filter(None, [named, row.reasons]))
                    for token in hard:
                        left, right = unit.outward([reading.starts[token], reading.ends[token]])
                        row.hard_words.add(start=left, end=right)

        if LEVEL_WORD in self._levels and not unit.targeted:
            if broken:
                self._of_words.fail(response.words.add(**place), broken)
            elif reading:
                starts, ends = unit.outward(reading.starts), unit.outward(reading.ends)
                for token, at in tokens:
                    word = response.words.add(**place, word=reading.written[token])
                    word.span.start, word.span.end = starts[token], ends[token]
                    self._write_word(word, step.words, at)

        if LEVEL_DOCUMENT in self._levels:
            self._passage += [sentence] * bool(self._of_passages.labels)
            pairs = (step.sentences.errors, part.sentence), (step.words.errors, part.words)
            errors = (found[row] for found, rows in pairs if found for row in rows if row in found)
            self._totals.error = self._totals.error or broken or next(errors, None)
            if not self._totals.error and reading and part.sentence:
                self._totals.add(reading, step.sentences, part.sentence[0], step.words, part.words)

    def _write_word(self, row: pb.WordScore, verdicts: Predictions, place: int) -> None:
        self._of_words.write(row, verdicts, place)
        if (hard := verdicts.hard[place]) is not None and place not in verdicts.errors:
            row.hard = hard

    def _write_end(self, response: pb.ScoreResponse, unit: EndUnit) -> None:
        if unit.error and LEVEL_SENTENCE in self._levels:
            self._of_sentences.fail(response.sentences.add(input=unit.input), unit.error)
        if unit.error and LEVEL_WORD in self._levels and not unit.targeted:
            self._of_words.fail(response.words.add(input=unit.input), unit.error)
        if LEVEL_DOCUMENT in self._levels:
            self._totals.error = unit.error or self._totals.error
            response.documents.append(self._totals.row(unit.input, bool(self._explanation)))
            self._start_document()

    def _write_passages(
        self, rows: Sequence[pb.DocumentScore], passages: Sequence[Sequence[Sentence]]
    ) -> None:
        """Adds the scores of the predictors that read a document whole."""
        if not self._of_passages.labels:
            return
        pairs = zip(rows, passages, strict=True)
        readings = [Reading(*sentences) for row, sentences in pairs if not row.HasField("error")]
        evidence = FeatureSource(self._upstream, self._language, readings, (), self._call)
        verdicts, places = self._of_passages.verdicts(evidence), iter(range(len(readings)))
        for row in rows:
            if row.HasField("error"):
                self._of_passages.fail(row, row.error)
            else:
                self._of_passages.write(row, verdicts, next(places))


def _cost(unit: Unit) -> int:
    if isinstance(unit, SentenceUnit):
        return 10 + len(unit.sentence.text)
    return 10 + (len(unit.row.word) if isinstance(unit, TargetUnit) else 0)


def _fitting(response: pb.ScoreResponse, finished: int) -> Iterator[pb.ScoreResponse]:
    """Many short words, with many labels, could make more than a default client accepts."""
    for name in ("words", "sentences", "documents"):
        if response.ByteSize() > 3 * PIECE_BYTES:
            for rows in batched(getattr(response, name), PIECE_BYTES, lambda row: row.ByteSize()):
                getattr(piece := pb.ScoreResponse(finished_inputs=finished), name).extend(rows)
                yield piece
            response.ClearField(name)
    yield response

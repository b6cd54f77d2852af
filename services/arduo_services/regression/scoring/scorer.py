"""Scores a stream of units, in steps, and writes the rows of each level."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_SENTENCE, LEVEL_WORD, ItemError
from arduo_services.inference.batching import overlapped
from arduo_services.lexicon.editions import CURRENT, FIRST
from arduo_services.regression.advice.advisor import Advisor
from arduo_services.regression.features.source import FeatureSource
from arduo_services.regression.features.upstream import Upstream
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.units import EndUnit, SentenceUnit, TargetUnit, Unit, in_steps
from arduo_services.regression.scoring.hardness import HardnessRule
from arduo_services.regression.scoring.predictor import LEVELS, Predictor
from arduo_services.regression.scoring.predictor_set import PredictorSet, fail
from arduo_services.regression.scoring.reasons import hard_words
from arduo_services.regression.scoring.step import ScoredWords, Step
from arduo_services.regression.scoring.totals import Totals

_NO_WORDS = ArduoError(Reason.NO_WORDS, "the sentence has no letter or digit").item()


class Scorer:
    """Serves one request, and computes only what its levels need."""

    def __init__(
        self,
        upstream: Upstream,
        predictors: Sequence[Predictor],
        levels: Collection[int],
        call: Call,
        options: pb.ScoreRequest,
    ) -> None:
        explanation = options.explanation
        self._upstream, self._call, self._explanation = upstream, call, explanation
        self._word_rows, self._sentence_rows, self._document_rows = (
            level in levels for level in (LEVEL_WORD, LEVEL_SENTENCE, LEVEL_DOCUMENT)
        )
        shown = [p for p in predictors if self._document_rows or LEVELS[p.level] in levels]
        self._language = shown[0].language
        are_old = all(predictor.stored.has_first_lexicon for predictor in predictors)
        self._lexicon = FIRST if are_old else CURRENT  # the first needs no extra for any language
        self._of_words = PredictorSet(predictors, "word")
        self._of_sentences = PredictorSet(shown, "sentence")
        self._of_passages = PredictorSet(shown, "document")
        self._hardness = HardnessRule(self._of_words.labels, self._language, options.reader)
        self._advisor = Advisor(options, levels)
        self.reader = self._advisor.reader.letter if self._language == "en" else ""
        self._explains_sentences = self._sentence_rows and bool(explanation)
        self._shows_words = self._word_rows or self._document_rows
        self._scores_words = self._shows_words or (
            self._explains_sentences and self._hardness.needs_scores
        )
        self.predictors = [
            p for p in predictors if p in shown or (p.level == "word" and self._scores_words)
        ]
        """Those that will run."""
        self._totals = Totals(
            self._of_words, self._of_sentences, self._of_passages, bool(explanation)
        )

    def label_messages(self) -> list[pb.Label]:
        """For the header. Refuses models that give one label twice."""
        labels = self._of_words.label_messages() if self._shows_words else []
        labels += self._of_sentences.label_messages()
        if self._document_rows:
            labels += [label.message("document") for label in self._totals.added_labels]
        labels += self._of_passages.label_messages()
        for name, count in Counter(label.name for label in labels).items():
            if count > 1:
                raise ArduoError(Reason.BAD_REQUEST, f"two of the models give {name!r}; choose one")
        return labels

    def steps(self, units: Iterable[Unit]) -> Iterator[Step]:
        return overlapped(self._step, in_steps(units))

    def responses(self, units: Iterable[Unit]) -> Iterator[pb.ScoreResponse]:
        finished = 0
        for step in self.steps(units):
            response = pb.ScoreResponse(finished_inputs=finished)
            self._write_units(response, step)
            if self._advisor.writer:
                rows = self._advisor.writer.rows(step.units, step.read, step.findings)
                response.findings.extend(rows)
            if self._document_rows:
                response.documents.extend(self.documents(step))
            yield from _fitting(response, finished)
            finished = response.finished_inputs

    def documents(self, step: Step) -> list[pb.DocumentScore]:
        """Those that end in this step. It must be given each step, in order."""
        ended = self._totals.add(step)
        if self._of_passages.labels:
            scored = [(row, kept) for row, kept in ended if not row.HasField("error")]
            batch = Batch([kept.trees for _, kept in scored], self._language)
            predictions = self._of_passages.predict(self._source(batch))
            for row, _ in ended:
                if row.HasField("error"):
                    fail(row, self._of_passages.labels, row.error)
            for place, (row, _) in enumerate(scored):
                predictions.write(row, place)
        for row, _ in ended:
            self._advisor.reader.write_verdict(row)
        return [row for row, _ in ended]

    def _source(self, batch: Batch) -> FeatureSource:
        batch = batch.with_lexicon(self._lexicon)
        self._advisor.reader.mark_known(batch)
        return FeatureSource(self._upstream, batch, self._call)

    def _is_read(self, unit: SentenceUnit) -> bool:
        has_rows = self._sentence_rows or self._document_rows or self._advisor.writer is not None
        return (has_rows or not unit.targeted) and not unit.sentence.HasField("error")

    def _step(self, units: Sequence[Unit]) -> Step:
        self._call.check()
        read = [unit for unit in units if isinstance(unit, SentenceUnit) and self._is_read(unit)]
        contexts = [unit.context for unit in read]
        texts = [(unit.sentence,) for unit in read]
        source = self._source(Batch(texts, self._language, contexts=contexts))
        batch = source.batch
        words = self._scored_words(source)
        if self._sentence_rows:
            sentences = self._of_sentences.predict(source, self._explanation)
        elif self._document_rows:
            sentences = self._of_sentences.predict(source)
        else:
            sentences = self._of_sentences.nothing()

        found = [unit.target for unit in units if isinstance(unit, TargetUnit) and unit.target]
        targets = None
        if found:
            targets = self._scored_words(self._source(Batch.of_targets(found, self._language)))
            targets.suggestions = self._advisor.suggestions(targets.batch)
        findings = self._advisor.findings(batch, read)
        return Step(units, read, batch, sentences, words, targets, findings)

    def _scored_words(self, source: FeatureSource) -> ScoredWords:
        if self._word_rows:
            predictions = self._of_words.predict(source, self._explanation)
        elif self._scores_words:
            predictions = self._of_words.predict(source, with_domains=False)
        else:
            predictions = self._of_words.nothing()
        hardness = None
        if self._shows_words or self._explains_sentences:
            hardness = self._hardness(source.batch, predictions.scores)
        return ScoredWords(source.batch, predictions, hardness, bool(self._explanation))

    def _write_units(self, response: pb.ScoreResponse, step: Step) -> None:
        text = target = 0
        last_sentence = None
        for unit in step.units:
            if isinstance(unit, SentenceUnit):
                last_sentence = unit
                if unit.sentence.HasField("error"):
                    self._write_failure(response, unit, unit.sentence.error)
                elif self._is_read(unit):
                    self._write_sentence(response, step, text)
                    text += 1
            elif isinstance(unit, TargetUnit):
                row = response.words.add()
                row.CopyFrom(unit.row)
                if unit.target and step.targets:
                    step.targets.write(row, target)
                    target += 1
                else:
                    fail(row, self._of_words.labels, unit.row.error)
            else:
                response.finished_inputs, last_sentence = unit.input + 1, None
                if unit.error:
                    self._write_failure(response, unit, unit.error)
        if last_sentence:
            (response.finished_offset,) = last_sentence.outward([last_sentence.sentence.end])

    def _write_sentence(self, response: pb.ScoreResponse, step: Step, text: int) -> None:
        """Its own row and those of its words, as far as they are asked for."""
        unit = step.read[text]
        if self._sentence_rows:
            row = _sentence_row(response, unit)
            if step.first_words[text] == step.first_words[text + 1]:
                fail(row, self._of_sentences.labels, _NO_WORDS)
            elif step.sentences.write(row, text) and self._explains_sentences:
                _explain(row, step, text)
        if self._word_rows and not unit.targeted:
            first, stop = step.first_words[text : text + 2]
            starts, ends = (unit.outward(offsets[first:stop]) for offsets in step.word_spans)
            places = range(first, stop)
            for place, written, start, end in zip(
                places, step.written(text, places), starts, ends, strict=True
            ):
                word = response.words.add(
                    input=unit.input, sentence_index=unit.sentence_index, word=written
                )
                span = word.span
                span.start, span.end = start, end
                step.words.write(word, place)

    def _write_failure(
        self, response: pb.ScoreResponse, unit: SentenceUnit | EndUnit, error: ItemError
    ) -> None:
        """A sentence with no tree, or an input with no sentence, keeps a row at each level."""
        if self._sentence_rows:
            if isinstance(unit, SentenceUnit):
                fail(_sentence_row(response, unit), self._of_sentences.labels, error)
            else:
                fail(response.sentences.add(input=unit.input), self._of_sentences.labels, error)
        if self._word_rows and not unit.targeted:
            index = unit.sentence_index if isinstance(unit, SentenceUnit) else None
            row = response.words.add(input=unit.input, sentence_index=index)
            fail(row, self._of_words.labels, error)


def _sentence_row(response: pb.ScoreResponse, unit: SentenceUnit) -> pb.SentenceScore:
    sentence = unit.sentence
    row = response.sentences.add(
        input=unit.input,
        sentence_index=unit.sentence_index,
        text=sentence.text,
        split_at_limit=sentence.split_at_limit,
    )
    row.span.start, row.span.end = unit.outward([sentence.start, sentence.end])
    return row


def _explain(row: pb.SentenceScore, step: Step, text: int) -> None:
    """Its reasons, before any that the predictors gave, and the places of its hard words."""
    words = step.hard_words.get(text, [])
    reasons = [hard_words(step.written(text, step.words.outside_phrases(words)))]
    if step.findings:
        reasons += step.findings.reasons(text)
    row.reasons = "; ".join(filter(None, [*reasons, row.reasons]))
    for word in words:
        starts, ends = step.word_spans
        start, end = step.read[text].outward([starts[word], ends[word]])
        row.hard_words.add(start=start, end=end)


def _fitting(response: pb.ScoreResponse, finished: int) -> Iterator[pb.ScoreResponse]:
    """Many short words, with many labels, could make more than a default client accepts."""
    for name in ("words", "sentences", "findings", "documents"):
        if response.ByteSize() <= 3 * PIECE_BYTES:
            break
        for rows in batched(getattr(response, name), PIECE_BYTES, lambda row: row.ByteSize()):
            piece = pb.ScoreResponse(finished_inputs=finished)
            getattr(piece, name).extend(rows)
            yield piece
        response.ClearField(name)
    yield response

"""`Vocabulary`: the words and phrases of each document that are above a reader's level."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from arduo_api.arrays import Numbers
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.lexicon.spelling import LONGEST_WORD
from arduo_services.regression.advice.fields import FieldTracker
from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.reader import Reader
from arduo_services.regression.advice.rules.hard_word import is_vocabulary, safe_suggestions
from arduo_services.regression.advice.rules.idiom import hard_phrases
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.units import EndUnit, SentenceUnit, Unit, in_steps
from arduo_services.regression.scoring.domain import looks_foreign
from arduo_services.regression.scoring.hardness import LETTERS, WORD_CEFR

_EXAMPLE_REACH = 120
"""The most characters of an example on each side of its word."""
_NOT_ENGLISH = ArduoError(Reason.UNSUPPORTED_LANGUAGE, "the text does not look English").item()


@dataclass
class _Document:
    entries: dict[str, pb.VocabularyEntry] = field(default_factory=dict)
    words_by_level: Numbers = field(default_factory=lambda: np.zeros(len(LETTERS)))
    foreign_words: int = 0
    error: ItemError | None = None


def vocabulary(
    units: Iterable[Unit], reader: Reader, call: Call
) -> Iterator[pb.VocabularyResponse]:
    document, tracker = _Document(), FieldTracker()
    for step in in_steps(units):
        call.check()
        read: list[tuple[SentenceUnit, _Document]] = []
        ended = []
        for unit in step:
            if isinstance(unit, EndUnit):
                document.error = document.error or unit.error
                ended.append((unit.input, document))
                document = _Document()
            elif isinstance(unit, SentenceUnit) and unit.sentence.HasField("error"):
                document.error = document.error or unit.sentence.error
            elif isinstance(unit, SentenceUnit):
                read.append((unit, document))
        if read:
            _add(read, reader, tracker)
        rows = [_document_row(number, own, reader) for number, own in ended]
        entries = [
            entry
            for row, (_, own) in zip(rows, ended, strict=True)
            if not row.HasField("error")
            for entry in sorted(own.entries.values(), key=lambda e: (-e.count, -e.word_cefr))
        ]
        for piece in batched(entries, PIECE_BYTES, pb.VocabularyEntry.ByteSize):
            yield pb.VocabularyResponse(entries=piece)
        if rows:
            yield pb.VocabularyResponse(documents=rows)


def _add(
    read: Sequence[tuple[SentenceUnit, _Document]], reader: Reader, tracker: FieldTracker
) -> None:
    batch = Batch([(unit.sentence,) for unit, _ in read], "en")
    reader.mark_known(batch)
    fields = tracker.fields(batch, [unit.input for unit, _ in read])
    text, is_foreign = ParsedText(batch, reader, fields), batch.once(looks_foreign)
    letters = (batch.levels + 0.5).astype(np.int64).clip(1, len(LETTERS)) - 1
    counts = batch.words_by_text.sum(np.eye(len(LETTERS))[letters])
    for (_, document), own, foreign in zip(read, counts, is_foreign, strict=True):
        document.words_by_level += own
        if foreign:
            document.foreign_words += own.sum()

    def entry(first: int, last: int, lemma: str, level: float) -> pb.VocabularyEntry:
        unit, document = read[text.sentences[first]]
        if lemma not in document.entries:
            document.entries[lemma] = _entry(unit, text.span(first, last), lemma, level)
        document.entries[lemma].count += 1
        return document.entries[lemma]

    in_phrases: set[int] = set()
    for words, phrase in hard_phrases(text):
        in_phrases.update(words)
        entry(words[0], words[-1], phrase.text, phrase.level).suggestions[:] = [phrase.meaning]
    for word in places(text.levels >= reader.hard_from):
        if word in in_phrases or is_foreign[text.sentences[word]] or not is_vocabulary(text, word):
            continue
        found = entry(word, word, text.lemmas[word][:LONGEST_WORD], text.levels[word])
        if found.count == 1:
            found.upos = text.upos[word]
            found.suggestions.extend(own.lemma for own in safe_suggestions(text, word))


def _entry(
    unit: SentenceUnit, span: tuple[int, int], lemma: str, level: float
) -> pb.VocabularyEntry:
    sentence = unit.sentence
    start = max(0, span[0] - sentence.start - _EXAMPLE_REACH)
    end = span[0] - sentence.start + LONGEST_WORD + _EXAMPLE_REACH
    words = sentence.text[start:end].split()
    if start:
        words[0] = "…"
    if end < len(sentence.text):
        words[-1] = "…"
    entry = pb.VocabularyEntry(
        input=unit.input,
        lemma=lemma,
        word_cefr=level,
        word_cefr_letter=WORD_CEFR.letter(level),
        example=" ".join(words),
    )
    entry.span.start, entry.span.end = unit.outward(span)
    return entry


def _document_row(number: int, document: _Document, reader: Reader) -> pb.DocumentVocabulary:
    row = pb.DocumentVocabulary(input=number, reader=reader.letter)
    counts = document.words_by_level
    total = int(counts.sum())
    if document.error or not total:
        no_words = ArduoError(Reason.NO_WORDS, "there is no letter or digit").item()
        row.error.CopyFrom(document.error or no_words)
    elif 2 * document.foreign_words >= total:
        row.error.CopyFrom(_NOT_ENGLISH)
    else:
        row.n_words = total
        for letter, count, below in zip(LETTERS, counts, counts.cumsum(), strict=True):
            row.coverage.add(
                letter=letter,
                n_words=int(count),
                share=count / total,
                cumulative_share=below / total,
            )
    return row

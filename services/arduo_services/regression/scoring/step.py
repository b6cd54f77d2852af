"""One step of scoring: some hundreds of sentences and targets, and all that was found of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arduo_api.arrays import boundaries, lazy
from arduo_api.v1 import regression_pb2 as pb
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.literals import STAND_IN
from arduo_services.regression.inputs.units import SentenceUnit, Unit
from arduo_services.regression.scoring.hardness import WORD_CEFR, Hardness
from arduo_services.regression.scoring.predictor_set import Predictions


class _WordColumns(NamedTuple):
    lemmas: list[str]
    upos: list[str]
    levels: list[float]
    """Empty but for English."""
    hard: list[bool]
    """Empty if nothing decides it."""


@dataclass
class ScoredWords:
    """The word rows of a batch."""

    batch: Batch
    predictions: Predictions
    hardness: Hardness | None

    def write(self, row: pb.WordScore, place: int) -> None:
        """Completes a row that has its place in the input and its word."""
        if not self.predictions.write(row, place):
            return
        lemmas, upos, levels, hard = self._columns
        row.lemma, row.upos = lemmas[place], upos[place]
        if lemmas[place] == STAND_IN and not row.word.lower().startswith(STAND_IN):
            row.lemma, row.upos = row.word, "X"
        if levels:
            row.word_cefr, row.word_cefr_letter = levels[place], WORD_CEFR.letter(levels[place])
        if hard:
            row.hard = hard[place]

    @lazy
    def _columns(self) -> _WordColumns:
        rows = self.batch.rows
        lemmas = rows.words.entries.changed(lambda word: word.lemma).tolist()
        upos = rows.words.upos.tolist()
        if len(lemmas) > len(rows.firsts):  # some rows are phrases
            lemmas, upos = (list(map(" ".join, rows.by_row.split(own))) for own in (lemmas, upos))
        levels = self.batch.row_levels.tolist() if self.batch.language == "en" else []
        return _WordColumns(
            lemmas, upos, levels, self.hardness.hard.tolist() if self.hardness else []
        )


@dataclass
class Step:
    units: Sequence[Unit]
    read: Sequence[SentenceUnit]
    """The sentences that had to be looked at, and have trees: the texts of `batch`."""
    batch: Batch
    sentences: Predictions
    words: ScoredWords
    """Of `batch`."""
    targets: ScoredWords | None

    @lazy
    def first_words(self) -> list[int]:
        """Where each sentence's words start among those of the batch, and where the last one's end."""
        found: list[int] = boundaries(self.batch.word_counts).tolist()
        return found

    @lazy
    def word_spans(self) -> tuple[list[int], list[int]]:
        """The start and the end of each word in its document."""
        tokens, words = self.batch.tokens, self.batch.word_tokens
        return tokens.starts[words].tolist(), tokens.ends[words].tolist()

    @lazy
    def hard_words(self) -> dict[int, list[int]]:
        """By the sentence's place in the batch."""
        found: dict[int, list[int]] = {}
        if self.words.hardness:
            words = self.words.hardness.hard.nonzero()[0]
            texts = self.batch.words_by_text.owners[words]
            for word, text in zip(words.tolist(), texts.tolist(), strict=True):
                found.setdefault(text, []).append(word)
        return found

    def written(self, text: int, words: Sequence[int]) -> list[str]:
        """Some words of one sentence, as its document has them."""
        sentence, (starts, ends) = self.read[text].sentence, self.word_spans
        typed, base = sentence.text, sentence.start
        return [typed[starts[word] - base : ends[word] - base] for word in words]

"""One step of scoring: some hundreds of sentences and targets, and all that was found of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arduo_api.arrays import Mask, Numbers, boundaries, lazy
from arduo_api.v1 import regression_pb2 as pb
from arduo_services.regression.advice.findings import Findings
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.literals import STAND_IN
from arduo_services.regression.inputs.units import SentenceUnit, Unit
from arduo_services.regression.scoring.hardness import WORD_CEFR, Hardness
from arduo_services.regression.scoring.predictor_set import Predictions
from arduo_services.regression.scoring.reasons import hard_word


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
    explained: bool
    suggestions: Sequence[list[str]] = ()
    """For each row, if they were asked for."""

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
            if row.hard and self.explained:
                row.reasons = "; ".join(filter(None, [self._why_hard(row, place), row.reasons]))
        if self.suggestions:
            row.suggestions.extend(self.suggestions[place])

    def outside_phrases(self, places: Sequence[int]) -> list[int]:
        """Those of the rows that owe their level to no idiom."""
        return [place for place in places if not self._owes_level_to_phrase[place]]

    def _why_hard(self, row: pb.WordScore, place: int) -> str:
        if self._owes_level_to_phrase[place]:
            return f"in an idiom or phrasal verb of level {row.word_cefr_letter}"
        return hard_word(row.word_cefr_letter, *self._zipf_and_length[place])

    @lazy
    def _owes_level_to_phrase(self) -> Mask:
        rows = self.batch.rows
        if self.batch.language != "en":
            return np.zeros(len(rows.firsts), bool)
        found: Mask = self.batch.row_levels > rows.by_row.max(rows.words.own_levels)
        return found

    @lazy
    def _zipf_and_length(self) -> Numbers:
        """[rows, 2]: of the rarest word of each row, and of the longest."""
        rows = self.batch.rows
        zipf = -rows.by_row.max(-rows.words.zipf, -np.inf)
        if not rows.words.listed_language:
            zipf[:] = np.nan
        return np.column_stack([zipf, rows.by_row.max(rows.words.lengths)])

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
    findings: Findings | None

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

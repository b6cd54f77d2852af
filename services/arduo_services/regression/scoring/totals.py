"""A document's scores, from those of its sentences and words."""

from collections import Counter
from heapq import nlargest

import numpy as np

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.lexicon.syllables import flesch_kincaid_grade, syllables
from arduo_services.regression.inputs.reading import Reading
from arduo_services.regression.scoring.domain import Domain
from arduo_services.regression.scoring.predictor_set import Predictions, PredictorSet, write_scores
from arduo_services.regression.scoring.reasons import MOST_HARD_WORDS, hard_words


class Totals:
    def __init__(self, of_words: PredictorSet, of_sentences: PredictorSet, english: bool) -> None:
        self._panels, self._english = (of_words, of_sentences), english
        self._labels = [*of_words.labels, *of_sentences.labels]
        self._summed = np.array([label.document == "sum" for label in self._labels])[:, None]
        self._sums = np.zeros((len(self._labels), 3))
        self._sentences = self._words = self._syllables = self._hard = 0
        self._domains: Counter[Domain] = Counter()
        self._hardest: dict[str, float] = {}
        self.error: ItemError | None = None
        """A total that left out a failed part would be wrong, so the first failure is the result."""

    def add(
        self, reading: Reading, sentences: Predictions, place: int, words: Predictions, own: range
    ) -> None:
        """One sentence, by its place among `sentences` and those of its words among `words`."""
        written = [reading.written[token] for token in reading.worded]
        first, of_words = words.scores.shape[1], words.scores[own.start : own.stop]
        self._sums[:first] += of_words.sum(axis=0)
        self._sums[first:] += sentences.scores[place] * np.where(
            self._summed[first:], 1, len(written)
        )
        self._sentences += 1
        self._words += len(written)
        self._syllables += sum(map(syllables, written)) if self._english else 0
        self._domains[sentences.domains[place]] += len(written)
        for word, row in zip(written, own, strict=False):
            if words.hard[row]:
                self._hard += 1
                self._hardest[word.lower()] = float(words.scores[row, self._panels[0].threshold, 0])
        if len(self._hardest) > 1000:
            self._hardest = {word: self._hardest[word] for word in self._hard_words()}

    def row(self, index: int, explained: bool) -> pb.DocumentScore:
        row = pb.DocumentScore(input=index)
        if self.error or not self._words:
            error = self.error or ArduoError(Reason.NO_WORDS, "there is no letter or digit").item()
            for panel in self._panels:
                panel.fail(row, error)
            return row
        row.n_sentences, row.n_words = self._sentences, self._words
        row.out_of_domain = 2 * self._domains.pop(pb.DOMAIN_UNSPECIFIED, 0) <= self._words
        if row.out_of_domain:
            ((row.domain, _),) = self._domains.most_common(1)
        if self._panels[0].threshold is not None:
            row.hard_word_share = self._hard / self._words
        if self._english:
            rates = self._words / self._sentences, self._syllables / self._words
            row.flesch_kincaid_grade = flesch_kincaid_grade(*rates)
        if explained:
            row.reasons = hard_words(self._hard_words())
        totals = self._sums / np.where(self._summed, 1, self._words)
        write_scores(row, self._labels, totals.tolist())
        for label, score in zip(self._labels, row.scores, strict=True):
            if label.letters:
                score.letter = label.letters[int(score.value - (label.minimum or 0) + 0.5)]
        return row

    def _hard_words(self) -> list[str]:
        return nlargest(MOST_HARD_WORDS + 1, self._hardest, self._hardest.__getitem__)

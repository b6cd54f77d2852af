"""Whom a text is for: a CEFR level, and the words that this reader knows besides."""

from collections.abc import Iterable, Sequence

import numpy as np

from arduo_api.v1 import regression_pb2 as pb
from arduo_services.lexicon.affixes import uninflected
from arduo_services.lexicon.spelling import plain
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.scoring.hardness import LETTERS, reader_letter

_LEVEL_NAMES = (
    "beginner",
    "elementary",
    "intermediate",
    "upper intermediate",
    "advanced",
    "proficient",
)


class Reader:
    def __init__(self, letter: str = "", known_words: Iterable[str] = ()) -> None:
        self.letter = reader_letter(letter)
        self.level = LETTERS.index(self.letter) + 1
        self.hard_from = self.level + 0.5
        """From here a level rounds to the letter above the reader's."""
        self._known: dict[str, set[tuple[str, ...]]] = {}
        """Known words and phrases, by their first word."""
        for known in known_words:
            words = plain(known).lower()
            for spelling in (words.split(), words.replace("-", " - ").split()):
                if spelling:
                    self._known.setdefault(spelling[0], set()).add(tuple(spelling))

    def limit(self, limits: Sequence[int]) -> int:
        """The reader's own, of six for A1 to C2."""
        return limits[self.level - 1]

    def mark_known(self, batch: Batch) -> None:
        """Tells the batch which tokens are known words, or lie in known phrases."""
        if not self._known or not len(batch.word_tokens):
            return
        known = np.zeros(len(batch.tokens.is_word), bool)
        forms = batch.tokens.forms.changed(_spellings).tolist()
        lemmas = batch.trees.lemmas.changed(str.lower).at(batch.tokens.first_words).tolist()
        spellings = [{lemma, *own} for lemma, own in zip(lemmas, forms, strict=True)]
        for first, own in enumerate(spellings):
            for word in own & self._known.keys():
                for phrase in self._known[word]:
                    found = spellings[first : first + len(phrase)]
                    if len(found) == len(phrase) and all(map(set.__contains__, found, phrase)):
                        known[first : first + len(phrase)] = True
        for match in batch.phrases:
            words = tuple(match.phrase.text.split())
            if words in self._known.get(words[0], ()):
                known[batch.tokens.first_words.searchsorted(match.words, "right") - 1] = True
        batch.count_as_known(known, self.level)

    def write_verdict(self, row: pb.DocumentScore) -> None:
        """If the document has a level, and looks English."""
        letter = next((score.letter for score in row.scores if score.label == "cefr"), "")
        if letter not in LETTERS or row.domain == pb.DOMAIN_NOT_ENGLISH:
            return
        row.above_reader = LETTERS.index(letter) >= self.level
        verdict = "Too hard" if row.above_reader else "Easy enough"
        row.verdict = (
            f"{verdict} for a reader at {_named(self.letter)}: the text is {_named(letter)}."
        )


def _named(letter: str) -> str:
    return f"{letter} ({_LEVEL_NAMES[LETTERS.index(letter)]})"


def _spellings(form: str) -> tuple[str, ...]:
    word = form.lower().removesuffix("'s")
    return word, *uninflected(word)

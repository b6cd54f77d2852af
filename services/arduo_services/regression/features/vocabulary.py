"""How advanced, rare and long the words of an English text are.

Names and numbers are left out, but for the features that count them. Letter case changes nothing.
"""

from collections.abc import Callable

import numpy as np

from arduo_api.arrays import Mask, Numbers, lazy
from arduo_services.regression.features.feature import ENGLISH, TAGS, Feature
from arduo_services.regression.inputs.batch import Batch, Word

CONTENT_TAGS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "X")

_ABSTRACT = ("tion", "sion", "ment", "ity", "ness", "ance", "ence", "ism", "ship", "ency")
_WORD_CLASSES = {
    "noun": ("NOUN", "PROPN"),
    "verb": ("VERB",),
    "modifier": ("ADJ", "ADV"),
    "function_word": ("ADP", "SCONJ", "CCONJ", "AUX", "PRON", "DET"),
}
_HARDEST_LEVEL = 7.0
_FAMILIAR_NAME = 4.0
"""On the Zipf scale."""


class Vocabulary:
    """Each array has an entry for each word of the batch, unless it is said to be of texts."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.words = batch, batch.words
        self.total, self.highest = batch.words_by_text.sum, batch.words_by_text.max
        is_name, texts = self.words.is_name, batch.words_by_text.owners
        self.is_number = self.words.forms.where(_has_digit)
        self.is_ordinary: Mask = ~is_name & ~self.is_number
        self.is_content: Mask = self.is_ordinary & self.words.upos.isin(*CONTENT_TAGS)
        self.counts_as_word: Mask = np.ones(len(is_name), bool)
        """A name of several words counts once."""
        next_token = (np.diff(batch.word_tokens) == 1) & (np.diff(texts) == 0)
        self.counts_as_word[1:] = ~(is_name[1:] & is_name[:-1] & next_token)
        self.lengths: Numbers = self.total(self.counts_as_word).clip(1)
        """Of texts."""
        self.levels: Numbers = self.words.own_levels.clip(max=_HARDEST_LEVEL) * self.is_ordinary
        self.zipf: Numbers = np.where(self.is_ordinary, self.words.zipf.clip(1.5), 6)
        self.syllables: Numbers = batch.syllables.clip(max=7)

    def mean(self, values: Numbers, among: Mask, easy: float) -> Numbers:
        """With one easy word added, so that it is defined for every text."""
        return (self.total(values * among) + easy) / (self.total(among) + 1)

    def above(self, level: int) -> Numbers:
        """How many words of each text are above a level. One less than a level above counts in part."""
        return self.total((self.levels - level).clip(0, 1))

    def unfamiliarity(self) -> Numbers:
        return self.total((_FAMILIAR_NAME - self.words.zipf).clip(0) * self.words.is_name)

    @lazy
    def hardest(self) -> Numbers:
        """Of texts."""
        return self.highest(self.levels, 1)

    def second_hardest(self) -> Numbers:
        is_hardest = self.levels == self.hardest[self.batch.words_by_text.owners]
        below = self.highest(self.levels * ~is_hardest, 1)
        return np.where(self.total(is_hardest) > 1, self.hardest, below)


def _has_digit(form: str) -> bool:
    return not form.isalpha() and any(map(str.isdigit, form))


def _is_abstract(word: Word) -> bool:
    return len(word.lemma) > 6 and word.lemma.lower().endswith(_ABSTRACT)


def _feature(name: str, meaning: str, value: Callable[[Vocabulary], Numbers]) -> Feature:
    return Feature(name, meaning, lambda batch: value(batch.once(Vocabulary)), (ENGLISH, TAGS))


def _above(letter: str, level: int) -> list[Feature]:
    return [
        _feature(
            f"vocabulary_log_above_{letter.lower()}",
            f"Words above {letter}, as log(1 + n)",
            lambda v: np.log1p(v.above(level)),
        ),
        _feature(
            f"vocabulary_share_above_{letter.lower()}",
            f"Words above {letter}, over 2 more than all words",
            lambda v: v.above(level) / (v.lengths + 2),
        ),
    ]


def _hardest(word_class: str, tags: tuple[str, ...]) -> Feature:
    return _feature(
        f"vocabulary_hardest_{word_class}",
        f"The level of the hardest {word_class.replace('_', ' ')}",
        lambda v: v.highest(v.levels * v.words.upos.isin(*tags), 1),
    )


FEATURES = [
    _feature(
        "length_log_words",
        "The logarithm of the number of words, with each name as one",
        lambda v: np.log(v.lengths),
    ),
    _feature("vocabulary_mean", "The mean level", lambda v: v.mean(v.levels, v.is_ordinary, 1.3)),
    _feature(
        "vocabulary_content_mean",
        "The mean level of content words",
        lambda v: v.mean(v.levels, v.is_content, 1.5),
    ),
    _feature("vocabulary_hardest", "The highest level, up to 7", lambda v: v.hardest),
    _feature("vocabulary_second_hardest", "The second highest", Vocabulary.second_hardest),
    _feature(
        "vocabulary_soft_maximum",
        "The logarithm of the sum of the levels' exponentials",
        lambda v: np.log(v.total(np.exp(v.levels) * v.is_ordinary) + np.e),
    ),
    *(_hardest(word_class, tags) for word_class, tags in _WORD_CLASSES.items()),
    *_above("A1", 1),
    *_above("A2", 2),
    *_above("B1", 3),
    *_above("B2", 4),
    _feature(
        "vocabulary_mean_zipf",
        "The mean Zipf of content words",
        lambda v: v.mean(v.zipf, v.is_content, 5.3),
    ),
    _feature("vocabulary_lowest_zipf", "The lowest Zipf", lambda v: 8 - v.highest(8 - v.zipf, 2)),
    _feature(
        "vocabulary_log_rarity",
        "How far words fall below Zipf 5 in all, as log(1 + n)",
        lambda v: np.log1p(v.total((5 - v.zipf).clip(0))),
    ),
    _feature(
        "vocabulary_log_abstract",
        "Words with endings such as -tion and -ness, as log(1 + n)",
        lambda v: np.log1p(v.total(v.words.entries.where(_is_abstract) & v.is_content)),
    ),
    _feature(
        "phrase_level",
        "The level of the hardest phrasal verb or idiom, or 1",
        lambda v: v.batch.tokens_by_text.max(v.batch.phrase_levels, 1),
    ),
    _feature(
        "spelling_mean_letters",
        "Characters in a word",
        lambda v: v.mean(v.words.lengths.clip(max=20), v.is_ordinary, 4),
    ),
    _feature(
        "spelling_mean_syllables",
        "Syllables in a word",
        lambda v: v.mean(v.syllables, v.is_ordinary, 1.2),
    ),
    _feature(
        "spelling_log_polysyllables",
        "Words of three syllables or more, as log(1 + n)",
        lambda v: np.log1p(v.total((v.syllables > 2) & v.is_ordinary)),
    ),
    _feature("count_syllables", "Syllables in all words", lambda v: v.total(v.syllables)),
    _feature(
        "count_abbreviations",
        "Words that end with a full stop",
        lambda v: v.total(v.words.forms.where(lambda form: form.endswith("."))),
    ),
    _feature(
        "numbers_log_count",
        "Words with a digit, as log(1 + n)",
        lambda v: np.log1p(v.total(v.is_number)),
    ),
    _feature(
        "names_log_count",
        "Names, as log(1 + n)",
        lambda v: np.log1p(v.total(v.words.is_name & v.counts_as_word)),
    ),
    _feature(
        "names_unfamiliarity",
        "How far names fall below Zipf 4 in all, over the number of words",
        lambda v: v.unfamiliarity() / v.lengths,
    ),
    _feature(
        "names_any_unfamiliar",
        "How far names fall below Zipf 4 in all, up to 3",
        lambda v: v.unfamiliarity().clip(max=3),
    ),
]

"""What the word predictors know of a word or phrase, apart from its vectors.

Stored predictors pick these by name, so a feature whose definition changes must get a new name.
"""

from array import array
from collections.abc import Sequence
from functools import lru_cache, partial
from math import log, log1p
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from arduo_api.limits import CACHED_WORDS
from arduo_services.lexicon.english import NEIGHBOURS
from arduo_services.lexicon.frequency import common_zipf, languages, zipf
from arduo_services.lexicon.senses import COUNTS, sense_counts
from arduo_services.lexicon.spelling import LONGEST_WORD
from arduo_services.lexicon.syllables import syllables
from arduo_services.regression.inputs.reading import Mention, Reading, Word

_TAGS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM")

_OF_THE_RAREST_WORD = {
    "zipf": "frequency",
    "lemma_zipf": "frequency",
    # A word that other languages use as it stands is international, or a name.
    **{f"zipf_{language}": "" for language in NEIGHBOURS},
    "log_characters": "",
    "log_syllables": "English",
    **{f"log_{count}": "English" for count in COUNTS},
    **dict.fromkeys(("upper_case", "title_case", "has_digit"), ""),
    **dict.fromkeys(("inflected", *(f"is_{tag}" for tag in _TAGS)), "tags"),
}
_OF_ALL_WORDS = {
    "log_words": "",
    **dict.fromkeys(("mean_zipf", "max_zipf", "last_zipf"), "frequency"),
    "log_all_characters": "",
}
_OF_THE_SENTENCE = {
    "log_sentence_words": "",
    **dict.fromkeys(("sentence_zipf", "sentence_rare_share"), "frequency"),
    "position": "",
}
WORD_FEATURES = _OF_THE_RAREST_WORD | _OF_ALL_WORDS | _OF_THE_SENTENCE
"""Each with what it needs. Without that, its column means nothing and is never offered."""


def word_features(mentions: Sequence[Mention], language: str) -> NDArray[np.float32]:
    """[mentions, `WORD_FEATURES`]."""
    listed = language if language in languages() else ""
    own = b"".join([_own(mention.words, listed) for mention in mentions])
    contexts = {reading: _context(reading, listed) for reading in {m.reading for m in mentions}}
    around = [(*contexts[m.reading], m.position / len(m.reading.written)) for m in mentions]
    lexical = np.frombuffer(own, np.float32).reshape(len(mentions), -1)
    return np.hstack([lexical, np.array(around, np.float32)])


def word_keys(mentions: Sequence[Mention], language: str) -> NDArray[np.int64]:
    """[mentions, 2]: a number for the rarest word and for the commonest, for a model's own table."""
    keys = []
    for _, _, words, _ in mentions:
        if len(words) == 1:
            keys += [word_key(words[0].form)] * 2
        else:
            ordered = sorted((word.form for word in words), key=partial(zipf, language=language))
            keys += word_key(ordered[0]), word_key(ordered[-1])
    return np.array(keys, np.int64).reshape(-1, 2)


def word_key(form: str) -> int:
    return crc32(form.lower().encode())


def _own(words: tuple[Word, ...], language: str) -> bytes:
    small = len(words) == 1 and len(words[0].form) <= LONGEST_WORD >= len(words[0].lemma)
    return (_described if small else _described.__wrapped__)(words, language)


@lru_cache(CACHED_WORDS)
def _described(words: tuple[Word, ...], language: str) -> bytes:
    zipfs = [zipf(word.form, language) for word in words]
    form, lemma, upos = words[zipfs.index(min(zipfs))]
    lower, lemma = form.lower(), lemma.lower()
    values = [
        min(zipfs),
        zipf(lemma, language),
        *(common_zipf(lower, other) for other in NEIGHBOURS),
        log(min(len(form), LONGEST_WORD)),
        log(syllables(form)),
        *map(log1p, max(sense_counts(lemma), sense_counts(lower))),
        form.isupper() and len(form) > 1,
        form.istitle(),
        any(map(str.isdigit, form)),
        lower != lemma,
        *(upos == tag for tag in _TAGS),
        log(len(words)),
        sum(zipfs) / len(zipfs),
        max(zipfs),
        zipfs[-1],
        log(min(sum(len(word.form) for word in words), LONGEST_WORD)),
    ]
    return array("f", values).tobytes()


def _context(reading: Reading, language: str) -> tuple[float, float, float]:
    zipfs = [zipf(word.form, language) for word in reading.words()]
    rare = len([value for value in zipfs if value < 3])
    return log(len(zipfs)), sum(zipfs) / len(zipfs), rare / len(zipfs)

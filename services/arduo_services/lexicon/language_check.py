"""Stops texts in another language from being taken for English because no language was named."""

from collections.abc import Sequence

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.lexicon.english import looks_foreign
from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.spelling import is_word

_SAMPLE_SENTENCES = 200
_SAMPLE_WORDS = 60
"""Of each sentence."""
_FEWEST_RUNNING_WORDS = 40
_LOWEST_MEAN_ZIPF = 3.3
"""Running English is near 5.6, and above 3.7 in 999 passages of 1,000. Danish is near 2.7."""


class EnglishCheck:
    """Judges a growing sample of sentences, and refuses once it is mostly not English."""

    def __init__(self, remedy: str) -> None:
        self._remedy = remedy
        self._words = 0
        self._foreign_words = 0
        self._running_words = 0
        self._zipf_sum = 0.0

    def add(self, sentences: Sequence[Sentence]) -> None:
        step = len(sentences) // _SAMPLE_SENTENCES + 1
        for sentence in sentences[::step]:
            words = [form for form in sentence.forms[:_SAMPLE_WORDS] if is_word(form)]
            self._words += len(words)
            if looks_foreign(words):
                self._foreign_words += len(words)
            running = [word for word in words if word.isalpha() and word.islower()]
            if len(running) >= 4:  # a list of terms may be English, and still all rare words
                self._running_words += len(running)
                self._zipf_sum += sum(map(zipf, running))
        if self._foreign_words > self._words / 2 or self._is_too_rare():
            raise ArduoError(
                Reason.UNSUPPORTED_LANGUAGE,
                f"most of the text does not look English; name its language with --lang, "
                f"{self._remedy}. If it is English, add --lang en",
            )

    def _is_too_rare(self) -> bool:
        """This tells the languages that one sentence does not give away, such as Danish."""
        if self._running_words < _FEWEST_RUNNING_WORDS:
            return False
        return self._zipf_sum / self._running_words < _LOWEST_MEAN_ZIPF

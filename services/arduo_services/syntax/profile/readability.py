"""The counts behind the readability features, which go by words as they are written."""

import sys
from array import array

from arduo_api.trees import tokens
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.lexicon.frequency import languages, zipf
from arduo_services.lexicon.spelling import is_word, plain
from arduo_services.lexicon.syllables import syllables
from arduo_services.syntax.profile.tally import Tally

_CONTENT = frozenset({"NOUN", "VERB", "ADJ", "ADV"})


def resources(language: str) -> set[str]:
    """What `Feature.needs` may ask of this language."""
    found = {"tags", "frequency"} if language in languages() else {"tags"}
    return found | {"English"} if language == "en" else found


class ReadingTally(Tally):
    letters = syllables = polysyllables = 0

    def __init__(self, language: str, available: set[str]) -> None:
        super().__init__()
        self._language, self._available = language, available
        self.written: list[str] = []
        self.zipfs = array("d")
        self.content_zipfs = array("d")

    def add(self, sentence: Sentence) -> None:
        super().add(sentence)
        forms, upos = sentence.forms[:], sentence.upos[:]
        if sentence.multiword_tokens:
            written = list(tokens(sentence))
            forms, upos = [t.form for t in written], [upos[t.first] for t in written]
        kept = [index for index, form in enumerate(forms) if is_word(form)]
        words = [plain(forms[index]) for index in kept]
        self.written += map(sys.intern, map(str.lower, words))
        self.letters += sum(map(len, words))
        if "frequency" in self._available:
            zipfs = [zipf(word, self._language) for word in words]
            self.zipfs.extend(zipfs)
            self.content_zipfs.extend(
                [z for z, i in zip(zipfs, kept, strict=True) if upos[i] in _CONTENT]
            )
        if "English" in self._available:
            counts = list(map(syllables, words))
            self.syllables += sum(counts)
            self.polysyllables += len(counts) - counts.count(1) - counts.count(2)

"""A sentence as the predictors read it: in one spelling, whatever its typography and spacing."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from arduo_api.trees import tokens
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.lexicon.spelling import is_word, plain

NAMES_AND_NUMBERS = frozenset({"PROPN", "NUM"})


class Word(NamedTuple):
    form: str
    lemma: str
    upos: str


class Mention(NamedTuple):
    """A word or phrase to score."""

    reading: "Reading"
    position: int
    """Of its first token among the reading's."""
    words: tuple[Word, ...]
    span: tuple[int, int]
    """In the reading's `text`."""


class Reading:
    """The written tokens of a sentence, of a passage, or of those that a target runs across."""

    def __init__(self, *sentences: Sentence) -> None:
        self.sentences = sentences
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.written: list[str] = []
        """Each token as the document has it, from its start to its end."""
        self._words: list[Word] = []
        for sentence in sentences:
            self._add(sentence)
        self.worded = [index for index, token in enumerate(self.written) if is_word(token)]

        parts, self._spans = [], []
        length, last_end = 0, self.starts[0]
        for start, end, token in zip(self.starts, self.ends, self.written, strict=True):
            if start > last_end:
                parts.append(" ")
                length += 1
            parts.append(token := plain(token))
            self._spans.append((length, length := length + len(token)))
            last_end = end
        self.text = "".join(parts)
        self._worded_words = [self._words[index] for index in self.worded]

    def _add(self, sentence: Sentence) -> None:
        starts, ends = sentence.starts[:], sentence.ends[:]
        lemmas, upos = sentence.lemmas[:], sentence.upos[:]
        text, base = sentence.text, sentence.start
        firsts: Sequence[int] = range(len(starts))
        if sentence.multiword_tokens:
            found = list(tokens(sentence))
            firsts = [token.first for token in found]
            starts, ends = [starts[t.first] for t in found], [ends[t.stop - 1] for t in found]
        written = [text[start - base : end - base] for start, end in zip(starts, ends, strict=True)]
        self.starts += starts
        self.ends += ends
        self.written += written
        self._words += [
            _word(plain(token), lemmas[first], upos[first])
            for token, first in zip(written, firsts, strict=True)
        ]

    def words(self) -> list[Word]:
        return self._worded_words

    def mentions(self) -> list[Mention]:
        """One for each token with a letter or a digit."""
        return [Mention(self, i, (self._words[i],), self._spans[i]) for i in self.worded]

    def mention(self, start: int, end: int) -> Mention | None:
        """What the document has between two offsets, if that holds a letter or a digit."""
        first, stop = bisect_right(self.ends, start), bisect_left(self.starts, end)
        words, bounds = [], []
        for index in range(first, stop):
            token, word, (left, right) = self.written[index], self._words[index], self._spans[index]
            skipped = max(0, start - self.starts[index])
            part = token[skipped : end - self.starts[index]]
            if not is_word(part):
                continue
            if part != token:
                left = min(left + len(plain(token[:skipped])), right - 1)
                right = min(left + len(part := plain(part)), right)
                word = word if part == word.form else _word(part, part, word.upos)
            words.append(word)
            bounds += [left, right]
        return Mention(self, first, tuple(words), (bounds[0], bounds[-1])) if words else None


def _word(form: str, lemma: str, upos: str) -> Word:
    if upos in ("NOUN", "PROPN") and len(form) > 2:
        form = form.removesuffix("'s").removesuffix("'")  # "heron's" is no rarer than "heron"
    return Word(form, form if lemma == "_" else plain(lemma), upos)


def plain_tree(sentence: Sentence) -> Sentence:
    """The tree in one spelling, so that its profile is the same for each way of typing it."""
    if sentence.text.isascii():
        return sentence
    respelled = Sentence()
    respelled.CopyFrom(sentence)
    respelled.forms[:] = map(plain, sentence.forms)
    respelled.lemmas[:] = map(plain, sentence.lemmas)
    return respelled

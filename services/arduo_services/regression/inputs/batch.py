"""Parsed texts as flat arrays: what features are computed from, and what rows are written for.

A *text* is what gets one row of sentence features: a sentence, or a passage of several. A *word* is
a written token with a letter or a digit. A *word row* is what gets one row of word features: each
word in turn, or else each target, which may be a phrase.
"""

import weakref
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from arduo_api.arrays import (
    Distinct,
    Groups,
    Indices,
    Mask,
    Numbers,
    boundaries,
    distinct,
    integers,
    lazy,
    owners,
)
from arduo_api.limits import CACHED_WORDS
from arduo_api.tree_arrays import TreeArrays
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.lexicon.editions import CURRENT, Lexicon
from arduo_services.lexicon.frequency import has_frequencies
from arduo_services.lexicon.levels import is_name, word_level
from arduo_services.lexicon.phrases import PhraseMatch, find_phrases
from arduo_services.lexicon.spelling import LONGEST_WORD, is_word, plain
from arduo_services.lexicon.syllables import syllables
from arduo_services.lexicon.tokens import WrittenTokens
from arduo_services.regression.inputs.passages import Context, joined

Text = Sequence[Sentence]


class Word(NamedTuple):
    """In one spelling. A noun's form lacks its possessive: "heron's" is no rarer than "heron"."""

    form: str
    lemma: str
    upos: str


class Target(NamedTuple):
    """A word or phrase to score, by its offsets in its document."""

    text: Text
    """The sentences that it lies in."""
    start: int
    end: int
    context: Context | None = None


class Words:
    """A sequence of words, and what is known of each. A fact is found once for each distinct word."""

    def __init__(self, entries: Distinct[Word], language: str, lexicon: Lexicon) -> None:
        self.entries = entries
        self.language, self.lexicon = language, lexicon
        self.listed_language = language if has_frequencies(language) else ""
        """Empty if there is no list of the language's word frequencies."""

    def map(self, function: Callable[[Word], Any]) -> Numbers:
        return self.entries.map(function)

    @lazy
    def forms(self) -> Distinct[str]:
        return self.entries.changed(lambda word: word.form)

    @lazy
    def upos(self) -> Distinct[str]:
        return self.entries.changed(lambda word: word.upos)

    @lazy
    def lengths(self) -> Numbers:
        return self.forms.map(len)

    @lazy
    def zipf(self) -> Numbers:
        """0 for an unlisted word, and for all in a language that has no list."""
        return self.forms.map(lambda form: self.lexicon.zipf(form, self.listed_language))

    @lazy
    def own_levels(self) -> Numbers:
        """Of each English word by itself, whatever phrase it is in."""
        return self.map(lambda word: _level_and_name(word)[0])

    @lazy
    def is_name(self) -> Mask:
        if self.language != "en":
            return self.upos.isin("PROPN")
        return self.entries.where(lambda word: _level_and_name(word)[1])


class WordRows(NamedTuple):
    """The words of all rows lie end to end in `words`. Most rows have one."""

    words: Words
    by_row: Groups
    """The row of each of `words`."""
    tokens: Indices
    """The token that each of `words` is, or is a part of."""
    firsts: Indices
    """Each row's first word, among `words`."""
    texts: Indices
    """Each row's text."""
    trims: Indices
    """[rows, 2]: the characters of its first token that lie before it, and of its last after it."""


class Batch:
    """The sentences must have been checked. With `targets`, they are the word rows.

    `contexts` has one for each text. A text with none is a passage by itself.
    """

    def __init__(
        self,
        texts: Sequence[Text],
        language: str,
        targets: Sequence[Target] | None = None,
        contexts: Sequence[Context | None] = (),
        lexicon: Lexicon = CURRENT,
    ) -> None:
        self.lexicon = lexicon
        self.texts, self.language, self.targets = texts, language, targets
        self._contexts = contexts or [None] * len(texts)
        self.trees = TreeArrays(list(chain.from_iterable(texts)))
        self.tokens = WrittenTokens(self.trees, language)
        self._text_of_sentence = owners(integers(map(len, texts)))
        self.tokens_by_text = Groups(
            self._text_of_sentence[self.tokens.by_sentence.owners], len(texts)
        )
        self.word_tokens: Indices = np.flatnonzero(self.tokens.is_word)
        """The token that each word is."""
        self.words_by_text = self.tokens_by_text.at(self.word_tokens)
        self.word_counts = self.words_by_text.sizes()
        self.known_tokens: Mask = np.zeros(len(self.tokens.is_word), bool)
        """Those that the reader is said to know."""
        self._memo: dict[Callable[[Batch], Any], Any] = {}

    @classmethod
    def of_targets(cls, targets: Sequence[Target], language: str) -> "Batch":
        """Targets whose `text` is the same object share it."""
        one_each = {id(target.text): target for target in targets}.values()
        texts = [target.text for target in one_each]
        return cls(texts, language, targets, [target.context for target in one_each])

    def part(self, rows: Sequence[int]) -> "Batch":
        """Some of the targets, or if there are none, of the texts."""
        if self.targets is None:
            contexts = [self._contexts[row] for row in rows]
            return Batch([self.texts[row] for row in rows], self.language, contexts=contexts)
        return Batch.of_targets([self.targets[row] for row in rows], self.language)

    def with_lexicon(self, lexicon: Lexicon) -> "Batch":
        if lexicon is self.lexicon:
            return self
        return Batch(self.texts, self.language, self.targets, self._contexts, lexicon)

    def count_as_known(self, tokens: Mask, level: float) -> None:
        """Lowers the tokens' levels to the reader's. Call it before any feature is computed."""
        self.known_tokens = tokens
        if self.language != "en":
            return
        most = np.where(tokens, level, np.inf)
        self.phrase_levels = np.minimum(self.phrase_levels, most)
        for words, places in ((self.words, self.word_tokens), (self.rows.words, self.rows.tokens)):
            words.own_levels = np.minimum(words.own_levels, most[places])

    def once(self, compute: Callable[["Batch"], Any]) -> Any:
        """`compute(self)`, kept for the other features that need it."""
        if compute not in self._memo:
            # A result that held the batch itself would keep both alive until a garbage collection.
            self._memo[compute] = compute(weakref.proxy(self))
        return self._memo[compute]

    @lazy
    def sentence_contexts(self) -> list[Context]:
        found: list[Context] = []
        for text, context in zip(self.texts, self._contexts, strict=True):
            found += [context] * len(text) if context else joined(text)
        return found

    @lazy
    def nodes_by_text(self) -> Groups:
        """The text of each syntactic word of `trees`."""
        return Groups(self._text_of_sentence[self.trees.by_sentence.owners], len(self.texts))

    @lazy
    def words(self) -> Words:
        return Words(self._entries(self.word_tokens), self.language, self.lexicon)

    @lazy
    def syllables(self) -> Numbers:
        """Of each English word."""
        return self.tokens.forms.map(syllables)[self.word_tokens]

    @lazy
    def phrases(self) -> list[PhraseMatch]:
        """English phrasal verbs and idioms, with their words counted among all of `trees`."""
        trees = self.trees
        columns: list[list[Any]] = [
            trees.forms.changed(_lower).tolist(),
            trees.lemmas.changed(_lower).tolist(),
            trees.upos.tolist(),
            trees.head_numbers.tolist(),
            trees.deprels.tolist(),
        ]
        return [
            PhraseMatch(tuple(first + word for word in match.words), match.phrase)
            for first, stop in pairwise(trees.firsts.tolist())
            for match in find_phrases(*[column[first:stop] for column in columns])
        ]

    @lazy
    def phrase_levels(self) -> Numbers:
        """For each token, the level of the phrase that it is in, or 0."""
        levels = np.zeros(len(self.trees.head_numbers))
        for match in self.phrases:
            levels[list(match.words)] = match.phrase.level
        return levels[self.tokens.first_words]

    @lazy
    def levels(self) -> Numbers:
        """Of each English word: its own, or that of its phrase if that is higher."""
        return np.maximum(self.words.own_levels, self.phrase_levels[self.word_tokens])

    @lazy
    def rows(self) -> WordRows:
        if self.targets is not None:
            return self._target_rows(self.targets)
        each = np.arange(len(self.word_tokens))
        texts, trims = self.words_by_text.owners, np.zeros((len(each), 2), np.int64)
        return WordRows(self.words, Groups(each, len(each)), self.word_tokens, each, texts, trims)

    @lazy
    def row_levels(self) -> Numbers:
        """Of each English word row. A phrase has that of its hardest word."""
        rows = self.rows
        return rows.by_row.max(np.maximum(rows.words.own_levels, self.phrase_levels[rows.tokens]))

    @lazy
    def first_tokens(self) -> Indices:
        """Where each text's tokens start, and where the last one's end."""
        return boundaries(self.tokens_by_text.sizes())

    @lazy
    def spaced(self) -> Mask:
        """For each token, whether white space parts it from the one before in its text."""
        starts, sentences = self.tokens.starts, self.tokens.by_sentence.owners
        gaps = np.append(0, starts[1:] - self.tokens.ends[:-1])[: len(starts)]
        gaps[self.first_tokens[:-1]] = 0
        for token in np.flatnonzero(gaps > 1).tolist():  # perhaps only a note mark lies there
            sentence = self.trees.sentences[sentences[token]]
            before = starts[token] - sentence.start - 1
            if before >= 0 and not sentence.text[before].isspace():
                gaps[token] = 0
        return gaps > 0

    @lazy
    def _plain_ends(self) -> Indices:
        """Where each token ends when all of `plain_texts` lie end to end."""
        return (self.tokens.forms.map(len, np.int64) + self.spaced).cumsum()

    @lazy
    def plain_texts(self) -> list[str]:
        """Each text in one spelling and with single spaces: what an encoder reads."""
        forms, codes = self.tokens.forms
        pieces = Distinct(
            [*forms, *(" " + form for form in forms)], codes + len(forms) * self.spaced
        )
        return list(map("".join, self.tokens_by_text.split(pieces.tolist())))

    @lazy
    def plain_spans(self) -> Indices:
        """[word rows, 2]: where each lies in its text among `plain_texts`."""
        rows, ends = self.rows, self._plain_ends
        first = rows.tokens[rows.firsts]
        last = rows.tokens[rows.firsts + rows.by_row.sizes() - 1]
        before = np.append(0, ends)[self.first_tokens[rows.texts]]
        start = ends[first] - self.tokens.forms.map(len, np.int64)[first] + rows.trims[:, 0]
        end = np.maximum(ends[last] - rows.trims[:, 1], start + 1)
        return np.column_stack([start - before, end - before])

    def _entries(self, tokens: Indices) -> Distinct[Word]:
        nodes = self.tokens.first_words[tokens]
        columns = (
            self.tokens.forms.at(tokens),
            self.trees.lemmas.at(nodes),
            self.trees.upos.at(nodes),
        )
        keys = np.zeros(len(tokens), np.int64)
        for values, codes in columns:
            keys = keys * len(values) + codes
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        cells = zip(*(column.at(firsts).tolist() for column in columns), strict=True)
        words = [_word(form, lemma, upos, self.language) for form, lemma, upos in cells]
        return Distinct(words, codes)

    def _target_rows(self, targets: Sequence[Target]) -> WordRows:
        every_token = self._entries(np.arange(len(self.tokens.is_word))).tolist()
        text_numbers = {id(text): number for number, text in enumerate(self.texts)}
        texts = integers(text_numbers[id(target.text)] for target in targets)
        found = [
            self._target_parts(target, text, every_token)
            for target, text in zip(targets, texts.tolist(), strict=True)
        ]
        sizes = integers(map(len, found))
        parts = list(chain.from_iterable(found))
        return WordRows(
            Words(distinct([part.word for part in parts]), self.language, self.lexicon),
            Groups(owners(sizes), len(targets)),
            integers(part.token for part in parts),
            boundaries(sizes)[:-1],
            texts,
            np.array([(own[0].before, own[-1].after) for own in found], np.int64).reshape(-1, 2),
        )

    def _target_parts(self, target: Target, text: int, entries: list[Word]) -> list["_Part"]:
        """The target's words. If it has none, its first token stands for them."""
        tokens, own = self.tokens, slice(*self.first_tokens[text : text + 2])
        first = own.start + tokens.ends[own].searchsorted(target.start, "right")
        stop = own.start + tokens.starts[own].searchsorted(target.end)
        parts = []
        for token in range(first, stop):
            start, end, word = int(tokens.starts[token]), int(tokens.ends[token]), entries[token]
            if target.start <= start and end <= target.end:
                parts.append(_Part(token, word, 0, 0))
                continue
            sentence = self.trees.sentences[tokens.by_sentence.owners[token]]
            written = sentence.text[start - sentence.start : end - sentence.start]
            left, right = max(0, target.start - start), target.end - start
            piece = plain(written[left:right], self.language)
            if piece != word.form:
                word = _word(piece, piece, word.upos, self.language)
            size = len(tokens.forms.values[tokens.forms.codes[token]])
            before = min(len(plain(written[:left], self.language)), size - 1)
            parts.append(_Part(token, word, before, max(0, size - before - len(piece))))
        return [part for part in parts if is_word(part.word.form)] or parts[:1]


class _Part(NamedTuple):
    """A token, or as much of it as lies within a target."""

    token: int
    word: Word
    before: int
    after: int


def _word(form: str, lemma: str, upos: str, language: str) -> Word:
    if language == "en" and "'" in form and upos in ("NOUN", "PROPN") and len(form) > 2:
        form = form.removesuffix("'s").removesuffix("'")
    return Word(form, form if lemma == "_" else plain(lemma, language), upos)


def _lower(form: str) -> str:
    return plain(form).lower()


def _level_and_name(word: Word) -> tuple[float, bool]:
    if len(word.form) + len(word.lemma) + len(word.upos) > 3 * LONGEST_WORD:
        return _looked_up.__wrapped__(word)
    return _looked_up(word)


@lru_cache(CACHED_WORDS)
def _looked_up(word: Word) -> tuple[float, bool]:
    return word_level(*word), is_name(*word)

"""A batch of English sentences as the rules see it.

A rule finds its candidates with the arrays of `nodes`, and looks at only those through the lists
and methods here. A word is named by its place among the syntactic words of the batch.
"""

from collections.abc import Sequence

import numpy as np

from arduo_api.arrays import Indices, Mask, Numbers, boundaries, lazy
from arduo_api.limits import MAX_SENTENCE_WORDS
from arduo_services.lexicon.spelling import LONGEST_WORD
from arduo_services.regression.advice.fields import Fields, fields_alone
from arduo_services.regression.advice.reader import Reader
from arduo_services.regression.features.constructions import FINITE_TAGS, SUBJECTS
from arduo_services.regression.features.nodes import Nodes
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.literals import STAND_IN

LONGEST_SENTENCE = (12, 17, 24, 30, 40, 50)
"""In words, for readers from A1 to C2."""
AUXILIARIES = ("aux", "aux:pass", "cop")

_REACH = 40
_LONGEST_QUOTE = 2 * LONGEST_WORD


class ParsedText:
    def __init__(self, batch: Batch, reader: Reader, fields: Sequence[Fields] = ()) -> None:
        """Without `fields`, each sentence's are found from its own words."""
        self.batch, self.reader = batch, reader
        self._fields = fields or fields_alone(batch)
        self.nodes: Nodes = batch.once(Nodes)
        self.word_nodes: Indices = batch.tokens.first_words[batch.word_tokens]
        """The syntactic word that each of the batch's words starts with."""
        self.forms: list[str] = self.nodes.forms.tolist()
        """In lower case, as are the lemmas."""
        self.lemmas: list[str] = self.nodes.lemmas.tolist()
        self.upos, self.tags = self.nodes.upos.tolist(), self.nodes.xpos.tolist()
        self.relations: list[str] = self.nodes.deprels.tolist()
        self.heads: list[int] = self.nodes.heads.tolist()
        self.sentences: list[int] = batch.trees.by_sentence.owners.tolist()
        self._firsts: list[int] = batch.trees.firsts.tolist()

    @lazy
    def levels(self) -> Numbers:
        """Each word's own. It is 0 for a mark, and for the rest of a contraction."""
        levels = np.zeros(len(self.heads))
        levels[self.word_nodes] = self.batch.words.own_levels
        return levels

    @lazy
    def is_known(self) -> Mask:
        known = np.zeros(len(self.heads), bool)
        known[self.batch.tokens.first_words] = self.batch.known_tokens
        return known

    @lazy
    def is_counted(self) -> Mask:
        """It is a word as a writer counts them, for whom "well-known" is one."""
        batch = self.batch
        joiner = batch.tokens.forms.isin("-", "/") & ~batch.spaced
        continues = np.append(False, joiner[:-1]) & ~batch.spaced
        counted = np.zeros(len(self.heads), bool)
        counted[batch.tokens.first_words] = batch.tokens.is_word & ~continues
        return counted

    @lazy
    def positions(self) -> Indices:
        """The counted words of its sentence, up to and with each word."""
        return self.nodes.running_count(self.is_counted)

    @lazy
    def lengths(self) -> Indices:
        """Of each sentence, in counted words."""
        return self.batch.trees.by_sentence.sum(self.is_counted).astype(np.int64)

    @lazy
    def is_demanding(self) -> Mask:
        """Its sentence is fairly long for the reader, or has a word of the reader's own level.

        In a short sentence of easy words, a passive or a second negative does no harm.
        """
        by_sentence = self.batch.trees.by_sentence
        is_long = self.lengths > 0.6 * self.reader.limit(LONGEST_SENTENCE)
        has_hard_word = by_sentence.max(self.levels * ~self.is_known) >= self.reader.level - 0.5
        found: Mask = (is_long | has_hard_word)[by_sentence.owners]
        return found

    @lazy
    def is_finite(self) -> Mask:
        """It heads a clause that has a tense. Trees longer than any parser's are not looked into."""
        trees = self.batch.trees
        is_usual = (trees.sizes <= 2 * MAX_SENTENCE_WORDS)[trees.by_sentence.owners]
        finite: Mask = self.nodes.xpos.isin(*FINITE_TAGS) & is_usual
        return finite | self.nodes.governs(finite & self.nodes.deprels.isin(*AUXILIARIES))

    @lazy
    def _children(self) -> tuple[list[int], list[int]]:
        order = np.argsort(self.nodes.heads, kind="stable")
        edges = boundaries(np.bincount(self.nodes.heads, minlength=len(order)))
        return order.tolist(), edges.tolist()

    def children(self, word: int, *relations: str) -> list[int]:
        """In order. With no relations, all of them."""
        order, edges = self._children
        found = [child for child in order[edges[word] : edges[word + 1]] if child != word]
        return [c for c in found if self.relations[c] in relations] if relations else found

    def child_forms(self, word: int, *relations: str) -> set[str]:
        return {self.forms[child] for child in self.children(word, *relations)}

    def subject(self, verb: int) -> int | None:
        return next(iter(self.children(verb, *SUBJECTS)), None)

    def extent(self, word: int) -> tuple[int, int]:
        """The first and last word of its phrase, without the marks around it."""
        phrase = [word]
        for member in phrase:
            phrase += [child for child in self.children(member) if self.upos[child] != "PUNCT"]
        return min(phrase), max(phrase)

    def sentence_of(self, word: int) -> range:
        sentence = self.sentences[word]
        return range(self._firsts[sentence], self._firsts[sentence + 1])

    def fields(self, word: int) -> Fields:
        return self._fields[self.sentences[word]]

    def has_verb(self, word: int) -> bool:
        """Its sentence has one, unlike most headings, labels and rows of a table."""
        return any(self.upos[other] in ("VERB", "AUX") for other in self.around(word))

    def is_quotation(self, word: int) -> bool:
        """It lies within double quotation marks, so that the writer may not be free to change it."""
        sentence = self.sentence_of(word)
        for other in reversed(range(sentence.start, word)):
            if self.forms[other] == '"':
                return self._opens_quotation(other)
        later = (other for other in range(word, sentence.stop) if self.forms[other] == '"')
        closer = next(later, None)
        return closer is not None and not self._opens_quotation(closer)

    def _opens_quotation(self, mark: int) -> bool:
        return self.touches_next(mark) and self.form_at(mark, 1)[:1].isalnum()

    def around(self, word: int) -> range:
        """Its sentence, or the nearer part of a very long one."""
        sentence = self.sentence_of(word)
        return range(max(sentence.start, word - _REACH), min(sentence.stop, word + _REACH))

    def form_at(self, word: int, offset: int) -> str:
        """Of a neighbour. Empty beyond the sentence."""
        return self.forms[word + offset] if word + offset in self.sentence_of(word) else ""

    def span(self, first: int, last: int) -> tuple[int, int]:
        """In the document, in code points."""
        number = self.sentences[first]
        sentence, base = self.batch.trees.sentences[number], self._firsts[number]
        return sentence.starts[first - base], sentence.ends[last - base]

    def written(self, first: int, last: int | None = None) -> str:
        """As the document has it."""
        sentence = self.batch.trees.sentences[self.sentences[first]]
        start, end = self.span(first, first if last is None else last)
        return sentence.text[start - sentence.start : end - sentence.start]

    def quoted(self, first: int, last: int | None = None) -> str:
        """For a message: on one line, and not too long."""
        words = " ".join(self.written(first, last).split())
        return f'"{words}"' if len(words) <= _LONGEST_QUOTE else f'"{words[:_LONGEST_QUOTE]}…"'

    def touches_next(self, word: int) -> bool:
        """No space follows it."""
        if word < 0 or word + 1 not in self.sentence_of(word):
            return False
        return self.span(word, word)[1] >= self.span(word + 1, word + 1)[0]

    def is_hyphenated(self, word: int) -> bool:
        before = self.form_at(word, -1) == "-" and self.touches_next(word - 1)
        return before or (self.form_at(word, 1) == "-" and self.touches_next(word))

    def is_literal(self, word: int) -> bool:
        """It stands for code or an address."""
        return self.forms[word] == STAND_IN and self.written(word).lower() != STAND_IN


def places(chosen: Mask) -> list[int]:
    found: list[int] = np.flatnonzero(chosen).tolist()
    return found

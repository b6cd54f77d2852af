"""The tokens of trees as they are written, where `don't` is one token and two syntactic words."""

import re

import numpy as np

from arduo_api.arrays import Distinct, Groups, Indices, Mask, lazy
from arduo_api.tree_arrays import TreeArrays
from arduo_services.lexicon.spelling import NOTE_MARK, is_word, plain

_NOTE_MARK = re.compile(NOTE_MARK)
_LONGEST_NOTE_MARK = 44
"""In tokens."""
_RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


class WrittenTokens:
    """Each array has an entry for each token."""

    def __init__(self, trees: TreeArrays, language: str) -> None:
        self._trees = trees
        forms, codes = trees.forms.values.copy(), trees.forms.codes.copy()
        opens = np.ones(len(codes), bool)
        for before, sentence in zip(trees.firsts.tolist(), trees.sentences, strict=False):
            for token in sentence.multiword_tokens:
                codes[before + token.first - 1] = len(forms)
                forms.append(token.form)
                opens[before + token.first : before + token.last] = False
        self.first_words: Indices = np.flatnonzero(opens)
        """Its first syntactic word, among those of the trees."""
        self.by_sentence: Groups = trees.by_sentence.at(self.first_words)
        as_typed = Distinct(forms, codes[self.first_words])
        self.forms: Distinct[str] = as_typed.changed(lambda form: plain(form, language))
        """In one spelling, whatever the typography."""
        self.is_word: Mask = as_typed.where(_can_be_word)
        """It has a letter or a digit, and is no note mark."""
        if "[" in self.forms.values:
            self._unmark_notes()

    @lazy
    def last_words(self) -> Indices:
        following: Indices = np.append(self.first_words, len(self._trees.forms.codes))[1:]
        return following - 1

    @lazy
    def starts(self) -> Indices:
        """In its document."""
        return np.array(self._trees.column("starts"), np.int64)[self.first_words]

    @lazy
    def ends(self) -> Indices:
        return np.array(self._trees.column("ends"), np.int64)[self.last_words]

    def _unmark_notes(self) -> None:
        forms, sentences = self.forms.tolist(), self.by_sentence.owners
        for first in np.flatnonzero(self.forms.isin("[")).tolist():
            following = forms[first : first + _LONGEST_NOTE_MARK]
            if first and sentences[first - 1] == sentences[first] and "]" in following:
                stop = first + following.index("]") + 1
                if _NOTE_MARK.fullmatch("".join(forms[first:stop])):
                    self.is_word[first:stop] = False


def _can_be_word(form: str) -> bool:
    return is_word(form) and bool(form.strip(_RAISED_DIGITS))

"""Which hard words and abbreviations a text explains."""

from collections.abc import Iterator

import numpy as np

from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rules.abbreviation import is_abbreviation

_NAMING = ("called", "termed", "term", "word")
_DEFINING = ("means", "mean", "refers", "stands")
_GLOSSING = ("that", "meaning", "short", "namely")
_QUOTES = ('"', "'")
_LINKING_WORDS = frozenset("of for and the on in to & - 's".split())
_LONGEST_TERM = 3
_LONGEST_ABBREVIATION = 6


def explained_terms(text: ParsedText) -> Iterator[tuple[int, str]]:
    """Each with its sentence, and as in `Finding.term`."""
    for word in places(text.levels >= text.reader.hard_from):
        if _is_defined(text, word):
            yield text.sentences[word], text.lemmas[word]
    for word in places(text.batch.trees.forms.where(is_abbreviation)):
        term = text.written(word).removesuffix("s").lower()
        if _is_defined(text, word) or _is_glossed(text, word) or _is_spelt_out(text, word, term):
            yield text.sentences[word], term
    yield from _initials_of_names(text)
    yield from _initials_of_terms(text)


def _is_defined(text: ParsedText, word: int) -> bool:
    """As in "called X", "X (plain words)", "plain words (X)", "X means" or "X is a"."""
    first = last = word
    head = text.heads[word]
    if text.relations[word] in ("amod", "compound") and 0 < head - word < _LONGEST_TERM:
        last = head
    while first - 1 in text.children(last, "amod", "compound", "det"):
        first -= 1
    is_subject = text.relations[last].startswith("nsubj") and text.forms[first] != "the"
    if text.form_at(first, -1) in _QUOTES and text.form_at(last, 1) in _QUOTES:
        first, last = first - 1, last + 1
    before, after, second = text.form_at(first, -1), text.form_at(last, 1), text.form_at(last, 2)
    if before in _NAMING or (before == "as" and text.form_at(first, -2) in ("known", "to")):
        return True
    if after == "(":
        return second.isalpha() and text.written(last + 2).islower() and second not in ("see", "n")
    if before == "(" and after == ")":
        return True
    if after == "," and second in ("or", "meaning"):
        return text.relations[last] != "conj"
    is_equated = after in ("is", "are") and second in ("a", "an", "when", "defined")
    return is_subject and (after in _DEFINING or is_equated)


def _is_glossed(text: ParsedText, word: int) -> bool:
    """An abbreviation in brackets, before them or in ", or X,", even if its letters do not match."""
    reach = 2 if text.form_at(word, -1) in _QUOTES else 1
    before, after = text.form_at(word, -reach), text.form_at(word, reach)
    if before in ("the", "hereinafter", "hereafter") and text.form_at(word, -reach - 1) == "(":
        return True
    if before in ("(", "[") and after in (")", "]", ",", ";", "-", ":"):
        return True
    if before in (";", ",", "or") and after == ")":
        return True
    if before == "or" and text.form_at(word, -2) in (",", *_QUOTES) and after in (",", "."):
        return True
    second = text.form_at(word, 2)
    if after in (",", "(") and (second.startswith("i.e") or second in _GLOSSING):
        return second != "that" or text.form_at(word, 3) == "is"
    if after == ":":
        return bool(second) and text.written(word + 2).istitle()
    return after in ("(", "=") and second.isalpha()


def _is_spelt_out(text: ParsedText, word: int, term: str) -> bool:
    others = [
        text.forms[other]
        for other in text.around(word)
        if other != word and text.forms[other] not in _LINKING_WORDS
    ]
    if term in "".join(form[:1] for form in others):
        return True
    has_apposition = any(child > word for child in text.children(word, "appos"))
    return has_apposition and text.form_at(word, 1) in (",", "-", "–", "—", ":")


def _initials_of_names(text: ParsedText) -> Iterator[tuple[int, str]]:
    """ "Food and Drug Administration" explains "FDA", wherever it stands."""
    initials, previous = "", -1
    for word in places(text.batch.trees.forms.where(str.istitle)):
        is_near = previous in text.sentence_of(word) and word - previous <= 3
        is_linked = is_near and _LINKING_WORDS.issuperset(text.forms[previous + 1 : word])
        initials = (initials if is_linked else "") + text.forms[word][0]
        initials, previous = initials[-_LONGEST_ABBREVIATION:], word
        for start in range(len(initials) - 1):
            yield text.sentences[word], initials[start:]


def _initials_of_terms(text: ParsedText) -> Iterator[tuple[int, str]]:
    """ "Randomised controlled trial" explains "RCT". Two words would match too much by chance."""
    nodes = text.nodes
    is_hyphen = nodes.forms.isin("-")
    is_modifier = nodes.deprels.isin("amod", "compound") & (nodes.heads > nodes.places)
    is_modifier |= is_hyphen | nodes.follows(is_hyphen) | np.append(is_hyphen[1:], False)
    ends_term = nodes.upos.isin("NOUN") & nodes.follows(is_modifier & nodes.follows(is_modifier))
    for last in places(ends_term):
        initials, word = text.forms[last][:1], last - 1
        while word >= 0 and is_modifier[word] and len(initials) < _LONGEST_ABBREVIATION:
            if not is_hyphen[word]:
                initials = text.forms[word][:1] + initials
                if len(initials) > 2:
                    yield text.sentences[last], initials
                if len(initials) > 3:  # "just-in-time compiler"
                    yield text.sentences[last], initials[:-1]
            word -= 1

"""A sentence that is too long for the reader, and where to cut it."""

from collections.abc import Iterator

from arduo_services.regression.advice.parsed_text import LONGEST_SENTENCE, ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.features.constructions import FINITE_TAGS, SUBJECTS

_SHORTEST_PART = 5
_LONG_LIST = 4
_CLAUSES = ("conj", "parataxis", "advcl", "acl", "acl:relcl", "advcl:relcl")
_STOPS = (";", ":", "—", "--")
_REASONS = ("because", "although", "though", "whereas", "while", "so")
_LINKS = (*_REASONS, "since", "as", "which", "who", "where", "when")
_MOST_WEIGHT = 3.0


def find(text: ParsedText) -> Iterator[Finding]:
    limit = text.reader.limit(LONGEST_SENTENCE)
    for sentence in places(text.lengths > limit):
        words = text.sentence_of(int(text.batch.trees.firsts[sentence]))
        if not _is_prose(text, words):
            continue
        length = int(text.lengths[sentence])
        message = (
            f"This sentence has {length} words, and a reader at {text.reader.letter} manages "
            f"about {limit}. {_advice(text, words, length)}"
        )
        weight = min(2 * length / limit - 1, _MOST_WEIGHT)
        yield Finding(words[0], words[-1], f"long sentence ({length} words)", message, weight)


def _is_prose(text: ParsedText, words: range) -> bool:
    """Not a table, a row of names or a list of references."""
    tags = text.upos[words.start : words.stop]
    is_data = sum(map(tags.count, ("NUM", "PROPN", "SYM", "X", "PUNCT"))) > 0.6 * len(tags)
    return not is_data and ("VERB" in tags or "AUX" in tags)


def _advice(text: ParsedText, words: range, length: int) -> str:
    in_brackets = _in_brackets(text, words)
    cuts = []
    for word, awkwardness in _cuts(text, words):
        before = int(text.positions[word]) - 1
        if _SHORTEST_PART <= before <= length - _SHORTEST_PART and word not in in_brackets:
            cuts.append((awkwardness + abs(before / length - 0.5), word))
    if cuts:
        return f"Start a new one at {_opening(text, min(cuts)[1])}."
    if sum(text.is_counted[word] for word in in_brackets) >= length / 4:
        return "Move what is in brackets to a sentence of its own."
    for word in words:
        if len(text.children(word, "conj")) >= _LONG_LIST - 1:
            return "Set out its items as a list."
    return "Give each of its ideas a sentence."


def _cuts(text: ParsedText, words: range) -> Iterator[tuple[int, float]]:
    """Words that could open a sentence, each with how much rewriting that would take."""
    verbs = [word for word in words if text.tags[word] in FINITE_TAGS]
    if not text.is_finite[words.start : words.stop].any():
        return
    for word in words:
        is_between_verbs = len(verbs) > 1 and verbs[0] < word < verbs[-1]
        if is_between_verbs and text.forms[word - 1] == ";" and _opens_clause(text, word):
            yield word, -0.2
        if text.heads[word] < word and text.relations[word] in _CLAUSES:
            first = text.extent(word)[0]
            awkwardness = _awkwardness(text, word, first)
            if awkwardness is not None:
                yield first, awkwardness


def _awkwardness(text: ParsedText, clause: int, first: int) -> float | None:
    """Of cutting before a clause that starts at `first`. None if it cannot stand apart."""
    opener, before, head = text.forms[first], text.form_at(first, -1), text.heads[clause]
    has_subject = text.subject(clause) is not None
    if text.relations[clause] in ("conj", "parataxis"):
        is_main = text.heads[head] == head or text.relations[head] in ("parataxis", "conj")
        is_joined = opener in ("and", "but", "so", "yet") and text.form_at(first, 1) != "that"
        is_set_off = before in _STOPS and has_subject and not text.tags[first].startswith("W")
        if not text.is_finite[clause] or not (is_joined or is_set_off):
            return None
        if has_subject and (is_main or before == ","):
            return 0
        return 0.25 if is_main and text.upos[first - 1] not in ("ADJ", "VERB") else None
    if text.extent(clause)[1] < text.sentence_of(clause)[-1] - 2:
        return None  # the main clause goes on after it
    if text.is_finite[clause] and opener in _LINKS and before == ",":
        return 0.2
    if text.is_finite[clause] and opener in _REASONS:
        return 0.3
    return 0.4 if before == "," and text.tags[first] == "VBG" else None


def _opens_clause(text: ParsedText, first: int) -> bool:
    """After a semicolon: a subject and its verb follow, and not just an item of a list."""
    following = range(first, min(first + 12, text.sentence_of(first).stop))
    for word in following:
        if text.tags[word].startswith("W") or text.forms[word] in ("that", ";", "("):
            return False
        if text.tags[word] in FINITE_TAGS:
            return any(text.relations[own] in SUBJECTS for own in range(first, word))
    return False


def _in_brackets(text: ParsedText, words: range) -> set[int]:
    found, depth = set(), 0
    if "(" in text.forms[words.start : words.stop]:
        for word in words:
            depth = max(0, depth + {"(": 1, ")": -1}.get(text.forms[word], 0))
            if depth:
                found.add(word)
    return found


def _opening(text: ParsedText, word: int) -> str:
    """Three words from there, which are enough to find the place."""
    last = word
    while (
        last + 1 in text.sentence_of(word) and text.positions[last + 1] < text.positions[word] + 3
    ):
        last += 1
    while text.upos[last] == "PUNCT" and last > word:
        last -= 1
    return text.quoted(word, last)


_EXAMPLE = (
    "The council met on Monday to talk about the new road that will run past the school and the "
    "old mill, but the people who live there were not told about it until the next week."
)
RULE = Rule(
    "long-sentence",
    "A sentence that is too long for the reader, and where to cut it.",
    find,
    reports={_EXAMPLE: _EXAMPLE},
    passes=[_EXAMPLE.replace(", but", ". But")],
)

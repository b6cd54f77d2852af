"""A sentence that is too long for the reader, and where to cut it."""

from collections.abc import Iterator

from arduo_services.regression.advice.parsed_text import LONGEST_SENTENCE, ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.features.constructions import FINITE_TAGS, SUBJECTS

_SHORTEST_PART = 5
_LONG_LIST = 4
_CLAUSES = ("conj", "parataxis", "advcl", "acl", "acl:relcl", "advcl:relcl")
_DEPENDENT = ("that", "which", "who", "how", "what", "whether", "why")
_STOPS = (";", ":", "—", "--")
_REASONS = ("because", "although", "though", "whereas", "while", "so")
_LINKS = (*_REASONS, "since", "as", "which", "who", "where", "when")
_DASHES = ("—", "–", "--")
_MAIN = ("conj", "ccomp", "parataxis", "xcomp")
_MODIFIERS = ("advcl", "acl", "acl:relcl", "advcl:relcl", "appos", "parataxis", "obl", "nmod")
_BINDING = (
    "if",
    "unless",
    "when",
    "whenever",
    "whether",
    "before",
    "after",
    "until",
    "once",
    "than",
)
"""The main clause is not true without such a clause, unless that is an afterthought."""
_EXTRAS = ("such", "including", "especially", "particularly", "except", "despite", "because")
_AWKWARD = 0.9
"""A cut that takes this much rewriting is named only if nothing can be moved out instead."""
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
    """The change that takes the least rewriting."""
    in_brackets = _in_brackets(text, words)
    cuts = []
    for word, awkwardness in _cuts(text, words):
        before = int(text.positions[word]) - 1
        if _SHORTEST_PART <= before <= length - _SHORTEST_PART and word not in in_brackets:
            cuts.append((awkwardness + abs(before / length - 0.5), word))
    best = min(cuts, default=None)
    if best and best[0] < _AWKWARD:
        return f"Start a new one at {_opening(text, best[1])}."
    if sum(text.is_counted[word] for word in in_brackets) >= length / 4:
        return "Move what is in brackets to a sentence of its own."
    if any(_opens_long_list(text, word, len(words)) for word in words):
        return "Set out its items as a list."
    parts = [part for part in _movable_parts(text, words) if part[0] not in in_brackets]
    for first, last in sorted(parts, key=lambda part: part[0] - part[1]):
        size = text.positions[last] - text.positions[first] + 1
        if max(_SHORTEST_PART, length / 6) <= size <= length - _SHORTEST_PART:
            return f"Move the part from {_opening(text, first)} to a sentence of its own."
    if best:
        return f"Start a new one at {_opening(text, best[1])}."
    return "Give each of its ideas a sentence."


def _movable_parts(text: ParsedText, words: range) -> Iterator[tuple[int, int]]:
    """What the sentence can do without: an aside, examples, a reason or a purpose."""
    dashes = [word for word in words if text.forms[word] in _DASHES]
    if len(dashes) == 2 and dashes[0] + 1 < dashes[1]:
        yield dashes[0] + 1, dashes[1] - 1
    for word in words:
        relation, head = text.relations[word], text.heads[word]
        if relation not in _MODIFIERS or head == word:
            continue
        first, last = text.extent(word)
        is_movable = text.form_at(first, -1) in (",", *_DASHES)
        if relation == "advcl" and text.forms[first] in _BINDING:
            is_movable &= head < word
        elif relation == "advcl":
            is_of_main_clause = text.heads[head] == head or text.relations[head] in _MAIN
            is_movable |= is_of_main_clause and _can_stand_apart(text, word, first)
        elif relation in ("obl", "nmod"):
            is_movable = text.forms[first] in _EXTRAS or (
                is_movable and text.forms[first] == "with"
            )
        if is_movable and (last == words[-1] or text.upos[last + 1] == "PUNCT"):
            yield first, last


def _can_stand_apart(text: ParsedText, clause: int, first: int) -> bool:
    """A reason or a purpose, or what opens the sentence with a participle."""
    if text.forms[first] in (*_REASONS, "since", "even") or text.form_at(first, 1) == "order":
        return True
    return text.heads[clause] > clause and text.tags[first] in ("TO", "VBG", "VBN", "IN")


def _opens_long_list(text: ParsedText, word: int, sentence_size: int) -> bool:
    others = text.children(word, "conj")
    if len(others) < _LONG_LIST - 1:
        return False
    listed = text.forms[word : others[-1]]
    is_parted = listed.count(",") + listed.count(";") >= len(others) - 1
    return is_parted and len(listed) >= sentence_size / 3


def _cuts(text: ParsedText, words: range) -> Iterator[tuple[int, float]]:
    """Words that could open a sentence, each with how much rewriting that would take."""
    verbs = [word for word in words if text.tags[word] in FINITE_TAGS]
    if not text.is_finite[words.start : words.stop].any():
        return
    root = next(word for word in words if text.heads[word] == word)
    for word in words:
        is_between_verbs = len(verbs) > 1 and verbs[0] < word < verbs[-1]
        if is_between_verbs and text.forms[word - 1] == ";" and _opens_clause(text, word):
            yield word, -0.2
        if max(root, text.heads[word]) < word and text.relations[word] in _CLAUSES:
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
        is_joined = (
            opener in ("and", "but", "so", "yet") and text.form_at(first, 1) not in _DEPENDENT
        )
        is_set_off = (
            before in _STOPS and has_subject and text.tags[first] not in ("CC", "WDT", "WP", "WRB")
        )
        if not (is_joined or is_set_off):
            return None
        if not text.is_finite[clause]:  # an order, or a second verb after "will"
            return _AWKWARD if text.tags[clause] == "VB" and text.heads[head] == head else None
        if has_subject and (is_main or before == ","):
            return 0
        return 0.25 if is_main and text.upos[first - 1] not in ("ADJ", "VERB") else _AWKWARD
    if text.extent(clause)[1] < text.sentence_of(clause)[-1] - 2:
        return None  # the main clause goes on after it
    if text.is_finite[clause] and opener in _LINKS and before == ",":
        return 0.2
    if text.is_finite[clause] and opener in _REASONS:
        return 0.3
    if before == "," and text.tags[first] == "VBG":
        return 0.4
    is_relative = text.relations[clause] == "acl:relcl" and opener in ("that", "which", "who")
    return _AWKWARD + 0.2 if is_relative and text.subject(clause) == first else None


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
    """Those around the whole sentence do not count."""
    found, depth = set(), 0
    words = words[1:]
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

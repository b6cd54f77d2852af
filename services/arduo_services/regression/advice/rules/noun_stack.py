"""A row of nouns, with nothing to show how they belong together."""

from collections.abc import Iterator

from arduo_services.lexicon.plainer import is_term
from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule

_MOST_NOUNS = (2, 2, 3, 3, 3, 4)
"""For readers from A1 to C2."""
_NAMED = frozenset(
    """
    act cancer carcinoma disease disorder glioma index leukemia lymphoma questionnaire sarcoma scale
    surgery syndrome therapy tumor tumour type
    """.split()
)
"""A row that ends in one of these is the name of a disease, treatment, measure or law."""


def find(text: ParsedText) -> Iterator[Finding]:
    nodes, limit = text.nodes, text.reader.limit(_MOST_NOUNS)
    is_noun = nodes.upos.isin("NOUN") & ~text.is_known
    ends_stack = is_noun
    for _ in range(limit):
        ends_stack = is_noun & nodes.follows(ends_stack)
    ends = set(places(ends_stack))
    in_phrases = {word for match in text.batch.phrases for word in match.words}
    for last in sorted(ends):
        if last + 1 in ends:
            continue
        first = last
        while first - 1 in text.sentence_of(last) and _modifies(text, first - 1, last):
            first -= 1
        count = last - first + 1
        if count <= limit or _is_fixed_name(text, first, last) or not _is_sure(text, first, last):
            continue
        if in_phrases.issuperset(range(first, last)):
            continue  # "quid pro quo harassment"
        if first - 1 in text.children(first, "amod"):
            first -= 1  # "open source software license agreements"
        message = (
            f"{text.quoted(first, last)} has {count} nouns in a row. Start from "
            f'{text.quoted(last)}, and link the others with words such as "of" and "for".'
        )
        yield Finding(first, last, f"{count} nouns in a row", message, 0.25 * count)


def _is_fixed_name(text: ParsedText, first: int, last: int) -> bool:
    """The writer cannot take it apart: it has a technical term, or the sentence defines it."""
    if text.lemmas[last] in _NAMED or any(map(is_term, text.lemmas[first : last + 1])):
        return True
    is_equated = text.form_at(last, 1) == "is" and text.form_at(last, 2) in ("a", "an")
    return is_equated and not text.form_at(first, -1)


def _is_sure(text: ParsedText, first: int, last: int) -> bool:
    """Not so after a number, as in "4 time champion", or where "-ing" may be a verb."""
    before = text.form_at(first, -1)
    if before == "-" or (
        before and text.upos[first - 1] == "NUM" and text.heads[first - 1] != last
    ):
        return False
    if text.forms[first] in ("dollar", "time") or text.forms[last - 1].endswith("ing"):
        return False
    return _is_plain_noun(text, last) and _has_verb(text, last)


def _modifies(text: ParsedText, word: int, last: int) -> bool:
    is_linked = text.relations[word] == "compound" and word < text.heads[word] <= last
    return is_linked and text.tags[word] == "NN" and _is_plain_noun(text, word)


def _is_plain_noun(text: ParsedText, word: int) -> bool:
    """No code, unit, abbreviation or word of a title."""
    written = text.written(word)
    is_lower = written.islower() or (written.istitle() and not text.form_at(word, -1))
    if not is_lower or len(written) < 3 or not written.isalpha() or text.is_known[word]:
        return False
    return not text.is_literal(word) and not text.is_hyphenated(word)


def _has_verb(text: ParsedText, word: int) -> bool:
    """If not, it is a heading or a label, or one of the nouns is the verb."""
    return any(text.upos[other] in ("VERB", "AUX") for other in text.sentence_of(word))


RULE = Rule(
    "noun-stack",
    "Too many nouns in a row.",
    find,
    reports={
        "We have changed the employee performance evaluation procedure.": (
            "employee performance evaluation procedure"
        )
    },
    passes=[
        "We have changed how we evaluate employees.",
        "She is at the city bus station.",
        "Surgery may be used to treat childhood brain stem glioma.",
        "They may benefit from lung volume reduction surgery.",
        "We know what the land grant college act did.",
        "Quid pro quo harassment is often hidden.",
        "Carbon dioxide air capture is a form of carbon capture.",
        "They may be given proton beam radiation therapy.",
        "We measured the ulcerative colitis disease activity index.",
        "The trial takes patients with a nervous system germ cell tumor.",
        "Fewer were cured in the peg interferon monotherapy group.",
    ],
)

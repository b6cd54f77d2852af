"""A row of nouns, with nothing to show how they belong together.

Two nouns that a reader takes as one, such as "income tax", count once. They are WordNet's compounds
and those of compounds.txt, which is model-written.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.senses import is_compound, is_dictionary_word
from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule

COMPOUNDS = Path(__file__).with_name("compounds.txt")

_MOST_NOUNS = (2, 2, 3, 3, 3, 4)
"""For readers from A1 to C2."""
_NAMED = frozenset(
    """
    act algorithm attack bit button cancer carcinoma dialog disease disorder flag game glioma index
    leukemia lymphoma menu mode option protocol questionnaire register sarcoma scale surgery
    syndrome tab theorem theory therapy tumor tumour type
    """.split()
)
"""A row that ends in one of these is the name of a disease, a law, a control or the like."""
_PLURAL_MODIFIERS = frozenset(
    """
    accounts analytics arts assets awards benefits claims communications customs data earnings
    emissions facilities goods materials media operations payments records relations requirements
    resources rights sales savings securities services skills sports standards systems weapons
    """.split()
)
_NOT_NOUNS = frozenset(
    """
    abstract auto core default dollar example future key kind main max maximum meta min mini minimum
    multi multiplayer non online pseudo quasi self sort standard style super today total
    """.split()
)
"""Before a noun these work as adjectives or prefixes, whatever the parser says."""
_OF_KINDS = ("grade", "level", "scale", "side", "space", "stage", "term", "time", "type")
"""With the noun before it, one of these works as an adjective: "graduate level courses"."""
_PARTICIPLES = ("cut", "hit", "left", "put", "read", "run", "set", "split", "spread")
_ACTIVITIES = frozenset(
    """
    accounting advertising banking billing engineering funding housing learning licensing
    manufacturing marketing monitoring nursing planning pricing processing recycling reporting
    scheduling screening spending staffing string testing trading training
    """.split()
)
"""Words in "-ing" that are nouns wherever they stand in a row."""
_EVERYDAY_LEVEL = 3.8
_LONGEST_UNSTOPPED = 20
_COMMON_ZIPF = 3.0
_SPECIALIST_LEVEL = 6.0
"""A row with a word from this level is mostly a specialist's fixed term."""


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
        if _ideas(text, first, last) <= limit or in_phrases.issuperset(range(first, last)):
            continue
        if _is_fixed_name(text, first, last) or not _is_sure(text, first, last):
            continue
        count = last - first + 1
        if first - 1 in text.children(first, "amod"):
            first -= 1  # "open source software license agreements"
        message = (
            f"{text.quoted(first, last)} has {count} nouns in a row. Start from "
            f'{text.quoted(last)}, and link the others with words such as "of" and "for".'
        )
        term = " ".join(text.lemmas[first : last + 1])
        yield Finding(first, last, f"{count} nouns in a row", message, 0.25 * count, term=term)


def _ideas(text: ParsedText, first: int, last: int) -> int:
    """How many nouns the reader must put together, if each compound is one."""
    count, word = 0, first
    while word <= last:
        pair = (text.forms[word], text.lemmas[word + 1]) if word < last else ("", "")
        is_one = is_compound(*pair) or " ".join(pair) in _compounds()
        is_one |= pair[1] in _OF_KINDS and word + 1 < last
        word += 2 if is_one else 1
        count += 1
    return count


def _is_fixed_name(text: ParsedText, first: int, last: int) -> bool:
    """The writer cannot take it apart: it is a technical term, or the sentence defines it."""
    if text.lemmas[last] in _NAMED or text.form_at(first, -1) in ('"', "'", "called"):
        return True
    if text.form_at(last, 1) == "(" and text.form_at(last, 3) == ")":
        return True  # it has a short form
    if text.form_at(first, -2) and text.upos[first - 1] == "PROPN":
        return True  # the rest of a name or a title
    if text.levels[first : last + 1].max() >= _SPECIALIST_LEVEL:
        return True
    is_equated = text.form_at(last, 1) == "is" and text.form_at(last, 2) in ("a", "an")
    return is_equated and not text.form_at(first, -1)


def _is_sure(text: ParsedText, first: int, last: int) -> bool:
    """Not so after a number, as in "4 time champion", or where one of the nouns may be a verb."""
    before = text.form_at(first, -1)
    if before == "-" or (text.touches_next(first - 1) and before != "("):
        return False  # it starts within a longer word
    if text.forms[first] == "time" or text.forms[last] in _PARTICIPLES:
        return False
    if before and text.upos[first - 1] == "NUM" and text.heads[first - 1] != last:
        return False
    if _may_hide_a_verb(text, first, last) or text.is_quotation(last):
        return False
    if text.form_at(last, 1) == "and" and text.levels[first : last + 1].max() < _EVERYDAY_LEVEL:
        return False  # a list that lacks its commas
    stands_alone = text.relations[last] in ("root", "appos", "list", "parataxis", "compound")
    if stands_alone and not text.children(last, "cop"):
        return False
    if text.form_at(last, 1) in ("a", "an", "the"):
        return False
    return (
        _is_plain_noun(text, last)
        and text.has_verb(last)
        and _is_prose(text, text.sentence_of(last))
    )


def _may_hide_a_verb(text: ParsedText, first: int, last: int) -> bool:
    """As in "a dictionary mapping argument names to values", or "never hard code login names"."""
    sentence = text.sentence_of(first)
    if not any(text.is_finite[word] or text.tags[word] == "VB" for word in sentence):
        return True
    for word in range(first, last):
        is_ambiguous = text.forms[word].endswith("ing") and text.forms[word] not in _ACTIVITIES
        if is_ambiguous and (word < last - 1 or text.tags[last] == "NNS"):
            return True
    return False


def _is_prose(text: ParsedText, sentence: range) -> bool:
    """Not notes with no capitals or full stops, whose sentences run together."""
    is_run_on = text.upos[sentence[-1]] != "PUNCT" and len(sentence) > _LONGEST_UNSTOPPED
    return not is_run_on and not text.written(sentence[0]).islower()


def _modifies(text: ParsedText, word: int, last: int) -> bool:
    is_linked = text.relations[word] == "compound" and word < text.heads[word] <= last
    can_modify = text.tags[word] == "NN" or text.forms[word] in _PLURAL_MODIFIERS
    can_modify &= text.forms[word] not in _NOT_NOUNS
    return is_linked and can_modify and _is_plain_noun(text, word)


def _is_plain_noun(text: ParsedText, word: int) -> bool:
    """No code, unit, abbreviation, foreign word or word of a title."""
    written = text.written(word)
    is_lower = written.islower() or (written.istitle() and not text.form_at(word, -1))
    if not is_lower or len(written) < 3 or not written.isalpha() or text.is_known[word]:
        return False
    is_newer_word = len(written) > 4 and zipf(text.forms[word]) >= _COMMON_ZIPF
    if not (is_dictionary_word(text.lemmas[word]) or is_newer_word):
        return False
    return not text.is_literal(word) and not text.is_hyphenated(word)


@cache
def _compounds() -> frozenset[str]:
    return frozenset(COMPOUNDS.read_text(encoding="utf-8").splitlines())


RULE = Rule(
    "noun-stack",
    "Too many nouns in a row.",
    find,
    reports={
        "We have changed the employee performance evaluation procedure.": (
            "employee performance evaluation procedure"
        ),
        "We follow the customer account security review process.": (
            "customer account security review process"
        ),
        "They bought a new network performance monitoring tool.": (
            "network performance monitoring tool"
        ),
    },
    passes=[
        "It returns a dictionary mapping argument names to their values.",
        "Stress can worsen other heart disease risk factors.",
        "We want a larger child care tax credit.",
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

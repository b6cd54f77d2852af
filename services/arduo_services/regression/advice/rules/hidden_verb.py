"""An action that is hidden in a noun, as in "conduct an investigation of".

A row of hidden_verbs.tsv has a noun, its verb, the empty verbs that go with the noun besides those
that go with any, and the prepositions that the verb does without.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.advice.suggestions import fitted

TABLE = Path(__file__).with_name("hidden_verbs.tsv")

_FORMAL_VERBS = ("conduct", "perform", "undertake", "effect", "effectuate", "accomplish", "carry")
_EVERYDAY_VERBS = ("make", "give", "take", "have", "do", "come", "reach")
_HAPPENING = ("occur", "happen")
_BEFORE_A_GERUND = ("for", "by", "through", "after", "before", "upon", "without")
_VERBS_OF_PURPOSE = ("use", "design", "intend", "need", "require", "pay")
_NOUNS_OF_ASKING = ("application", "call", "demand", "hope", "petition", "request", "wait")
_ACTION_ENDINGS = ("ion", "ment", "ance", "al", "sis", "ery")
_ARTICLES = ("a", "an", "the")
_EASY_LEVEL = 3.5


class _Action(NamedTuple):
    verb: str
    empty_verbs: list[str]
    prepositions: list[str]


def find(text: ParsedText) -> Iterator[Finding]:
    actions, nodes = _actions(), text.nodes
    for noun in places(nodes.lemmas.where(actions.__contains__) & nodes.upos.isin("NOUN")):
        if text.is_known[noun] or text.children(noun, "conj", "acl:relcl", "nummod"):
            continue
        if text.written(noun)[1:].isupper() or (
            text.written(noun).istitle() and text.form_at(noun, -1)
        ):
            continue  # it is in a name or a title
        action = actions[text.lemmas[noun]]
        found = _after_empty_verb(text, noun, action) or _before_of(text, noun, action)
        if found:
            yield found


def _after_empty_verb(text: ParsedText, noun: int, action: _Action) -> Finding | None:
    verb, relation = text.heads[noun], text.relations[noun]
    lemma = text.lemmas[verb]
    if relation == "nsubj":
        is_empty = lemma in _HAPPENING and text.form_at(noun, 1) in action.prepositions
    else:
        is_empty = relation in ("obj", "nsubj:pass") and lemma in (
            *action.empty_verbs,
            *_FORMAL_VERBS,
        )
    if not is_empty or (lemma == "carry" and "out" not in text.child_forms(verb)):
        return None
    if lemma in _EVERYDAY_VERBS and not text.is_demanding[noun]:
        return None
    if text.children(noun, "compound", "nmod:poss") or abs(verb - noun) > 8:
        return None
    if "," in text.forms[verb:noun] or text.form_at(verb, 1) == "possible":
        return None
    if text.children(verb, "xcomp") or (relation == "obj" and _is_thing(text, noun, action)):
        return None
    if relation != "obj":
        return _finding(text, min(noun, verb), max(noun, verb), noun, action, [])
    last, suggestions = noun, []
    if text.form_at(noun, 1) in action.prepositions and text.upos[noun + 1] == "ADP":
        last += 1
    is_bare = all(form in (*_ARTICLES, "out") for form in text.forms[verb + 1 : noun])
    keeps_its_sense = last > noun or not action.prepositions or text.form_at(noun, 1) == "that"
    if verb < noun and is_bare and keeps_its_sense and text.form_at(last, 1) != "of":
        suggestions = _suggestions(text, verb, last, action, text.tags[verb])
    return _finding(text, min(verb, noun), max(verb, last), noun, action, suggestions)


def _is_thing(text: ParsedText, noun: int, action: _Action) -> bool:
    """As in "make a generous contribution", or "make these changes"."""
    if text.form_at(noun, 1) in action.prepositions:
        return False
    is_definite = bool(text.child_forms(noun, "det") - {"a", "an"})
    is_described = (
        bool(text.children(noun, "amod")) and text.lemmas[text.heads[noun]] not in _FORMAL_VERBS
    )
    return is_definite or is_described or text.tags[noun] == "NNS"


def _before_of(text: ParsedText, noun: int, action: _Action) -> Finding | None:
    """As in "for the removal of waste", which is "for removing waste"."""
    if "of" not in action.prepositions or not text.forms[noun].endswith(_ACTION_ENDINGS):
        return None
    if text.form_at(noun, 1) != "of" or not text.is_demanding[noun]:
        return None
    first = noun - 1 if text.form_at(noun, -1) == "the" else noun
    opens = text.form_at(first, -1) == "" and text.relations[noun].startswith("nsubj")
    if action.empty_verbs and (opens or first == noun or text.form_at(first, -1) == "without"):
        return None  # such a noun often names the result, as "analysis" does
    if not opens and text.form_at(first, -1) not in _BEFORE_A_GERUND:
        return None
    suggestions = []
    if text.form_at(first, -1) != "for" or _is_purpose(text, noun):
        suggestions = _suggestions(text, first, noun + 1, action, "VBG")
    return _finding(text, first, noun + 1, noun, action, suggestions)


def _is_purpose(text: ParsedText, noun: int) -> bool:
    """As in "a tool for", unlike "wait for" or "a call for", where someone else is to act."""
    head = text.heads[noun]
    if text.upos[head] == "VERB":
        return text.lemmas[head] in _VERBS_OF_PURPOSE
    return text.lemmas[head] not in _NOUNS_OF_ASKING


def _suggestions(text: ParsedText, first: int, last: int, action: _Action, tag: str) -> list[str]:
    level = max(text.levels[first : last + 1].max(), _EASY_LEVEL)
    return [found.text for found in fitted(text, first, last, action.verb.split("|"), tag, level)]


def _finding(
    text: ParsedText, first: int, last: int, noun: int, action: _Action, suggestions: list[str]
) -> Finding:
    verb = action.verb.split("|")[0]
    message = f'The noun {text.quoted(noun)} hides an action. Use a verb, such as "{verb}".'
    return Finding(first, last, f"action hidden in {text.quoted(noun)}", message, 0.8, suggestions)


@cache
def _actions() -> dict[str, _Action]:
    rows = (line.split("\t") for line in TABLE.read_text(encoding="utf-8").splitlines()[1:])
    return {
        noun: _Action(verb, empty_verbs.split(), prepositions.split())
        for noun, verb, empty_verbs, prepositions in rows
    }


RULE = Rule(
    "hidden-verb",
    "An action that is hidden in a noun.",
    find,
    reports={
        "We conducted an investigation of the fire.": "conducted an investigation of",
        "The tenant pays for the removal of hazardous waste.": "the removal of",
    },
    passes=["We investigated the fire.", "The investigation took a year.", "I made a choice."],
)

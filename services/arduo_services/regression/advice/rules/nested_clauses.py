"""Clauses within clauses."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.features.constructions import CLAUSES, constructions

_DEEPEST = (1, 1, 2, 2, 3, 3)
"""The most clauses, one within another, below the main one, for readers from A1 to C2."""
_SHORT_CLAUSE = 7
"""In words. Such clauses are still easy to follow, if each one ends the one before."""
_BREAKS = frozenset({";", ":", "—", "–", "--", "("})


def find(text: ParsedText) -> Iterator[Finding]:
    nodes, limit = text.nodes, text.reader.limit(_DEEPEST)
    # Only a clause with an opening word counts. "I think" and "she said" are no burden.
    is_opener = nodes.upos.isin("SCONJ") | nodes.xpos.isin("WDT", "WP", "WRB")
    is_marked = nodes.governs(is_opener)
    is_marked &= ~nodes.governs(nodes.forms.isin("than", "like", "as"))
    is_clause = nodes.deprels.isin(*CLAUSES) & text.is_finite & is_marked
    depths = text.batch.trees.count_upwards(is_clause)
    done = set()
    deep = places(is_clause & (depths > limit) & text.is_demanding)
    for innermost in sorted(deep, key=lambda word: -depths[word]):
        clauses = [word for word in _ancestors(text, innermost) if is_clause[word]]
        first, last = text.extent(clauses[-1])
        starts = {text.extent(clause)[0] for clause in clauses}
        if text.sentences[first] in done or len(starts) < len(clauses):
            continue
        if _is_light(text, clauses) or not _is_sure(text, clauses) or text.is_quotation(innermost):
            continue
        done.add(text.sentences[first])
        start, end = text.extent(innermost)
        message = (
            f"{len(clauses)} clauses lie one within another, down to "
            f"{text.quoted(start, end)}. Give one of them its own sentence."
        )
        yield Finding(first, last, "nested clauses", message, 1 + 0.4 * (len(clauses) - limit))
    for word in _third_subjects(text):
        if text.sentences[word] not in done:
            done.add(text.sentences[word])
            words = text.sentence_of(word)
            message = "Three subjects come before any verb. Give each its own sentence."
            yield Finding(words[0], words[-1], "nested clauses", message, 2)


def _is_light(text: ParsedText, clauses: list[int]) -> bool:
    """`clauses` go from the innermost out."""
    first, last = text.extent(clauses[-1])
    interrupts = any(clause < outer for clause, outer in pairwise(clauses))
    return last - first < (4 if interrupts else _SHORT_CLAUSE) * len(clauses)


def _is_sure(text: ParsedText, clauses: list[int]) -> bool:
    """A parser often hangs one clause from another that only stands beside it."""
    innermost, outermost = clauses[0], clauses[-1]
    if not _BREAKS.isdisjoint(text.forms[text.extent(outermost)[0] : innermost]):
        return False
    first = text.extent(outermost)[0]
    has_opener = text.upos[first] in ("SCONJ", "ADP") or text.tags[first].startswith("W")
    if not has_opener and text.relations[outermost] != "acl:relcl":
        return False
    if "PUNCT" not in text.upos[innermost : text.sentence_of(innermost).stop]:
        return False  # speech with no full stops
    path = takewhile(lambda word: word != outermost, _ancestors(text, innermost))
    if any(text.relations[word] in ("conj", "appos", "parataxis") for word in path):
        return False
    for clause, outer in pairwise(clauses):
        first = text.extent(clause)[0]
        between = text.forms[outer:first]
        if "CCONJ" in text.upos[outer:first] or between.count(",") > 1:
            return False
        is_repeated = text.forms[first] == text.forms[text.extent(outer)[0]]
        if is_repeated and (text.forms[first] != "that" or "," in between):
            return False
        if text.form_at(first, -1) == "," and text.forms[first] not in ("which", "who", "whose"):
            return False
    return True


def _ancestors(text: ParsedText, word: int) -> Iterator[int]:
    """From the word itself up to the root."""
    while text.heads[word] != word:
        yield word
        word = text.heads[word]


def _third_subjects(text: ParsedText) -> list[int]:
    """These go by the order of words, since a parser seldom gets such a tree right."""
    nodes = text.nodes
    is_relative = nodes.forms.isin("who", "whom", "that", "which")
    is_relative &= nodes.follows(nodes.upos.isin("NOUN"))
    is_relative &= nodes.running_count(nodes.upos.isin("VERB", "AUX", "PUNCT")) == 0
    marked = places(is_relative & (nodes.running_count(is_relative) > 1))
    unmarked = places(text.batch.once(constructions)["nested_subjects"])
    return [word for word in marked + unmarked if _verbs_pile_up(text, word)]


def _verbs_pile_up(text: ParsedText, subject: int) -> bool:
    """As in "the rat the cat the dog chased bit died"."""
    following = range(subject + 1, min(subject + 6, text.sentence_of(subject).stop - 2))
    return any(text.upos[word] == text.upos[word + 2] == "VERB" for word in following)


RULE = Rule(
    "nested-clauses",
    "Clauses that lie one within another.",
    find,
    reports={
        "We regret that the tenant who rents the flat that overlooks the yard has left.": (
            "that the tenant who rents the flat that overlooks the yard has left"
        )
    },
    passes=["We regret that the tenant has left.", "I think she said he knows you are here."],
)

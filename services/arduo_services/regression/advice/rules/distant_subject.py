"""A subject that the reader must keep in mind for long before its verb comes."""

from collections.abc import Iterator

from arduo_services.regression.advice.parsed_text import AUXILIARIES, ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.features.constructions import FINITE_TAGS

_LONGEST_GAP = (5, 6, 8, 10, 14, 18)
"""In words, for readers from A1 to C2."""
_BREAKS = frozenset({";", ":", "?", "!", ".", "•"})


def find(text: ParsedText) -> Iterator[Finding]:
    nodes, limit = text.nodes, text.reader.limit(_LONGEST_GAP)
    is_subject = nodes.deprels.isin("nsubj", "nsubj:pass") & nodes.upos.isin(
        "NOUN", "PROPN", "PRON"
    )
    is_far = text.positions[nodes.heads] - text.positions > limit
    for subject in places(is_subject & is_far):
        verb = _finite_verb(text, subject)
        if verb is None:
            continue
        name = max([subject, *text.children(subject, "flat")])
        gap = int(text.positions[verb] - text.positions[name]) - 1
        if gap <= limit or not _is_sure(text, subject, verb):
            continue
        last = verb + 1 if text.form_at(verb, 1) in ("not", "n't") else verb
        message = (
            f"{gap} words part the subject {text.quoted(subject, name)} from its verb "
            f"{text.quoted(verb, last)}. Bring them together, and move what lies between."
        )
        yield Finding(subject, last, "subject far from its verb", message, min(gap / limit, 2))


def _finite_verb(text: ParsedText, subject: int) -> int | None:
    head = text.heads[subject]
    verbs = sorted([head, *text.children(head, *AUXILIARIES)])
    return verbs[0] if verbs[0] > subject and text.tags[verbs[0]] in FINITE_TAGS else None


def _is_sure(text: ParsedText, subject: int, verb: int) -> bool:
    """Whether the tree is likely to be right. Long links are where a parser errs most."""
    head = text.heads[subject]
    if text.heads[head] != head or len(text.children(head, "nsubj", "nsubj:pass", "expl")) > 1:
        return False
    if not _BREAKS.isdisjoint(text.forms[subject:verb]) or text.children(subject, "conj"):
        return False
    if text.upos[verb - 1] in ("CCONJ", "SCONJ", "PRON") or text.tags[verb - 1] == "WDT":
        return False
    if text.upos[subject] == "PRON" and text.tags[subject] != "DT":
        return False
    # Each verb with a tense that lies between needs a clause of its own.
    between = range(subject + 1, verb)
    verbs = sum(text.tags[word] in FINITE_TAGS for word in between)
    openers = sum(
        text.tags[word].startswith("W") or text.upos[word] in ("SCONJ", "CCONJ") for word in between
    )
    return verbs <= openers and text.extent(subject)[1] >= verb - 4


RULE = Rule(
    "distant-subject",
    "A subject that is far from its verb.",
    find,
    reports={
        "The report, which the two teams wrote over the summer for the new board, is late.": (
            "report, which the two teams wrote over the summer for the new board, is"
        )
    },
    passes=["The report is late. The two teams wrote it over the summer for the new board."],
)

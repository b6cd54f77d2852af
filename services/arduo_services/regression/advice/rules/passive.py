"""A passive that puts off or hides who acts."""

from collections.abc import Iterator

from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule

_STATES = frozenset(
    """
    accompanied accustomed acquainted affected allowed amazed amused annoyed ashamed associated
    attached based bored born bound bounded called caused characterised characterized closed
    committed complicated composed comprised concerned confused connected convinced covered crowded
    dedicated deemed delighted determined devoted diagnosed disappointed divorced done dressed
    embarrassed engaged entitled equipped excited exhausted fascinated filled finished followed
    frightened gone impressed inclined intended interested involved joined killed known limited
    linked located lost married meant named needed obliged pleased preceded prepared puzzled
    referred related satisfied scared scattered seated separated shocked situated startled stuck
    suited supposed surprised surrounded terrified tired troubled upset worried
    """.split()
)
"""Participles that mostly describe a state, or whose active is no plainer."""
_DUTIES = {"must", "shall", "should"}
_NOT_AGENTS = frozenset("day end means month percent time way week year %".split())
_HIGHEST_READER_OF_ANY = 3
"""Up to B1 any passive adds to a demanding sentence."""


def find(text: ParsedText) -> Iterator[Finding]:
    nodes = text.nodes
    is_passive = nodes.governs(nodes.deprels.isin("aux:pass")) & nodes.xpos.isin("VBN")
    is_passive &= ~nodes.forms.where(_STATES.__contains__) & text.is_finite
    for verb in places(is_passive & text.is_demanding):
        auxiliary = text.children(verb, "aux:pass")[-1]
        if not 0 < verb - auxiliary <= 3:
            continue
        first = min(child for child in text.children(verb, "aux", "aux:pass") if verb - child <= 5)
        if text.touches_next(first - 1) and text.levels[first - 1]:
            first -= 1  # "it's"
        if "PUNCT" in text.upos[first:verb]:
            continue
        last = verb + 1 if verb + 1 in text.children(verb, "compound:prt") else verb
        advice = _advice(text, verb)
        if advice:
            quoted = text.quoted(first, last)
            yield Finding(first, last, f"passive {quoted}", f"{quoted} is passive. {advice}", 0.6)


def _advice(text: ParsedText, verb: int) -> str:
    """Empty for a passive that does no harm."""
    agent = _agent(text, verb)
    if agent is not None:
        first, last = text.extent(agent)
        if "," in text.forms[first:last]:
            last = text.forms.index(",", first) - 1
        if last - first > 8 or text.relations[verb] in ("acl:relcl", "acl", "xcomp", "conj"):
            return ""  # a long agent reads best at the end, and these clauses need their subject
        return f"Start with who or what acts: {text.quoted(first + 1, last)}."
    if "by" in (text.form_at(verb, 1), text.form_at(verb, 2)):
        return ""
    if text.child_forms(verb, "aux") & _DUTIES:
        return "Say who has to do it."
    if "it" in text.child_forms(verb, "expl", "nsubj:pass") and text.form_at(verb, 1) == "that":
        return "Say who says or thinks so."
    if text.reader.level <= _HIGHEST_READER_OF_ANY:
        return "Say who does it."
    return ""


def _agent(text: ParsedText, verb: int) -> int | None:
    for child in text.children(verb, "obl", "obl:agent"):
        first = text.extent(child)[0]
        if (
            verb < first < child
            and text.forms[first] == "by"
            and text.heads[first] == child
            and text.upos[child] != "NUM"
        ):
            is_means = text.lemmas[child] in _NOT_AGENTS or text.forms[child].endswith("ing")
            is_means |= text.tags[child] == "NN" and child == first + 1  # "by mouth"
            return None if is_means else child
    return None


RULE = Rule(
    "passive",
    "A passive that puts off or hides who acts, in a sentence that is already demanding.",
    find,
    reports={
        "The amendment was rejected by the committee.": "was rejected",
        "All invoices must be submitted before Friday.": "must be submitted",
    },
    passes=[
        "The committee rejected the amendment.",
        "The ball was kicked by the boy.",
        "The laboratory is located by the river.",
    ],
)

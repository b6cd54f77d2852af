"""A passive that puts off or hides who acts."""

from collections.abc import Iterator

from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule

_STATES = frozenset(
    """
    accompanied accustomed acquainted advised allowed amazed amused annoyed ashamed associated
    attached based bored born bound bounded called characterised characterized closed committed
    complicated composed comprised concerned confused connected convinced covered crowded dedicated
    delighted determined devoted disappointed divorced done dressed embarrassed engaged entitled
    equipped excited exhausted fascinated filled finished followed frightened gone impressed
    inclined intended interested involved killed known limited linked located lost married meant
    named obliged pleased preceded prepared puzzled related satisfied scared seated shocked situated
    startled stuck suited supposed surprised surrounded terrified tired troubled upset worried
    """.split()
)
"""Participles that mostly describe a state, or whose active is no plainer."""
_DUTIES = {"must", "shall", "should"}
_NOT_AGENTS = frozenset(
    "accident chance day default end hand law mail means mistake month name night now percent "
    "phone post then time way week year %".split()
)
_HIGHEST_READER_OF_ANY = 2
"""Up to A2 any passive is hard."""


def find(text: ParsedText) -> Iterator[Finding]:
    nodes = text.nodes
    is_passive = nodes.governs(nodes.deprels.isin("aux:pass")) & nodes.xpos.isin("VBN")
    for verb in places(is_passive & text.is_demanding):
        auxiliary = text.children(verb, "aux:pass")[-1]
        if text.forms[verb] in _STATES or not 0 < verb - auxiliary <= 3:
            continue
        first = min(child for child in text.children(verb, "aux", "aux:pass") if verb - child <= 5)
        if text.touches_next(first - 1) and text.levels[first - 1]:
            first -= 1  # "it's"
        advice = _advice(text, verb)
        if advice:
            quoted = text.quoted(first, verb)
            yield Finding(first, verb, f"passive {quoted}", f"{quoted} is passive. {advice}", 0.6)


def _advice(text: ParsedText, verb: int) -> str:
    """Empty for a passive that does no harm."""
    agent = _agent(text, verb)
    if agent is not None:
        first, last = text.extent(agent)
        if last - first > 8 or text.relations[verb] in ("acl:relcl", "acl", "xcomp", "conj"):
            return ""  # a long agent reads best at the end, and these clauses need their subject
        return f"Start with who or what acts: {text.quoted(first + 1, last)}."
    if text.form_at(verb, 1) == "by":
        return ""
    if text.child_forms(verb, "aux") & _DUTIES:
        return "Say who has to do it."
    if "it" in text.child_forms(verb, "expl", "nsubj:pass") and text.form_at(verb, 1) == "that":
        return "Say who says or thinks so."
    if text.reader.level <= _HIGHEST_READER_OF_ANY and text.is_finite[verb]:
        return "Say who does it."
    return ""


def _agent(text: ParsedText, verb: int) -> int | None:
    for child in text.children(verb, "obl", "obl:agent"):
        first = text.extent(child)[0]
        if verb < first < child and text.forms[first] == "by" and text.upos[child] != "NUM":
            is_means = text.lemmas[child] in _NOT_AGENTS or text.forms[child].endswith("ing")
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

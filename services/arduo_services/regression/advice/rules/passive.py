"""A passive that puts off or hides who acts."""

from collections.abc import Iterator

from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule

_STATES = frozenset(
    """
    accompanied accustomed acquainted administered affected allowed amazed amused annoyed ashamed
    associated attached based bored born bound bounded called caused characterised characterized
    closed committed complicated composed comprised concerned confused connected convinced covered
    crowded dedicated deemed delighted determined devoted diagnosed disappointed divorced done
    dressed embarrassed engaged entitled equipped excited exhausted fascinated filled finished
    followed frightened gone impressed inclined intended interested involved joined killed known
    limited linked located lost married meant moved named needed obliged pleased preceded prepared
    puzzled referred regarded related revealed satisfied scared scattered seated separated shocked
    situated startled stuck suited supposed surprised surrounded terrified tired troubled upset
    worried
    """.split()
)
"""Participles that mostly describe a state, or whose active is no plainer."""
_WITHIN_A_VERB = frozenset({"AUX", "ADV", "PART", "CCONJ"})
_DUTIES = {"must", "shall", "should"}
_NO_DUTIES = frozenset(
    """
    assumed compelled connected considered construed deprived excluded expected forced heard held
    imposed logged noted obligated permitted preferred
    remembered required seen subjected thought understood
    """.split()
)
"""After "shall" or "should", these say how things stand, and not what someone has to do."""
_NOT_AGENTS = frozenset(
    """
    age amount analysis date day deadline end factor means method month name number percent point
    procedure process score technique test time type use value way week year %
    """.split()
)
_OF_MEANS = frozenset(
    """
    achieved approached assessed calculated classified completed defined delimited distinguished
    divided estimated grouped identified increased judged marked measured multiplied obtained
    ordered owned reached reduced reflected replaced represented sorted supported terminated
    """.split()
)
"""What follows "by" after these is mostly how or when it is done, unless it is a person."""
_OF_OPINION = frozenset(
    """
    accepted acknowledged advised agreed alleged announced anticipated argued assumed believed
    claimed concluded considered decided demonstrated envisaged established estimated expected
    feared felt found held hoped hypothesised hypothesized noted observed predicted proposed
    recognised recognized recommended reported rumored rumoured said shown speculated stated
    suggested suspected thought understood
    """.split()
)
_OF_PEOPLE = ("ian", "ist", "author", "researcher", "officer", "committee", "staff", "team")
_OF_RIGHTS = ("you", "no", "nobody", "nothing", "everyone")
"""With such a subject, "must be" gives a condition or a right: "no one shall be tortured"."""
_TOPICS = ("he", "she", "it", "they")
"""As subjects they carry on the topic, which is a good reason for a passive."""
_HIGHEST_READER_OF_ANY = 3
"""Up to B1 any passive adds to a demanding sentence."""


def find(text: ParsedText) -> Iterator[Finding]:
    nodes = text.nodes
    is_passive = nodes.governs(nodes.deprels.isin("aux:pass")) & nodes.xpos.isin("VBN")
    is_passive &= ~nodes.forms.where(_STATES.__contains__) & text.is_finite
    for verb in places(is_passive & text.is_demanding):
        auxiliary = text.children(verb, "aux:pass")[-1]
        if not 0 < verb - auxiliary <= 3 or text.is_quotation(verb):
            continue
        first = min(child for child in text.children(verb, "aux", "aux:pass") if verb - child <= 5)
        if text.touches_next(first - 1) and text.levels[first - 1]:
            first -= 1  # "it's"
        if not _WITHIN_A_VERB.issuperset(text.upos[first + 1 : verb]):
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
        if last - first > 8 or text.relations[verb] in ("acl:relcl", "acl", "xcomp", "conj"):
            return ""  # a long agent reads best at the end, and these clauses need their subject
        if (
            not text.child_forms(verb, "nsubj:pass").isdisjoint(_TOPICS)
            or text.forms[agent] == "it"
        ):
            return ""
        if any(text.subject(other) is None for other in text.children(verb, "conj")):
            return ""  # another verb shares its subject
        is_whole = not text.touches_next(last) or text.form_at(last, 1) in (".", ",", ";", ":", ")")
        if "PUNCT" in text.upos[first:last] or text.upos[last] == "ADV" or not is_whole:
            return "Start with who or what acts."
        return f"Start with who or what acts: {text.quoted(first + 1, last)}."
    if "by" in (text.form_at(verb, offset) for offset in (1, 2, 3)):
        return ""
    if _hides_a_duty(text, verb):
        return "Say who has to do it."
    if "it" in text.child_forms(verb, "expl", "nsubj:pass") and text.form_at(verb, 1) == "that":
        hides_source = (
            text.forms[verb] in _OF_OPINION and not text.child_forms(verb, "aux") & _DUTIES
        )
        return "Say who says or thinks so." if hides_source else ""
    if text.reader.level <= _HIGHEST_READER_OF_ANY:
        return "Say who does it."
    return ""


def _hides_a_duty(text: ParsedText, verb: int) -> bool:
    """The main clause says that something is to be done. "Should have been" only regrets."""
    auxiliaries = text.child_forms(verb, "aux")
    if not auxiliaries & _DUTIES or "have" in auxiliaries or text.forms[verb] in _NO_DUTIES:
        return False
    subject = text.subject(verb)
    if subject is not None and text.forms[text.extent(subject)[0]] in _OF_RIGHTS:
        return False
    clause = text.heads[verb] if text.relations[verb] == "conj" else verb
    return text.heads[clause] == clause and text.forms[text.sentence_of(verb)[-1]] != "?"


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
            is_bare = not text.children(child, "det", "nmod:poss", "nummod", "flat", "appos")
            is_means |= text.tags[child] == "NN" and is_bare  # "by mouth"
            is_means |= text.forms[verb] in _OF_MEANS and not _is_person(text, child)
            return None if is_means else child
    return None


def _is_person(text: ParsedText, noun: int) -> bool:
    if text.upos[noun] == "PROPN":
        return not text.children(noun, "det")
    return text.upos[noun] == "PRON" or text.lemmas[noun].endswith(_OF_PEOPLE)


RULE = Rule(
    "passive",
    "A passive that puts off or hides who acts, in a sentence that is already demanding.",
    find,
    reports={
        "The amendment was rejected by the committee.": "was rejected",
        "All invoices must be submitted before Friday.": "must be submitted",
    },
    passes=[
        "Their inconstancy should have been expected.",
        "The reporter shall not be obligated to reveal confidential sources.",
        "Economists ask what must be relinquished to obtain it.",
        "The proteins were analysed by gel electrophoresis.",
        "The committee rejected the amendment.",
        "The ball was kicked by the boy.",
        "The laboratory is located by the river.",
    ],
)

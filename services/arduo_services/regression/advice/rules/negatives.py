"""Negatives that the reader must work through to find what is so."""

from collections.abc import Iterator
from itertools import pairwise

from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule

_PLAIN = ("not", "n't", "no", "never", "nobody", "nothing", "none", "neither", "cannot", "hardly")
_CONDITIONS = ("unless", "without")
_VERBS = ("fail", "deny", "prohibit", "disagree", "disallow", "disprove", "preclude")
_ADJECTIVES = frozenset(
    """
    dishonest dissimilar illegal illogical impossible improbable improper inaccurate inadequate
    inappropriate incapable incompatible inconceivable inconsiderable inconsistent incorrect
    ineffective ineligible infrequent infrequently insignificant insufficient invalid irrelevant
    unable unacceptable unattractive unavailable unaware uncommon unfamiliar unfriendly
    unhelpful unimportant unjustified unknown unlawful unlikely unmindful unnecessary
    unpleasant unreasonable unreasonably unrelated untrue unusual unwelcome unwilling
    """.split()
)
_NOT_NEGATING = frozenset(
    "not only, not just, not merely, or not, no matter, no doubt, no one's, not to mention, "
    "no more, no less, no later, no ., nothing but, if not, not limited, without limitation, "
    "without limiting, why not, not that, than no, for nothing, of no".split(", ")
)
_BREAKS = frozenset({";", ":", '"', "—", "--", "(", "but", "and", "because", "so"})
_OF_RULES = ("will", "wo", "can", "ca", "may", "shall", "should", "must")
_FARTHEST = 16


def find(text: ParsedText) -> Iterator[Finding]:
    nodes = text.nodes
    is_plain = nodes.forms.isin(*_PLAIN) & ~nodes.upos.isin("INTJ")
    is_negative = is_plain | nodes.forms.isin(*_CONDITIONS, *_ADJECTIVES)
    is_negative |= nodes.lemmas.isin(*_VERBS) & nodes.upos.isin("VERB")
    by_sentence: dict[int, list[int]] = {}
    has_second = nodes.in_sentence_with(nodes.running_count(is_negative) > 1)
    for word in places(is_negative & has_second):
        if _negates(text, word):
            by_sentence.setdefault(text.sentences[word], []).append(word)
    for words in by_sentence.values():
        linked: set[int] = set()
        is_demanding = text.is_demanding[words[0]] or len(words) > 2
        for one, other in pairwise(words):
            if (is_plain[one] or is_plain[other]) and _interact(text, one, other, is_demanding):
                linked |= {one, other}
        if linked and not text.is_quotation(words[0]):
            yield _finding(text, sorted(linked))


def _negates(text: ParsedText, word: int) -> bool:
    form = text.forms[word]
    pairs = {f"{text.form_at(word, -1)} {form}", f"{form} {text.form_at(word, 1)}"}
    if pairs & _NOT_NEGATING or text.is_hyphenated(word):
        return False
    if text.lemmas[word] == "fail":
        return text.form_at(word, 1) == "to"
    if text.lemmas[word] == "deny":  # to deny access is only to refuse it
        return text.form_at(word, 1) == "that" or bool(text.children(word, "ccomp"))
    if form in _ADJECTIVES and text.form_at(word, -1) in ("more", "less", "as", "so"):
        return False
    if form in _ADJECTIVES or text.lemmas[word] in _VERBS:
        return text.relations[word] not in ("amod", "acl") or text.form_at(word, -1) == "not"
    return form != "no" or text.relations[word] in ("det", "advmod")


def _interact(text: ParsedText, one: int, other: int, is_demanding: bool) -> bool:
    """Whether one lies in the other's scope, so that they do not just stand side by side."""
    between = text.forms[one + 1 : other]
    if len(between) > _FARTHEST or not _BREAKS.isdisjoint(between):
        return False
    if text.forms[one] == text.forms[other] and len(between) <= 2:
        return False  # a speaker's repetition
    is_adjacent = len(between) <= 1 and text.upos[other - 1] not in ("PUNCT", "CCONJ", "NOUN")
    if text.forms[other] not in _PLAIN and is_adjacent:
        if text.forms[other] == "without":  # "cannot live without" has no plainer form
            follows_be = bool(text.form_at(one, -1)) and text.lemmas[one - 1] in ("be", "but")
            return not between and follows_be and is_demanding
        return text.forms[other] != "unless" or (is_demanding and bool(between))
    if not is_demanding or text.forms[other] == "without":
        return False
    if text.forms[one] == text.forms[other] == "never":
        return False
    if text.forms[one] == "unless":
        return _is_condition_of(text, one, other)
    if text.forms[other] == "unless":
        return _is_condition_of(text, other, one)
    if "," in between or "or" in between or "nor" in between:
        return False
    if text.forms[other] in ("no", "none") or text.form_at(one, -1) in ("to", "with", "versus"):
        return False  # "no better than no treatment"
    outer, inner = _negated(text, one), _negated(text, other)
    for _ in range(3):
        if inner == outer:
            return True
        if not _is_in_scope_of_head(text, inner):
            return False
        inner = text.heads[inner]
    return False


def _is_condition_of(text: ParsedText, unless: int, negative: int) -> bool:
    """Then "only if" can stand for the two. The parser may hang the condition too low."""
    if text.form_at(unless, 1) == "otherwise" and unless < negative:
        return False  # a set phrase that the reader passes over
    if text.form_at(unless, 2) in ("be", "was", "were") and text.form_at(unless, 1) == "it":
        return False  # it means "except"
    word, negated = text.heads[unless], _negated(text, negative)
    for _ in range(1 if unless < negative else 4):
        word = text.heads[word]
        if word == negated:
            return True
    return False


def _is_in_scope_of_head(text: ParsedText, word: int) -> bool:
    """A clause counts only if it has an opening word. In speech, others just follow one another."""
    relation = text.relations[word]
    if relation == "advcl":
        # "X will not happen if Y does not" can be turned round. An order or a report cannot.
        is_a_rule = not text.child_forms(text.heads[word], "aux").isdisjoint(_OF_RULES)
        is_a_rule |= "effect" in text.child_forms(text.heads[word], "obj")
        return "if" in text.child_forms(word, "mark") and is_a_rule
    if relation == "acl:relcl":
        opens_with_subject = text.subject(word) == text.extent(word)[0]
        is_real = "would" not in text.child_forms(word, "aux")
        return opens_with_subject and is_real and text.tags[text.extent(word)[0]] in ("WDT", "WP")
    if relation in ("ccomp", "csubj"):
        first = text.extent(word)[0]
        return text.forms[first] == "that"  # "I do not know why it is not there" has two facts
    return relation in ("xcomp", "obj", "nsubj", "nsubj:pass")


def _negated(text: ParsedText, word: int) -> int:
    """The verb, or other head of a clause, that a negative belongs to."""
    if text.relations[word] in ("advmod", "det", "mark", "case", "aux"):
        word = text.heads[word]
    if text.relations[word] in ("nsubj", "nsubj:pass", "obj"):
        word = text.heads[word]
    return word


def _finding(text: ParsedText, words: list[int]) -> Finding:
    starts = [word - 1 if _is_clitic(text, word) else word for word in words]
    quoted = ", ".join(map(text.quoted, starts, words))
    message = f"The reader must work through {len(words)} negatives: {quoted}. Say what is so."
    return Finding(starts[0], words[-1], f"{len(words)} negatives", message, 0.5 * len(words))


def _is_clitic(text: ParsedText, word: int) -> bool:
    return text.forms[word] in ("n't", "not") and text.touches_next(word - 1)


RULE = Rule(
    "negatives",
    "Several negatives that bear on one another.",
    find,
    reports={
        "Such delays are not uncommon.": "not uncommon",
        "You are not eligible unless you live here.": "not eligible unless",
    },
    passes=[
        "I do not smoke and I do not drink.",
        "No, it is not late.",
        "The directive will never deny access to the server.",
        "Her parents cannot survive without the supplementary income.",
        "I do not understand why the committee will not disclose it.",
    ],
)

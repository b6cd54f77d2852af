"""Whether another word can stand in a word's place, by the grammar of its sentence."""

from arduo_services.lexicon.inflection import UNCOUNTABLE
from arduo_services.regression.advice.parsed_text import ParsedText

PREPOSITIONS = frozenset("about against at by for from in into of on to upon with".split())

_PARTICLES = ("up", "down", "out", "off", "away", "back", "over", "aside", "together", "apart")
_PERSONAL_OBJECTS = ("it", "them", "him", "her", "me", "us", "you")
_PLURAL_PRONOUNS = ("we", "you", "they", "these", "those")
_NEVER_WITH_OBJECT = frozenset(
    """
    agree appear arise arrive come complain die disappear exist fall go happen live occur remain
    result rise seem stay succeed talk wait
    """.split()
)
_NEVER_PASSIVE = _NEVER_WITH_OBJECT | {"get", "have"}
_ALWAYS_WITH_OBJECT = frozenset(
    """
    allow avoid ban bring carry cause contain create damage describe destroy find get give harm have
    include keep limit lower make mention need put raise reduce release remove replace send support
    take tell use want
    """.split()
)
_BEFORE_INFINITIVE = frozenset(
    """
    afford agree aim appear arrange ask attempt be beg begin choose claim continue decide demand
    deserve expect fail fight forget happen help hope hurry learn like long love manage mean need
    offer plan plot prefer prepare pretend promise refuse rush seem start struggle swear tend
    threaten try vote wait want wish work
    """.split()
)
_BEFORE_OBJECT_AND_INFINITIVE = frozenset(
    """
    advise allow ask assign beg believe build cause challenge change choose consider convince design
    drive encourage expect find force get help hire inspire intend invite lead mean move name need
    order pay permit persuade pick plan prepare press pressure push remind report require say send
    set show teach tell tempt think train trust urge use want warn
    """.split()
)
_BEFORE_CLAUSE = frozenset(
    """
    accept add admit advise agree announce answer argue ask believe check claim complain confirm
    consider decide declare demand deny discover doubt expect explain fear feel figure find forget
    guarantee guess hint hope imagine insist judge know learn mean mention note notice order predict
    promise propose prove realize recommend remember repeat reply report require reveal say see
    sense shout show signal state stress suggest suppose swear think understand warn worry write
    """.split()
) | {"make sure", "make clear", "point out", "work out"}
_BEFORE_GERUND = frozenset(
    """
    admit allow avoid ban begin consider continue delay deny discuss dislike enjoy fear finish
    forbid hate imagine include involve keep like love mean mention need prevent quit recommend
    regret remember require restart risk skip start stop suggest support try
    """.split()
) | {"give up", "put off", "rule out", "think about"}
_BEFORE_FROM_AND_GERUND = frozenset(
    "ban bar block discourage excuse forbid free keep prevent protect save stop".split()
)
_STARTS_A_PHRASE = PREPOSITIONS | {"not", "without", "through", "under", "like", "able", "full"}
"""Words that start a phrase which cannot stand before its noun."""


def is_possible(text: ParsedText, first: int, last: int, alternative: str, tag: str) -> bool:
    """It can take the form `tag` there."""
    words = alternative.split()
    if tag.startswith("VB"):
        is_passive = tag == "VBN" and not is_perfect(text, first)
        if is_passive and (words[0] == "be" or alternative in _NEVER_PASSIVE):
            return False
        if alternative in _NEVER_WITH_OBJECT and first == last and text.children(first, "obj"):
            return False
        before_pronoun = text.form_at(last, 1) in _PERSONAL_OBJECTS
        is_object = before_pronoun and text.relations[last + 1] == "obj"
        return not (is_object and words[-1] in _PARTICLES)  # "find out it"
    if tag == "NNS" and len(words) > 1 and words[-1] in (*_PARTICLES, *PREPOSITIONS):
        return False  # "leaving outs"
    if words[-1] in UNCOUNTABLE and text.upos[last] == "NOUN":
        return not text.child_forms(last, "det") & {"a", "an", "each", "every", "these", "those"}
    return True


def needs_no_rewording(text: ParsedText, word: int, alternative: str) -> bool:
    """The words around it can stay as they are."""
    words = alternative.split()
    if text.relations[word] in ("amod", "compound") and text.heads[word] > word:
        return len(words) == 1 or (words[0] not in _STARTS_A_PHRASE and "to" not in words)
    if text.upos[word] == "VERB":
        return _takes_complement(text, word, alternative)
    if text.upos[word] == "NOUN" and text.form_at(word, 1) == "of":
        is_gerund = words[0].endswith("ing") and not text.children(word, "det")
        return not is_gerund and PREPOSITIONS.isdisjoint(words)  # "avoiding of"
    return True


def has_object(text: ParsedText, verb: int) -> bool:
    """Or it is passive, and so has one for its subject."""
    is_passive = text.tags[verb] == "VBN" and not is_perfect(text, verb)
    return is_passive or bool(text.children(verb, "obj"))


def lacks_object(text: ParsedText, verb: int) -> bool:
    """Not so where the object may stand elsewhere, as in "the costs that we cut"."""
    if has_object(text, verb) or text.children(verb, "ccomp", "xcomp", "conj"):
        return False
    return text.relations[verb] in ("root", "ccomp", "advcl") and text.subject(verb) is not None


def is_perfect(text: ParsedText, verb: int) -> bool:
    if text.children(verb, "aux:pass"):
        return False
    if text.relations[verb] == "conj" and not text.children(verb, "aux"):
        verb = text.heads[verb]
    return any(text.lemmas[child] == "have" for child in text.children(verb, "aux"))


def has_plural_subject(text: ParsedText, verb: int) -> bool:
    subject = text.subject(verb)
    if subject is None:
        return text.forms[verb] == "were"
    if text.tags[subject] in ("NNS", "NNPS") or text.forms[subject] in _PLURAL_PRONOUNS:
        return True
    return bool(text.children(subject, "conj"))


def _takes_complement(text: ParsedText, verb: int, alternative: str) -> bool:
    for child in text.children(verb, "xcomp", "ccomp", "advcl"):
        relation, marks = text.relations[child], text.child_forms(child, "mark")
        if child < verb:
            continue
        if relation == "ccomp":
            return bool(text.children(verb, "obj", "iobj")) or alternative in _BEFORE_CLAUSE
        if "from" in marks and has_object(text, verb):
            return alternative in _BEFORE_FROM_AND_GERUND
        if relation == "xcomp" and "to" in marks:
            if has_object(text, verb) or text.children(verb, "iobj"):
                return alternative in _BEFORE_OBJECT_AND_INFINITIVE
            return alternative in _BEFORE_INFINITIVE
        if relation == "xcomp" and child == verb + 1 and text.tags[child] == "VBG":
            return alternative in _BEFORE_GERUND
    return not (alternative in _ALWAYS_WITH_OBJECT and lacks_object(text, verb))

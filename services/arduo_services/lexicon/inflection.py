"""Inflects English words and short phrases, by Penn Treebank tag, in American spelling."""

import re

# A verb, its past tense and, if it differs, its past participle.
_IRREGULAR = """
    arise arose arisen, awake awoke awoken, be was been, bear bore borne, beat beat beaten,
    become became become, begin began begun, bend bent, bet bet, bid bid, bind bound,
    bite bit bitten, bleed bled, blow blew blown, break broke broken, breed bred, bring brought,
    broadcast broadcast, build built, burst burst, buy bought, cast cast, catch caught,
    choose chose chosen, cling clung, come came come, cost cost, creep crept, cut cut, deal dealt,
    dig dug, do did done, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten,
    fall fell fallen, feed fed, feel felt, fight fought, find found, flee fled, fling flung,
    fly flew flown, forbid forbade forbidden, forecast forecast, forget forgot forgotten,
    forgive forgave forgiven, freeze froze frozen, get got gotten, give gave given, go went gone,
    grind ground, grow grew grown, hang hung, have had, hear heard, hide hid hidden, hit hit,
    hold held, hurt hurt, keep kept, kneel knelt, know knew known, lay laid, lead led, leave left,
    lend lent, let let, light lit, lose lost, make made, mean meant, meet met, pay paid,
    prove proved proven, put put, quit quit, read read, rid rid, ride rode ridden, ring rang rung,
    rise rose risen, run ran run, say said, see saw seen, seek sought, sell sold, send sent,
    set set, sew sewed sewn, shake shook shaken, shed shed, shine shone, shoot shot,
    show showed shown, shrink shrank shrunk, shut shut, sing sang sung, sink sank sunk, sit sat,
    sleep slept, slide slid, slit slit, speak spoke spoken, speed sped, spend spent, spin spun,
    spit spat, split split, spread spread, spring sprang sprung, stand stood, steal stole stolen,
    stick stuck, sting stung, stink stank stunk, strike struck, string strung,
    strive strove striven, swear swore sworn, sweep swept, swell swelled swollen, swim swam swum,
    swing swung, take took taken, teach taught, tear tore torn, tell told, think thought,
    throw threw thrown, thrust thrust, tread trod trodden, wake woke woken, wear wore worn,
    weave wove woven, weep wept, win won, wind wound, wring wrung, write wrote written
"""
_PAST = {forms[0]: (forms[1], forms[-1]) for forms in map(str.split, _IRREGULAR.split(","))}
_VERB_PREFIX = re.compile(r"(?:fore|mis|off|out|over|re|under|un|up|with)(.+)")
_REGULAR_VERBS = frozenset({"relay"})
_STRESSED_LAST = frozenset(
    "admit allot begin commit compel control deter emit equip excel expel forbid forget format "
    "kidnap occur omit patrol permit prefer program propel rebel recur refer regret repel submit "
    "transfer transmit".split()
)
"""Longer verbs that double their last letter."""
_ONE_SHORT_SYLLABLE = re.compile(r"(?:[^aeiou]*|s?qu)[aeiou][^aeiouwxy]")

_PLURALS = dict(
    pair.split(":")
    for pair in "child:children person:people foot:feet tooth:teeth mouse:mice goose:geese ox:oxen "
    "hero:heroes potato:potatoes tomato:tomatoes echo:echoes quiz:quizzes stomach:stomachs "
    "human:humans criterion:criteria phenomenon:phenomena thief:thieves leaf:leaves loaf:loaves "
    "monarch:monarchs".split()
)
_UNCHANGING = frozenset(
    "aircraft cattle clothes deer fish means news people police series sheep species".split()
)
UNCOUNTABLE = frozenset(
    "advice anger baggage cash clothing courage equipment evidence fun furniture garbage gear "
    "grass guidance happiness harm health help homework information knowledge luck luggage machinery "
    "mail money music news pay poverty progress research rubbish sadness safety software stuff "
    "traffic trash violence wealth weather wisdom".split()
)
_AFTER_A_HEAD = frozenset("of in on for to at with from by who that".split())

_DEGREES = {
    "good": ("better", "best"),
    "well": ("better", "best"),
    "bad": ("worse", "worst"),
    "far": ("farther", "farthest"),
}
_SHORT_ADJECTIVE = re.compile(
    r"[^aeiou]*[aeiouy]+[^aeiouy]*e?|[^aeiouy]*[aeiou]+[^aeiouy]+y|simple|gentle|narrow|quiet"
)
_NEVER_WITH_ER = re.compile(r".*[^e]ed|real|right|wrong|fake|fun|key|main|just|like|ill|worn")
_VOWEL_SOUND = re.compile(
    r"hour|honest|hono|heir|(?!eu|ewe|one\b|once|uni(?![mn]|d[e])|u[bcfklrstv][aeiou]|unan)[aeiou]"
)


def inflect(phrase: str, tag: str, plural_subject: bool = False) -> str:
    """From the dictionary form. A verb phrase starts with its verb."""
    words = phrase.split()
    if tag.startswith("VB"):
        words[0] = _verb(words[0], tag, plural_subject)
    elif tag in ("NNS", "NNPS") and " or " in phrase:
        return " or ".join(inflect(choice, tag) for choice in phrase.split(" or "))
    elif tag in ("NNS", "NNPS"):
        ends = [at for at, word in enumerate(words) if at and word in _AFTER_A_HEAD]
        head = min(ends, default=len(words)) - 1
        words[head] = _plural(words[head])
    elif tag in ("JJR", "RBR", "JJS", "RBS"):
        return _degree(phrase, superlative=tag.endswith("S"))
    return " ".join(words)


def indefinite_article(phrase: str) -> str:
    return "an" if _VOWEL_SOUND.match(phrase.lower()) else "a"


def cased_like(phrase: str, model: str) -> str:
    if model.isupper() and len(model) > 1:
        return phrase.upper()
    return phrase[:1].upper() + phrase[1:] if model[:1].isupper() else phrase


def _verb(verb: str, tag: str, plural_subject: bool) -> str:
    if verb == "be":
        past = "were" if plural_subject else "was"
        return {"VBZ": "is", "VBP": "are", "VBD": past, "VBN": "been", "VBG": "being"}.get(
            tag, verb
        )
    if tag == "VBZ":
        return {"have": "has"}.get(verb) or _with_s(verb, after_o="es")
    if tag == "VBG":
        return _present_participle(verb)
    if tag not in ("VBD", "VBN"):
        return verb
    stem = _stem(verb)
    if stem in _PAST:
        return verb.removesuffix(stem) + _PAST[stem][tag == "VBN"]
    return _with_ending(verb, "ed")


def _stem(verb: str) -> str:
    """The irregular verb that it is made from, as "take" of "overtake", or else itself."""
    prefixed = _VERB_PREFIX.fullmatch(verb)
    if prefixed and prefixed[1] in _PAST and verb not in _REGULAR_VERBS:
        return prefixed[1]
    return verb


def _present_participle(verb: str) -> str:
    if verb.endswith("ie"):
        return verb[:-2] + "ying"
    if verb.endswith("e") and not verb.endswith(("ee", "ye", "oe")):
        return verb[:-1] + "ing"
    return _doubled(verb) + "ing"


def _with_ending(word: str, ending: str) -> str:
    """For "ed", "er" and "est"."""
    if word.endswith("e"):
        return word + ending[1:]
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "i" + ending
    return _doubled(word) + ending


def _doubled(word: str) -> str:
    if word.endswith("ic"):
        return word + "k"
    stem = _stem(word).removeprefix("un")
    if stem in _STRESSED_LAST or _ONE_SHORT_SYLLABLE.fullmatch(stem):
        return word + word[-1]
    return word


def _with_s(word: str, after_o: str) -> str:
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return word + "es"
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + (after_o if re.search(r"[^aeiou]o$", word) else "s")


def _plural(noun: str) -> str:
    if noun in _PLURALS:
        return _PLURALS[noun]
    if noun.endswith("sis"):
        return noun[:-2] + "es"
    if noun in _UNCHANGING or noun in UNCOUNTABLE or re.search(r"[^sui]s$|men$|children$", noun):
        return noun
    if noun.endswith("man"):
        return noun[:-2] + "en"
    if noun.endswith(("life", "wife", "knife", "elf", "half", "calf", "wolf")):
        return noun.removesuffix("e")[:-1] + "ves"
    return _with_s(noun, after_o="s")


def _degree(word: str, superlative: bool) -> str:
    if word in _DEGREES:
        return _DEGREES[word][superlative]
    is_adverb = word.endswith("ly") and word not in ("early", "ugly", "silly")
    is_short = word.isalpha() and _SHORT_ADJECTIVE.fullmatch(word)
    if is_short and not is_adverb and not _NEVER_WITH_ER.fullmatch(word):
        return _with_ending(word, "est" if superlative else "er")
    return ("most " if superlative else "more ") + word

"""An abbreviation that its document never explains."""

import re
from collections.abc import Iterator

from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.levels import is_ordinary_word
from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule

_ABBREVIATION = re.compile(r"[A-Z]{2,6}s?")
_ROMAN_NUMERAL = re.compile(r"X{0,3}(?:IX|IV|V?I{0,3})")
_NAMED = ("gene", "genes", "protein", "label", "records", "brand", "channel")
"""An abbreviation before one of these is its name."""
_CALL_SIGN = re.compile(r"[KW][A-Z]{3}")
_FAMILIAR = frozenset(
    """
    abc ac ad ai aids am api atm bbc bc bce cbs cd ce ceo cia cnn covid cpu csv ct diy dj dna dvd
    edt espn est et eu faq fbi fifa gb gmt gps hbo hiv hp html http https ibm id ip iq kb la llc mb
    mri mtv nasa nato nba nbc nfl nyc ok pc pdf pdt pin pm ps pst readme rna rsvp sim sms suv tnt tv
    ufo uk un unesco unicef url us usa usb usd ussr utc vip wwi wwii
    """.split()
)
"""Better known than the words that they stand for."""
_PLACES = frozenset(
    "ak al ar az ca co ct dc de fl ga ia il ks ky ma md mi mn mo ms mt nc nd ne nh nj nm nv ny pa "
    "ri sc sd tn tx ut va vt wa wi wv wy".split()
)
_COMMON_ZIPF = 4.5
"""From here an abbreviation is as common as an everyday word, or is such a word in capitals."""


def find(text: ParsedText) -> Iterator[Finding]:
    for word in places(text.batch.trees.forms.where(is_abbreviation) & ~text.is_known):
        term = text.written(word).removesuffix("s").lower()
        if term in _FAMILIAR or _is_word(term) or _is_label(text, word):
            continue
        message = f"{text.quoted(word)} is never explained. Write it out where it first appears."
        yield Finding(word, word, "abbreviation", message, 1.0, term=term)


def is_abbreviation(form: str) -> bool:
    if form.islower() or not _ABBREVIATION.fullmatch(form):
        return False
    return not _ROMAN_NUMERAL.fullmatch(form)


def _is_word(term: str) -> bool:
    """Then it is in capitals for stress, or is a name."""
    if len(term) > 4 and re.search(r"[aeiou].*[aeiouy]", term) and zipf(term) > 3:
        return True
    if len(term) > 2 and is_ordinary_word(term) and re.search(r"[aeiouy]", term):
        return zipf(term) >= (_COMMON_ZIPF - 0.5 if len(term) == 3 else 2.5)
    return zipf(term) >= _COMMON_ZIPF + 0.5


def _is_label(text: ParsedText, word: int) -> bool:
    """A part of a name, code or address, or of a stretch in capitals."""
    sentence = text.sentence_of(word)
    if text.form_at(word, -1) == "," and text.forms[word] in _PLACES:
        return True
    if (
        len(sentence) < 4
        or text.form_at(word, 1) == ":"
        or _CALL_SIGN.fullmatch(text.written(word))
    ):
        return True
    after = text.form_at(word, 1)
    if after in _NAMED or (after[:1].isdigit() and text.touches_next(word)):
        return True
    if "-" in (text.form_at(word, -1), after) and text.form_at(word, 2) != "based":
        return True
    for other in (word - 1, word + 1):
        if other in sentence:
            written = text.written(other)
            if (written.isupper() and len(written) > 1) or written in ("_", "&", "#", "="):
                return True
            if text.upos[other] == "PROPN" and text.upos[word] == "PROPN":
                return True
    return False


RULE = Rule(
    "abbreviation",
    "An abbreviation that the document never explains.",
    find,
    reports={"Send the form to the DWP. The DWP will reply.": "DWP"},
    passes=[
        "Ask the DWP. The Department for Work and Pensions (DWP) will reply.",
        "The Food and Drug Administration met. Then the FDA said yes.",
        "We watched TV in the UK.",
        "Do NOT open the door.",
    ],
)

"""An abbreviation that its document never explains."""

import re
from collections.abc import Iterator

from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.levels import is_ordinary_word
from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule

_ABBREVIATION = re.compile(r"[A-Z]{2,6}s?")
_ROMAN_NUMERAL = re.compile(r"X{0,3}(?:IX|IV|V?I{0,3})")
_NAMED = frozenset(
    "protein syndrome label records press brand channel summary series party genotype signaling".split()
)
"""An abbreviation before one of these is its name."""
_OF_GENES = frozenset({"gene", "genes", "allele", "alleles", "mutation", "mutations"})
_GENE_SYMBOL = re.compile(r"[A-Z]{2,}[0-9][A-Z0-9]*")
_STAGE = re.compile(r"(?:II|III|IV)[A-D]")
_CALL_SIGN = re.compile(r"[KW][A-Z]{3}")
_FAMILIAR = frozenset(
    """
    abc ac ad ai aids am amc aol api atm bbc bbq bc bce bmw cbs cd ce ceo cia cnbc cnn covid cpu css
    csv ct diy dj dna dos dvd edt eg espn est et eu faq fbi fifa fm fyi gb gmt gps hbo hiv hp hsbc
    html http https ibm id ie imax ip iq kb la lcd lgbt llc lsd mb mba mgm mit mlb mri mtv nasa nato
    nb nba nbc nfl nhl npr nyc nz ok pbs pc pdf pdt php pin pm po ps pst rca readme rna rss rsvp
    sega sim sms sql suv tnt tv uae ufo uk un unesco unicef unix url us usa usb usd ussr utc uv vip
    wwe wwi wwii xml
    """.split()
)
"""Better known than the words that they stand for."""
_PLACES = frozenset(
    "ak al ar az ca co ct dc de fl ga ia il ks ky ma md mi mn mo ms mt nc nd ne nh nj nm nv ny pa "
    "ri sc sd tn tx ut va vt wa wi wv wy".split()
)
_HONOURS = frozenset("cbe dbe dso esq frs gcb kbe kcb kcmg kg mbe obe qc rn".split())
"""Letters after a person's name, which nobody writes out."""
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
    return not (_ROMAN_NUMERAL.fullmatch(form) or _STAGE.fullmatch(form))


def _is_word(term: str) -> bool:
    """Then it is in capitals for stress, or is a name."""
    if len(term) > 4 and re.search(r"[aeiouy]", term) and zipf(term) > 3:
        return True
    if len(term) > 2 and is_ordinary_word(term) and re.search(r"[aeiouy]", term):
        return zipf(term) >= (_COMMON_ZIPF - 0.5 if len(term) == 3 else 2)
    return zipf(term) >= _COMMON_ZIPF + 0.5


def _is_label(text: ParsedText, word: int) -> bool:
    """A part of a name, code or address, or of a stretch in capitals."""
    sentence = text.sentence_of(word)
    if text.form_at(word, -1) == "," and text.forms[word] in _PLACES | _HONOURS:
        return True
    if _is_fragment(text, word) or _is_in_name(text, word) or _is_listed_gene(text, word):
        return True
    if (
        len(sentence) < 4
        or text.form_at(word, 1) == ":"
        or _CALL_SIGN.fullmatch(text.written(word))
    ):
        return True
    before, after = text.form_at(word, -1), text.form_at(word, 1)
    if after in _NAMED or before in ("type", "types", "stage", "grade", "class"):
        return True
    if not _OF_GENES.isdisjoint(text.form_at(word, offset) for offset in range(-3, 5)):
        return True
    if after.isdigit() or (after == "." and text.form_at(word, 2)):
        return True
    if {"-", "/"} & {before, after} and text.form_at(word, 2) != "based":
        return True
    for other in (word - 1, word + 1):
        if other in sentence:
            written = text.written(other)
            if (written.isupper() and len(written) > 1) or written in (
                "_",
                "&",
                "#",
                "=",
                "@",
                "<",
            ):
                return True
            if text.upos[other] == "PROPN" and text.upos[word] == "PROPN":
                return True
    return False


def _is_fragment(text: ParsedText, word: int) -> bool:
    """A piece of a longer word: "2UW", or a stressed syllable, as in "KAR-de-o"."""
    if text.form_at(word, -1)[-1:].isdigit() and text.touches_next(word - 1):
        return True
    after = text.form_at(word, 1)
    return after.startswith("-") and after[1:2].isalnum() and text.touches_next(word)


def _is_in_name(text: ParsedText, word: int) -> bool:
    """It stands beside a capitalised word, as in "the WTA Tour"."""
    if text.form_at(word, 1) and text.written(word + 1).istitle():
        return True
    if not text.form_at(word, -2):
        return False  # the first word has a capital anyway
    return text.written(word - 1).istitle() and text.upos[word - 1] in ("PROPN", "NOUN")


def _is_listed_gene(text: ParsedText, word: int) -> bool:
    """It is in a list with a symbol such as "PAX8"."""
    if {",", "and", "or"}.isdisjoint((text.form_at(word, -1), text.form_at(word, 1))):
        return False
    near = [word + offset for offset in range(-5, 6) if text.form_at(word, offset)]
    return any(_GENE_SYMBOL.fullmatch(text.written(other)) for other in near)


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
        "The two that are involved in this form are PAX8 and TSHR.",
        "We studied the APOE genotype and the WNT signaling pathway.",
        "MK-1775 is being studied in children.",
        "We are watching the CNBC video.",
        "It is divided into stages IIA and IIB.",
        "They won a contest run by the radio station 2UW last year.",
        "It is named cardiomyopathy (KAR-de-o-mi-OP-ah-thee).",
        "The files will be on the UNIX side.",
        "It was then a division of RCA.",
        "These are the best PHP techniques.",
        "He was picked in the 2004 NHL Entry Draft.",
        "For more on risks, see the PDQ summary on cancer.",
        "Henry Somerset, Duke of Beaufort, KG, was a British peer.",
        "The university's football club, or UAC, is a team in Colombia.",
    ],
)

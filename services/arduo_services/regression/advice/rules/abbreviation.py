"""An abbreviation that its document never explains.

Capitals may as well be a firm, a program, a gene or someone's initials, which nobody writes out. So
they are reported only if they are listed as jargon, or if the sentence uses them as a common noun.
abbreviations.tsv, which is model-written, lists each as `jargon`, as a `name`, or as `familiar`:
better known than the words that it stands for.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from arduo_services.lexicon.affixes import uninflected
from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.senses import is_dictionary_word
from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule

TABLE = Path(__file__).with_name("abbreviations.tsv")

_ABBREVIATION = re.compile(r"[A-Z]{2,6}s?")
_NO_ABBREVIATION = re.compile(r"X{0,3}(?:IX|IV|V?I{0,3})|(?:II|III|IV)[A-D]|.*(.)\1\1.*|[XY]{2,3}")
"""A Roman numeral, a stage of a disease, a cry or a placeholder."""
_CALL_SIGN = re.compile(r"[KW][A-Z]{3}")
_NAMED = frozenset(
    """
    algorithm argument attribute band bit brand byte channel character class clause code column
    command company complex constant daemon database directive distribution extension family field
    file flag format function genotype grade group header instruction key keyword label library
    licence license macro method mode module option package parameter party press privilege program
    project protein record regimen register scale series setting signal signaling software stage
    state statement station strain study summary syndrome syntax table tool trial type value
    variable
    """.split()
)
"""Capitals beside one of these are its name."""
_OF_GENETICS = frozenset(
    """
    allele antibody chromosome domain embryo enzyme expression gene genome kinase ligand locus mouse
    mutant mutation pathway promoter protein receptor signaling transcription
    """.split()
)
"""In a sentence with one of these, capitals are mostly the symbol of a gene or a protein."""
_GENE_SYMBOL = re.compile(r"[A-Z][A-Za-z]+[0-9][A-Za-z0-9]*")
_CODE_MARKS = frozenset('_&#=@<>[]{}|$*+\\/"')
_OPENERS = ("DET", "ADP", "PRON", "VERB", "AUX", "SCONJ", "CCONJ", "ADV", "NUM")
"""Such a word has a capital only because it opens the sentence."""
_PLACES = frozenset(
    "ak al ar az ca co ct dc de fl ga ia il ks ky ma md mi mn mo ms mt nc nd ne nh nj nm nv ny pa "
    "ri sc sd tn tx ut va vt wa wi wv wy".split()
)
_HONOURS = frozenset("cbe dbe dso esq frs gcb kbe kcb kcmg kg mbe obe qc rn".split())
"""Letters after a person's name, which nobody writes out."""
_LONGEST_UNLISTED = 5
"""Longer capitals are mostly a name, such as "ECOFIN"."""
_COMMON_ZIPF = 3.6
"""Three capitals that spell a rarer word are more likely an abbreviation."""


def find(text: ParsedText) -> Iterator[Finding]:
    for word in places(text.batch.trees.forms.where(is_abbreviation) & ~text.is_known):
        term = text.written(word).removesuffix("s").lower()
        kind = _kinds().get(term)
        if kind in ("familiar", "name") or _is_code_or_shouted(text, word):
            continue
        if text.form_at(word, 1).isdigit() or not text.has_verb(word):
            continue  # a label, or a numbered thing such as "RFC 2119"
        is_unlisted = kind is None
        if is_unlisted and (_is_word(term) or _is_name(text, word) or not _is_noun(text, word)):
            continue
        message = f"{text.quoted(word)} is never explained. Write it out where it first appears."
        yield Finding(word, word, "abbreviation", message, 1.0, term=term)


def is_abbreviation(form: str) -> bool:
    if form.islower() or not _ABBREVIATION.fullmatch(form):
        return False
    return not _NO_ABBREVIATION.fullmatch(form)


def _is_word(term: str) -> bool:
    """Then it is in capitals for stress, or is a name."""
    if zipf(term) >= _COMMON_ZIPF + 1.4:
        return True
    if len(term) < 3 or not re.search(r"[aeiouy]", term):
        return False
    if len(term) > 4 and zipf(term) > 2.5:
        return True
    is_listed = any(map(is_dictionary_word, (term, *uninflected(term))))
    return zipf(term) >= _COMMON_ZIPF or (is_listed and len(term) > 3)


def _is_code_or_shouted(text: ParsedText, word: int) -> bool:
    """Or a label, or a piece of a longer word: "2UW", "MK-1775", "KAR-de-o"."""
    before, after = text.form_at(word, -1), text.form_at(word, 1)
    if len(text.sentence_of(word)) < 4 or after == ":" or _CODE_MARKS & {before, after}:
        return True
    if text.touches_next(word - 1) and before not in ("(", "'"):
        return True
    if text.touches_next(word) and after[:1].isalnum():
        return True
    if text.touches_next(word) and (after[:1] == "-" or after == "."):
        rest = after[1:] or text.form_at(word, 2)
        if rest and not rest.endswith(("ed", "ant", "ive", "free", "specific")):  # "NSAID-induced"
            return True
    neighbours = [text.written(word + step) for step in (-1, 1) if text.form_at(word, step)]
    return any(
        other.isupper() and len(other) > 1 and _is_word(other.lower()) for other in neighbours
    )


def _is_name(text: ParsedText, word: int) -> bool:
    before, after = text.form_at(word, -1), text.form_at(word, 1)
    if before == "," and text.forms[word] in _PLACES | _HONOURS:
        return True
    if after[:1].isdigit() or after == "-" or _CALL_SIGN.fullmatch(text.written(word)):
        return True
    for other in (word - 1, word + 1):
        if other not in text.sentence_of(word):
            continue
        is_capitalised = text.written(other)[0].isupper() and text.upos[other] not in _OPENERS
        if is_capitalised or (text.lemmas[other] in _NAMED and text.upos[other] != "VERB"):
            return True
    if not _OF_GENETICS.isdisjoint(text.lemmas[other] for other in text.around(word)):
        return True
    near = [word + offset for offset in range(-6, 7) if text.form_at(word, offset)]
    return any(_GENE_SYMBOL.fullmatch(text.written(other)) for other in near)


def _is_noun(text: ParsedText, word: int) -> bool:
    """It is plural or has an article, or else stands where a name seldom does."""
    if text.written(word).endswith("s"):
        return True
    head, relation = text.heads[word], text.relations[word]
    is_short = len(text.forms[word]) == 2
    if len(text.forms[word]) > _LONGEST_UNLISTED:
        return False
    if relation == "compound" and head > word:
        if "computing" in text.fields(word):
            return False  # mostly a format, a program or a constant
        has_article = bool(text.children(head, "det", "nmod:poss"))
        return (
            not is_short and text.upos[head] == "NOUN" and (has_article or text.tags[head] == "NNS")
        )
    if relation in ("appos", "flat", "root", "list", "vocative", "discourse"):
        return False
    if any(child < word for child in text.children(word, "det", "nmod:poss", "amod")):
        return True
    if text.form_at(word, 1) == "'s" or "computing" in text.fields(word):
        return False
    if relation == "conj":  # it is what the first of its row is
        return is_abbreviation(text.written(head)) and head < word and _is_noun(text, head)
    if "medicine" in text.fields(word) and (relation == "obj" or text.children(word, "case")):
        return True
    names = [other for other in text.around(word) if text.upos[other] == "PROPN"]
    if is_short or any(text.written(other).istitle() for other in names):
        return False
    is_actor = relation == "nsubj" and text.upos[head] == "VERB"
    return not is_actor and text.form_at(word, -1) not in ("at", "by", "from", "to", "with")


@cache
def _kinds() -> dict[str, str]:
    rows = (line.split("\t") for line in TABLE.read_text(encoding="utf-8").splitlines()[1:])
    return {row[0]: row[1] for row in rows}


RULE = Rule(
    "abbreviation",
    "An abbreviation that the document never explains.",
    find,
    reports={
        "Send the form to the DWP. The DWP will reply.": "DWP",
        "Do not take an NSAID with it.": "NSAID",
        "Open the KPI Dashboard each day.": "KPI",
        "We gave it to patients with NAFLD.": "NAFLD",
        "Send us your TPRs by Friday.": "TPRs",
    },
    passes=[
        "We ran randomised controlled trials. It was late. The RCTs were small.",
        'You are bound by our rules (the "TOS") from today.',
        "They wrote a plan for the NEPAD, the New Partnership for Africa's Development.",
        "EH carried out the tests, and QXP's owner paid EUR 3 million.",
        "Add them to the LIBS variable.",
        "It fell with a THUD on the floor.",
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

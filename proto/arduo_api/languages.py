"""Language codes, read by the `langcodes` library, and wordfreq's list for each language."""

from functools import cache, lru_cache

from arduo_api.errors import ArduoError, Reason, quoted

_LONGEST_TAG = 40
_WRITTEN_AS = {"no": "nb"}
"""Stanza and wordfreq both take Norwegian to be Bokmål."""
_SHARED_LISTS = {"bs": "sh", "hr": "sh", "sr": "sh"}


def language_code(tag: str) -> str:
    """The language alone, in one code: "en-GB", "EN" and "eng" are "en", and "zh-TW" is "zh".

    What is no code, and may yet be in a stored model, is only put in lower case.
    """
    tag = tag[:_LONGEST_TAG].strip().replace("_", "-").partition("-")[0].lower()
    if tag in ("", "en"):  # so that English need not wait for the library to load
        return tag
    return _standard_code(tag)


@lru_cache(256)
def _standard_code(code: str) -> str:
    import langcodes

    try:
        code = langcodes.Language.get(code).prefer_macrolanguage().language or code
    except ValueError:
        return code
    return _WRITTEN_AS.get(code, code)


def is_language_tag(tag: str) -> bool:
    code = language_code(tag)
    return len(code) in (2, 3) and code.isascii() and code.isalpha()


def check_language_tag(tag: str) -> None:
    if not is_language_tag(tag):
        cause = f"{quoted(tag)} is no language code; give one such as en, fr or zh-TW"
        raise ArduoError(Reason.UNSUPPORTED_LANGUAGE, cause)


def is_traditional_chinese(tag: str) -> bool:
    """By its script, as in "zh-Hant", or by its region, as in "zh-TW"."""
    if language_code(tag) != "zh" or len(tag) > _LONGEST_TAG:
        return False
    import langcodes

    return langcodes.tag_is_valid(tag) and langcodes.Language.get(tag).maximize().script == "Hant"


def word_list(tag: str) -> str | None:
    """wordfreq's code for the language's own list, if it has one.

    Left to choose, wordfreq takes the list of a language that the speakers may also know: English
    for Sinhala or Welsh.
    """
    code = language_code(tag)
    code = _SHARED_LISTS.get(code, code)
    return code if code in _listed() else None


@cache
def _listed() -> frozenset[str]:
    import wordfreq

    return frozenset(wordfreq.available_languages())

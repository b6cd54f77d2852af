"""Takes the marks of notes and citations out of a block, and keeps m², H₂O and 1st."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from arduo.readers.prose.pieces import Piece, Style

_SIGNS = "0123456789+-−–"
_RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISE = str.maketrans(_SIGNS, _RAISED_DIGITS + "⁺⁻⁻⁻")
_UNRAISE = str.maketrans(_RAISED_DIGITS, "0123456789")
_LOWER = str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")
_TYPED_SUPERSCRIPT = re.compile(f"(?<![⁺⁻])[{_RAISED_DIGITS}]+(?:[,⁻–][{_RAISED_DIGITS}]+)*")

_CONTEXT = 24
"""How many characters on each side of a mark are looked at."""
_MAX_MARK = 80
_LABEL = r"(?:\d{1,4}[a-z]?|[a-z]|[ivx]{2,5}|[*∗†‡§¶#]{1,3})(?![^\W_])"
_MARK = re.compile(rf"(?:{_LABEL}|\[[^\[\]]*\]|[\s,;:()–−-])++|TM|SM")
_BRACKETED_MARK = re.compile(rf"(?:\[(?:note |n )?(?:{_LABEL}|[\s,;–-])++\]|\s)+")
_UNITS = (
    "[kcdmnµμ]m|ft|yd|mi|sec|[mµμ]s|[mk]g|m[lL]|mol|min|hr|yr|ha|Hz|mc|[abπ][rx]|sin|cos|tan|chi"
)
_NO_LETTER_BEFORE = r"(?<![^\W\d])(?<!['’])"
_ANY_POWER = re.compile(r"[−–-]?(?:\d{1,3}|[a-z])")
_TAKES_ANY_POWER = re.compile(
    rf"(?:{_NO_LETTER_BEFORE}[a-zα-ω]|(?<![\w.,-])(?:2|10)|[×x·] ?10|[+−=/*] ?\w{{1,3}}\))\Z"
)
"""A variable, the base 2 or 10, or a sum in brackets."""
_SMALL_POWER = re.compile(r"[23n]|[−–-][123]")
_TAKES_SMALL_POWER = re.compile(
    rf"(?:{_NO_LETTER_BEFORE}(?:{_UNITS}|[LRXY])|\d ?in|(?<![\w.,-])(?:\d{{1,3}}|\d\.\d))\Z"
)
"""A unit, or a small number: not a year, nor the end of COVID-19."""
_ELEMENT = re.compile(r"(?:[BCFHKNOPSU]|A[lr]|C[alosu]|Fe|L[iu]|M[go]|Na|P[bu]|R[an]|Sr|m?Tc)\b")
_SEPARATOR = re.compile(r"[,;–-] ?")
_CLOSING = re.compile(r"[.,;:!?)\]”’]")
_MARK_STYLES = (Style.SUPERSCRIPT, Style.PAGE_LINK, Style.RAISED_PAGE_LINK, Style.NOTE_MARK)


def without_note_marks(pieces: list[Piece]) -> list[Piece]:
    """The digits of what stays raised or lowered become Unicode's, so that 10³ is not 103."""
    if all(
        piece.style is Style.PLAIN and not _TYPED_SUPERSCRIPT.search(piece.text) for piece in pieces
    ):
        return pieces
    runs = [list(run) for _, run in groupby(_split_typed(pieces), lambda piece: piece.style)]
    styles = [run[0].style for run in runs] + [Style.PLAIN]
    texts = ["".join(piece.text for piece in run) for run in runs] + [""]
    kept: list[Piece] = []
    before = ""
    follows_mark = False
    for index, run in enumerate(runs):
        style, text, after = styles[index], texts[index], texts[index + 1][:_CONTEXT]
        if style in _MARK_STYLES and _is_mark(style, text.strip(), before, after):
            _close_gap(kept, run[0].source, after, spaced=text != text.strip())
            follows_mark = True
            continue
        precedes_mark = styles[index + 1] in _MARK_STYLES and _MARK.fullmatch(after)
        if follows_mark and precedes_mark and _SEPARATOR.fullmatch(text):
            continue
        follows_mark = False
        kept += (_with_unicode_digits(piece) for piece in run)
        before = (before + text)[-_CONTEXT:]
    return kept


def _split_typed(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Gives a piece of its own to each number that was typed in raised digits."""
    for piece in pieces:
        start = 0
        if piece.style is Style.PLAIN:
            for typed in _TYPED_SUPERSCRIPT.finditer(piece.text):
                yield Piece(piece.text[start : typed.start()], piece.source + start)
                digits = typed[0].translate(_UNRAISE).replace("⁻", "-")
                yield Piece(digits, piece.source + typed.start(), Style.SUPERSCRIPT)
                start = typed.end()
        yield Piece(piece.text[start:], piece.source + start, piece.style)


def _is_mark(style: Style, text: str, before: str, after: str) -> bool:
    if style is Style.NOTE_MARK:
        return True
    if not text or len(text) > _MAX_MARK:
        return False
    if style is Style.PAGE_LINK:
        if not any(character.isalnum() for character in text):  # ¶ by a heading, ↩ after a note
            return True
        glued_number = text.isdigit() and re.search(r"[a-z][.,;:!?”\"]?\Z", before)
        return bool(glued_number or _BRACKETED_MARK.fullmatch(text))
    if not _MARK.fullmatch(text):  # the ending of 1st, or words in small print
        return False
    if style is Style.RAISED_PAGE_LINK:
        return True
    if _ANY_POWER.fullmatch(text) and _TAKES_ANY_POWER.search(before):
        return False
    is_exponent = _SMALL_POWER.fullmatch(text) and _TAKES_SMALL_POWER.search(before)
    is_charge = text[-1] in "+−-" and before[-1:].isalnum()
    is_isotope = text.isdigit() and before[-1:] in " ([" and _ELEMENT.match(after)
    is_numerator = text.isdigit() and after[:1] in ("/", "⁄")
    return not (is_exponent or is_charge or is_isotope or is_numerator)


def _close_gap(kept: list[Piece], source: int, after: str, spaced: bool) -> None:
    """Leaves the words around a mark as they would be written without it."""
    if _CLOSING.match(after):
        if kept:
            kept[-1] = kept[-1]._replace(text=kept[-1].text.rstrip())
    elif spaced or after[:1].isalnum():
        kept.append(Piece(" ", source))


def _with_unicode_digits(piece: Piece) -> Piece:
    if any(character.isalpha() for character in piece.text[:_MAX_MARK]):
        return piece
    if piece.style is Style.SUPERSCRIPT:
        return piece._replace(text=piece.text.translate(_RAISE))
    if piece.style is Style.SUBSCRIPT:
        return piece._replace(text=piece.text.translate(_LOWER))
    return piece

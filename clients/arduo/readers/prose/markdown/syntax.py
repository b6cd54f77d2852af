"""What the block rules and the inline rules share: tags, formulas, and the search for a closer."""

import re

from arduo.readers.prose.elements import Role, element_role

_BRACES = r"\{[^{}]*+\}"
for _ in range(5):
    _BRACES = rf"\{{(?:[^{{}}]++|{_BRACES})*+\}}"
EXPRESSION = re.compile(_BRACES)
"""JavaScript in MDX, up to six braces deep."""

_VALUE = rf"\"[^\"]*+\"|'[^']*+'|{_BRACES}|[^\s\"'<>`]++"
_ATTRIBUTE = re.compile(rf"([A-Za-z_:@#][\w:.-]*+)(?:\s*+=\s*+({_VALUE}))?")
TAG = re.compile(
    r"<(?P<closing>/?)(?P<name>[A-Za-z][A-Za-z0-9]*+(?:[-:][A-Za-z0-9]++|\.[A-Z]\w*+)*+|(?=>))"
    rf"(?P<attributes>(?:\s++(?:{_ATTRIBUTE.pattern}|{_BRACES}))*+)\s*+(?P<empty>/?)>"
)
"""A tag of HTML or of JSX."""

COMMENT = re.compile(r"(?:<!--|\{/\*)(?P<text>.*)(?:-->|\*/\s*+\})", re.DOTALL)
"""A whole comment of HTML or of MDX."""

_COMPONENT_ROLES = {"Code": Role.LITERAL, "Kbd": Role.LITERAL, "CodeBlock": Role.CODE_BLOCK}
_TEX = re.compile(r"\\[a-zA-Z]|[\^_={]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_SPACED_WORD = re.compile(r" [a-z]{2,} ")


def is_component(tag: re.Match[str]) -> bool:
    """<Note> is a component of MDX, while <P> is old HTML."""
    name = tag["name"]
    return not name or (name[0].isupper() and not name.isupper() and name != "Br")


def role_of(tag: re.Match[str]) -> Role:
    if is_component(tag):
        return _COMPONENT_ROLES.get(tag["name"], Role.INLINE)
    attributes = _ATTRIBUTE.findall(tag["attributes"])
    values = {name.lower(): value.strip("\"'") for name, value in attributes}
    return element_role(tag["name"].lower(), values.get)


def is_formula(text: str) -> bool:
    """Whether what stands between two dollar signs is TeX, and not the prose between two prices."""
    text = text.strip()
    if not text or text[0] in ")],.;:/?":
        return False
    words = len(_WORD.findall(text))
    if _TEX.search(text):
        return "\\" in text or not (text[0].isdigit() and _SPACED_WORD.search(text))
    if text[-1] in ",;:/(-–":
        return False
    if text[0].isdigit():
        return words == 0 and (text[-1].isalnum() or text[-1] in ")!")
    is_balanced = text.count("(") == text.count(")")
    has_operator = any(sign in text for sign in "(+<>|*")
    return is_balanced and (words <= 1 or (has_operator and words <= 3))


def has_tex(text: str) -> bool:
    return bool(_TEX.search(text))


class Finder:
    """Finds closers in a text. It remembers its answers, so that many openers cost one search."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._answers: dict[str, tuple[int, re.Match[str] | None]] = {}

    def find(self, pattern: str, start: int, end: int) -> re.Match[str] | None:
        searched_from, found = self._answers.get(pattern, (len(self._text) + 1, None))
        if start < searched_from or (found and found.start() < start):
            found = re.compile(pattern).search(self._text, start)
            self._answers[pattern] = (start, found)
        return found if found and found.end() <= end else None

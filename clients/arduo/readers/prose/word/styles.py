"""How a Word paragraph or run looks, from its own properties and its styles."""

import re
from collections import Counter
from typing import Any, NamedTuple

from arduo.readers.prose.document import BlockKind
from arduo.readers.prose.pieces import Style

Xml = Any
"""An element of lxml."""
Properties = dict[str, str]
"""The value of each property by its name, as in {"vanish": "true", "vertAlign": "superscript"}."""

_CODE_STYLE = re.compile(
    r"(?:source ?|inline ?|html )?code(?: ?(?:block|char|listing|sample|snippet|text|inline|\d))*"
    r"|verbatim.*|source text|html (?:preformatted|keyboard|sample|typewriter).*"
    r"|preformatted text|macro(?: text)?|teletype"
)
_CONTENTS_STYLE = re.compile(
    r"(?:toc|contents|index) ?(?:\d|heading)|table of (?:figures|authorities)"
)
_HEADING_STYLE = re.compile(r"heading ?\d?|title|subtitle")
_NOTE_STYLE = re.compile(r"(?:foot|end)note (?:reference|anchor|characters)|annotation reference")
_LIST_STYLE = re.compile(r"list (?:bullet|number)")
_OFF = ("0", "false", "off")
_BODY_LEVEL = "9"


def local_name(element: Xml) -> str:
    """Strict and Transitional Open XML have the same names in different namespaces."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Xml, name: str, default: str = "") -> str:
    return str(element.get(element.tag.rpartition("}")[0] + "}" + name, default))


def properties(element: Xml | None) -> Properties:
    """Those of a <pPr> or an <rPr>."""
    if element is None:
        return {}
    found = {local_name(child): attribute(child, "val", "true") for child in element}
    if "numPr" in found:
        number = element.find("{*}numPr/{*}numId")
        found["numPr"] = "true" if number is None else attribute(number, "val")
        level = element.find("{*}numPr/{*}ilvl")
        if level is not None:
            found["ilvl"] = attribute(level, "val")
    if "framePr" in found:
        found["dropCap"] = attribute(element.find("{*}framePr"), "dropCap", "none")
    return found


def is_on(found: Properties, name: str) -> bool:
    return found.get(name, "false") not in _OFF


class NamedStyle(NamedTuple):
    name: str
    paragraph: Properties
    run: Properties
    is_code: bool = False


class ParagraphLook(NamedTuple):
    kind: BlockKind | None
    depth: int
    """Of a heading or a list item, from 1."""
    list_id: str
    is_code: bool
    is_contents: bool
    is_drop_cap: bool
    run: Properties
    """What its style gives to its runs."""


_NO_STYLE = NamedStyle("", {}, {})


class Styles:
    def __init__(self, root: Xml | None, body: Xml) -> None:
        elements = [] if root is None else root.findall("{*}style")
        self._elements = {attribute(element, "styleId"): element for element in elements}
        self._resolved: dict[str, NamedStyle] = {}
        # LibreOffice gives this style to the whole of a text file that it opens.
        used = Counter(attribute(style, "val") for style in body.iter("{*}pStyle"))
        for style_id, count in used.most_common(1):
            style = self._style(style_id)
            if style.name == "preformatted text" and count > len(body) / 2:
                self._resolved[style_id] = style._replace(is_code=False)

    def paragraph(self, own: Properties) -> ParagraphLook:
        style = self._style(own.get("pStyle", ""))
        found = style.paragraph | own
        kind, depth = None, 1
        if (
            _HEADING_STYLE.fullmatch(style.name)
            or found.get("outlineLvl", _BODY_LEVEL) != _BODY_LEVEL
        ):
            kind, depth = BlockKind.HEADING, _depth(style.name, found.get("outlineLvl"))
        elif is_on(found, "numPr") or _LIST_STYLE.match(style.name):
            kind, depth = BlockKind.LIST_ITEM, _depth(style.name, found.get("ilvl"))
        is_contents = bool(_CONTENTS_STYLE.fullmatch(style.name))
        is_drop_cap = found.get("dropCap", "none") != "none"
        return ParagraphLook(
            kind, depth, found.get("numPr", ""), style.is_code, is_contents, is_drop_cap, style.run
        )

    def run(self, own: Properties, paragraph: ParagraphLook) -> Style | None:
        """None for a run that is hidden or struck out."""
        style = self._style(own.get("rStyle", ""))
        for name in ("vanish", "strike", "dstrike"):
            # These toggle: a character style undoes what the paragraph's style has done.
            by_style = is_on(paragraph.run, name) != is_on(style.run, name)
            if is_on(own, name) if name in own else by_style:
                return None
        if style.is_code or paragraph.is_code:
            return Style.LITERAL
        if _NOTE_STYLE.fullmatch(style.name):
            return Style.NOTE_MARK
        alignment = (paragraph.run | style.run | own).get("vertAlign")
        if alignment == "superscript":
            return Style.SUPERSCRIPT
        return Style.SUBSCRIPT if alignment == "subscript" else Style.PLAIN

    def _style(self, style_id: str) -> NamedStyle:
        """With what it inherits from the styles that it is based on."""
        if not style_id:
            return _NO_STYLE
        if style_id not in self._resolved:
            self._resolved[style_id] = NamedStyle(style_id.lower(), {}, {})  # also ends a cycle
            element = self._elements.get(style_id)
            if element is not None:
                own = properties(element)
                base = self._style(own.get("basedOn", ""))
                name = own.get("name", style_id).lower()
                self._resolved[style_id] = NamedStyle(
                    name,
                    base.paragraph | properties(element.find("{*}pPr")),
                    base.run | properties(element.find("{*}rPr")),
                    base.is_code or bool(_CODE_STYLE.fullmatch(name)),
                )
        return self._resolved[style_id]


def _depth(style_name: str, level: str | None) -> int:
    """From a level that counts from 0, or else from a name such as "heading 2" or "list bullet 2"."""
    if level and level in tuple("012345678"):
        return int(level) + 1
    return int(style_name[-1]) if style_name.endswith(tuple("123456789")) else 1

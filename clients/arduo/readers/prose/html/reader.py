"""The prose of HTML, as a browser shows it.

An HTML5 parser decodes entities, and moves and joins text, but does not say where text came from.
So the source gets a stamp with its offset before each stretch of text. The parser carries the stamps
along as text, and they are taken out again as the prose is written.
"""

import re
from collections.abc import Callable, Iterator

import turbohtml
from turbohtml import Comment, Element, Node, Text

from arduo.readers.prose.document import Prose
from arduo.readers.prose.elements import (
    HIDING_STYLE,
    UNREAD_ROLES,
    ElementWriter,
    Role,
    element_role,
)
from arduo.readers.prose.html.boxes import Box
from arduo.readers.prose.html.furniture import leave_out_furniture
from arduo.readers.prose.writer import with_furniture_note

_STAMP = re.compile("\ufdd0(\\d+)\ufdd1")
"""Unicode reserves these two characters for a program's own use."""
_BEFORE_DIRECTIVE = re.compile(r"<!--(?=\s*+(?i:arduo))")
_BEFORE_TEXT = re.compile(
    r"(?:\A|>)[ \t\n\f]*+(?=[^<]|<(?![a-zA-Z/!?]))|&#?[a-zA-Z0-9]++;?+(?=[^<]|<(?![a-zA-Z/!?]))"
    rf"|{_BEFORE_DIRECTIVE.pattern}"
)
_SWALLOWING_TAG = re.compile(
    r"<(/?)(code|del|iframe|kbd|s|script|strike|textarea|title|tt)(?=[\s/>])([^<>]*/>)?",
    re.IGNORECASE,
)
_CSS_RULE = re.compile(r"([^{}]*+)(?:\{([^{}]*+)\}|([{}])|\Z)")
_CSS_NAME = re.compile(r"[.#][\w-]+")
_BLANK_LINE = re.compile(r"\n[ \t]*+\n\s*+")
_PLAIN_WORD = re.compile(r"[(\"“‘']?[^\W_]++(?:['’-][^\W_]++)*+[.,;:!?)\"”’']*+")
_FORMULA_IMAGE = re.compile(r"\b(?:math|latex|tex)\b")


def read_html(source: str, name: str, whole_page: bool) -> Prose:
    """`source` has only line feeds for line ends."""
    repaired = _without_swallowing_tags(source)
    stamped = _BEFORE_TEXT.sub(lambda found: f"{found[0]}\ufdd0{found.end()}\ufdd1", repaired)
    page = turbohtml.parse(stamped, positions=False, scripting=True)
    root = _visible_tree(page)
    left_out = 0 if whole_page else leave_out_furniture(root, repaired)
    if left_out and not root.words:  # a page that is all menu has nothing else to score
        root, left_out = _visible_tree(page), 0

    elements = ElementWriter()
    _write(root, elements)
    comments = _comments(page) if _BEFORE_DIRECTIVE.search(source) else ()
    prose = elements.writer.prose_of_source(source, comments)
    return with_furniture_note(prose, name, left_out, "menus, banners and other page furniture")


def _without_swallowing_tags(source: str) -> str:
    """Renames each tag that is never closed and would take the rest of the page out of the prose."""
    unclosed: dict[str, list[int]] = {}
    names: list[int] = []
    for tag in _SWALLOWING_TAG.finditer(source):
        name = tag[2].lower()
        if tag[1]:
            unclosed.pop(name, None)
        elif tag[3] and not source.startswith("</", tag.end()):  # <script/>, as XHTML has it
            names.append(tag.start(2))
        elif name != "script":  # in a page that was cut short, what follows is code
            unclosed.setdefault(name, []).append(tag.start(2))
    parts, position = [], 0
    for start in sorted([*names, *(start for starts in unclosed.values() for start in starts)]):
        parts.append(source[position:start] + "q")
        position = start + 1
    return "".join([*parts, source[position:]])


def _comments(page: Node) -> Iterator[tuple[str, int]]:
    """Those that start with a stamp, each with its offset."""
    pending = [page]
    while pending:
        for child in pending.pop().children:
            if isinstance(child, Element):
                pending.append(child)
            elif isinstance(child, Comment) and (stamp := _STAMP.match(child.data)):
                yield _STAMP.sub("", child.data), int(stamp[1])


def _visible_tree(page: Node) -> Box:
    """The elements that a browser shows, with their text."""
    hidden_names = _hidden_by_style_sheets(page)
    root = Box(Element("html"), Role.BLOCK, None)
    pending: list[tuple[Node, Box]] = [(page, root)]
    while pending:
        node, box = pending.pop()
        for child in node.children:
            if isinstance(child, Text):
                for text, source in _unstamped(child.data):
                    _add_text(box, text, source)
            elif isinstance(child, Element):
                role = _role(child, hidden_names)
                if role is Role.HIDDEN:
                    continue
                inner = Box(child, role, box)
                box.children.append(inner)
                if role is Role.LITERAL and child.tag == "img":
                    inner.children.append((_STAMP.sub("", child.attr("alt") or ""), -1))
                elif role not in UNREAD_ROLES:
                    pending.append((child, inner))
    return root


def _add_text(box: Box, text: str, source: int) -> None:
    """In preformatted prose, a blank line parts paragraphs."""
    start = 0
    for blank in _BLANK_LINE.finditer(text) if box.tag == "pre" else ():
        box.children.append((text[start : blank.start()], source + start))
        box.children.append(Box(Element("hr"), Role.BLOCK, box))
        start = blank.end()
    box.children.append((text[start:], source + start if source >= 0 else -1))


def _is_preformatted_prose(element: Element) -> bool:
    """Mail archives, standards and old books put their text in <pre>, where others put code."""
    if element.tag != "pre" or element.select_one("code, span[class]"):
        return False
    words = _STAMP.sub("", element.text).split()
    plain = sum(1 for word in words if _PLAIN_WORD.fullmatch(word))
    sentences = sum(1 for word in words if word.endswith((".", "?", "!")))
    return len(words) >= 30 and plain >= 0.9 * len(words) and sentences >= len(words) / 60


def _role(element: Element, hidden_names: set[str]) -> Role:
    tag = element.tag
    if tag in ("html", "body"):  # a page that hides all of itself does so only while it loads
        return Role.BLOCK
    if hidden_names and not hidden_names.isdisjoint(_css_names(element.attr)):
        return Role.HIDDEN
    if tag == "img" and _FORMULA_IMAGE.search(element.attr("class") or ""):
        return Role.LITERAL
    role = element_role(tag, element.attr)
    return Role.BLOCK if role is Role.CODE_BLOCK and _is_preformatted_prose(element) else role


def _css_names(attribute: Callable[[str], str | None]) -> list[str]:
    classes = (attribute("class") or "").split()
    return [f"#{attribute('id') or ''}", *(f".{name}" for name in classes)]


def _hidden_by_style_sheets(page: Node) -> set[str]:
    """The classes and ids that the page's own style sheets hide, and that no other rule shows."""
    hidden: set[str] = set()
    displayed: set[str] = set()
    for sheet in page.iter_elements("style"):
        depth = 0 if sheet.attr("media") in (None, "", "all", "screen") else 1
        for selectors, declarations, brace in _CSS_RULE.findall(_STAMP.sub("", sheet.text)):
            if brace:
                depth += 1 if brace == "{" else -1
            elif HIDING_STYLE.search(declarations):
                if depth == 0:  # not within @media
                    hidden.update(selector.strip() for selector in selectors.split(","))
            elif "display" in declarations or "visibility" in declarations:
                displayed.update(_CSS_NAME.findall(selectors))
    return {name for name in hidden - displayed if _CSS_NAME.fullmatch(name)}


def _unstamped(data: str) -> Iterator[tuple[str, int]]:
    """Each stretch of a text node, with its offset. Only white space comes before the first stamp."""
    first, *rest = _STAMP.split(data)
    if first:
        yield first, -1
    for offset, text in zip(rest[::2], rest[1::2], strict=True):
        yield text, int(offset)


def _write(root: Box, elements: ElementWriter) -> None:
    elements.open(root.role)
    pending = [iter(root.children)]
    position = 0
    while pending:
        child = next(pending[-1], None)
        if child is None:
            pending.pop()
            elements.close()
        elif isinstance(child, Box):
            elements.open(child.role, child.tag, child.attribute)
            pending.append(iter(child.children))
        else:
            text, source = child
            if source >= 0:
                position = source
            elements.add(text, position)
            position += len(text)

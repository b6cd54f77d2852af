"""The prose of Markdown, written from markdown-it's tokens."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from arduo.readers.prose.document import Prose
from arduo.readers.prose.elements import (
    BLOCK_ROLES,
    UNREAD_ROLES,
    VOID_TAGS,
    ElementWriter,
    Role,
)
from arduo.readers.prose.markdown.blocks import add_block_rules
from arduo.readers.prose.markdown.inline import add_inline_rules, inline_tokens
from arduo.readers.prose.markdown.syntax import COMMENT, is_component, role_of
from arduo_api.errors import ArduoError, Reason

MAX_DEPTH = 100

_BLOCK_ROLES = {
    "heading_open": Role.HEADING,
    "list_item_open": Role.LIST_ITEM,
    "td_open": Role.CELL,
    "th_open": Role.CELL,
}
_FRONT_MATTER = re.compile(
    r"\s*+(?:---[ \t]*\n(?P<yaml>(?:.*\n)*?)(?:---|\.\.\.)|\+\+\+[ \t]*\n(?P<toml>(?:.*\n)*?)\+\+\+"
    r"|\{\n\s*\"(?:.*\n)*?\})[ \t]*(?:\n|\Z)"
)
_YAML_KEY = re.compile(r"(?:[\w$@.-]+(?: [\w-]+){0,2}|\"[^\"]+\"|'[^']+') ?:(?:\s|$)")
_TEMPLATE_IN_ADDRESS = re.compile(
    r"(?:(?<=\]\()|(?<=\]: ))(?:[^\s(){]{0,200}+\{[{%][^{}\n]{0,300}+\}\}?)++"
)
_MARKUP = re.compile(r"[\n!$%&*+:<=\[\\^_`{~]")
_COPIED = re.compile(r"[^\n| \t][^\n|]*")
"""A stretch of a block's text that stands in the source as it is."""
_FORMATTING_TAGS = frozenset("b code em i small span strong u".split())
_OPTIONAL_END_TAGS = frozenset("dd dt li p td th tr".split())


class _Parser(MarkdownIt):
    """Links are not followed, so that any address will do as it is."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def _parser(mdx: bool) -> MarkdownIt:
    parser = _Parser("commonmark", {"maxNesting": MAX_DEPTH}).enable(["table", "strikethrough"])
    add_block_rules(parser)
    add_inline_rules(parser)
    if mdx:
        parser.disable("code")
    return parser


def read_markdown(source: str, name: str, mdx: bool = False) -> Prose:
    """`source` has only line feeds for line ends."""
    parser = _parser(mdx)
    text = _with_plain_addresses(_without_front_matter(source))
    env: dict[str, Any] = {"mdx": mdx, "comments": []}
    tokens: list[Token] = []
    parser.block.parse(text, parser, env, tokens)
    line_starts = [0, *(end.end() for end in re.finditer("\n", text)), len(text) + 1]

    elements = ElementWriter()
    cursor = 0
    for index, token in enumerate(tokens):
        if token.level >= MAX_DEPTH - 1:  # the parser has dropped what is deeper
            raise ArduoError(Reason.TOO_LARGE, f"{name} nests its parts too deeply")
        if token.nesting > 0:
            role = _BLOCK_ROLES.get(token.type, Role.BLOCK)
            elements.open(role, token.tag, partial(_attribute, token))
        elif token.nesting < 0:
            elements.close()
        elif token.type == "inline" and token.content:
            in_cell = tokens[index - 1].tag in ("td", "th")
            block = _BlockText(token, text, line_starts, cursor if in_cell else None)
            cursor = block.end
            if _MARKUP.search(token.content):
                inline = inline_tokens(token.content, parser, env)
                _write_inline(inline, block, elements)
                env["comments"] += _comments(inline, block)
            else:
                block.write(token.content, 0, elements)
    return elements.writer.prose_of_source(source, env["comments"])


def _attribute(token: Token, name: str) -> str:
    return str(token.attrs.get(name, ""))


def _without_front_matter(source: str) -> str:
    """Blanks it out, so that offsets stay as they are."""
    found = _FRONT_MATTER.match(source)
    if not found or (found["yaml"] and not _is_yaml(found["yaml"])):
        return source
    if found["toml"] and "=" not in found["toml"]:
        return source
    return re.sub(".", " ", found[0]) + source[found.end() :]


def _is_yaml(text: str) -> bool:
    """Or is it the prose between two rules?"""
    lines = [line for line in text.split("\n") if line.strip()]
    outer = [line for line in lines if not line.startswith(("#", " ", "\t", "- ", "]", "}"))]
    if not outer:
        return not text.startswith("\n") and all(line.startswith("#") for line in lines)
    if text.startswith("\n"):
        return outer[0][0].islower() and all(_YAML_KEY.match(line) for line in outer)
    openings = [part.lstrip("\n").partition("\n")[0] for part in text.split("\n\n")]
    return all(_YAML_KEY.match(line) for line in (outer[0], *set(openings).intersection(outer)))


def _with_plain_addresses(source: str) -> str:
    """A template's spaces would keep [text]({{ site.url }}/page) from being a link."""
    return _TEMPLATE_IN_ADDRESS.sub(lambda found: "_" * len(found[0]), source)


class _BlockText:
    """Where the text of one block stands in the source, whose lines also have indents and markers."""

    def __init__(
        self, token: Token, source: str, line_starts: list[int], cursor: int | None
    ) -> None:
        """`cursor` is where the cell before this one ends, if this is a table's cell."""
        assert token.map is not None
        self.text = token.content
        self._starts: list[int] = []
        self._sources: list[int] = []
        self.end = 0
        offset = 0
        for number, line in enumerate(self.text.split("\n"), token.map[0]):
            start, end = line_starts[number], line_starts[number + 1] - 1
            if cursor is None:
                words = line.lstrip(" \t")
                found = source.rfind(words, start, end)
                self._add(offset + len(line) - len(words), max(found, start))
            else:  # the parser has taken the backslash out of each \|
                self.end = max(start, cursor)
                for part in _COPIED.finditer(line):
                    found = max(source.find(part[0], self.end, end), self.end)
                    self._add(part.start(), found)
                    self.end = found + len(part[0])
            offset += len(line) + 1

    def _add(self, start: int, source: int) -> None:
        self._starts.append(start)
        self._sources.append(source)

    def write(
        self, text: str, start: int, elements: ElementWriter, role: Role = Role.INLINE
    ) -> None:
        """Writes `text`, which stands at `start` in the block's text."""
        elements.open(role)
        for piece, source in self.located(text, start):
            elements.add(piece, source)
        elements.close()

    def located(self, text: str, start: int) -> Iterator[tuple[str, int]]:
        index = max(bisect_right(self._starts, start) - 1, 0)
        position, end = start, start + len(text)
        while position < end and self._starts:
            following = self._starts[index + 1] if index + 1 < len(self._starts) else end
            source = self._sources[index] + position - self._starts[index]
            yield text[position - start : following - start], source
            position, index = following, index + 1


def _comments(tokens: list[Token], block: _BlockText) -> Iterator[tuple[str, int]]:
    """The text of each comment within a block, and its offset in the source."""
    for token in tokens:
        if token.type == "extension" and (comment := COMMENT.fullmatch(token.content)):
            _, source = next(block.located(token.content, token.meta["start"]))
            yield comment["text"], source


def _write_inline(tokens: list[Token], block: _BlockText, elements: ElementWriter) -> None:
    closers = _paired_tags(tokens)
    outer_depth = elements.depth
    depths: dict[int, int] = {}
    """For each closing tag that is awaited, the depth to go back to."""
    spans: list[int] = []
    """The same for links and struck text."""
    for index, token in enumerate(tokens):
        start = token.meta["start"]
        if token.type in ("text", "text_special"):
            in_brackets = index > 0 and tokens[index - 1].markup == "autolink" and spans
            block.write(token.content, start + 1 if in_brackets else start, elements)
        elif token.type == "softbreak":
            elements.add(" ", 0)
        elif token.type == "hardbreak":
            elements.add("", 0, Role.LINE_BREAK)
        elif token.type == "code_inline":
            start += len(token.markup)
            written = block.text[start : start + len(token.content)]
            if written.replace("\n", " ") != token.content:
                start += 1  # the parser has taken a space off each end
            block.write(token.content, start, elements, Role.LITERAL)
        elif token.type == "extension":
            role = token.meta["role"]
            block.write("*" if role is Role.NOTE_MARK else token.content, start, elements, role)
        elif token.type in ("link_open", "s_open"):
            spans.append(elements.depth)
            elements.open(_span_role(token))
        elif token.type in ("link_close", "s_close"):
            elements.close_to(spans.pop())
        elif index in depths:
            elements.close_to(depths.pop(index))
        elif index in closers:
            depths[closers[index]] = elements.depth
            opening, closing = token.meta["tag"], tokens[closers[index]].meta["tag"]
            elements.open(_paired_role(opening, closing), opening["name"].lower())
        elif token.type == "tag":
            _write_lone_tag(token.meta["tag"], block, elements)
    elements.close_to(outer_depth)


def _span_role(token: Token) -> Role:
    if token.type == "s_open":
        return Role.HIDDEN
    if token.markup == "autolink":
        return Role.LITERAL
    return Role.PAGE_LINK if str(token.attrs["href"]).startswith("#") else Role.INLINE


def _paired_tags(tokens: list[Token]) -> dict[int, int]:
    """For the index of each tag that is closed within the block, that of its closing tag."""
    closers: dict[int, int] = {}
    opened: dict[str, list[int]] = {}
    for index, token in enumerate(tokens):
        if token.type != "tag" or token.meta["tag"]["empty"]:
            continue
        indexes = opened.setdefault(token.meta["tag"]["name"].lower(), [])
        if not token.meta["tag"]["closing"]:
            indexes.append(index)
        elif indexes:
            closers[indexes.pop()] = index
    return closers


def _paired_role(opening: re.Match[str], closing: re.Match[str]) -> Role:
    """A component that has its lines to itself is a block."""
    role = role_of(opening)
    stands_alone = _starts_line(opening) and _ends_line(closing)
    return Role.BLOCK if role is Role.INLINE and is_component(opening) and stands_alone else role


def _starts_line(tag: re.Match[str]) -> bool:
    before = tag.string[max(tag.start() - 40, 0) : tag.start()].rstrip(" \t")
    return not before or before.endswith(("\n", ">"))


def _ends_line(tag: re.Match[str]) -> bool:
    after = tag.string[tag.end() : tag.end() + 40].lstrip(" \t")
    return not after or after.startswith(("\n", "<"))


def _write_lone_tag(tag: re.Match[str], block: _BlockText, elements: ElementWriter) -> None:
    """A bare tag within a sentence, as in "Add a <script> tag", is a word of that sentence."""
    name, role = tag["name"].lower(), role_of(tag)
    is_bare = not ("=" in tag["attributes"] or tag["empty"] or tag["closing"])
    opens_text = name in _FORMATTING_TAGS and tag.string[tag.end() : tag.end() + 1].isalnum()
    needs_no_closer = opens_text or name in VOID_TAGS or name in _OPTIONAL_END_TAGS
    hides = role in UNREAD_ROLES and not _ends_line(tag)
    if is_bare and not needs_no_closer and (hides or not _starts_line(tag)):
        block.write(tag[0], tag.start(), elements, Role.LITERAL)
    elif role is Role.LINE_BREAK or role in BLOCK_ROLES:
        elements.add("", 0, role)

"""Inline Markdown: tokens that know their offset, and rules for formulas, tags and extensions."""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from arduo.readers.prose.elements import Role
from arduo.readers.prose.markdown.syntax import EXPRESSION, TAG, Finder, has_tex, is_formula


class LocatedState(StateInline):
    """Gives each token `meta["start"]`, its offset in the block's text."""

    def __init__(self, text: str, parser: MarkdownIt, env: dict[str, Any]) -> None:
        super().__init__(text, parser, env, [])
        self.finder = Finder(text)
        self._pending_start: int | None = None

    def append_pending(self, text: str) -> None:
        if self._pending_start is None:
            self._pending_start = self.pos
        super().append_pending(text)

    def pushPending(self) -> Token:
        token = super().pushPending()
        token.meta["start"] = self._pending_start
        self._pending_start = None
        return token

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        token = super().push(ttype, tag, nesting)
        token.meta["start"] = self.pos
        self._pending_start = None
        return token


def inline_tokens(text: str, parser: MarkdownIt, env: dict[str, Any]) -> list[Token]:
    state = LocatedState(text, parser, env)
    parser.inline.tokenize(state)
    for rule in parser.inline.ruler2.getRules(""):
        rule(state)
    return state.tokens


def add_inline_rules(parser: MarkdownIt) -> None:
    parser.inline.ruler.after("text", "extension", _extension)
    parser.disable(["html_inline", "fragments_join"])  # joined tokens would lose their offsets


class _Found(NamedTuple):
    end: int
    shown: tuple[int, int] = (0, 0)
    """The span that the reader sees."""
    role: Role = Role.INLINE
    tag: re.Match[str] | None = None


_Rule = Callable[[LocatedState], _Found | None]


def _pattern(pattern: str, role: Role = Role.INLINE) -> _Rule:
    """A rule that takes out what matches, but for the group named `shown`."""
    compiled = re.compile(pattern, re.MULTILINE)

    def rule(state: LocatedState) -> _Found | None:
        found = compiled.match(state.src, state.pos, state.posMax)
        if not found:
            return None
        if "shown" in compiled.groupindex:
            return _Found(found.end(), found.span("shown"), role)
        return _Found(found.end(), role=role)

    return rule


def _between(opener: str, closer: str, role: Role = Role.HIDDEN) -> _Rule:
    """A rule for a comment, or for something else that runs up to a closer."""

    def rule(state: LocatedState) -> _Found | None:
        if not state.src.startswith(opener, state.pos):
            return None
        found = state.finder.find(closer, state.pos + len(opener), state.posMax)
        return _Found(found.end(), (state.pos, found.end()), role) if found else None

    return rule


def _tag(state: LocatedState) -> _Found | None:
    tag = TAG.match(state.src, state.pos, state.posMax)
    if not tag or tag["name"].lower().startswith(("mailto:", "tel:", "urn:")):
        return None
    return _Found(tag.end(), tag=tag)


_DOLLARS = re.compile(r"(?<![\w$])(\$\$?)((?:[^$\\]|\\.){1,2000}+)\1(?![\d$])", re.DOTALL)
_BRACKETED_TEX = re.compile(r"\\[(\[]((?:[^\\]|\\[^()\[\]]){1,2000}+)\\[)\]]")


def _dollar_formula(state: LocatedState) -> _Found | None:
    found = _DOLLARS.match(state.src, state.pos, state.posMax)
    if not found or "`" in found[2] or not is_formula(found[2]):
        return None
    opens_spaced, closes_spaced = found[2][0].isspace(), found[2][-1].isspace()
    if opens_spaced != closes_spaced and found[1] == "$":  # "$HOME_DIR or $PATH"
        return None
    if (opens_spaced or closes_spaced) and not has_tex(found[2]) and re.search(r"\w\w", found[2]):
        return None  # "$$ or $$"
    return _Found(found.end(), found.span(2), Role.LITERAL)


def _bracketed_formula(state: LocatedState) -> _Found | None:
    found = _BRACKETED_TEX.match(state.src, state.pos, state.posMax)
    if not found or not (
        has_tex(found[1].replace("\\_", "")) or re.fullmatch("[a-rt-z]", found[1])
    ):
        return None  # only escaped brackets
    return _Found(found.end(), found.span(1), Role.LITERAL)


def _expression(state: LocatedState) -> _Found | None:
    found = EXPRESSION.match(state.src, state.pos, state.posMax) if state.env["mdx"] else None
    return _Found(found.end(), found.span(), Role.LITERAL) if found else None


_RULES: dict[str, list[_Rule]] = {
    "<": [_between("<!--", "-->"), _pattern(r"<(?:!DOCTYPE|!doctype|\?)[^<>]*+>"), _tag],
    "$": [_pattern(r"\$`(?P<shown>[^`$]++)`\$", Role.LITERAL), _dollar_formula],
    "\\": [_pattern(r"\\\{#[\w-]++\\?\}"), _bracketed_formula],
    "{": [
        # Hugo's shortcodes, of which some show a text; Liquid's and Jinja's tags and variables
        _pattern(r"\{\{[<%][^{}]{0,200}?\btext=\"(?P<shown>[^\"{}]*+)\"[^{}]*+\}\}"),
        _pattern(
            r"(?P<shown>\{\{[<%] *+(?:param|ref|relref|var|version)\b[^{}]*+\}\})", Role.LITERAL
        ),
        _pattern(r"\{%-?(?P<shown> )(?:else|elif|elsif)\b[^{}]*+\}"),
        _between("{{<", r">\}\}"),
        _between("{{%", r"%\}\}"),
        _between("{%", r"%\}"),
        _between("{/*", r"\*/\s*\}"),
        _pattern(r"(?P<shown>\{\{[^{}]*+\}\})", Role.LITERAL),
        # attributes: {#id}, {: .class}, {width=50%}; and Jinja's {# comment #}
        _pattern(r"\{(?::|# | ?[#.][A-Za-z])[^{}\n]*+\}|(?<=[)\]`])\{ ?[\w-]++=[^{}\n]*+\}"),
        # MyST's roles: a link's text, or the name of what kind of code follows
        _pattern(r"\{(?:abbr|doc|ref|term)\}`(?P<shown>[^`<]*[^`< ])(?: ?<[^`<>]*+>)?`"),
        _pattern(r"\{[a-z][\w:-]*+\}(?=`)"),
        _pattern(r"\{([\"'])(?P<shown>[^\"'{}]*+)\1\}"),  # a string in MDX
        _expression,
    ],
    "[": [
        _pattern(r"\[\^[^\s\[\]]++\]", Role.NOTE_MARK),
        _pattern(r"\A\[[ xX]\](?= )"),  # the box of a task
        _pattern(r"^(?:\[TOC\]|\[\[_?(?:TOC|toc)_?\]\])$"),
        _pattern(r"\[\[(?:[^\[\]|\n]++\|)?(?!\d++\])(?P<shown>[^\[\]|\n]++)\]\](?![(\[])"),
    ],
    "!": [_pattern(r"!\[\[[^\[\]\n]++\]\]")],  # a file that Obsidian embeds
    "%": [_pattern(r"(?<![\w%])%%[^%]++%%")],  # a comment in Obsidian
    "=": [_pattern(r"(?<![\w=])==(?=[^\s=][^=\n]*+==)|(?<=[^\s=])==(?![\w=])")],  # a highlight
    "+": [_pattern(r"(?<![\w+])\+\+(?P<shown>[a-z0-9-]++(?:\+[a-z0-9-]++)*+)\+\+", Role.LITERAL)],
    ":": [_pattern(r"(?<![\w:]):(?:[a-z][a-z0-9_-]++|[+-]1):(?![\w`])")],  # an emoji's name
    "^": [
        _pattern(r"\^\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]", Role.NOTE_MARK),  # a note written in place
        _pattern(r"(?<=\S)\^(?P<shown>[\w,+–-]{1,12})\^", Role.SUPERSCRIPT),
        _pattern(r"(?<= )\^[a-z0-9-]{4,}+\Z"),  # the id of a block in Obsidian
    ],
    "~": [_pattern(r"(?<=[\w)])~(?P<shown>[\w+-]{1,6})~(?!~)", Role.SUBSCRIPT)],
}
"""By the first character of what they match."""


def _extension(state: StateInline, silent: bool) -> bool:
    if not isinstance(state, LocatedState):  # an image's description, which is not read
        return False
    for rule in _RULES.get(state.src[state.pos], ()):
        found = rule(state)
        if not found:
            continue
        if not silent:
            token = state.push("tag" if found.tag else "extension", "", 0)
            start, end = found.shown
            token.content = state.src[start:end]
            token.meta.update(role=found.role, tag=found.tag)
            if token.content:
                token.meta["start"] = start
        state.pos = found.end
        return True
    return False

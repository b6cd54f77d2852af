"""Block rules for what site generators add to Markdown. Their markers go, and their bodies stay.

These also take the place of CommonMark's HTML blocks, of which some run to the end of the file if a
tag is never closed. Here a tag hides text only up to a closer that exists.
"""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from arduo.readers.prose.elements import BLOCK_ROLES, UNREAD_ROLES, VOID_TAGS, Role
from arduo.readers.prose.markdown.syntax import COMMENT, TAG, Finder, has_tex, is_component, role_of

_Rule = Callable[[StateBlock, int, int, bool], bool]

_CODE_TAGS = "code|codeblock|comment|highlight|katex|math|mermaid"
_TEX_ENVIRONMENTS = "align|aligned|eqnarray|equation|gather|multline"
_UNREAD_SPANS = [
    (re.compile(opener), closer)
    for opener, closer in (
        (r"<!--", r"-->"),
        (r"\{/\*", r"\*/\s*\}"),
        (r"%%", r"%%"),
        (r"\{\{<(?=[^{}\n]*+\n[^{}]*+(?<=>)\}\})", r">\}\}"),  # a shortcode on several lines
        (r"\{::comment\}", r"\{:/(?:comment)?\}"),
        (rf"\{{%-? *({_CODE_TAGS})\b", r"\{%-? *end(?:NAME) *-?%\}"),
        (rf"\{{\{{[<%] *({_CODE_TAGS})\b", r"\{\{[<%] */ *(?:NAME) *[>%]\}\}"),
        (rf"\\begin\{{({_TEX_ENVIRONMENTS})\*?\}}", r"\\end\{(?:NAME)\*?\}"),
    )
]
"""Each opener with its closer, in which NAME stands for the opener's group."""

_ADMONITION = re.compile(r"(?:!!!|\?\?\?\+?) *[\w-]++(?P<rest>.*)|===[!+]* +(?P<tab>\".*)")
_CONTAINER = re.compile(
    r"(?::{3,}+ *+(?:\{[^{}]*+\}|[\w.-]++)?+|::[a-z][\w-]*+(?=[\[{]|$)|/{3,}+(?: [\w-]++(?: \|)?|$))"
    r" *+(?:\[(?P<label>.*)\] *+)?(?:\{.*\})?(?P<title>.*)"
)
_CALLOUT = re.compile(r"\[![\w-]++(?:\|[^\]]*+)?\][+-]? *+(?P<title>.*)")
_DIRECTIVE = re.compile(
    r"(?P<fence>`{3,}+|~{3,}+) *(?:ad-\w+|\{(?:admonition|attention|caution|danger|dropdown|epigraph"
    r"|error|hint|important|margin|note|seealso|sidebar|tab-item|tab-set|tip|topic|warning)\})"
    r" *+(?P<title>.*)"
)
_OPTION = re.compile(r":[\w-]++:(?: |$)")
_UNREAD_LINE = re.compile(r"\*\[[^\]]++\]:|-+8<-+|\([\w:.-]++\)=$|<<< ")
"""An abbreviation's definition, a snippet that is included, a target in MyST."""
_TEMPLATE_LINE = re.compile(r"(?:(?:\{\{[<%][^{}]*+\}\}|\{%[^{}]*+\}) *)+")
_DEFINITION = re.compile(r"\[\^[^\s\[\]]++\]:[ \t]*+|:[ \t]++(?=\S)")
_JAVASCRIPT = re.compile(
    r"import (?:[\"']|(?:type )?(?:\w+, )?\{[\w\s,]*+(?:$|\} from)|(?:\* as )?[\w$]+ from [\"'])"
    r"|export (?:(?:const|let|var) [\w$]+ ?[=:]|default [\w({]+[^a-z ]|(?:default |async )*function\b"
    r"|default \w+$|[{*])"
)
_ANY_TAG = re.compile(r"<(/?)([A-Za-z][\w.-]*+)(?=[\s>])")


def add_block_rules(parser: MarkdownIt) -> None:
    rules: list[tuple[_Rule, bool]] = [  # with whether the rule can end a paragraph
        (_unread_span, True),
        (_display_formula, False),
        (_marker_line, True),
        (_directive, True),
        (_definition, True),
        (_javascript, False),
        (_tag_line, True),
    ]
    for rule, interrupts in rules:
        ends = ["paragraph", "reference", "blockquote"] if interrupts else []
        parser.block.ruler.before("table", rule.__name__, _unless_code(rule), {"alt": ends})
    parser.disable("html_block")


def _unless_code(rule: _Rule) -> _Rule:
    def guarded(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        first = state.src[_start(state, line) : _start(state, line) + 1]
        if first.isalnum() and rule is not _javascript:
            return False
        return not state.is_code_block(line) and rule(state, line, end, silent)

    return guarded


def _start(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def _text(state: StateBlock, line: int) -> str:
    return state.src[_start(state, line) : state.eMarks[line]].rstrip()


def _line_at(state: StateBlock, line: int, position: int) -> int:
    """The line, from `line` on, in which something that ends at `position` ends."""
    while state.eMarks[line] < position:
        line += 1
    return line


def _skip_to(state: StateBlock, line: int, position: int, silent: bool) -> bool:
    """Goes on after `position`. If more follows on the same line, that is left to the inline rules."""
    last = _line_at(state, line, position)
    rest = state.src[position : state.eMarks[last]]
    if rest.strip() and last == line:
        return False
    if silent:
        return True
    state.line = last + 1
    if rest.strip():
        state.line = last
        state.bMarks[last], state.tShift[last] = position, len(rest) - len(rest.lstrip(" \t"))
        state.sCount[last] = state.blkIndent
    return True


def _finder(state: StateBlock) -> Finder:
    finder: Finder = state.env.setdefault("finder", Finder(state.src))
    return finder


def _unread_span(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    for opener, closer in _UNREAD_SPANS:
        opened = opener.match(state.src, _start(state, line))
        if not opened:
            continue
        pattern = closer.replace("NAME", opened[1]) if opener.groups else closer
        closed = _finder(state).find(pattern, opened.end(), state.eMarks[end - 1])
        if not closed:
            return False
        if silent and closed.end() <= state.eMarks[line]:
            return False  # a comment on a line of its own does not cut a paragraph in two
        if opener.groups and state.src.find(opened[0], opened.end(), closed.start()) >= 0:
            return False  # the closer is another's
        comment = COMMENT.fullmatch(state.src, opened.start(), closed.end())
        if comment and not silent:
            state.env["comments"].append((comment["text"], opened.start()))
        return _skip_to(state, line, closed.end(), silent)
    return False


def _display_formula(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """One whose lines would otherwise be read as lists, headings or paragraphs."""
    closer = {"$$": r"\$\$", "\\[": r"\\\]"}.get(_text(state, line))
    if not closer:
        return False
    start = state.eMarks[line]
    closed = _finder(state).find(closer, start, min(start + 10_000, state.eMarks[end - 1]))
    if not closed:
        return False
    paragraphs = re.split(r"\n\s*\n", state.src[start : closed.start()].strip())
    starts_blank = state.isEmpty(line + 1)
    if (len(paragraphs) > 1 or starts_blank) and not all(map(has_tex, paragraphs)):
        return False
    return _skip_to(state, line, closed.end(), silent)


def _marker_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The line that opens or closes an admonition, a tab, a callout or a shortcode."""
    text = _text(state, line)
    title = _marker_title(text, _has_indented_body(state, line, line + 1, end))
    if title is None:
        return False
    if silent:
        return not text.startswith(("[!", "{"))
    _push_title(state, line, title)
    state.line = _after_options(state, line, end)
    if re.match(r"::: \w+\.\w", text):  # mkdocstrings, whose body is YAML
        while state.line < end and state.sCount[state.line] > state.sCount[line]:
            state.line += 1
    elif not _UNREAD_LINE.match(text):
        _read_indented_body(state, line, end)
    return True


def _marker_title(text: str, has_body: bool) -> str | None:
    """What the reader sees of a marker line, or None if the line is no marker."""
    if _UNREAD_LINE.match(text) or (_TEMPLATE_LINE.fullmatch(text) and "text=" not in text):
        return ""
    if callout := _CALLOUT.match(text):
        return callout["title"]
    if container := _CONTAINER.match(text):
        return (container["label"] or container["title"]).strip(' :"')
    admonition = _ADMONITION.match(text)
    if not admonition:
        return None
    rest = (admonition["rest"] or admonition["tab"] or "").strip()
    if rest.endswith('"') and rest.count('"') >= 2:
        return rest[rest.index('"') + 1 : -1]
    if rest in ("", "inline", "inline end"):
        return "" if has_body or text.islower() else None
    return rest if has_body else None


def _push_title(state: StateBlock, line: int, title: str) -> None:
    if title:
        state.push("heading_open", "h6", 1)
        token = state.push("inline", "", 0)
        token.content, token.map = title, [line, line + 1]
        state.push("heading_close", "h6", -1)


def _after_options(state: StateBlock, line: int, end: int) -> int:
    line += 1
    while line < end and _OPTION.match(state.src, _start(state, line), state.eMarks[line]):
        line += 1
    return line


def _has_indented_body(state: StateBlock, marker: int, first: int, end: int) -> bool:
    first = state.skipEmptyLines(first)
    return first < end and state.sCount[first] > max(state.sCount[marker], state.blkIndent)


def _read_indented_body(state: StateBlock, marker: int, end: int) -> None:
    """Reads what is indented under a marker as Markdown, where CommonMark would take it for code."""
    if not _has_indented_body(state, marker, state.line, end):
        return
    first = state.skipEmptyLines(state.line)
    _read_body(state, first, end, min(state.sCount[first], state.sCount[marker] + 8))


def _read_body(state: StateBlock, first: int, end: int, indent: int) -> None:
    outer_indent, outer_end = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, end
    state.push("body_open", "div", 1)
    state.md.block.tokenize(state, first, end)
    state.push("body_close", "div", -1)
    state.blkIndent, state.lineMax = outer_indent, outer_end


def _directive(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """An admonition that is written as a fence, as in MyST."""
    opened = _DIRECTIVE.match(state.src, _start(state, line), state.eMarks[line])
    if not opened or silent:
        return bool(opened)
    last = line + 1
    while last < end and _text(state, last) != opened["fence"]:
        last += 1
    _push_title(state, line, opened["title"].strip())
    _read_body(state, _after_options(state, line, last), last, state.blkIndent)
    state.line = min(last + 1, end)
    return True


def _definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The text of a footnote, or of a term in a definition list."""
    marker = _DEFINITION.match(state.src, _start(state, line), state.eMarks[line])
    if not marker or silent:
        return bool(marker)
    outer = state.bMarks[line], state.tShift[line], state.sCount[line]
    indent = state.blkIndent + 2
    state.bMarks[line], state.tShift[line], state.sCount[line] = marker.end(), 0, indent
    state.line = line + 1
    _read_body(state, line, end, indent)
    state.bMarks[line], state.tShift[line], state.sCount[line] = outer
    return True


def _javascript(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """An import or an export of MDX, which Docusaurus also allows in .md files."""
    if state.level or not _JAVASCRIPT.match(state.src, _start(state, line), state.eMarks[line]):
        return False
    line += 1
    while line < end:
        following = state.skipEmptyLines(line)
        if following >= end:
            break
        is_inner = state.sCount[following] > 0 or _text(state, following)[:1] in "})]`"
        if following > line and _text(state, following).startswith(("```", "<")):
            is_inner = state.sCount[following] > 0
        if not is_inner and not (following == line and state.env["mdx"]):
            break
        line = following + 1
    state.line = line
    return True


def _tag_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """An element whose content is no prose, or a line with nothing but a block's tags."""
    limit = state.eMarks[end - 1]
    tag = TAG.match(state.src, _start(state, line), limit)
    if not tag:
        return False
    role = role_of(tag)
    if role in UNREAD_ROLES or (role is Role.LITERAL and tag["name"] in ("code", "math")):
        return _unread_element(state, line, tag, limit, silent)
    if not (is_component(tag) or role in BLOCK_ROLES) or role is Role.HEADING:
        return False
    last = _line_at(state, line, tag.end())
    if state.src[tag.end() : state.eMarks[last]].strip():
        return False
    if silent:
        return role in BLOCK_ROLES or not tag["empty"]
    state.line = last + 1
    first = state.skipEmptyLines(state.line)
    if first < end:
        holds_markdown = is_component(tag) or "markdown" in tag["attributes"]
        if holds_markdown or first == state.line or _text(state, first).startswith("<"):
            _read_indented_body(state, line, end)
    return True


def _unread_element(
    state: StateBlock, line: int, tag: re.Match[str], limit: int, silent: bool
) -> bool:
    if tag["closing"] or tag["empty"] or tag["name"].lower() in VOID_TAGS:
        return False
    if "closers" not in state.env:
        state.env["closers"] = _closers(state.src)
    closer_end = state.env["closers"].get(tag.start(), limit + 1)
    names_the_tag = not tag["attributes"] and re.match(
        " [a-z]", state.src[tag.end() : tag.end() + 2]
    )
    if closer_end > limit or names_the_tag:  # "<script> tags run code."
        return False
    is_block = tag["name"].lower() in ("pre", "script", "style", "div", "codeblock")
    if (
        not is_block
        and state.src[tag.end() : state.eMarks[_line_at(state, line, tag.end())]].strip()
    ):
        return False
    return (is_block or not silent) and _skip_to(state, line, closer_end, silent)


def _closers(source: str) -> dict[int, int]:
    """For the start of each tag that is closed, the end of its closing tag."""
    closers: dict[int, int] = {}
    opened: dict[str, list[int]] = {}
    for tag in _ANY_TAG.finditer(source):
        starts = opened.setdefault(tag[2].lower(), [])
        if not tag[1]:
            starts.append(tag.start())
        elif starts:
            closers[starts.pop()] = tag.end() + 1
    return closers

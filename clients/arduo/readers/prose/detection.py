"""Whether a text that is read as plain text looks like Markdown or HTML."""

import re

_ELEMENTS = (
    "a|b|blockquote|code|div|em|font|h[1-6]|i|li|ol|p|pre|span|strong|su[bp]|table|t[dhr]|u|ul"
)
_HTML = re.compile(
    rf"</(?:{_ELEMENTS})>|<br ?/?>|<(?:a href|img src|(?:p|div|span) (?:class|style))="
    r"|&(?:amp|nbsp|quot|lt|gt|[lr][sd]quo|[mn]dash|#\d{2,5}|#x[0-9a-f]{2,4});",
    re.IGNORECASE,
)
_MARKDOWN = re.compile(
    r"^(?:```|#{2,6} \w|# \w[^\n]{0,200}\n\n|\| ?:?-{3})"  # a fence, a heading, a table's rule
    r"|(?<![\w*])\*\*\w[^*\n]{0,200}(?<! )\*\*(?![\w*])"  # bold text, but not f**k or 2**3
    r"|\]\((?:https?://|\.{0,2}/|#)[^\s()]{1,500}\)"  # a link
    r"|(?<![\w`])`[\w./$-][^`'\n]{0,80}(?<! )`(?![\w`])",  # code, but not `quoted' or don`t
    re.MULTILINE,
)


def looks_like_markup(text: str) -> str | None:
    """Returns "html" or "md" if the text holds marks that plain prose hardly ever has."""
    if any(mark in text for mark in "*#`]|") and _MARKDOWN.search(text):
        return "md"  # Markdown may hold HTML, so it comes first
    if ("<" in text or "&" in text) and _HTML.search(text):
        return "html"
    return None

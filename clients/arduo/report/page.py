"""What all HTML reports share. A page loads nothing from elsewhere, and runs no script."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_VOID = ("meta", "line", "circle", "polyline", "rect")


class Markup(str):
    """HTML, as opposed to text."""


Content = str | Iterable["Content"]


def joined(content: Content) -> Markup:
    """Any text in it is escaped."""
    if isinstance(content, str):
        return content if isinstance(content, Markup) else Markup(escape(content))
    return Markup("".join(map(joined, content)))


def tag(name: str, /, *content: Content, **attributes: object) -> Markup:
    """`kind` is the class, and _ in a name stands for -. An attribute that is None is left out."""
    said = "".join(
        f' {"class" if key == "kind" else key.replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    if name in _VOID and not content:
        return Markup(f"<{name}{said}/>")
    return Markup(f"<{name}{said}>{joined(content)}</{name}>")


def page(title: str, body: Content) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", title),
        tag("style", Markup(files(__package__).joinpath("page.css").read_text("utf-8"))),
    )
    content = tag("body", tag("main", tag("h1", title), body))
    return f"<!doctype html>\n{tag('html', head, content, lang='en')}\n"

"""Fills the templates of the HTML pages. A page loads nothing from elsewhere."""

from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from arduo.report.escapes import harmless
from arduo_api import __version__


class _Inline(NamedTuple):
    """The style sheet or the script, and the hash by which a page's policy allows it."""

    content: Markup
    hash: str


def render(template: str, **values: object) -> Iterator[str]:
    """The page, in pieces. Every value is escaped."""
    return _environment().get_template(template).generate(values)


def number(value: float) -> str:
    """With the digits that a reader needs."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 1 else f"{value:z.2f}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("arduo.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(number=number, counted=counted)
    environment.globals.update(
        style=_inline("page.css"), script=_inline("page.js"), version=__version__
    )
    return environment


def _without_controls(value: object) -> object:
    """Escaping leaves controls such as U+202E, which would reverse all that follows on its line."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return harmless(value)
    return value


def _inline(name: str) -> _Inline:
    content = files("arduo.report").joinpath("templates", name).read_text("utf-8")
    digest = b64encode(sha256(content.encode()).digest()).decode()
    return _Inline(Markup(content), f"sha256-{digest}")

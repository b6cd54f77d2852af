"""Whether an element's tag, role, class or id says that it is page furniture."""

import re

from arduo.readers.prose.elements import BLOCK_ROLES, Role
from arduo.readers.prose.html.boxes import WORD, Box

_FURNITURE_ROLES = frozenset(
    "alertdialog banner complementary contentinfo dialog doc-toc menu menubar navigation search "
    "toolbar".split()
)
_FURNITURE_NAMES = frozenset(
    "ad ads advert advertisement breadcrumb breadcrumbs byline comments consent cookie cookiebanner "
    "cookiebar cookies disqus footer gdpr masthead modal nav navbar navfooter navheader newsletter "
    "outbrain pager pagination playlist popup promo recirc recirculation related sidebar signup "
    "skiplink slideshow sphinxsidebar sponsored subscribe taboola toc toolbar topbar trending".split()
)
_DOUBTFUL_NAMES = frozenset(
    "carousel credit menu navigation player recommendations share sharing skip social tags".split()
)
"""A café has a menu, and a report has recommendations. Those have sentences, and few links."""
_NEVER_ARTICLE = re.compile("comments|consent|cookie|foot|gdpr|newsletter|promo|related|subscribe")
_DESCRIBES_CONTENT = re.compile(r"^(?:has|with|no|is|tag|category|topic|language)[-_]|[:\[.]")
"""Such as "has-sidebar", "tag-cookies" and "http.cookies"."""
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d\w*")
_CALLOUT = re.compile(r"admonition|aside--|callout|caution|note|\btip|topic|warning")
_PAGER_WORDS = 30
_FORM_WORDS = 60
"""A form with more is a questionnaire, or wraps the whole page."""


def has_furniture_role(box: Box) -> bool:
    """By what HTML and ARIA define."""
    if box.tag in ("dialog", "nav", "search") or box.attribute("role") in _FURNITURE_ROLES:
        return not _is_callout(box)
    if box.tag == "footer":
        in_quote = box.parent is not None and box.parent.tag in ("blockquote", "figure")
        return not in_quote and not _is_callout(box)
    if box.tag == "header":
        return box.links > box.page_links and not _is_in_content(box)
    if box.tag == "aside" and not _is_callout(box):
        return not _is_in_content(box) or box.link_words > box.words / 3
    if box.tag == "form" and box.words < _FORM_WORDS:
        return bool(box.element.select_one("input[type=search], input[type=email], input[name=q]"))
    if box.role is Role.BLOCK and box.words < _PAGER_WORDS and box.link_words > box.words / 2:
        return any(link.attribute("rel") in ("next", "prev") for link in box.boxes())
    return False


def has_furniture_name(box: Box) -> bool:
    """By the words in its class or id."""
    if box.tag in ("html", "body", "main") or box.role is Role.HEADING:
        return False
    if box.role not in BLOCK_ROLES and box.parent and box.parent.own_words:
        return False  # a part of a sentence
    names = (box.element.attr("class") or "").split()
    name = box.element.attr("id")
    if name and box.role is not Role.LIST_ITEM and not _is_named_after_heading(box):
        names.append(name)
    parts = {
        part.lower()
        for name in names
        if not _DESCRIBES_CONTENT.search(name)
        for part in _NAME_PART.findall(name)
    }
    if not parts.isdisjoint(_FURNITURE_NAMES):
        return True
    if parts.isdisjoint(_DOUBTFUL_NAMES):
        return False
    return box.link_words > box.words / 5 or not box.ends_sentence()


def is_never_article(box: Box) -> bool:
    """Furniture that may have running text, which can fool an article extractor."""
    names = f"{box.attribute('class')} {box.attribute('id')}"
    return has_furniture_role(box) or bool(_NEVER_ARTICLE.search(names))


def _is_callout(box: Box) -> bool:
    return bool(_CALLOUT.search(f"{box.attribute('class')} {box.attribute('role')}"))


def _is_in_content(box: Box) -> bool:
    return any(outer.tag in ("article", "main", "section") for outer in box.lineage())


def _is_named_after_heading(box: Box) -> bool:
    """As <section id="cookies"><h2>Cookies</h2> is, in a privacy policy."""
    heading = next((inner for inner in box.boxes() if inner.words), None)
    if not heading or heading.role is not Role.HEADING:
        return False
    name = WORD.findall(box.attribute("id").replace("_", " "))
    if name == ["comments"]:  # those of readers, unless this is a part of a larger section
        return box.parent is not None and box.parent.tag == "section"
    title = WORD.findall(heading.text().lower().replace("_", " "))
    return set(name) <= set(title) or set(title) <= set(name)

"""Leaves a web page's menus, banners and footers out, so that its article remains.

Three steps narrow the page: what the page itself labels as furniture goes; then what stands outside
the article; then menus that have no label. An article extractor only helps to find where the article
is. Its own text is not used, since it lacks positions, and may lack headings, lists and cells.
A page with no sign of furniture is left whole.
"""

import re
import warnings
from collections.abc import Iterator
from itertools import pairwise

import turbohtml

from arduo.readers.prose.elements import BLOCK_ROLES, Role
from arduo.readers.prose.html.boxes import WORD, Box
from arduo.readers.prose.html.labels import has_furniture_name, has_furniture_role, is_never_article
from arduo.readers.prose.writer import count_words

MAX_EXTRACTED_WORDS = 50_000
"""A longer page is a book or a manual, and only its labels say what is furniture."""

_SURE_WORDS = 100
"""Where it finds fewer, the extractor is only guessing."""
_LIST_TAGS = frozenset("dl ol table ul".split())
_TEXT_TAGS = _LIST_TAGS | frozenset("blockquote figure h1 h2 h3 h4 h5 h6 p".split())
_COPYRIGHT = re.compile(
    r"\W*(?:©|copyright\W+(?:c\W+)?\d)|.{0,50}all rights reserved", re.IGNORECASE
)
_OTHER_STORIES = re.compile(
    r"\W*(?:related|more (?:from|on|stories|news)|most (?:read|popular)|popular|latest|recent"
    r"|read (?:more|next|also)|best of|comments|you (?:may|might)|trending|recommended|share"
    r"|follow us|menu|navigation)\b",
    re.IGNORECASE,
)


def leave_out_furniture(page: Box, source: str) -> int:
    """Empties the boxes that are furniture, and returns how many words they had."""
    for box in page.walk():
        box.own_words = sum(count_words(text) for text in box.own_texts())
    page.add_up()
    total = page.words
    main = _main(page)
    labelled = {
        box
        for box in page.walk()
        if box.words and (has_furniture_role(box) or has_furniture_name(box))
    }
    if not (main or labelled or any(_menus(page))):
        return 0
    if total <= MAX_EXTRACTED_WORDS:
        _mark_article_words(page, source)

    scope = main or page
    furniture = {box for box in labelled if not _is_article_after_all(box, scope)}
    title = _title(scope, furniture) or _title(page, furniture) or _title_in_header(page)
    titled = set(title.lineage()) if title else set()
    for box in furniture:
        _leave_out(box, titled)
    _leave_out_around(scope, titled)
    page.add_up()

    if title and scope.article_words < _SURE_WORDS:  # then the page's own word counts for more
        scope = _only_article(scope, title) or scope
    body = _article_body(scope)
    article = _article(body, scope, titled)
    _leave_out_around(article, titled)
    _leave_out_trimmings(article, body, titled)
    page.add_up()

    menus = list(_menus(article))
    if sum(menu.words for menu in menus) <= article.words / 2 or article.unlinked_words > 5:
        for menu in menus:  # unless the links are what the page is about
            menu.keep_only()
    for box in article.walk():
        if _is_contents_heading(box) or (not main and _is_copyright(box)):
            box.keep_only()
    _leave_out_last_headings(article)
    page.add_up()
    return total - page.words


def _main(page: Box) -> Box | None:
    mains = [box for box in page.walk() if box.tag == "main" or box.attribute("role") == "main"]
    largest = max(mains, key=lambda box: box.words, default=None)
    return largest if largest and largest.words else None


def _mark_article_words(page: Box, source: str) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its HTTP library, which is never used, warns on import
        import trafilatura

    tidied = turbohtml.parse(source, positions=False, scripting=True)
    html = tidied.remove("script, style, svg, noscript, template").html
    extracted = set(_trigrams(trafilatura.extract(html, fast=True, include_comments=False) or ""))
    for box in page.walk():
        for text in box.own_texts():
            trigrams = _trigrams(text)
            found = sum(trigram in extracted for trigram in trigrams)
            if len(trigrams) >= 3 and found > 0.8 * len(trigrams):
                box.own_article_words += count_words(text)
    page.add_up()


def _trigrams(text: str) -> list[tuple[str, str, str]]:
    words = WORD.findall(text)
    return list(zip(words, words[1:], words[2:], strict=False))


def _is_article_after_all(box: Box, scope: Box) -> bool:
    """A name can mislead: "sidebar-layout" wraps the article, and "credit-rules" is a part of it."""
    if box in scope.lineage():
        return True
    if scope not in box.lineage():
        return False
    if scope.article_words:
        holds_bulk = box.article_words > scope.article_words / 2
    else:
        holds_bulk = box.unlinked_words > scope.unlinked_words / 2
    if holds_bulk and box.element.select_one("h1, article"):
        return True
    if is_never_article(box):  # on a short page, a cookie notice may well have most of the words
        return holds_bulk and box.unlinked_words > 0.97 * scope.unlinked_words
    is_extracted = scope.article_words >= _SURE_WORDS and box.article_words > box.words / 2
    return holds_bulk or is_extracted


def _title(scope: Box, furniture: set[Box]) -> Box | None:
    headings = (box for box in scope.walk() if box.tag == "h1" and box.words)
    return next((box for box in headings if furniture.isdisjoint(box.lineage())), None)


def _title_in_header(page: Box) -> Box | None:
    """An <h1> beside the site's menu is the article's title, unless it is a link to the home page."""
    for box in page.walk():
        if box.tag == "h1" and box.unlinked_words:
            tags = {outer.tag for outer in box.lineage()}
            return box if "header" in tags and tags.isdisjoint(("a", "nav")) else None
    return None


def _leave_out(box: Box, titled: set[Box]) -> None:
    """Leaves out all of `box` but the title. `titled` has the title and each box that holds it."""
    while box not in titled or box.tag != "h1":
        way = [inner for inner in box.boxes() if inner in titled]
        box.keep_only(*way)
        if not way:
            return
        box = way[0]


def _leave_out_around(content: Box, titled: set[Box]) -> None:
    for inner, outer in pairwise(content.lineage()):
        outer.keep_only(*(box for box in outer.boxes() if box is inner or box in titled))
        for box in outer.boxes():
            if box is not inner:
                _leave_out(box, titled)


def _only_article(scope: Box, title: Box) -> Box | None:
    articles = [box for box in scope.walk() if box.tag == "article" and box.words]
    return articles[0] if len(articles) == 1 and articles[0] in title.lineage() else None


def _article_body(scope: Box) -> Box:
    """The smallest container with nearly all that the extractor took."""
    body = scope
    while scope.article_words:
        inner = max(body.boxes(), key=lambda box: box.article_words, default=None)
        if not inner or inner.article_words < 0.9 * scope.article_words:
            break
        if inner.tag in _TEXT_TAGS and inner.tag != "table":  # old pages are laid out in tables
            break
        body = inner
    return body


def _article(body: Box, scope: Box, titled: set[Box]) -> Box:
    """The container that also has the headings, lists and tables which stand around the body."""
    article = body
    for inner, outer in pairwise(body.lineage()):
        if inner is scope:
            break
        in_series = any(_is_like(box, inner) for box in outer.boxes() if box is not inner)
        if inner.tag == "article" and (inner in titled or not (titled or in_series)):
            return inner
        adds_little = outer.unlinked_words <= 1.25 * body.unlinked_words + 30
        adds_title = outer in titled and inner not in titled
        if adds_little or adds_title or (in_series and inner is article):
            article = outer
    is_declared = scope.parent is not None
    return scope if is_declared else article


def _is_like(box: Box, other: Box) -> bool:
    """Whether the two are sections of one series."""
    same_kind = (box.tag, box.attribute("class")) == (other.tag, other.attribute("class"))
    is_unnamed = box.tag != "div" or box.attribute("class") or not box.attribute("id")
    return bool(
        same_kind and is_unnamed and box.tag != "td" and box.unlinked_words > box.link_words
    )


def _leave_out_trimmings(article: Box, body: Box, titled: set[Box]) -> None:
    """Around the article's body stand its title and summary, but also dates, credits and buttons."""
    holders = titled | set(body.lineage())
    for holder in holders:
        is_around_body = article in holder.lineage() and body not in holder.lineage()
        for box in holder.boxes() if is_around_body else ():
            if box not in holders and body.article_words >= _SURE_WORDS and _is_trimming(box, body):
                box.keep_only()


def _is_trimming(box: Box, body: Box) -> bool:
    if box.article_words or box.tag in _TEXT_TAGS or box.tag in ("section", "details", "header"):
        return False
    if box.role not in BLOCK_ROLES or _is_like(box, body):
        return False
    inner = [child for child in box.walk() if child.unlinked_words]
    tags = {child.tag for child in inner}
    has_heading = any(child.role is Role.HEADING for child in inner)
    if "table" in tags or (has_heading and not tags.isdisjoint(_LIST_TAGS)):
        return False
    return bool(box.links) or not box.ends_sentence()


def _leave_out_last_headings(article: Box) -> None:
    """What stood under them was furniture."""
    for box in reversed([box for box in article.walk() if box.own_words]):
        heading = next((outer for outer in box.lineage() if outer.role is Role.HEADING), None)
        if not heading or heading.tag == "h1" or not _OTHER_STORIES.match(heading.text()):
            return
        heading.keep_only()


def _menus(scope: Box) -> Iterator[Box]:
    """Blocks of links, but for a list that a heading or a colon introduces, as "Sources" does."""
    is_declared = scope.tag in ("article", "main") or scope.attribute("role") == "main"
    previous: Box | None = None
    pending = [scope]
    while pending:
        box = pending.pop()
        if not box.words:
            continue
        inner = [child for child in box.boxes() if child.words]
        is_wrapper = box.tag not in _LIST_TAGS and any(child.role in BLOCK_ROLES for child in inner)
        has_list = any(child.tag in _LIST_TAGS or child.role is Role.HEADING for child in inner)
        if box is not scope and _is_mostly_links(box) and not (is_wrapper and has_list):
            if not _is_introduced(box, previous, is_declared):
                yield box
                if previous and previous.words <= 6 and _names_menu(previous, box):
                    yield previous
            previous = None
        elif box.tag in _LIST_TAGS and box.tag != "table":
            previous = None
        elif is_wrapper or box.tag == "table" or not (box.own_words or box.tag in _TEXT_TAGS):
            pending += reversed(inner)
        else:
            previous = box


def _is_mostly_links(box: Box) -> bool:
    is_container = box.role is Role.BLOCK and box.tag not in (
        "html",
        "body",
        "tbody",
        "thead",
        "tr",
    )
    return is_container and box.links >= 3 and box.link_words >= 0.85 * box.words


def _is_introduced(links: Box, previous: Box | None, is_declared: bool) -> bool:
    """`is_declared` if the page says where its article is, so that no site's menu is in it."""
    if not previous or _names_menu(previous, links):
        return False
    if is_declared and links.tag in _LIST_TAGS and links.page_links < links.links:
        return previous.role is Role.HEADING or previous.ends_sentence()
    is_subheading = previous.role is Role.HEADING and previous.tag != "h1"
    return is_subheading or previous.text().rstrip().endswith(":")


def _names_menu(heading: Box, links: Box) -> bool:
    text = heading.text()
    if links.page_links == links.links:
        return "contents" in text.lower() or "this page" in text.lower()
    return bool(_OTHER_STORIES.match(text))


def _is_contents_heading(box: Box) -> bool:
    is_short_heading = box.role is Role.HEADING and box.words <= 3
    return is_short_heading and box.text().strip().lower() in ("table of contents", "on this page")


def _is_copyright(box: Box) -> bool:
    is_short_block = box.role is Role.BLOCK and 0 < box.words <= 20
    return is_short_block and bool(_COPYRIGHT.match(" ".join(box.own_texts())))

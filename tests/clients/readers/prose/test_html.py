import pytest

from tests.clients.readers.prose.helpers import kinds, read, shown

STORY = [
    f"The {bird} left the marsh in early spring, and the people who count them each year found that "
    f"far fewer of the {bird} had come back to the reeds by the end of the following summer."
    for bird in ("herons", "egrets", "bitterns", "rails")
]
OWN = "<h2>Counts</h2><ul><li>Few<li>Fewer</ul><table><tr><td>May<td>12</table><p>Not many."
SOURCES = "<h2>Sources</h2><ul>" + "<li><a href=/s>A survey</a>" * 3 + "</ul>"
BODY = f"<p>{STORY[0]}<p>{STORY[1]}</p>{OWN}<p>{STORY[2]}<p>{STORY[3]}</p>{SOURCES}"
ARTICLE = " | ".join(
    [
        "Marsh birds",
        *STORY[:2],
        "Counts | Few | Fewer | May | 12 | Not many.",
        *STORY[2:],
        "Sources",
    ]
    + ["A survey"] * 3
)
MENU = "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Home", "News", "Sport", "Weather"))
NOTICE = "We and our partners process identifiers for personalised advertising on this site."


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        (
            "<!doctype html><meta charset=utf-8><title>T</title><header><h1>Head</h1></header>"
            "<article><p>Main text.</p></article><div>Foot.</div>",
            "Head | Main text. | Foot.",
        ),
        ("The <my-term>kiln</my-term> was hot.", "The kiln was hot."),
        ("<p>One<p>Two</body></html><p>Three", "One | Two | Three"),
        ("<table>Lost <tr><td>Cell</table>", "Lost | Cell"),
        ("<b>One<p>two</b> three", "One | two three"),
        ("a<br>b<br> <br>c", "a\nb | c"),
        ("caf&eacute;&nbsp;AT&T &copy 1 < 2 hy&shy;phen", "café AT&T © 1 < 2 hyphen"),
        ("<title>Tab<p>Text.", "Tab | Text."),
        ('<script src="a.js"/><p>Text.', "Text."),
        ("<p>Use <code>make.<p>Then rest.", "Use make. | Then rest."),
        ("<p>It is <s>not</s> <del>very</del> hot.<pre>code</pre>", "It is hot."),
        ("<p hidden>a<p style='display: none'>b<p class=sr-only>c<p>d<dialog>e</dialog>", "d"),
        (
            "<style>.a{display:none}@media print{.b{display:none}}</style><p class=a>x<p class=b>y",
            "y",
        ),
        ("<p class='hidden md:block'>Wide.", "Wide."),
        ("<h2>Heat<a class=headerlink href=#h>¶</a></h2><button>Copy</button>", "Heat"),
        ("Run <code>make <b>all</b></code> or <math><mi>x</mi></math>.", "Run ⟦make all⟧ or ⟦x⟧."),
        (r"Let \(x_1\) grow.", r"Let ⟦\(x_1\)⟧ grow."),
        (f"<pre>{STORY[0]}\n\n{STORY[1]}</pre>", f"{STORY[0]} | {STORY[1]}"),
        ("See <a href=a>https://a.org/b</a>.", "See ⟦https://a.org/b⟧."),
    ],
)
def test_what_a_browser_shows(source, prose):
    assert shown(source, "html") == prose


def test_no_depth_loses_text():
    assert read("<div>a " * 3000, "html").text.split() == ["a"] * 3000


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        (
            "By day<sup>5</sup> they sleep.<sup>6,7</sup> Wrens do not.",
            "By day they sleep. Wrens do not.",
        ),
        ("At dusk.<sup>4</sup>They rest <sup>a</sup>.", "At dusk. They rest."),
        ("At dusk<sup>1</sup>,<sup>2</sup> or dawn<sup>3–5</sup>, too.", "At dusk or dawn, too."),
        (
            "In 1999<sup>4</sup> and COVID-19<sup>2</sup> it fell.<sup>*</sup>",
            "In 1999 and COVID-19 it fell.",
        ),
        ("It fell.<sup>[citation needed]</sup> So.<a href=#n>[2]</a>", "It fell. So."),
        ("Plan B<sup><a href=#n>2</a></sup> won.", "Plan B won."),
        ("Vitamin C<sup>3</sup> in 5 kg<sup>7</sup> of it", "Vitamin C in 5 kg of it"),
        ("At dusk.⁴ The 3 m² room.", "At dusk. The 3 m² room."),
        ("3 m<sup>2</sup> of H<sub>2</sub>O on the 1<sup>st</sup>", "3 m² of H₂O on the 1st"),
        ("10<sup>-3</sup> of Ca<sup>2+</sup> and <sup>14</sup>C", "10⁻³ of Ca²⁺ and ¹⁴C"),
        ("See part <a href=#p>2</a> and <sup>small print</sup>.", "See part 2 and small print."),
    ],
)
def test_note_marks_go_and_exponents_stay(source, prose):
    assert shown(source, "html") == prose


@pytest.mark.parametrize(
    "page",
    [
        f"<div role=dialog><p>{NOTICE}</div><header><ul>{MENU}</ul></header><main><h1>Marsh birds</h1>"
        f"{BODY}<div class=share-tools>Share this</div></main><p>Subscribe now.<footer>Us</footer>",
        f"<div id=cookie-bar>{NOTICE}</div><div class=with-sidebar><article><h1>Marsh birds</h1>{BODY}"
        f"<aside><h3>Top</h3><ul>{MENU}</ul></aside></article><div id=comments><p>{NOTICE}</div></div>",
        f"<div id=a><ul>{MENU}</ul></div><div id=b><h1>Marsh birds</h1><div>{BODY}</div>"
        f"<h3>Related stories</h3><ul>{MENU}</ul></div><div id=c>© 2020 The Paper</div>",
        f"<header><h1>Marsh birds</h1><nav>{MENU}</nav></header><div class=sidebar-layout>{BODY}</div>",
    ],
    ids=["landmarks", "class names", "no labels", "misleading names"],
)
def test_the_article_alone_is_read(page):
    assert shown(page, "html") == ARTICLE
    article, whole = read(page, "html"), read(page, "html", whole_page=True)
    assert "Weather" in whole.text
    assert not whole.notes
    [note] = article.notes
    assert "--whole-page" in note


def test_the_note_counts_what_was_left_out():
    page = f"<div role=dialog><p>{NOTICE}</div><p>The cat sat.<footer>All rights reserved.</footer>"
    prose = read(page, "html")
    assert prose.text == "The cat sat."
    assert "left out 15 of 18 words" in prose.notes[0]


@pytest.mark.parametrize(
    "page",
    [
        "Run",
        f"<h1>Marsh birds</h1><div>Short</div><div>{BODY}</div><div>Last</div>",
        "<main><h1>Terms</h1><section id=cookies><h2>Cookies</h2><p>We use none.</section></main>",
        "<article><p>It is hot.<aside class=note>Take care.</aside></article>",
        "<blockquote>Go on.<footer>A sailor</footer></blockquote>",
        "<h1>Café</h1><p>We are open all day, each day.<div class=menu><p>Soup of the day.</div>",
        "<p>Click the <span class=menu>File</span> menu.",
        f"<nav><ul>{MENU}</ul></nav>",
        f"<h1>Links</h1><ul>{MENU}</ul>",
    ],
)
def test_a_page_with_nothing_but_its_own_text_loses_none(page):
    prose = read(page, "html")
    assert (prose.text, prose.notes) == (read(page, "html", whole_page=True).text, ())


def test_blocks_have_their_kinds():
    assert kinds(read("<h3>A</h3>B<ol><li><p>C</ol><table><tr><th>D</table>", "html")) == [
        ("heading", "A"),
        ("paragraph", "B"),
        ("list_item", "C"),
        ("cell", "D"),
    ]

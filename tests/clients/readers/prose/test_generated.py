"""Generated documents: each visible word is in the prose once, in order, and is found in the file."""

import html
import random
import re

import pytest

from benchmarks.documents import paragraph, run, word_bytes
from tests.clients.readers.prose.helpers import read

WORD = re.compile(r"[wé]ord\d+")

# In these, {} is inline text, and % is a word that is not shown.
MARKDOWN_INLINE = [
    *("*{}*", "**{}**", "[{}](a.md '%')", "<span title='%'>{}</span>", "({})", "\\*{}", "🦉 {}"),
    *("&amp; {}", "&#x1F989;{}", "{}[^%]", "{} ~~%~~", "{} <!-- % -->", "![%](a.png) {}", "$5 {}"),
    *("{} {{% include % %}}", "e\u0301\t{}", "{} a\\|b", "{} <img alt='%'>", "[[%\\|Page]] {}"),
]
MARKDOWN_BLOCKS = [
    *(
        "{}",
        "{}\n{}",
        "{}  \n   {}",
        "{}\\\n{}",
        "## {} ##",
        "#\t{} {{#%}}",
        "{}\n===",
        "<h2>{}</h2>",
    ),
    *("| {} | {} |\n|---|:-:|\n|{}|\t{}", "```\n%\n```\n{}", "<!--\n%\n\n%\n-->\n{}", "{}\n: {}"),
    *("<div>\n\t<p>{}</p>\n</div>", "[^n]: {}\n    {}", ":::tip {}\n{}\n:::"),
]
MARKDOWN_CONTAINERS = [
    *(("> ", "> "), ("- ", "  "), ("1. ", "   "), ("!!! note\n\n    ", "    ")),
    ("<Note>\n  ", "  "),
]
HTML_INLINE = [
    *("<b>{}</b>", "<x-y a='>%'>{}</x-y>", "<a href=a?b&c title=%>{}</a>", "&lt;{}&gt;", "🦉\t{}"),
    *("&#129417;{}", "&nbsp;{}", "{}<sup>4</sup>", "<del>%</del>{}", "{}<!-- > % -->", "</i>{}"),
    *("{}<br>", "\n\n  {}", "1 < {}", "AT&T {}", "<script>a > %</script>{}", "<em>{}"),
]
HTML_BLOCKS = [
    *("<p>{}", "<p>{}</p>\n", "<H2>{}</H2>", "<ul><li>{}<li>{}</ul>", "<div hidden>%</div>{}<hr>"),
    *("<table>\n<tr>\n<td>{}<td>{}</table>", "<table>{}<tr><td>{}</table>", "<pre>%</pre>"),
]
WORD_INLINE = [
    *("<w:ins>{}</w:ins>", "<w:hyperlink>{}</w:hyperlink>", "<w:smartTag>{}</w:smartTag>"),
    *(
        "<w:fldSimple w:instr='%'>{}</w:fldSimple>",
        "<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>",
    ),
    *("{}" + run("%", "<w:vanish/>"), "{}<w:moveFrom>" + run("%") + "</w:moveFrom>"),
    "{}" + run("4", "<w:vertAlign w:val='superscript'/>"),
]
WORD_GAPS = [
    run(" "),
    *(f"<w:r><w:{gap}/></w:r>" for gap in ("tab", "br", "cr", "br w:type='page'")),
]
WORD_CONTAINERS = [
    "<w:tbl><w:tr><w:tc>{}</w:tc></w:tr></w:tbl>",
    "<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>",
    "<w:p><w:r><w:pict><w:txbxContent>{}</w:txbxContent></w:pict></w:r></w:p>",
]


class Author:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.words = []

    def word(self):
        self.words.append(f"{self.chance.choice('wwé')}ord{len(self.words)}")
        return self.words[-1]

    def filled(self, templates, inner):
        template = re.sub(r"(?<!\{)%(?!\})", "word00", self.chance.choice(templates))
        return template.format(*(inner() for _ in range(template.count("{}"))))

    def some(self, make, gap):
        return gap.join(make() for _ in range(self.chance.randint(1, 4)))

    def marked_word(self, code):
        word = self.word()
        if self.chance.random() < 0.1:
            return f"see {self.chance.choice(code).format(word)}"
        return word.replace("é", self.chance.choice(["é", "&eacute;", "&#233;"]))

    def markdown_line(self):
        def word():
            return self.marked_word(["`{}`", "`` {} ``", "<code>{}</code>"])

        return "So " + self.some(lambda: self.filled(["{}", *MARKDOWN_INLINE], word), " ")

    def markdown(self, depth=0):
        if depth > 2 or self.chance.random() < 0.6:
            return self.filled(MARKDOWN_BLOCKS, self.markdown_line)
        opening, indent = self.chance.choice(MARKDOWN_CONTAINERS)
        first = self.markdown_line()
        inner = self.some(lambda: self.markdown(depth + 1), "\n\n")
        return opening + f"{first}\n\n{inner}".replace("\n", f"\n{indent}")

    def html(self):
        def phrase():
            return self.filled(["{}", *HTML_INLINE], lambda: self.marked_word(["<code>{}</code>"]))

        return self.filled(HTML_BLOCKS, lambda: self.some(phrase, " "))

    def docx(self, depth=0):
        if depth < 3 and self.chance.random() < 0.3:
            return self.filled(WORD_CONTAINERS, lambda: self.some(lambda: self.docx(depth + 1), ""))

        def split_word():
            word = self.word()
            return run(word[:2]) + run(word[2:], "<w:b/>")

        gap = self.chance.choice(WORD_GAPS)
        return paragraph(self.some(lambda: self.filled(["{}", *WORD_INLINE], split_word), gap))


@pytest.mark.parametrize("kind", ["md", "mdx", "html", "txt"])
def test_each_word_is_read_once_and_found_in_the_file(kind):
    for seed in range(100):
        author = Author(seed)
        if kind == "txt":
            source = author.some(lambda: author.some(author.word, " 🦉\t"), "\n")  # noqa: B023
        else:
            source = author.some(author.html if kind == "html" else author.markdown, "\n\n")
        saved = source.replace("\n", author.chance.choice(["\n", "\r\n", "\r"]))
        prose = read(saved.encode(author.chance.choice(["utf-8", "utf-8-sig", "utf-16"])), kind)

        found = list(WORD.finditer(prose.text))
        assert [word[0] for word in found] == author.words, (seed, source)
        places = prose.locate([word.start() for word in found])
        lines = source.split("\n")
        for word, line, column in zip(author.words, places["line"], places["column"], strict=True):
            written = html.unescape(lines[line - 1][column - 1 :])
            assert re.match(rf"{word}(?!\d)", written), (seed, word, source)
        if kind != "txt":
            assert (
                "\n\n".join(prose.text[start:end] for _, start, end, _ in prose.blocks)
                == prose.text
            )


def test_each_word_of_a_word_file_is_read_once():
    for seed in range(100):
        author = Author(seed)
        prose = read(word_bytes(author.some(author.docx, "")), "docx")
        assert prose.text.split() == author.words, seed

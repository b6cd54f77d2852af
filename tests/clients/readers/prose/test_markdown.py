import pytest

from arduo.readers.prose import looks_like_markup, prose_of_markup
from arduo_api.errors import ArduoError
from tests.clients.readers.prose.helpers import kinds, read, shown


@pytest.mark.parametrize(
    "text",
    [
        "Pay $5 now or 10$ later.",
        "He paid $20 (US$) for it.",
        "It costs $5-$10, or $3 a day and $4 a night.",
        "Give it in ($) or in (US$) for now.",
        "Both $AAPL,$MSFT rose. Pay $5 for a_b or 6$.",
        "Set $HOME_DIR and $PATH first.",
        "$$ means moderate prices.\n\nThe food was good.\n\nPrice: $$\n\nEnd.",
        "Expect $$ or $$$ for lunch, and $$ for tea.",
        "Price:\n\n$$\n\nThe food was good.\n\n$$\n\nEnd.",
        "Prices run from $cheap to very dear$ here.",
    ],
)
def test_prices_are_prose(text):
    assert shown(text, "md") == text.replace("\n\n$$\n\n", "\n\n").replace("\n\n", " | ")


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        (
            "Run `make` to build, and set `` PATH `` first.",
            "Run ⟦make⟧ to build, and set ⟦PATH⟧ first.",
        ),
        ("Let $x$ be $2n$, so $a_i + b_i$ holds.", "Let ⟦x⟧ be ⟦2n⟧, so ⟦a_i + b_i⟧ holds."),
        (r"Then \(e^x\) grows \(and fast\).", "Then ⟦e^x⟧ grows (and fast)."),
        ("So:\n\n$$\na\n- b\n=\nc\n$$\n\n$$x^2$$\n\nDone.", "So: | Done."),
        (
            "See <https://a.org/b>, www.a.org or me@a.org.",
            "See ⟦https://a.org/b⟧, ⟦www.a.org⟧ or ⟦me@a.org⟧.",
        ),
        ("Press <kbd>Ctrl</kbd> or ++ctrl+c++ in C++.", "Press ⟦Ctrl⟧ or ⟦ctrl+c⟧ in C++."),
        ("`a`, `b`, `c`\n\nhttps://a.org\n\n* * *\n\nEnd.", "End."),
        ("Use {{ site.name }} now.", "Use ⟦{{ site.name }}⟧ now."),
    ],
)
def test_code_formulas_and_addresses_keep_their_place(source, prose):
    assert shown(source, "md") == prose


@pytest.mark.parametrize("tag", "script title style textarea code del pre svg div filename".split())
def test_a_stray_tag_loses_no_paragraph(tag):
    source = f"Add a <{tag}> tag.\n\n<{tag}>\n\nSecond.\n\nClose it with `</b>`."
    assert shown(source, "md") == f"Add a ⟦<{tag}>⟧ tag. | Second. | Close it with ⟦</b>⟧."


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        ("---\n\nFirst one here.\n\n---\n\nSecond.", "First one here. | Second."),
        ("---\n\nNote: this is prose.\n\n---\n\nSecond.", "Note: this is prose. | Second."),
        ("---\nFirst one here.\n\nSecond.", "First one here. | Second."),
        ("---\nStop: go back.\n\nIt is dark.\n\n---\nGo.", "Stop: go back. | It is dark. | Go."),
        ("Dear <your name>, hello.", "Dear ⟦<your name>⟧, hello."),
        ("It is ~~not~~ <del>very</del> hot.", "It is hot."),
        ("<!-- never closed\n\nSecond.", "<!-- never closed | Second."),
        ("<!-- one\n\ntwo --> Third.\n<!-- x -->\nFourth.", "Third. Fourth."),
        (
            "<script> tags run code.\n\nEnd with `</script>`.",
            "⟦<script>⟧ tags run code. | End with ⟦</script>⟧.",
        ),
        ("<script>\nlet a\n\nlet b\n</script>\nText.", "Text."),
        ("<div hidden>\n\n<div>a</div>\n\nb\n\n</div>\n\nText.", "Text."),
        ("<details>\n<summary>More</summary>\n\nIt is *hot*.\n</details>", "More | It is hot."),
        ("<table>\n    <tr>\n        <td>One</td><td>Two</td>\n    </tr>\n</table>", "One | Two"),
        (
            '<p align="center">\n  <img src="a.png">\n  <b>Owls</b> hunt.<br>At dusk.\n</p>',
            "Owls hunt.\nAt dusk.",
        ),
    ],
)
def test_stray_markup(source, prose):
    assert shown(source, "md") == prose


@pytest.mark.parametrize(
    "source",
    [
        "---\ntitle: A\ntags:\n  - b\n---\nIt is hot.",
        '+++\ntitle = "A"\n+++\n\nIt is hot.',
        '{\n  "title": "A"\n}\n\nIt is hot.',
        "!!! note\n    It is hot.",
        '??? tip ""\n\n\tIt is hot.\n\n\t```\n\tcode\n\t```',
        "- !!! note\n\n      It is hot.",
        "/// note\nIt is hot.\n///",
        ":::tip\nIt is hot.\n:::",
        "::: {.callout-note}\nIt is hot.\n:::",
        ":::{note}\n:class: wide\nIt is hot.\n:::",
        "```{warning}\nIt is hot.\n```",
        "::: package.module\n    options:\n      depth: 2\n\nIt is hot.",
        "> [!NOTE]\n> It is hot.",
        '{{< figure src="a.png" >}}\n\nIt is hot. {% include note.html %}',
        '{{< figure\n  src="a.png"\n>}}\n\nIt is hot.',
        "{{% notice tip %}}\nIt is hot.\n{{% /notice %}}",
        "{{< highlight go >}}\nfunc a\n\nfunc b\n{{< /highlight >}}\nIt is hot.",
        "{% highlight ruby %}\nputs a\n{% endhighlight %}\n\nIt is hot.",
        'It [is]({{< ref "a b" >}}) [hot]({{ site.url }}/a).',
        'It is {{< glossary_tooltip text="hot" term_id="heat" >}}.',
        "## It is hot. {#heat}",
        "It is hot.\n{: .note }",
        "[TOC]\n\nIt is hot. :fire:\n\n*[HTML]: Hyper Text",
        "It [[Verbs|is]] ==hot==. %%check%% ![[a.png]] ^a1b2c3",
        "It is {ref}`hot <heat>`.",
        'import Tabs from "@theme/Tabs";\nimport {\n  A,\n} from "a";\n\nIt is hot.',
        "export const meta = {\n  a: 1,\n\n  b: 2,\n};\n\nIt is hot.",
        '<Tabs\n  values={[{label: "a > b"}]}>\n  <Tab>\n\n    It is hot.\n\n  </Tab>\n</Tabs>',
        "{/* a\n\nb */}\n\nIt is <Hot level={3}>hot</Hot>.<Badge />",
        "- [x] It is hot.",
    ],
)
@pytest.mark.parametrize("kind", ["md", "mdx"])
def test_a_site_generators_markers_go_and_its_bodies_stay(source, kind):
    assert shown(source, kind) == "It is hot."


@pytest.mark.parametrize(
    "opening",
    [
        '!!! warning "Take care"\n\n    ',
        '=== "Take care"\n\n    ',
        ":::tip Take care\n",
        ":::tip[Take care]\n\n",
        "> [!tip]- Take care\n> ",
    ],
)
def test_an_admonitions_title_is_a_heading(opening):
    found = kinds(read(f"{opening}It is hot.", "md"))
    assert found == [("heading", "Take care"), ("paragraph", "It is hot.")]


@pytest.mark.parametrize(
    "text",
    [
        "import duties rose from 3%.",
        "export more grain, he said.",
        "!!! What a day",
        "Meet at 10:30:15.",
    ],
)
def test_prose_that_resembles_a_marker_stays(text):
    assert shown(text, "md") == text


def test_mdx_has_expressions_and_no_indented_code():
    assert shown("    It is {props.heat}.", "mdx") == "It is ⟦{props.heat}⟧."
    assert shown("    code\n\nA {set} here.", "md") == "A {set} here."
    assert shown("<Step>One</Step>\n<Step>Two</Step>", "mdx") == "One | Two"


def test_notes_are_read_without_their_marks():
    source = "Owls hunt.[^1] H~2~O[^a] is wet.[[2]](#b)\n\n[^1]: Ibid.\n\n    More on it."
    assert shown(source, "md") == "Owls hunt. H₂O is wet. | Ibid. | More on it."


def test_blocks_have_their_kinds():
    source = "A\n=\n\nB\n\n1. C\n\n   D\n\n| E |\n|---|\n| F \\| G |\n\nH\n: I"
    assert kinds(read(source, "md")) == [
        ("heading", "A"),
        ("paragraph", "B"),
        ("list_item", "C"),
        ("list_item", "D"),
        ("cell", "E"),
        ("cell", "F | G"),
        ("paragraph", "H"),
        ("paragraph", "I"),
    ]


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(ArduoError, match="too deeply"):
        read("> " * 200 + "deep", "md")


def test_a_cell_is_read_whole():
    assert (
        prose_of_markup("<nav>Home</nav><b>Owls hunt.</b>&nbsp;", "html").text
        == "Home\n\nOwls hunt."
    )
    assert prose_of_markup("", "md").text == ""


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("<b>Owls</b> hunt.", "html"),
        ("Owls &amp; wrens", "html"),
        ("Here:\n\n```py\na\n```", "md"),
        ("It is **very** hot.", "md"),
        ("See [this](https://a.org).", "md"),
        ("If a < b and c > d, AT&T wins; 2**3 is 8.", None),
        ("He said `no' and f**k, f**k, and didn`t and won`t.", None),
        ("# 1 in sales [sic](really) <sigh>", None),
    ],
)
def test_what_looks_like_markup(text, kind):
    assert looks_like_markup(text) == kind

import pytest

from arduo_api.errors import ArduoError
from arduo_api.hyphenation import is_broken_word
from benchmarks.documents import Drawn, pdf_bytes
from tests.clients.readers.prose.helpers import kinds, read, shown

LEFT = [
    "The government gave the people impor-",
    "tant news of the herons, which are well-",
    "known birds of the marsh, and which left",
]
RIGHT = [
    "in March for the warm lakes of the south,",
    "where they stayed until the reeds had all",
    "grown again.",
]
WHOLE = (
    "The government gave the people important news of the herons, which are well-known birds of the "
    "marsh, and which left in March for the warm lakes of the south, where they stayed until the reeds "
    "had all grown again."
)
PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"


def column(lines, x=50, y=200, **font):
    return [Drawn(line, x, y + 12 * row, **font) for row, line in enumerate(lines)]


@pytest.mark.parametrize("order", ["by column", "by row", "backwards"])
def test_columns_are_read_in_order_however_they_were_drawn(order):
    title = Drawn("A long title about the birds of the marsh", 50, 160, 18, "bold")
    lines = column(LEFT) + column(RIGHT, x=250)
    if order == "by row":
        lines.sort(key=lambda line: line.y)
    if order == "backwards":
        lines.reverse()
    below = column(
        ["Thanks", "", "We thank all of those who went out and counted the birds for us."], y=270
    )
    assert kinds(read(pdf_bytes([[title, *lines, *below]]), "pdf")) == [
        ("heading", title.text),
        ("paragraph", WHOLE),
        ("paragraph", "Thanks"),
        ("paragraph", below[2].text),
    ]


def test_a_paragraph_runs_on_past_a_footnote_and_running_heads():
    footnote = [Drawn("1", 50, 697, 5), Drawn("A note on the count.", 53, 700, 8)]
    pages = [[*column(LEFT), *footnote], column(RIGHT), column(["The end came soon."])]
    for number, page in enumerate(pages, 1):
        page += [Drawn("Marsh Review", 50, 60), Drawn(f"Page {number} of 3", 280, 760)]
    prose = read(pdf_bytes(pages), "pdf")
    assert prose.text.split("\n\n") == [WHOLE, "A note on the count.", "The end came soon."]
    offsets = [prose.text.index(word) for word in ("left", "in March", "A note", "The end")]
    assert prose.locate(offsets)["page"].tolist() == [1, 2, 1, 3]
    assert "left out 18 of" in prose.notes[0]
    assert read(pdf_bytes(pages), "pdf", whole_page=True).text.count("Marsh Review") == 3


def test_text_that_repeats_on_each_page_is_no_running_head():
    pages = [
        [Drawn(f"Step {n}", 50, 80, 10, "bold"), Drawn("Stir it well.", 50, 110)] for n in (1, 2)
    ]
    assert shown(pdf_bytes(pages), "pdf") == "Step 1 | Stir it well. | Step 2 | Stir it well."


def test_indents_bullets_and_tables_make_blocks():
    page = [
        *column(
            [
                "The herons left the marsh in March and they",
                "did not come back until the end of summer.",
            ]
        ),
        Drawn("The egrets came after them, and took these:", 62, 224),
        *column(["• the reeds", "• the bank"], y=245),
        "54 527 3 3 re f",
        Drawn("the pool", 62, 275),
        *(
            Drawn(text, 50 + 100 * (n % 2), 300 + 14 * (n // 2))
            for n, text in enumerate(["Bird", "Count", "Heron", "12"])
        ),
    ]
    found = kinds(read(pdf_bytes([page]), "pdf"))
    assert [kind for kind, _ in found] == ["paragraph"] * 2 + ["list_item"] * 3 + ["cell"] * 4
    assert [text for _, text in found[2:]] == [
        "the reeds",
        "the bank",
        "the pool",
        "Bird",
        "Count",
        "Heron",
        "12",
    ]


def test_note_marks_code_and_stamps():
    line = (
        "BT 50 600 Td /plain 10 Tf (Owls hunt at dusk.) Tj /plain 6 Tf 4 Ts (4) Tj 0 Ts "
        "/plain 10 Tf ( Run ) Tj /code 10 Tf (make) Tj /plain 10 Tf ( in 3 m) Tj "
        "/plain 6 Tf 4 Ts (2) Tj 0 Ts ET"
    )
    stamp = "BT /plain 40 Tf 0.7 0.7 -0.7 0.7 200 300 Tm (DRAFT) Tj ET"
    assert shown(pdf_bytes([[line, stamp]]), "pdf") == "Owls hunt at dusk. Run ⟦make⟧ in 3 m²"


def test_a_turned_page_and_a_typed_one_are_prose():
    turned = ["q 0 1 -1 0 700 0 cm", *column(LEFT + RIGHT), "Q"]
    assert read(pdf_bytes([turned], "/Rotate 90"), "pdf").text == WHOLE
    assert shown(pdf_bytes([column(LEFT + RIGHT, font="code")]), "pdf") == WHOLE


def test_line_numbers_and_contents_are_furniture():
    numbers = column([str(number) for number in range(1, 10)], x=20)
    contents = column(["Contents", "Herons . . . . . . . 2", "Egrets . . . . . . . 3"])
    pages = [contents, [*numbers, *column(LEFT + RIGHT)], column(["The end came soon."])]
    assert shown(pdf_bytes(pages), "pdf") == f"{WHOLE} | The end came soon."


def test_a_scan_says_so():
    with pytest.raises(ArduoError, match="it is a scan"):
        read(pdf_bytes([[PICTURE], [PICTURE, Drawn("Scanned with a phone", 50, 780)]]), "pdf")
    partly = read(pdf_bytes([column(LEFT + RIGHT), [PICTURE]]), "pdf")
    assert partly.text == WHOLE
    assert "page 2 has only a picture" in partly.notes[0]


@pytest.mark.parametrize(
    "word",
    "impor/tant chil/dren any/thing foot/ball thrombo/cytopenia UNI/VERSITY".split(),
)
def test_broken_words(word):
    assert is_broken_word(*word.split("/"))


@pytest.mark.parametrize(
    "word",
    "well/known long/term self/aware non/English x/ray son-in/law twenty/five 3/fold".split(),
)
def test_compounds(word):
    assert not is_broken_word(*word.split("/"))

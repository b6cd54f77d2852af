import re

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo.cli.main import main
from arduo.readers.prose import Block, BlockKind
from arduo.report.differences import differences
from arduo.report.marking import Mark, marked_blocks
from tests.browser import DESKTOP, PAPER, PHONE, axe_violations, launched, opened, out_of_sight
from tests.helpers import conllu, judged

HOSTILE = '"><script>x</script>'
HARD = (
    "In the event that the municipality commences remediation of the contaminated aquifer, "
    "notwithstanding the objections that were raised by the residents who live beside it, the "
    "contractor, whom the council appointed after a long and acrimonious debate, will be obliged "
    "to give notice, and the work will be inspected by an engineer."
)
EASY = "We like the river. It is a good place to swim."
GUIDE = f"""# The river

{EASY} {HARD}

## What to bring

- A towel.
- A map of the aquifer.

3. Walk.
   - Rest.
4. Swim.

| Day | Cost | Place |
|---|---|---|
| Monday | `0` | The bridge |

Type `{HOSTILE}` to start.
"""


@pytest.fixture(scope="module")
def browser():
    with launched() as own:
        yield own


@pytest.fixture(scope="module")
def guide(client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    (folder / "guide.md").write_text(GUIDE)
    client.write_report(folder / "guide.md", folder / "guide.html", reader="B1")
    return folder / "guide.html"


def assert_fits_every_reader(page):
    """On paper and on a phone nothing is out of sight, and axe finds no fault."""
    page.emulate_media(media="print")
    page.set_viewport_size(PAPER)
    assert out_of_sight(page) == []
    page.emulate_media(media="screen")
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    page.set_viewport_size(PHONE)
    assert out_of_sight(page) == []
    assert axe_violations(page) == {}
    page.set_viewport_size(DESKTOP)
    assert axe_violations(page) == {}


def printed(page):
    """The text and the colours of the page, as printed with the browser's defaults."""
    sheets = pypdfium2.PdfDocument(page.pdf(format="A4"))
    text = " ".join(sheet.get_textpage().get_text_range() for sheet in sheets)
    colours = set()
    for sheet in sheets:
        pixels = sheet.render(rev_byteorder=True).to_numpy()[::4, ::4, :3]
        colours.update(map(tuple, pixels.reshape(-1, 3).tolist()))
    return " ".join(text.split()), colours


def colour(element, style="backgroundColor"):
    written = element.evaluate(f"element => getComputedStyle(element).{style}")
    return tuple(map(int, re.findall(r"\d+", written)))


def assert_on_screen(element, size):
    box = element.bounding_box()
    assert 0 <= box["x"] <= size["width"] - box["width"]
    assert 0 <= box["y"] <= size["height"] - box["height"]


def test_a_text_has_a_verdict_its_structure_and_a_key_with_no_script(browser, guide):
    with opened(browser, guide, java_script_enabled=False) as page:
        assert "B1" in page.locator(".verdict p").inner_text()
        assert page.locator(".prose h3").all_inner_texts() == ["The river"]
        assert page.locator(".prose h4").all_inner_texts() == ["What to bring"]
        bullets = page.locator(".prose > ul > li").all_inner_texts()
        assert bullets == ["A towel.", "A map of the aquifer."]
        assert page.locator(".prose ol > [value='3'] > ul").inner_text() == "Rest."
        assert page.locator(".prose ol > [value='4']").inner_text() == "Swim."
        last_row = page.locator(".prose tr").last.locator("td").all_inner_texts()
        assert last_row == ["Monday", "", "The bridge"]
        paragraphs = page.locator(".prose > p").all_inner_texts()
        assert paragraphs == [f"{EASY} {HARD}", f"Type {HOSTILE} to start."]
        assert "Level C" in page.locator(".word", has_text="aquifer").first.get_attribute("title")
        figures = set(page.locator(".figures dt").all_inner_texts())
        assert {"Level", "Reading time"} <= figures
        assert figures <= set(page.locator(".definitions dt").all_inner_texts())


def test_findings_are_ranked_linked_to_their_places_and_printed(browser, guide):
    with opened(browser, guide) as page:
        entries = page.locator(".advice > .entries li")
        rules = [where.split()[0] for where in entries.locator(".where").all_inner_texts()]
        assert {"long-sentence", "hard-word"} <= set(rules)
        for link in entries.locator(".quote").all():
            place = page.locator(link.get_attribute("href"))
            assert place.inner_text().startswith(link.inner_text().removesuffix(" …"))
        entries.filter(has_text="hard-word").locator(".quote").first.click()
        assert "word" in page.locator(":target").get_attribute("class")

        folded = page.locator("details .entries p").first.text_content()
        text, colours = printed(page)
        assert folded[:20] in text
        assert colour(page.locator(".prose .word").first) in colours
        assert_fits_every_reader(page)


def test_tips_stay_on_the_screen_and_go_away(browser, guide):
    with opened(browser, guide) as page:
        page.set_viewport_size(PHONE)
        tip = page.get_by_role("tooltip")
        for mark in page.locator(".prose p :is(.word, .badge)").all():
            mark.evaluate("mark => mark.scrollIntoView({block: 'end'})")
            mark.dispatch_event("pointermove")
            assert_on_screen(tip, PHONE)

        word = page.locator(".prose .word", has_text="aquifer").last
        page.keyboard.press("Escape")
        word.click()
        assert "Level C" in tip.inner_text()
        page.mouse.move(1, 1)
        assert tip.is_hidden()
        word.hover()
        assert tip.is_visible()
        page.keyboard.press("Escape")
        assert tip.is_hidden()


def test_a_long_text_is_one_tab_stop_and_arrows_move_in_it(browser, client, tmp_path):
    client.write_report("\n\n".join([HARD] * 40), path := tmp_path / "long.html")
    with opened(browser, path) as page:
        marks, tip = page.locator(".prose [data-tip]"), page.get_by_role("tooltip")
        assert marks.count() > 100
        for _ in range(50):
            page.keyboard.press("Tab")
            if page.locator(".prose :focus").count():
                break
        for key, index in (("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1), ("End", -1)):
            page.keyboard.press(key)
            assert marks.nth(index).get_attribute("aria-describedby") == "tip"
            assert marks.nth(index).get_attribute("data-tip") in tip.text_content()
            assert_on_screen(tip, DESKTOP)
        page.keyboard.press("Escape")
        assert tip.is_hidden()
        page.keyboard.press("Shift+Tab")
        assert page.locator(".advice :focus").count() == 1


def test_a_folder_is_ranked_with_its_warnings_and_errors(browser, client, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    files = {
        "a-easy.txt": "We like \u2069\u202ethe river. It is a good\nplace to swim.",
        "b-broken.docx": "no archive",
        "c-german.txt": "Der Hund läuft über die Straße, und die Katze schläft auf dem Sofa.",
        "d-hard.md": HARD,
        "e-trees.conllu": conllu("Owls NOUN 2 nsubj", "hunt VERB 0 root", "rodents NOUN 2 obj"),
        "f-logo.png": "",
    }
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")
    client.write_report(folder, path := tmp_path / "folder.html")
    with opened(browser, path) as page:
        rows = page.locator(".ranking tbody tr").all_inner_texts()
        assert "d-hard.md" in rows[0]
        assert "too hard" in rows[0]
        assert re.search("c-german.txt.*not look like English", rows[3], re.DOTALL)
        assert re.search("b-broken.docx.*no valid docx", rows[4], re.DOTALL)
        assert "f-logo.png" in page.locator(".notes").inner_text()
        assert page.locator(".verdict").first.inner_text().startswith("1 of 3 texts is above")
        texts = page.locator(".prose").all_inner_texts()
        assert "Owls hunt rodents" in texts
        assert r"We like \u2069\u202ethe river. It is a good place to swim." in texts
        assert "\u202e" not in page.content()
        assert_fits_every_reader(page)


def test_a_users_label_shades_words_and_does_not_get_a_bundled_meaning(own, tmp_path):
    rows = judged(60).rename(columns={"noun": "target", "size": "grade"})
    own.train(rows, "grade", name="long", regressor="ridge", features="lexical")
    own.write_report("We got the information.", path := tmp_path / "page.html", model="long")
    page = path.read_text("utf-8")
    assert re.findall(r'class="word shade\d" title="[^"]*grade[^"]*">(\w+)', page) == [
        "information"
    ]
    assert "US school grade" not in page


def test_a_comparison_has_the_verdict_both_levels_and_the_edits(browser, client, tmp_path):
    before, after, path = (tmp_path / name for name in ("before.txt", "after.txt", "page.html"))
    before.write_text(f"{EASY}\n\nThe work will commence in {HOSTILE} May.\n\n{HARD}")
    rewrite = "The town may clean the water. If so, the firm must tell you first."
    after.write_text(f"{EASY}\n\nThe work will start in {HOSTILE} May.\n\n{rewrite}")
    assert main(["compare", str(after), str(before), "-o", str(path), "--fail-if-harder"]) == 3
    assert "The rewrite is harder to read." in path.read_text("utf-8")
    client.compare(before, after, output=path)
    with opened(browser, path) as page:
        assert page.locator(".verdict").inner_text() == "The rewrite is easier to read."
        old_level, new_level = page.locator(".scale .this").all_inner_texts()
        assert old_level > new_level
        assert page.locator(".unchanged").inner_text() == "1 paragraph unchanged"
        old, new = page.locator(".difference del"), page.locator(".difference ins")
        assert (old.inner_text(), new.inner_text()) == ("commence", "start")
        assert old.bounding_box()["y"] == new.bounding_box()["y"]
        assert page.locator(".rewritten p").all_inner_texts() == [HARD, rewrite]
        assert_fits_every_reader(page)


def test_an_evaluation_names_its_data_and_folds(browser, client, tmp_path):
    judged(120).rename(columns={"effort": HOSTILE}).to_csv(data := tmp_path / "judged.csv")
    path = tmp_path / "page.html"
    client.evaluate(data, HOSTILE, regressor="ridge", folds=3, bins=[9, 12, 15], output=path)
    with opened(browser, path) as page:
        assert page.locator("section h2").inner_text() == HOSTILE
        method = page.locator(".definitions").first.inner_text()
        assert re.search("judged.csv.*120.*3-fold.*seen in training.None", method, re.DOTALL)
        assert page.locator(".chart polyline").count() == 3
        assert page.locator(".chart circle").count() == 9
        assert_fits_every_reader(page)


@pytest.mark.parametrize(("allow_seen", "said"), [(False, "Left out of"), (True, "Kept (--allow")])
def test_an_evaluation_says_what_became_of_seen_rows(client, tmp_path, allow_seen, said):
    rows, path = judged(30).rename(columns={"effort": "perceived"}), tmp_path / "page.html"
    client.evaluate(rows, "perceived", model="perceived", allow_seen=allow_seen, output=path)
    assert "The stored model perceived" in path.read_text("utf-8")
    assert said in path.read_text("utf-8")


def test_correlations_are_marked_where_significant_and_print_their_bars(browser, client, tmp_path):
    path = tmp_path / "page.html"
    found = client.correlate(judged(120), "effort", bins=[9, 12, 15], output=path)
    whole = found[found["bin"].isna()]
    with opened(browser, path) as page:
        assert "Holm" in page.locator(".definitions").first.inner_text()
        bar = page.locator(".bar").first
        widths = bar.bounding_box()["width"], bar.locator("..").bounding_box()["width"]
        assert 2 * widths[0] / widths[1] == pytest.approx(abs(whole["rho"][0]), abs=0.03)
        assert page.locator(".heat thead th").count() == 4
        cells = page.locator(".heat td[title]").evaluate_all(
            "cells => cells.map(cell => [cell.title.split(' ').at(-1), cell.textContent])"
        )
        assert {text.endswith("*") for _, text in cells} == {True, False}
        assert all((float(p) < 0.05) == text.endswith("*") for p, text in cells if p != "0.05")
        assert colour(bar, "fill") in printed(page)[1]
        assert_fits_every_reader(page)


def test_a_probe_has_a_column_for_each_layer_and_control(browser, client, tmp_path):
    client.probe(judged(60), folds=2, output=(path := tmp_path / "page.html"))
    with opened(browser, path) as page:
        header = page.locator(".heat thead").first.locator("th").all_inner_texts()
        assert header[1:] == ["0", "1", "2", "3", "Length", "Shuffled"]
        assert "2-fold" in page.locator(".definitions").first.inner_text()
        assert_fits_every_reader(page)


def test_a_wide_table_keeps_every_column_on_paper(browser, tmp_path):
    path = tmp_path / "page.html"
    assert main(["profile", "--text", f"We like {HOSTILE} it.", "-o", str(path)]) == 0
    with opened(browser, path) as page:
        columns = page.locator("th").all_inner_texts()
        assert len(columns) > 50
        assert f"We like {HOSTILE} it." in page.locator("td").all_inner_texts()
        assert columns[-2] in printed(page)[0]
        assert_fits_every_reader(page)


SPANS = st.tuples(st.integers(0, 26), st.integers(0, 26)).map(sorted)


@given(st.lists(SPANS, max_size=12))
def test_marks_that_overlap_keep_the_text_and_cover_just_their_own(spans):
    text = "abcdefghij\n\nklmnopqrstuvwx"
    blocks = [Block(BlockKind.PARAGRAPH, 0, 10), Block(BlockKind.PARAGRAPH, 12, 26)]
    marks = [
        Mark(start, end, [str(index)], badge="B1" if start == end else "")
        for index, (start, end) in enumerate(spans)
    ]
    covered = dict.fromkeys(map(str, range(len(spans))), "")

    def written(mark):
        own = "".join(part if isinstance(part, str) else written(part) for part in mark.content)
        for name in mark.classes:
            covered[name] += own
        return own

    assert "\n\n".join(map(written, marked_blocks(text, blocks, marks))) == text
    assert list(covered.values()) == [text[start:end].replace("\n", "") for start, end in spans]


PARAGRAPHS = st.lists(st.lists(st.sampled_from("abcdef"), min_size=1).map(" ".join), max_size=8)


@given(PARAGRAPHS, PARAGRAPHS)
def test_differences_account_for_every_paragraph_in_order(before, after):
    left = {"before": list(before), "after": list(after)}
    for difference in differences(before, after):
        same = difference.unchanged
        assert left["before"][:same] == left["after"][:same]
        for side, paragraphs in left.items():
            del paragraphs[:same]
            for runs in getattr(difference, side):
                assert " ".join(run.text for run in runs) == paragraphs.pop(0)
    assert left == {"before": [], "after": []}

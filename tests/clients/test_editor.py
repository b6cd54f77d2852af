"""`arduo edit`: one server and one browser for all, and its parts where they need neither."""

import codecs
import json
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from arduo.cli.main import main
from arduo.editor.draft import Draft
from arduo.editor.server import serving_editor
from arduo.editor.storage import ChangedElsewhere, EditedFile
from arduo.options import CheckOptions, Setup
from arduo.readers.project import read_project
from arduo.wiring import Services
from arduo_api.errors import ArduoError
from benchmarks.documents import paragraph, word_bytes
from tests.browser import DESKTOP, PHONE, axe_violations, launched, out_of_sight

TEXT = (
    "# Notes 🦉\n\n👩‍👩‍👧 We **commence** the work at noon 😀 with `ubiquitous` tools.\n\n"
    "The dog ran home, and the cat sat by the door all day.\n\n"
    "Two enzymes are in the <b>milk</b>.\n"
)
SAVED = codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode()
PATIENT = {"timeout": 30_000}


@pytest.fixture(scope="module")
def services(private_home):
    return Services(Setup())


def serving(services, path, **options):
    project = read_project(CheckOptions(reader="B1", no_config=True), [])
    return serving_editor(services, project, path, **options)


@pytest.fixture(scope="module")
def editor(services, tmp_path_factory):
    (path := tmp_path_factory.mktemp("editor") / "notes.md").write_bytes(SAVED)
    with serving(services, path, port=0) as addresses:
        url, secret = addresses.lasting.split("#secret=")
        yield SimpleNamespace(path=path, url=url, secret=secret, single_use=addresses.single_use)


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture(scope="module")
def shared_page(browser, editor):
    page, errors, asked = browser.new_page(viewport=DESKTOP), [], []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: asked.append(request.url))
    page.goto(editor.single_use)
    settle(page)
    yield page
    assert [error for error in errors if "Failed to load resource" not in error] == []
    assert all(url.removeprefix("blob:").startswith(editor.url) for url in asked)


@pytest.fixture
def page(shared_page):
    if text_of(shared_page) != TEXT:
        write(shared_page, TEXT)
    settle(shared_page)
    return shared_page


def settle(page):
    page.wait_for_selector("#verdict[aria-busy=false]")


def write(page, text):
    page.locator(".cm-content").press("Control+a")
    page.evaluate(
        """text => {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text/plain", text);
          document.activeElement.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
        }""",
        text,
    )


def text_of(page):
    return "\n".join(page.locator(".cm-line").all_text_contents())


def hard_words(page):
    return page.locator("#text .word").all_text_contents()


def post(editor, call, body, **headers):
    headers = {"Authorization": f"Bearer {editor.secret}"} | headers
    try:
        response = urlopen(
            Request(f"{editor.url}editor/{call}", json.dumps(body).encode(), headers)
        )
    except HTTPError as error:
        response = error
    with response:
        return response.status, json.load(response)


def marks(editor, text, **more):
    body = {"text": text, "format": "md", "reader": "B1", "known": []} | more
    status, reply = post(editor, "marks", body)
    assert status == 200, reply
    return reply


def cut(text, start, end):
    return text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")


def test_a_suggestion_replaces_its_word_among_emoji_and_undo_gives_it_back(page):
    assert hard_words(page) == ["commence", "enzymes"]
    page.locator("#text .word").first.click()
    suggestion = page.locator(".card .suggestion").first
    plainer = suggestion.text_content()
    suggestion.click()
    assert text_of(page) == TEXT.replace("commence", plainer)
    assert hard_words(page) == ["enzymes"]
    page.keyboard.press("Control+z")
    assert text_of(page) == TEXT
    expect(page.locator("#text .word")).to_have_text(["commence", "enzymes"], **PATIENT)


def test_the_keyboard_marks_a_word_as_known_and_the_reader_changes_the_marks(page):
    page.locator(".cm-content").press("Control+End")
    page.keyboard.press("Shift+F8")
    expect(page.locator(".card")).to_contain_text("enzymes")
    for _ in range(page.locator(".card button").count()):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    settle(page)
    assert hard_words(page) == ["commence"]
    page.get_by_label("Remove enzyme").click()
    page.select_option("#reader", "A1")
    settle(page)
    assert {"commence", "enzymes"} < set(hard_words(page))
    assert "reader at A1" in page.text_content("#verdict-text")
    page.select_option("#reader", "B1")


def test_a_slow_reply_never_marks_newer_text(page):
    # The first reply is held back, and arrives even though the page has abandoned it.
    page.evaluate("""() => {
      const original = fetch;
      window.isHeld = new Promise((held) => {
        window.fetch = async (url, options) => {
          window.fetch = original;
          const reply = await (await original(url, {...options, signal: null})).json();
          await new Promise((release) => { window.release = release; held(); });
          return {ok: true, json: async () => reply};
        };
      });
    }""")
    write(page, "Ubiquitous enzymes proliferate.")
    page.evaluate("isHeld")
    write(page, "The dog ran home to the big house, and met an enzyme.")
    settle(page)
    page.evaluate("() => { release(); return new Promise((done) => setTimeout(done)) }")
    assert hard_words(page) == ["enzyme"]


def test_it_saves_when_asked_keeps_text_over_a_reload_and_spares_other_changes(page, editor):
    page.locator(".cm-content").press("Control+End")
    page.keyboard.type("Hi.")
    page.reload()
    settle(page)
    assert (text_of(page), editor.path.read_bytes()) == (TEXT + "Hi.", SAVED)
    page.keyboard.press("Control+s")
    expect(page.locator("#saved")).to_have_text("Saved", **PATIENT)
    assert editor.path.read_bytes() == SAVED + b"Hi."

    editor.path.write_text("Theirs.")
    page.keyboard.type("X")
    page.click("#save")
    expect(page.locator("#notices")).to_contain_text("changed elsewhere", **PATIENT)
    assert editor.path.read_text() == "Theirs."
    page.get_by_text("Load the file").click()
    expect(page.locator(".cm-content")).to_have_text("Theirs.", **PATIENT)
    page.click("#undo")
    assert text_of(page) == f"X{TEXT}Hi."


def test_a_dropped_word_file_gives_its_prose_and_a_broken_one_costs_nothing(page):
    drop = """([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      const event = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
      document.querySelector(".cm-content").dispatchEvent(event);
    }"""
    page.evaluate(drop, ["<i>bad.docx", [1, 2, 3]])
    expect(page.locator("#notices")).to_contain_text("cannot read <i>bad.docx", **PATIENT)
    assert text_of(page) == TEXT
    content = word_bytes(paragraph("We commence.") + paragraph("Come in."))
    page.evaluate(drop, ["letter.docx", list(content)])
    expect(page.locator("#notices")).to_contain_text("prose of letter.docx", **PATIENT)
    assert text_of(page) == "We commence.\n\nCome in."


def test_it_is_accessible_and_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    page.locator("#text .word").first.click()
    expect(page.locator(".card")).to_be_in_viewport(ratio=1)
    assert out_of_sight(page) == []
    assert axe_violations(page) == {}
    page.set_viewport_size(DESKTOP)


def test_text_typed_after_the_server_stopped_is_back_at_the_next_start(browser, services, tmp_path):
    path = tmp_path / "new.txt"
    with browser.new_context() as context:
        with serving(services, path) as addresses:
            (page := context.new_page()).goto(addresses.lasting)
            settle(page)
        page.keyboard.insert_text("Still here.")
        expect(page.locator("#notices")).to_contain_text("Arduo has stopped", **PATIENT)
        page.close()
        with serving(services, path) as addresses:
            (page := context.new_page()).goto(addresses.lasting)
            settle(page)
            assert (text_of(page), path.exists()) == ("Still here.", False)


def test_only_the_page_reaches_the_file(editor, shared_page):
    before, ticket = editor.path.read_bytes(), editor.single_use.split("=")[1]
    body = {"text": "Lost.", "version": post(editor, "open", {})[1]["version"]}
    for call in ("open", "save", "marks", "import", "secret"):
        for wrong in ("", f"Bearer {ticket}"):  # the page has spent the ticket
            assert post(editor, call, body, Authorization=wrong)[0] == 401
    for foreign in ({"Origin": "http://example.org"}, {"Host": "example.org"}):
        assert 400 <= post(editor, "save", body, **foreign)[0] < 500
    assert editor.path.read_bytes() == before
    assert shared_page.url == editor.url
    with urlopen(editor.url) as response:
        policy, content = response.headers["Content-Security-Policy"], response.read().decode()
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert editor.secret not in content


@pytest.mark.parametrize(
    "wrong", [{"text": 1}, {"format": "pdf"}, {"known": [1]}, {"changed": [[1]]}, {"reader": "Z9"}]
)
def test_a_bad_request_is_refused(editor, wrong):
    body = {"text": "Hi.", "format": "", "reader": "B1", "known": []} | wrong
    status, reply = post(editor, "marks", body)
    assert (status, reply["error"]["reason"]) == (400, "BAD_REQUEST")


@pytest.mark.parametrize(("kind", "gap"), [("md", "\n\n"), ("txt", "\n")])
def test_an_edit_scores_its_own_paragraph_alone(editor, kind, gap):
    text = gap.join(["We 😀 commence.", "Two enzymes are in it.", "They proliferate."])
    at = text.index("are")
    reply = marks(editor, text, format=kind, changed=[[at, at + 1]])
    ((start, end),) = reply["covered"]
    assert cut(text, start, end) == "Two enzymes are in it."
    whole = marks(editor, text, format=kind)["marks"]
    assert reply["marks"] == [mark for mark in whole if start <= mark["from"] < end] != []


def test_the_verdict_and_the_findings_are_those_of_check(editor, tmp_path, capsys):
    text = TEXT + "\n<!-- arduo skip -->\nThey proliferate.\n\nCome in **order** to eat.\n"
    (path := tmp_path / "a.md").write_text(text)
    main(["check", str(path), "--reader", "B1", "--no-config", "--output-format", "json"])
    out, err = capsys.readouterr()
    reply = marks(editor, text)
    assert reply["summary"]["verdict"] in err
    found = {mark["quote"]: mark["replaceable"] for mark in reply["marks"] if "quote" in mark}
    assert list(found) == [row["text"] for row in json.loads(out)]
    assert found == {"commence": True, "enzymes": True, "in order to": False}


@pytest.mark.parametrize("text", ["", " \n", "```\ncode\n```", "\ud83d \0 …"])
def test_a_text_with_no_words_has_no_verdict(editor, text):
    assert marks(editor, text)["summary"] is None
    assert marks(editor, text, changed=[[0, 1]])["marks"] == []


def test_another_language_gets_a_warning_and_no_marks(editor):
    reply = marks(editor, "La lumière vient de petites cellules qui flottent près de la surface.")
    assert (reply["marks"], reply["summary"]["figures"]) == ([], [])
    assert "English" in reply["summary"]["warnings"][0]


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(["😀", "é", " ", "\n", "\n\n", "**", "# ", "> ", "- ", "&amp;", "\ufeff"])
    ),
    st.sampled_from(["md", "txt"]),
)
def test_a_word_of_the_prose_is_found_on_the_page(pieces, kind):
    source = "".join(pieces) + "\n\nAn *owl* 🦉"
    draft = Draft(source, kind)
    at = draft.prose.text.index("owl")
    assert cut(source, *draft.page_span(at, at + 3)) == "owl"
    assert all("owl" not in cut(source, *span) for span in draft.markup())


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        ("a\r\nb\r\n", "a\r\nné’\r\nb\r\n", "utf-8"),
        ("a\rb", "a\rné’\rb", "utf-8"),
        ("a\r\nb\nc\n", "a\r\nné’\nb\nc\n", "utf-8"),
        ("\ufeffa\nb", "\ufeffa\nné’\nb", "utf-16-be"),
        ("a\nb", "a\nné’\nb", "cp1252"),
    ],
)
def test_a_file_is_saved_as_it_was_written(tmp_path, before, after, encoding):
    (path := tmp_path / "a.txt").write_bytes(before.encode(encoding))
    path.chmod(0o640)
    (link := tmp_path / "link.txt").symlink_to(path)
    file = EditedFile(link, "latin-1" if encoding == "cp1252" else "utf-8")
    opened, version = file.read()
    file.save(opened.text.replace("b", "né’\nb"), version)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (after.encode(encoding), 0o640)
    assert sorted(tmp_path.iterdir()) == [path, link]


def test_a_save_that_would_lose_something_is_refused(tmp_path):
    file = EditedFile(path := tmp_path / "a.txt", "cp1252")
    _, missing = file.read()
    path.write_text("Theirs.")
    with pytest.raises(ChangedElsewhere):
        file.save("Mine.", missing)
    with pytest.raises(ArduoError, match="cp1252, has no '🦉'"):
        file.save("🦉", file.read()[1])
    assert path.read_text() == "Theirs."
    (path := tmp_path / "a.html").write_text("<p>A page.</p>")
    file = EditedFile(path, "utf-8")
    with pytest.raises(ArduoError, match="only text and Markdown"):
        file.save("Mine.", file.read()[1])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.csv", "opens only"), ("a.docx", "No such"), ("no/a.md", "No such"), (".", "no regular")],
)
def test_the_command_names_a_file_that_it_cannot_open(tmp_path, capsys, name, cause):
    assert main(["edit", str(Path(tmp_path, name)), "--no-browser"]) == 1
    assert cause in capsys.readouterr().err

from tests.browser import opened
from tests.helpers import judged, run

HOSTILE = "<script>x</script>"


def test_the_studies_pages_have_their_charts(client, tmp_path):
    rows = judged(120).rename(columns={"effort": HOSTILE})
    options = {"bins": [9, 12, 15], "output": (path := tmp_path / "report.html")}
    client.evaluate(rows, HOSTILE, regressor="ridge", **options)
    with opened(path) as page:
        assert page.locator("h2").inner_text() == HOSTILE
        assert page.locator("svg[role=img] polyline").count() == 3
        assert page.locator("svg[role=img] circle").count() == 9

    strongest = client.correlate(rows, HOSTILE, **options)["rho"][0]
    with opened(path) as page:
        bar = page.locator(".bar").first
        widths = bar.bounding_box()["width"], bar.locator("..").bounding_box()["width"]
        assert abs(2 * widths[0] / widths[1] - abs(strongest)) < 0.01
        assert page.locator(".heat thead th").count() == 4

    rows.to_csv(data := tmp_path / "a.csv")
    assert run("probe", data, "-o", path).returncode == 0
    with opened(path) as page:
        header = page.locator(".heat thead").first.locator("th").all_inner_texts()
        assert header[1:] == ["0", "1", "2", "3", "length", "shuffled"]


def test_a_text_is_shaded_and_says_why_on_hover_and_focus(tmp_path):
    hard = "The municipality commenced remediation of the contaminated aquifer, notwithstanding objections."
    text = f"We like the river. {hard}\n\nIt was a good day for {HOSTILE} us."
    path = tmp_path / "report.html"
    assert run("score", "--text", text, "-o", path).returncode == 0
    with opened(path) as page:
        assert hard in page.locator(".hardest li").first.inner_text()
        shown = page.locator(".whole").evaluate(
            "e => { e = e.cloneNode(true); e.querySelectorAll('[role=tooltip], .badge')"
            ".forEach(n => n.remove()); return e.textContent }"
        )
        assert shown == text
        assert "reading time" in page.locator(".facts").inner_text()
        visible = page.locator("[role=tooltip]:visible")
        assert not visible.count()
        page.keyboard.press("Tab")
        assert "complexity 0." in visible.inner_text()
        page.evaluate("document.activeElement.blur()")
        page.locator(".whole .hard", has_text="aquifer").hover()
        assert "rare +" in visible.inner_text()
        page.locator(".whole .badge").nth(1).hover()
        assert "hard words:" in visible.inner_text()

"""Pages in headless Chromium."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

AXE = Path(__file__).parent / "axe/node_modules/axe-core/axe.min.js"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
DESKTOP = {"width": 1100, "height": 800}
PHONE = {"width": 390, "height": 700}
PAPER = {"width": 718, "height": 1000}
"""A4, less margins of 1 cm."""

_OUT_OF_SIGHT = """() => {
  const width = document.documentElement.clientWidth;
  const isOut = (box) => box.width > 0 && (box.left < -1 || box.right > width + 1);
  const isCut = (element) => element.matches(".scrolls") && element.scrollWidth > element.clientWidth + 1;
  return [...document.querySelectorAll("body *")]
    .filter((element) => isOut(element.getBoundingClientRect()) || isCut(element))
    .slice(0, 5)
    .map((element) => element.outerHTML.slice(0, 80));
}"""


@contextmanager
def launched():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def opened(browser, path, **options):
    """Fails if the page asks for anything but itself, or logs an error."""
    page, events = browser.new_page(viewport=DESKTOP, **options), []
    page.set_default_timeout(15_000)
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    try:
        page.goto(path.as_uri())
        yield page
    finally:
        page.close()
    assert events == [path.as_uri()]


def out_of_sight(page):
    """The elements that reach past either side of the screen, or have to be scrolled sideways."""
    return page.evaluate(_OUT_OF_SIGHT)


def axe_violations(page):
    """Of WCAG 2.2 A and AA, and of axe's best practices."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed: run `make node`")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text("utf-8"))
    options = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
    found = page.evaluate("options => axe.run(options).then(found => found.violations)", options)
    return {rule["id"]: [node["html"][:120] for node in rule["nodes"][:3]] for rule in found}

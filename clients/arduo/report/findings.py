"""Findings as lines: for a person or an editor, and as GitHub's annotations."""

import os
from collections.abc import Iterator
from pathlib import Path

from arduo.jobs.check import Check, CheckedDocument, Place, PlacedFinding
from arduo.readers.items import Item
from arduo.report.escapes import one_line
from arduo_api.v1 import regression_pb2 as pb

LEVEL_RULE = "reading-level"
"""What SARIF and annotations call the verdict on a document that is above its reader."""

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def advice(finding: pb.Finding) -> str:
    """Its message, and then its suggestions."""
    if not finding.suggestions:
        return one_line(finding.message)
    quoted = ", ".join(f'"{suggestion}"' for suggestion in finding.suggestions)
    return one_line(f"{finding.message.removesuffix('.')}. Try {quoted}.")


def location(item: Item, place: Place) -> str:
    """As in `guide.md:3:14`, `paper.pdf:page 2` or `memo.docx:paragraph 7`."""
    name = one_line(item.id)
    if item.line is not None:  # it is one line of a file, or of standard input
        name = one_line(item.path or "-")
    if place.line is not None:
        return f"{name}:{place.line}:{place.column}"
    if place.page is not None:
        return f"{name}:page {place.page}"
    if place.paragraph is not None:
        return f"{name}:paragraph {place.paragraph}"
    return name


def has_lines_in_file(item: Item, place: Place) -> bool:
    """The lines of a table's cell are its own."""
    is_in_file = item.id == item.path or item.line is not None
    return bool(item.path) and is_in_file and place.line is not None


def advice_in_place(item: Item, placed: PlacedFinding) -> str:
    """For a format whose places are lines of a file. Another kind of place goes in the message."""
    if has_lines_in_file(item, placed.first):
        return advice(placed.finding)
    return f"{location(item, placed.first)}: {advice(placed.finding)}"


def verdict_in_place(document: CheckedDocument) -> str:
    if document.item.id == document.item.path:
        return document.totals.verdict
    return one_line(f"{document.item.id}: {document.totals.verdict}")


def repository_path(item: Item) -> Path:
    """From the working folder, which in CI is the repository, if the file is inside that."""
    whole = Path(os.path.normpath(Path(item.path).absolute()))
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole


def text_lines(check: Check) -> Iterator[tuple[str, str, str]]:
    """Each finding's location, rule and advice."""
    for document in check.documents:
        for finding, first, _ in document.findings:
            yield location(document.item, first), finding.rule, advice(finding)


def github_lines(check: Check) -> Iterator[str]:
    """A warning for each finding, and an error for each document that fails the check."""
    for document in check.documents:
        item = document.item
        file = {"file": repository_path(item).as_posix()} if item.path else {}
        if document.error:
            yield _annotation("error", file | {"title": "arduo"}, f"{item.id}: {document.error}")
        if document.totals.above_reader:
            yield _annotation("error", file | {"title": LEVEL_RULE}, verdict_in_place(document))
        for placed in document.findings:
            finding, first, last = placed
            place: dict[str, object] = {}
            if has_lines_in_file(item, first):
                place = {"line": first.line, "endLine": last.line}
                if first.line == last.line:  # GitHub takes columns only then
                    place |= {"col": first.column, "endColumn": last.column}
            properties = file | place | {"title": finding.rule}
            yield _annotation("warning", properties, advice_in_place(item, placed))


def _annotation(level: str, properties: dict[str, object], message: str) -> str:
    written = (f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    return f"::{level} {','.join(written)}::{one_line(message).translate(_IN_MESSAGE)}"

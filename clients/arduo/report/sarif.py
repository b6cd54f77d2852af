"""Findings as SARIF 2.1.0, which code scanning services and editors read."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from arduo.jobs.check import Check, CheckedDocument, PlacedFinding
from arduo.readers.items import Item
from arduo.report.findings import (
    LEVEL_RULE,
    advice_in_place,
    has_lines_in_file,
    repository_path,
    verdict_in_place,
)
from arduo_api import __version__

Json = dict[str, Any]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def sarif_log(check: Check) -> Json:
    summaries = {LEVEL_RULE: "The document is above its reader's level."} | check.rules
    rules = [{"id": name, "shortDescription": {"text": text}} for name, text in summaries.items()]
    failures = [
        {"level": "error", "message": _message(f"{document.item.id}: {document.error}")}
        for document in check.documents
        if document.error
    ]
    run = {
        "tool": {"driver": {"name": "arduo", "version": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": failures}
        ],
        "columnKind": "unicodeCodePoints",
        "results": [result for document in check.documents for result in _results(document)],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _results(document: CheckedDocument) -> Iterator[Json]:
    item = document.item
    if document.totals.above_reader:
        yield _result(item, LEVEL_RULE, "error", verdict_in_place(document), {"startLine": 1})
    for placed in document.findings:
        region = _region(item, placed)
        result = _result(
            item, placed.finding.rule, "warning", advice_in_place(item, placed), region
        )
        if placed.finding.suggestions and _is_written_plainly(item, placed):
            result["fixes"] = [_fix(item, region, text) for text in placed.finding.suggestions]
        yield result


def _result(item: Item, rule: str, level: str, message: str, region: Json) -> Json:
    result: Json = {"ruleId": rule, "level": level, "message": _message(message)}
    if item.path:
        place = {"artifactLocation": _artifact(item), "region": region}
        result["locations"] = [{"physicalLocation": place}]
    return result


def _message(text: str) -> Json:
    """SARIF would take {0} for a placeholder, and [text](address) for a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _artifact(item: Item) -> Json:
    path = repository_path(item)
    return {"uri": path.as_uri() if path.is_absolute() else quote(path.as_posix())}


def _region(item: Item, placed: PlacedFinding) -> Json:
    """Code scanning needs a line, so a finding in a file that has none stands on the first."""
    _, first, last = placed
    if not has_lines_in_file(item, first):
        return {"startLine": 1}
    region = {"startLine": first.line, "startColumn": first.column}
    if last[:2] >= first[:2]:  # an HTML parser may have moved the end ahead of the start
        region |= {"endLine": last.line, "endColumn": (last.column or 0) + 1}
    return region


def _is_written_plainly(item: Item, placed: PlacedFinding) -> bool:
    """Whether its text stands on one line with no markup within, so that a tool can replace it."""
    finding, first, last = placed
    if not has_lines_in_file(item, first) or first.line != last.line:
        return False
    return (last.column or 0) - (first.column or 0) + 1 == len(finding.text)


def _fix(item: Item, region: Json, text: str) -> Json:
    replacement = {"deletedRegion": region, "insertedContent": {"text": text}}
    change = {"artifactLocation": _artifact(item), "replacements": [replacement]}
    return {"description": _message(f'Write "{text}"'), "artifactChanges": [change]}

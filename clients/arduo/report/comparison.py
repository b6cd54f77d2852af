"""The page of `compare`: the verdict, both levels, and what changed, side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from arduo.jobs.results import Study
from arduo.jobs.review import Review
from arduo.report.annotations import LETTERS
from arduo.report.differences import differences
from arduo.report.figures import TERMS, Term, percentage, term_of
from arduo.report.marking import blocks_of, text_of
from arduo.report.page import number, render
from arduo.report.review import Summary, summary_of
from arduo_api.v1 import regression_pb2 as pb


class Version(NamedTuple):
    summaries: list[Summary]
    letters: list[tuple[str, int]]
    """How many of its texts have each level, from the hardest down."""
    findings: int


class Change(NamedTuple):
    term: Term
    before: str
    after: str
    verdict: str | None


def comparison_page(study: Study, verdict: str, before: Review, after: Review) -> Iterator[str]:
    labels = before.header.labels
    changes, gaze = [], []
    for record in study.records():
        label = _label_of(record["measure"], labels)
        change = _change(record, label)
        if label is not None and label.additive:
            gaze.append(change)
        else:
            changes.append(change)
    return render(
        "compare.html",
        verdict=verdict,
        notes=study.notes,
        versions={"Before": _version(before), "After": _version(after)},
        letters=LETTERS,
        header=before.header,
        changes=changes,
        gaze=gaze,
        differences=differences(_paragraphs(before), _paragraphs(after)),
    )


def _version(review: Review) -> Version:
    summaries = [summary_of(document, review.header, "") for document in review.documents]
    letters = Counter(summary.letter for summary in summaries if summary.letter)
    findings = sum(len(document.findings) for document in review.documents)
    return Version(summaries, sorted(letters.items(), reverse=True), findings)


def _label_of(measure: str, labels: Sequence[pb.Label]) -> pb.Label | None:
    found = (label for label in labels if measure in (label.name, f"{label.name}_per_word"))
    return next(found, None)


def _change(record: dict[str, Any], label: pb.Label | None) -> Change:
    measure = record["measure"]
    if label is None:
        term = TERMS.get(measure, Term(measure, ""))
    elif measure == label.name:
        term = term_of(label)
    else:
        term = Term(measure, f"{label.name}, divided by the number of words.")
    before, after = (_written(measure, record[side]) for side in ("before", "after"))
    return Change(term, before, after, record["verdict"])


def _written(measure: str, value: float) -> str:
    if measure == "hard_word_share":
        return percentage(value)
    if measure in ("n_words", "n_sentences"):
        return f"{value:,.0f}"
    return f"{value:.2f}" if measure == "effort" else number(value)


def _paragraphs(review: Review) -> list[str]:
    """Each on one line, so that wrapping a paragraph afresh is no change."""
    paragraphs = []
    for document in review.documents:
        text = text_of(document.item)
        for block in blocks_of(document.item, text):
            paragraphs.append(" ".join(text[block.start : block.end].split()))
    return paragraphs

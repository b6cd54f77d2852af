"""The page of `score`: each text's verdict, its findings, and the text with their places marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arduo.jobs.results import described
from arduo.jobs.review import Document, Review
from arduo.report.annotations import GUESSES, LETTERS, annotated
from arduo.report.figures import TERMS, Term, figures_of, main_labels, score_of, term_of
from arduo.report.page import render
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_WORD


@dataclass
class Summary:
    """What stands above a text, and in its row of the table."""

    document: Document
    anchor: str
    figures: dict[Term, str]
    letter: str
    """Its CEFR level, if it has a verdict."""
    error: str
    warnings: list[str]


def review_page(review: Review) -> Iterator[str]:
    header = review.header
    summaries = [
        summary_of(document, header, f"text{index}")
        for index, document in enumerate(review.documents, 1)
    ]
    summaries.sort(key=lambda summary: _order(summary.document.totals, header.labels))
    columns = list(dict.fromkeys(term for summary in summaries for term in summary.figures))
    of_words = [term_of(label) for label in header.labels if label.level == LEVEL_WORD]
    shown_notes = {note for summary in summaries for note in _notes_of(summary.document)}
    return render(
        "review.html",
        header=header,
        summaries=summaries,
        columns=columns,
        level=TERMS["cefr"],
        letters=LETTERS,
        kept=review.inputs.keep,
        terms=list(dict.fromkeys([*columns, *of_words])),
        notes=[note for note in review.inputs.notes if note not in shown_notes],
        annotated=annotated,
    )


def summary_of(document: Document, header: pb.ScoreHeader, anchor: str) -> Summary:
    totals, prefix = document.totals, f"{document.item.id}: "
    error = described(document.item.error or totals.error) if totals.HasField("error") else ""
    warnings = [note.removeprefix(prefix) for note in _notes_of(document)]
    if totals.out_of_domain:
        cause = GUESSES.get(totals.domain, "is unlike what the models know")
        warnings.insert(0, f"Much of it {cause}, so its scores are a guess.")
    letter = ""
    if totals.HasField("above_reader"):
        letter = next(score.letter for score in totals.scores if score.label == "cefr")
    figures = dict(figures_of(totals, header.labels))
    return Summary(document, anchor, figures, letter, error, warnings)


def _notes_of(document: Document) -> Sequence[str]:
    return document.item.prose.notes if document.item.prose else ()


def _order(totals: pb.DocumentScore, labels: Sequence[pb.Label]) -> tuple[int, float]:
    """The hardest first; then those in another language, whose scores mean little; then failures."""
    label = main_labels(labels)[0]
    score = score_of(totals.scores, label)
    if score is None:
        return 2, 0
    if totals.domain == pb.DOMAIN_NOT_ENGLISH:
        return 1, 0
    return 0, -score.value if label.higher_is_harder else score.value

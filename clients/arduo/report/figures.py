"""The numbers that the pages show, each with its name and its meaning in plain words."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from arduo.report.page import number
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_WORD


class Term(NamedTuple):
    name: str
    meaning: str


class Figure(NamedTuple):
    term: Term
    value: str


TERMS = {
    "cefr": Term(
        "Level",
        "The level of English that a reader needs, on the Common European Framework (CEFR): "
        "A1 beginner, A2 elementary, B1 intermediate, B2 upper intermediate, C1 advanced, "
        "C2 proficient. As a number it runs from 1 to 6.",
    ),
    "effort": Term(
        "Effort",
        "The work of reading it, for each word of the original. Padding raises it, and neither "
        "deleting text nor chopping sentences lowers it.",
    ),
    "grade": Term(
        "School grade", "The US school grade at which a native reader could read it alone."
    ),
    "hard_word_share": Term("Hard words", "The share of the words that are hard for the reader."),
    "reading_seconds": Term("Reading time", "How long an adult takes to read it silently."),
    "n_words": Term("Words", "Words and numbers, as they are written."),
    "n_sentences": Term("Sentences", "A heading or a list item counts as one."),
    "words_per_sentence": Term("Words in a sentence", "The mean length of its sentences."),
    "perceived": Term(
        "Rated complexity", "How readers would rate its sentences, from 1 (very easy) to 7."
    ),
    "complexity": Term(
        "Word complexity", "How readers would rate a word, from 0 (very easy) to 1 (very hard)."
    ),
    "flesch_kincaid_grade": Term(
        "Flesch-Kincaid",
        "The school grade by the classic formula, which counts only syllables and words. "
        "It is here to compare with other tools.",
    ),
}


def term_of(label: pb.Label) -> Term:
    if is_users(label):
        return Term(label.name, "Your model's estimate, in the units of its training labels.")
    return TERMS.get(label.name) or Term(label.name, label.meaning)


def is_users(label: pb.Label) -> bool:
    """Only a bundled label says what it means. A user's "grade" may be anything."""
    return not label.meaning


def duration(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 90 else f"{seconds / 60:,.0f} min"


def percentage(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def main_labels(labels: Sequence[pb.Label]) -> list[pb.Label]:
    """Those that say how hard a text is, any with letters first.

    Reading times say more of its length, and the mean of its words' scores says little, so these
    are shown only where there is nothing else.
    """
    above_words = [label for label in labels if label.level != LEVEL_WORD]
    chosen = [label for label in above_words if not label.additive] or above_words or labels
    return sorted(chosen, key=lambda label: (not label.letters, -label.level))


def score_of(scores: Iterable[pb.Score], label: pb.Label) -> pb.Score | None:
    found = (score for score in scores if score.label == label.name and score.HasField("value"))
    return next(found, None)


def figures_of(totals: pb.DocumentScore, labels: Sequence[pb.Label]) -> Iterator[Figure]:
    if totals.HasField("error"):
        return
    for label in main_labels(labels):
        score = score_of(totals.scores, label)
        if score is not None:
            value = number(score.value)
            yield Figure(term_of(label), f"{score.letter} ({value})" if score.letter else value)
    if totals.HasField("hard_word_share"):
        yield Figure(TERMS["hard_word_share"], percentage(totals.hard_word_share))
    yield Figure(TERMS["n_words"], f"{totals.n_words:,}")
    if totals.HasField("reading_seconds"):
        yield Figure(TERMS["reading_seconds"], duration(totals.reading_seconds))
    if totals.HasField("flesch_kincaid_grade"):
        yield Figure(TERMS["flesch_kincaid_grade"], f"{totals.flesch_kincaid_grade:z.1f}")

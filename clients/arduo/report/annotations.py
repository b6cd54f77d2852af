"""What the score page marks in one text, and the list of findings that points to those marks."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import NamedTuple

from arduo.jobs.review import Document
from arduo.report.figures import is_users, main_labels, score_of, term_of
from arduo.report.marking import Mark, blocks_of, marked_blocks, text_of
from arduo.report.outline import Element, outline
from arduo.report.page import number
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_SENTENCE, LEVEL_WORD, Span

LETTERS = ("A1", "A2", "B1", "B2", "C1", "C2")
GUESSES = {
    pb.DOMAIN_NOT_ENGLISH: "does not look like English",
    pb.DOMAIN_TOO_SHORT: "is shorter than the sentences that the models know",
    pb.DOMAIN_TOO_LONG: "is longer than the sentences that the models know",
    pb.DOMAIN_UNKNOWN_WORD: "is not in the word lists",
}
_SHADE_STARTS = (0.4, 0.6, 0.8)
"""For a user's word model: where each shade begins, as a share of its label's range."""
_LONGEST_QUOTE = 90
_LONGEST_PHRASE = 8
"""In words. A longer finding is tinted, since an underline would drown it."""


class Place(NamedTuple):
    anchor: str
    name: str
    """Such as "line 12", or "place 2" where the source has neither lines nor pages."""


class Entry(NamedTuple):
    """A finding with all the places that have it, or one of the hardest sentences."""

    quote: str
    message: str
    places: list[Place]
    suggestions: Sequence[str] = ()
    rule: str = ""


@dataclass
class Annotated:
    findings: list[Entry]
    """The weightiest first."""
    hardest: list[Entry]
    elements: list[Element]
    classes: set[str]
    """Of its marks, for the legend."""


def annotated(document: Document, header: pb.ScoreHeader, anchor: str) -> Annotated:
    """Each `id` starts with `anchor`."""
    annotator = _Annotator(document, header, anchor)
    findings, hardest = annotator.mark_findings(), annotator.mark_hardest()
    annotator.mark_words()
    for start, end in document.item.literals:
        annotator.mark(Span(start=start, end=end)).classes.append("code")
    marks = [*annotator.marks.values(), *annotator.badges()]
    text = text_of(document.item)
    blocks = blocks_of(document.item, text)
    trees = marked_blocks(_unwrapped(text, document.sentences), blocks, marks)
    return Annotated(
        findings,
        hardest,
        outline(zip(blocks, trees, strict=True)),
        {name for mark in marks for name in mark.classes},
    )


def _unwrapped(text: str, sentences: Sequence[pb.SentenceScore]) -> str:
    """With a space for each line end inside a sentence, so that the page wraps it afresh."""
    parts, position = [], 0
    for sentence in sentences:
        start, end = sentence.span.start, sentence.span.end
        if start >= position:
            parts += [text[position:start], text[start:end].replace("\r", " ").replace("\n", " ")]
            position = end
    return "".join([*parts, text[position:]])


def _classes_of(finding: pb.Finding) -> list[str]:
    if finding.rule == "hard-word":
        return ["word", "shade1"]
    return ["sentence" if len(finding.text.split()) > _LONGEST_PHRASE else "phrase"]


def _quote(text: str) -> str:
    shortened = shorten(text, _LONGEST_QUOTE, placeholder=" …")
    return text[:_LONGEST_QUOTE] + "…" if shortened == "…" else shortened


class _Annotator:
    def __init__(self, document: Document, header: pb.ScoreHeader, anchor: str) -> None:
        self._document, self._anchor = document, anchor
        self._reader = LETTERS.index(header.reader) + 1 if header.reader else None
        self._word_labels = [label for label in header.labels if label.level == LEVEL_WORD]
        self._sentence_labels = main_labels(
            [label for label in header.labels if label.level == LEVEL_SENTENCE]
        )
        self._sentences = {
            row.sentence_index: row for row in document.sentences if not row.HasField("error")
        }
        self.marks: dict[tuple[int, int], Mark] = {}

    def mark(self, span: Span) -> Mark:
        """One for each span, whatever is said of it."""
        return self.marks.setdefault((span.start, span.end), Mark(span.start, span.end))

    def mark_findings(self) -> list[Entry]:
        repeats: dict[tuple[str, ...], list[pb.Finding]] = {}
        for finding in sorted(self._document.findings, key=lambda finding: -finding.weight):
            key = finding.rule, finding.text.lower(), finding.message.lower()
            repeats.setdefault(key, []).append(finding)
        entries = []
        for rank, same in enumerate(repeats.values(), 1):
            same.sort(key=lambda finding: finding.span.start)
            for finding in same:
                mark = self.mark(finding.span)
                mark.classes = _classes_of(finding)
                mark.ranks.append(rank)
                mark.tip.append(finding.message)
                if finding.suggestions:
                    mark.tip.append(f"Try: {', '.join(finding.suggestions)}")
            first, places = same[0], self._places([finding.span for finding in same])
            entries.append(
                Entry(_quote(first.text), first.message, places, first.suggestions, first.rule)
            )
        return entries

    def mark_hardest(self) -> list[Entry]:
        """Of a short text, only the harder half."""
        indices = self._document.totals.hardest_sentences[: len(self._sentences) // 2]
        rows = [self._sentences[index] for index in indices if index in self._sentences]
        return [Entry(_quote(row.text), row.reasons, self._places([row.span])) for row in rows]

    def mark_words(self) -> None:
        """A word of an underlined phrase is left to it, unless it has a finding of its own."""
        phrases = (mark for mark in self.marks.values() if "phrase" in mark.classes)
        in_phrases = {offset for mark in phrases for offset in range(mark.start, mark.end)}
        for word in self._document.words:
            shade = 0 if word.HasField("error") else self._shade(word)
            if not shade:
                continue
            if word.span.start in in_phrases and (word.span.start, word.span.end) not in self.marks:
                continue
            mark = self.mark(word.span)
            mark.classes = ["word", f"shade{shade}"]
            if not mark.tip and word.reasons:
                mark.tip.append(word.reasons)
            level = [f"Level {word.word_cefr_letter}"] if word.word_cefr_letter else []
            mark.tip += _estimates(word, self._word_labels, level)

    def badges(self) -> list[Mark]:
        badges = []
        for row in self._sentences.values():
            scores = (score_of(row.scores, label) for label in self._sentence_labels)
            score = next((score for score in scores if score is not None), None)
            if score is None:
                continue
            tip = [row.reasons] if row.reasons else []
            tip += _estimates(row, self._sentence_labels, [])
            classes = ["badge"]
            if self._reader and score.letter in LETTERS[self._reader :]:
                classes.append("above")
            shown = score.letter or number(score.value)
            badges.append(Mark(row.span.end, row.span.end, classes, tip, badge=shown))
        return badges

    def _places(self, spans: Sequence[Span]) -> list[Place]:
        found = self._document.item.locate([span.start for span in spans])
        unit = "page" if "page" in found else "line"
        places = []
        for index, span in enumerate(spans):
            mark = self.mark(span)
            mark.id = f"{self._anchor}-{span.start}-{span.end}"
            name = f"place {index + 1}" if len(spans) > 1 else ""
            if unit in found:
                name = f"{unit} {found[unit][index]}"
            places.append(Place(mark.id, name))
        return places

    def _shade(self, word: pb.WordScore) -> int:
        """From 1 to 3, or 0 for a word that is left alone."""
        least = 1 if word.hard else 0
        if word.scores and is_users(self._word_labels[0]):
            share = _share(word.scores[0].value, self._word_labels[0])
            return max(least, bisect_right(_SHADE_STARTS, share))
        if word.hard and self._reader:
            return min(3, max(1, round(word.word_cefr) - self._reader))
        return least


def _share(value: float, label: pb.Label) -> float:
    """From 0 at the easy end of the label's range to 1 at the hard end."""
    share = (value - label.minimum) / ((label.maximum - label.minimum) or 1)
    return share if label.higher_is_harder else 1 - share


def _estimates(
    row: pb.WordScore | pb.SentenceScore, labels: Sequence[pb.Label], first: list[str]
) -> list[str]:
    """The last lines of a tip: the scores, after any that come `first`, and how far to trust them."""
    parts = [*first]
    for label in labels:
        score = score_of(row.scores, label)
        if score is None:
            continue
        said = f"{term_of(label).name} {number(score.value)}"
        if score.HasField("low"):
            said += f" ({number(score.low)} to {number(score.high)})"
        parts.append(said)
    lines = [" · ".join(parts)] if parts else []
    if row.domain in GUESSES:
        lines.append(f"A guess: it {GUESSES[row.domain]}.")
    return lines

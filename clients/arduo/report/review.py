"""The page of `score`: the text shaded by difficulty, its hardest sentences, and why."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import count

from arduo.jobs.cells import DOMAINS, Scored
from arduo.jobs.results import described
from arduo.jobs.review import Document, Review
from arduo.report import charts
from arduo.report.page import Content, Markup, page, tag
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_SENTENCE, LEVEL_WORD

_SHADES = (0.3, 0.4, 0.5, 0.6)
"""Where each begins, as a share of the word label's range."""


def review_page(review: Review) -> str:
    writer = _Writer(review.header.labels)
    body: list[Content] = [writer.legend()]
    if len(review.documents) > 1 or review.inputs.keep:
        body.append(_contents(review, writer))
    for number, document in enumerate(review.documents):
        title = tag("h2", document.item.id, id=f"d{number}")
        body.append(tag("section", title, writer.document(document)))
    models = ", ".join(predictor.name for predictor in review.header.predictors)
    note = f"Estimates by Arduo's models {models}. Ranges are 90% intervals."
    return page("How hard is it to read?", [body, tag("p", note, kind="note")])


def _contents(review: Review, writer: "_Writer") -> Markup:
    facts = [dict(writer.facts(document.totals)) for document in review.documents]
    names = list(dict.fromkeys(name for own in facts for name in own))
    rows = [
        [
            tag("a", document.item.id, href=f"#d{number}"),
            *(tag("td", own.get(name, "")) for name in names),
            *(tag("td", "" if cell is None else str(cell)) for cell in document.item.kept),
        ]
        for number, (document, own) in enumerate(zip(review.documents, facts, strict=True))
    ]
    return charts.table("figures", ["text", *names, *review.inputs.keep], rows)


def _number(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 1 else f"{value:.2f}"


def _duration(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 90 else f"{seconds / 60:,.0f} min"


class _Writer:
    def __init__(self, labels: Sequence[pb.Label]) -> None:
        self._labels = {label.name: label for label in labels}
        self._of_words = next((label for label in labels if label.level == LEVEL_WORD), None)
        # Reading times say how long a sentence is, more than how hard, so others go before them.
        of_sentences = [label for label in labels if label.level == LEVEL_SENTENCE]
        self._of_sentences = [x for x in of_sentences if not x.additive] or of_sentences
        self._ids = count()

    def legend(self) -> Markup:
        shades = [tag("span", " " * 4, kind=f"shade{n + 1}") for n in range(len(_SHADES))]
        scale = [
            "Words, from easier to harder: ",
            *shades,
            ". Underlined ones are worth simplifying. ",
        ]
        how = "Point at a shaded word or at a sentence's badge, or reach it with Tab, to see why."
        return tag("p", scale if self._of_words else "", how, kind="note legend")

    def facts(self, totals: pb.DocumentScore) -> Iterator[tuple[str, str]]:
        if totals.HasField("error"):
            return
        if totals.HasField("reading_seconds"):
            yield "reading time", _duration(totals.reading_seconds)
        yield "words", f"{totals.n_words:,}"
        if totals.HasField("hard_word_share"):
            yield "hard words", f"{totals.hard_word_share:.0%}"
        for score in totals.scores:
            label = self._labels[score.label]
            if score.letter:
                yield f"{label.name.upper()} level", score.letter
            elif not label.additive and label.level != LEVEL_WORD:
                name = label.name
                if label.HasField("maximum") and label.level == LEVEL_SENTENCE:
                    name += f", {label.minimum:g} to {label.maximum:g}"
                yield name, _number(score.value)
        if totals.HasField("flesch_kincaid_grade"):
            yield "Flesch-Kincaid grade", f"{totals.flesch_kincaid_grade:.1f}"

    def document(self, document: Document) -> Iterator[Content]:
        totals = document.totals
        if totals.HasField("error"):
            yield tag("p", described(document.item.error or totals.error), kind="warning")
        elif totals.out_of_domain:
            cause = DOMAINS[totals.domain].replace("_", " ").replace("english", "English")
            yield tag(
                "p", f"Much of this text is unlike what the models know ({cause}).", kind="warning"
            )
        cards = (
            tag("div", tag("dt", name), tag("dd", value)) for name, value in self.facts(totals)
        )
        yield tag("dl", cards, kind="facts")

        text = document.item.text
        for sentence in document.item.sentences:
            gap = sentence.start - len(text)
            text += ("\n" if gap > 1 else " ") * gap + sentence.text
        words = [word for word in document.words if not word.HasField("error")]
        sentences = [sentence for sentence in document.sentences if not sentence.HasField("error")]
        starts = [word.span.start for word in words]

        def shaded(start: int, end: int) -> Iterator[Content]:
            for word in words[bisect_left(starts, start) : bisect_left(starts, end)]:
                yield [text[start : word.span.start], self._word(word)]
                start = word.span.end
            yield text[start:end]

        by_index = {sentence.sentence_index: sentence for sentence in sentences}
        hardest = [by_index[index] for index in totals.hardest_sentences if index in by_index]
        if len(sentences) > 1 and hardest:
            entries = (
                tag(
                    "li",
                    tag("div", shaded(s.span.start, s.span.end), kind="prose"),
                    tag("p", self._why(s), kind="note"),
                )
                for s in hardest[: (len(sentences) + 1) // 2]
            )
            yield [
                tag("h3", "Hardest sentences"),
                tag("ol", entries, kind="hardest"),
                tag("h3", "The text"),
            ]
        parts: list[Content] = []
        position = 0
        for scored in sentences:
            parts += [list(shaded(position, scored.span.end)), self._badge(scored)]
            position = scored.span.end
        yield tag("div", parts, shaded(position, len(text)), kind="prose whole")

    def _own(self, row: Scored) -> list[pb.Score]:
        names = [label.name for label in self._of_sentences]
        return [s for s in row.scores if isinstance(row, pb.WordScore) or s.label in names]

    def _share(self, score: pb.Score) -> float:
        label = self._labels[score.label]
        extent = label.maximum - label.minimum if label.maximum else 1
        share = (score.value - label.minimum) / extent
        return share if label.higher_is_harder else 1 - share

    def _why(self, row: pb.WordScore | pb.SentenceScore) -> str:
        parts = []
        if isinstance(row, pb.WordScore) and row.word_cefr_letter:
            parts.append(f"level {row.word_cefr_letter}")
        for score in self._own(row):
            said = f"{score.label} {_number(score.value)}"
            if score.HasField("low"):
                said += f" ({_number(score.low)} to {_number(score.high)})"
            parts.append(said)
        parts += filter(None, row.reasons.split("; "))
        if row.domain:
            parts.append(f"A guess: {DOMAINS[row.domain].replace('_', ' ')}")
        return " · ".join(parts)

    def _explained(self, content: str, row: pb.WordScore | pb.SentenceScore, kind: str) -> Markup:
        name = f"t{next(self._ids)}"
        tip = tag("span", self._why(row), role="tooltip", id=name)
        return tag("span", content, tip, kind=f"why {kind}", tabindex=0, aria_describedby=name)

    def _word(self, word: pb.WordScore) -> Content:
        shade = bisect_right(_SHADES, self._share(word.scores[0])) if word.scores else 0
        if word.hard:
            return self._explained(word.word, word, f"shade{max(1, shade)} hard")
        return self._explained(word.word, word, f"shade{shade}") if shade else word.word

    def _badge(self, sentence: pb.SentenceScore) -> Markup:
        scores = self._own(sentence)
        letters = [score.letter for score in scores if score.letter]
        shown = letters[0] if letters else _number(scores[0].value)
        return self._explained(shown, sentence, "badge")

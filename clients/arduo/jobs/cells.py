"""The service's rows of scores as columns of cells.

A large output has millions of cells, so they are taken a column at a time.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from arduo.jobs.results import Column, Columns
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_SENTENCE

DOMAINS = {
    number: name.removeprefix("DOMAIN_").lower() for name, number in pb.Domain.items() if number
}

Scored = pb.WordScore | pb.SentenceScore | pb.DocumentScore


def values_of(messages: Sequence[Any], field: str) -> Column:
    return list(map(attrgetter(field), messages))


def optional_values_of(messages: Sequence[Any], field: str) -> Column:
    """None where the field is absent."""
    pairs = zip(map(attrgetter(field), messages), messages, strict=True)
    return [value if value or message.HasField(field) else None for value, message in pairs]


def nonempty_values_of(messages: Sequence[Any], field: str) -> Column:
    """None in place of an empty string, or of 0."""
    return [value or None for value in map(attrgetter(field), messages)]


class Cells:
    """What a row of any level says, as columns: its scores, then what qualifies them."""

    def __init__(self, labels: Sequence[pb.Label], request: pb.ScoreRequest) -> None:
        self._labels = list(labels)
        is_document = LEVEL_DOCUMENT in request.levels
        self._is_word = not is_document and LEVEL_SENTENCE not in request.levels
        self._has_reasons = bool(request.explanation)
        self._has_numbers = request.explanation == pb.EXPLANATION_NUMBERS and not is_document
        self.scores: Columns = {label.name: float for label in labels}
        rest = self._qualifiers([], [[] for _ in labels])
        self.rest = self.beside({name: kind for name, kind, _ in rest})

    def beside(self, columns: Columns) -> Columns:
        """A user's label keeps its name, if a later release has given that name to a column."""
        return {f"{name}_" if name in self.scores else name: kind for name, kind in columns.items()}

    def of(self, row: Scored) -> tuple[list[Any], list[Any]]:
        """One row's cells under `scores`, and under `rest`."""
        scores, rest = self.columns_of([row])
        return [column[0] for column in scores], [column[0] for column in rest]

    def columns_of(self, rows: Sequence[Scored]) -> tuple[list[Column], list[Column]]:
        """The columns of `scores`, and of `rest`. A failed row has None in each."""
        failed = [row.HasField("error") for row in rows]
        sound = [row for row, has_failed in zip(rows, failed, strict=True) if not has_failed]
        by_row = [row.scores[:] for row in sound]
        by_label = [[scores[n] for scores in by_row] for n in range(len(self._labels))]
        values = [values_of(scores, "value") for scores in by_label]
        rest = [column for _, _, column in self._qualifiers(sound, by_label)]
        if len(sound) == len(rows):
            return values, rest
        return [_spread(own, failed) for own in values], [_spread(own, failed) for own in rest]

    def _qualifiers(
        self, rows: Sequence[Scored], by_label: Sequence[Sequence[pb.Score]]
    ) -> list[tuple[str, type, Column]]:
        """Each column's name, type and cells."""
        labelled = list(zip(self._labels, by_label, strict=True))
        found: list[tuple[str, type, Column]] = [
            ("domain", str, list(map(DOMAINS.get, values_of(rows, "domain"))))
        ]
        for label, scores in labelled:
            if label.has_interval:
                found.append((f"{label.name}_low", float, optional_values_of(scores, "low")))
                found.append((f"{label.name}_high", float, optional_values_of(scores, "high")))
        for label, scores in labelled:
            if label.letters:
                found.append((f"{label.name}_letter", str, nonempty_values_of(scores, "letter")))
        if self._is_word:
            found += [
                ("lemma", str, nonempty_values_of(rows, "lemma")),
                ("upos", str, nonempty_values_of(rows, "upos")),
                ("word_cefr", float, optional_values_of(rows, "word_cefr")),
                ("word_cefr_letter", str, nonempty_values_of(rows, "word_cefr_letter")),
            ]
        if self._has_reasons:
            found.append(("reasons", str, nonempty_values_of(rows, "reasons")))
        for label, scores in labelled:
            if self._has_numbers:
                by_row = [score.contributions[:] for score in scores]
                for place, cause in enumerate(label.causes):
                    found.append((f"{label.name}_from_{cause}", float, [c[place] for c in by_row]))
        return found


def _spread(cells: Column, failed: Sequence[bool]) -> Column:
    """The cells of the sound rows, with None for each failed row between them."""
    remaining = iter(cells)
    return [None if has_failed else next(remaining) for has_failed in failed]

"""The words of some stretches, as flat arrays.

A *region* is what counts as one word: a target, or a written word that lies in no target. The
parser may cut it in several syntactic words, or may have passed over it.
"""

from collections.abc import Sequence

import numpy as np

from arduo_api.arrays import Groups, Indices, Mask, boundaries, integers, lazy
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.regression.features.dependencies import Dependencies
from arduo_services.regression.inputs.batch import Batch, Target
from arduo_services.regression.words.stretches import Stretch


class Regions:
    """Each array has an entry for each region, in the order of reading, unless it says otherwise."""

    def __init__(self, stretches: Sequence[Stretch], language: str) -> None:
        self.stretches = stretches
        self.units = [unit for stretch in stretches for unit in stretch.sentences]
        texts, contexts = [(u.sentence,) for u in self.units], [u.context for u in self.units]
        self.batch = Batch(texts, language, contexts=contexts)

        # The stretches lie end to end on one line, so that one search finds a place in any of them.
        bases = boundaries(integers(len(stretch.text) + 1 for stretch in stretches))
        shifts = bases[:-1] - integers(stretch.start for stretch in stretches)
        sentence_shifts = shifts.repeat([len(stretch.sentences) for stretch in stretches])
        tokens = self.batch.tokens
        token_spans = np.column_stack([tokens.starts, tokens.ends])
        token_spans += sentence_shifts[tokens.by_sentence.owners, None]
        asked = {
            (row.span[0] + shift, row.span[1] + shift): row.error
            for stretch, shift in zip(stretches, shifts.tolist(), strict=True)
            for row in stretch.asked or ()
            if row.span
        }
        targets = np.array(sorted(asked), np.int64).reshape(-1, 2)
        first, stop = _overlapped(token_spans[self.batch.word_tokens], targets)
        free_tokens = self.batch.word_tokens[first >= stop]
        spans = np.vstack([targets, token_spans[free_tokens]])
        first_tokens, stop_tokens = _overlapped(targets, token_spans)
        order = np.argsort(spans[:, 0], kind="stable")
        first_tokens = np.append(first_tokens, free_tokens)[order]
        stop_tokens = np.append(stop_tokens, free_tokens + 1)[order]
        spans = spans[order]

        self.count = len(spans)
        self.by_stretch = Groups(bases.searchsorted(spans[:, 0], "right") - 1, len(stretches))
        self.spans: Indices = spans - shifts[self.by_stretch.owners, None]
        """[regions, 2]: in each one's input."""
        self.errors: dict[int, ItemError] = {
            int(spans[:, 0].searchsorted(start)): error
            for (start, _), error in asked.items()
            if error
        }
        is_parsed = first_tokens < stop_tokens
        is_parsed[list(self.errors)] = False
        self.parsed: Indices = np.flatnonzero(is_parsed)
        """The regions that have tokens."""
        self._first_tokens, self._last_tokens = first_tokens[is_parsed], stop_tokens[is_parsed] - 1
        self.sentences: Indices = tokens.by_sentence.owners[self._first_tokens]
        """For each parsed region: the sentence that it starts in, among those of the batch."""

    @lazy
    def written(self) -> list[str]:
        found = []
        for stretch, spans in zip(
            self.stretches, self.by_stretch.split(self.spans.tolist()), strict=True
        ):
            text, base = stretch.text, stretch.start
            found += [text[start - base : end - base] for start, end in spans]
        return found

    @lazy
    def dependencies(self) -> Dependencies:
        """Of the parsed regions."""
        return Dependencies(self.batch, self._first_tokens, self._last_tokens)

    @lazy
    def has_word(self) -> Mask:
        """For each parsed region, whether it has a token with a letter or a digit."""
        running = boundaries(self.batch.tokens.is_word.astype(np.int64))
        found: Mask = running[self._last_tokens + 1] > running[self._first_tokens]
        return found

    @lazy
    def as_word_rows(self) -> Batch:
        """A batch with a word row for each parsed region that has a word, as training makes it."""
        batch = self.batch
        if all(stretch.asked is None for stretch in self.stretches):
            return batch
        last_sentences = batch.tokens.by_sentence.owners[self._last_tokens]
        places = np.column_stack([self.sentences, last_sentences, self.spans[self.parsed]])
        targets = []
        for first, last, start, end in places[self.has_word].tolist():
            text = batch.texts[first] if first == last else batch.trees.sentences[first : last + 1]
            targets.append(Target(text, start, end))
        return Batch.of_targets(targets, batch.language)


def _overlapped(spans: Indices, others: Indices) -> tuple[Indices, Indices]:
    """For each span: the first of `others`, which are in order, that it overlaps, and the stop."""
    return others[:, 1].searchsorted(spans[:, 0], "right"), others[:, 0].searchsorted(spans[:, 1])

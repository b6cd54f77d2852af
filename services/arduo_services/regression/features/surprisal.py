"""How predictable words and texts are to a language model that reads their passages."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from arduo_api.arrays import Indices, Numbers, boundaries, distinct, integers, lazy
from arduo_api.call import Call
from arduo_api.limits import batched
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.lexicon.spelling import UNSPACED
from arduo_services.regression.features.upstream import LanguageModelRef, Rows, Upstream
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.passages import Context, Passage

_VISIBLE_CHARACTER = regex.compile(r"(?![\s\p{Cc}\p{Cf}])\X")
_SPACED_WORD = regex.compile(rf"[^\s{UNSPACED}]+|[{UNSPACED}]")
_REQUEST_CHARACTERS = 200_000


class _Measured:
    """A passage under one language model.

    Surprisal adds up over a text, so that of each character gives that of any span. The passage
    can thus be read before the parser has found its words.
    """

    def __init__(self, text: str, characters: Indices, found: Rows) -> None:
        self._text, self._starts = text, characters[:, 0]
        self._running = np.append(0, found.values[:, 0].cumsum(dtype=np.float64))
        self._entropy = np.append(found.values[:, 1], np.nan)
        self.error = next(iter(found.errors.values()), None)

    def of(self, spans: Indices) -> Numbers:
        """[spans, 2]: the surprisal and the entropy. NaN for a span with nothing to see."""
        first, stop = self._starts.searchsorted(spans.T)
        values = np.column_stack([self._running[stop] - self._running[first], self._entropy[first]])
        values[first == stop] = np.nan
        return values

    def earlier_words(self, spans: Indices, back: int) -> Indices:
        """The span of the word so many before each. It is empty if the passage has none."""
        places = self._words[:, 1].searchsorted(spans[:, 0], "right") - back
        return np.where(places[:, None] >= 0, self._words[places.clip(0)], 0)

    @lazy
    def _words(self) -> Indices:
        return _spans_of(_SPACED_WORD, self._text)


class PassageReader(NamedTuple):
    upstream: Upstream
    model: LanguageModelRef
    language: str
    call: Call

    def surprisal(self, contexts: Sequence[Context], spans: Indices, back: int = 0) -> Rows:
        """[spans, 2]: the surprisal and the entropy of each span, or of the word so far `back`.

        Each span has its own context, and offsets in its own document.
        """
        passages, codes = distinct([context.passage for context in contexts])
        self._read(passages)
        shifted = spans + integers(context.shift for context in contexts)[:, None]
        values = np.full((len(spans), 2), np.nan)
        errors: dict[int, ItemError] = {}
        order = np.argsort(codes, kind="stable")
        edges = boundaries(np.bincount(codes)).tolist()
        for number, passage in enumerate(passages):
            rows = order[edges[number] : edges[number + 1]]
            measured: _Measured = passage.measured[self.model]
            if measured.error:
                errors |= dict.fromkeys(rows.tolist(), measured.error)
            elif back:
                values[rows] = measured.of(measured.earlier_words(shifted[rows], back))
            else:
                values[rows] = measured.of(shifted[rows])
        return Rows(values, errors)

    def _read(self, passages: Sequence[Passage]) -> None:
        with ExitStack() as locks:
            for passage in sorted(passages, key=id):  # two steps may be in flight
                locks.enter_context(passage.lock)
            unread = [passage for passage in passages if self.model not in passage.measured]
            for group in batched(unread, _REQUEST_CHARACTERS, lambda one: 20 + len(one.text)):
                texts = [passage.text for passage in group]
                characters = [_spans_of(_VISIBLE_CHARACTER, text) for text in texts]
                found = self.upstream.surprisal(
                    texts, characters, self.model, self.language, self.call
                )
                for passage, own, rows in zip(group, characters, found, strict=True):
                    passage.measured[self.model] = _Measured(passage.text, own, rows)


def _spans_of(pattern: "regex.Pattern[str]", text: str) -> Indices:
    return integers(at for found in pattern.finditer(text) for at in found.span()).reshape(-1, 2)


class Surprisals:
    """Those of one batch. Each part has the surprisal and the entropy as its two columns."""

    def __init__(self, batch: Batch, reader: PassageReader) -> None:
        self.batch, self._reader = batch, reader

    @lazy
    def of_rows(self) -> Rows:
        return self.before_rows(0)

    def before_rows(self, back: int) -> Rows:
        batch = self.batch
        if batch.targets is None:
            return self._of_tokens(batch.word_tokens, back)
        spans = np.array([(target.start, target.end) for target in batch.targets]).reshape(-1, 2)
        return self._measured(batch.rows.tokens[batch.rows.firsts], spans, back)

    @lazy
    def of_tokens(self) -> Rows:
        return self._of_tokens(np.arange(len(self.batch.tokens.is_word)))

    @lazy
    def of_words(self) -> Numbers:
        found: Numbers = self.of_tokens.values[self.batch.word_tokens]
        return found

    def errors(self, level: str) -> dict[int, ItemError]:
        """By word row, or by text."""
        if level == "word":
            return self.of_rows.errors
        texts = self.batch.tokens_by_text.owners
        return {int(texts[token]): error for token, error in self.of_tokens.errors.items()}

    def _of_tokens(self, places: Indices, back: int = 0) -> Rows:
        tokens = self.batch.tokens
        return self._measured(places, np.column_stack([tokens.starts, tokens.ends])[places], back)

    def _measured(self, first_tokens: Indices, spans: Indices, back: int) -> Rows:
        sentences = self.batch.tokens.by_sentence.owners[first_tokens].tolist()
        contexts = [self.batch.sentence_contexts[sentence] for sentence in sentences]
        return self._reader.surprisal(contexts, spans, back)


@dataclass(frozen=True)
class SurprisalFeature:
    """As `Feature`, for one that needs a language model."""

    name: str
    meaning: str
    compute: Callable[[Surprisals], Numbers]
    needs: tuple[str, ...] = ()


OF_WORDS = [
    SurprisalFeature(
        "surprisal",
        "The surprisal of all its characters, in bits",
        lambda found: found.of_rows.values[:, 0],
    ),
    SurprisalFeature(
        "entropy",
        "The entropy of the prediction of its first subword, in bits",
        lambda found: found.of_rows.values[:, 1],
    ),
    SurprisalFeature(
        "surprisal_before",
        "The surprisal of the word before it in its passage, from space to space; in a script "
        "with no spaces, of the character",
        lambda found: found.before_rows(1).values[:, 0],
    ),
    SurprisalFeature(
        "surprisal_two_before",
        "That of the word before that one",
        lambda found: found.before_rows(2).values[:, 0],
    ),
]
OF_TEXTS = [
    SurprisalFeature(
        "total_surprisal",
        "The surprisal of the whole text, punctuation included, in bits",
        lambda found: found.batch.tokens_by_text.sum(np.nan_to_num(found.of_tokens.values[:, 0])),
    ),
    SurprisalFeature(
        "mean_surprisal",
        "The mean surprisal of its words",
        lambda found: found.batch.words_by_text.mean(found.of_words[:, 0]),
    ),
    SurprisalFeature(
        "max_surprisal",
        "That of its most surprising word",
        lambda found: found.batch.words_by_text.max(found.of_words[:, 0]),
    ),
    SurprisalFeature(
        "mean_entropy",
        "The mean entropy of its words",
        lambda found: found.batch.words_by_text.mean(found.of_words[:, 1]),
    ),
]

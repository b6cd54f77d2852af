"""Finds a caller's targets in a parsed text."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import MAX_TARGET_CHARACTERS
from arduo_api.offsets import Offsets
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.lexicon.spelling import is_word, plain
from arduo_services.regression.inputs.batch import Target, Text
from arduo_services.regression.inputs.passages import Context

_ALIKE = {"'": "['‘’ʼ´]", '"': '["“”„]', "-": "[-‐‑]", " ": r"\s+"}
_WORD_CHARACTER = regex.compile(r"[\p{L}\p{M}\p{N}]")
_CLITIC_AFTER = regex.compile(r"['’]\p{L}")
_CLITIC_BEFORE = regex.compile(r"(?<=\p{L}['’])")


class Located(NamedTuple):
    start: int
    end: int
    match: pb.Match.ValueType
    matches: int
    sentence_index: int
    target: Target


class TargetFinder:
    def __init__(
        self, text: str, offsets: Offsets, sentences: Sequence[Sentence], context: Context
    ) -> None:
        self._context = context
        self._text, self._offsets, self._sentences = text, offsets, sentences
        self._starts = [sentence.start for sentence in sentences]
        self._ends = [sentence.end for sentence in sentences]
        self._texts: dict[tuple[int, int], Text] = {}
        """By their first sentence and the one after their last, so that targets share them."""

    def places(self, target: pb.Target) -> tuple[pb.Match.ValueType, list[tuple[int, int]]]:
        """How it matches, and where. The first place counts. Raises the target's own error."""
        if not target.HasField("span"):
            return self._search(target.text.strip())
        start, end = self._offsets.inward(target.span)
        _check_length(end - start)
        return pb.MATCH_OFFSETS, [(start, end)]

    def error_at(self, start: int, end: int) -> ItemError | None:
        """That of a sentence there which has no tree."""
        first, stop = bisect_right(self._ends, start), bisect_left(self._starts, end)
        return next((s.error for s in self._sentences[first:stop] if s.HasField("error")), None)

    def find(self, target: pb.Target) -> Located:
        """Raises the target's own error, which it has too if it is no word."""
        match, places = self.places(target)
        start, end = places[0]
        first, stop = bisect_right(self._ends, start), bisect_left(self._starts, end)
        if error := self.error_at(start, end):
            raise ArduoError.of(error)
        text = self._texts.setdefault((first, stop), self._sentences[first:stop])
        on_a_word = any(
            bisect_right(sentence.ends, start) < bisect_left(sentence.starts, end)
            for sentence in text
        )
        if not (on_a_word and is_word(self._text[start:end])):
            found = quoted(self._text[start:end])
            raise ArduoError(Reason.NO_WORDS, f"the target {found} has no letter or digit")
        return Located(
            start, end, match, len(places), first, Target(text, start, end, self._context)
        )

    def _search(self, wanted: str) -> tuple[pb.Match.ValueType, list[tuple[int, int]]]:
        if not wanted:
            raise ArduoError(Reason.TARGET_NOT_FOUND, "the target is empty")
        _check_length(len(wanted))
        for match, places in self._candidates(wanted):
            if places:
                return match, places
        raise ArduoError(Reason.TARGET_NOT_FOUND, f"the target {quoted(wanted)} is not in the text")

    def _candidates(
        self, wanted: str
    ) -> Iterator[tuple[pb.Match.ValueType, list[tuple[int, int]]]]:
        exact = self._occurrences(wanted, ignore_case=False)
        yield pb.MATCH_EXACT, list(filter(self._is_whole, exact))
        caseless = self._occurrences(wanted, ignore_case=True)
        yield pb.MATCH_IGNORE_CASE, list(filter(self._is_whole, caseless))
        yield pb.MATCH_LEMMA, self._by_lemma(plain(wanted).lower().split())
        yield pb.MATCH_SUBSTRING, exact or caseless

    def _occurrences(self, wanted: str, ignore_case: bool) -> list[tuple[int, int]]:
        """In either Unicode form, with any kind of quotes, and across line breaks."""
        text = self._text
        if wanted.isalnum() and wanted.isascii() and not ignore_case:  # spares compiling a pattern
            places, start = [], -1
            while (start := text.find(wanted, start + 1)) >= 0:
                places.append((start, start + len(wanted)))
            return places
        spellings = dict.fromkeys(
            [wanted, plain(wanted), unicodedata.normalize("NFD", plain(wanted))]
        )
        pattern = "|".join(
            "".join(_ALIKE.get(char) or regex.escape(char) for char in " ".join(spelling.split()))
            for spelling in spellings
        )
        found = regex.finditer(pattern, text, regex.IGNORECASE * ignore_case, overlapped=True)
        return [place.span() for place in found]

    def _is_whole(self, place: tuple[int, int]) -> bool:
        """`heron` is a whole word in "heron's", but `can` is none in "can't"."""
        text, (start, end) = self._text, place
        if _WORD_CHARACTER.match(text, end) or (start and _WORD_CHARACTER.match(text, start - 1)):
            return False
        if _CLITIC_AFTER.match(text, end):
            return end in self._sentences[bisect_left(self._starts, end) - 1].ends
        if _CLITIC_BEFORE.match(text, start):
            return start in self._sentences[bisect_right(self._starts, start) - 1].starts
        return True

    def _by_lemma(self, wanted: list[str]) -> list[tuple[int, int]]:
        places = []
        for sentence, first in self._lemmas.get(wanted[0], ()):
            stop = first + len(wanted)
            pairs = zip(
                sentence.lemmas[first:stop], sentence.forms[first:stop], wanted, strict=False
            )
            if sum(word in (lemma.lower(), form.lower()) for lemma, form, word in pairs) == len(
                wanted
            ):
                places.append((sentence.starts[first], sentence.ends[stop - 1]))
        return places

    @cached_property
    def _lemmas(self) -> dict[str, list[tuple[Sentence, int]]]:
        places = defaultdict(list)
        for sentence in self._sentences:
            for index, pair in enumerate(zip(sentence.lemmas, sentence.forms, strict=True)):
                for word in set(map(str.lower, pair)):
                    places[word].append((sentence, index))
        return places


def _check_length(length: int) -> None:
    if length > MAX_TARGET_CHARACTERS:
        raise ArduoError(
            Reason.TOO_LARGE,
            f"the target has {length:,} characters; the limit is {MAX_TARGET_CHARACTERS:,}",
        )

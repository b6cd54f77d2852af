"""Gathers what predictors read of one batch: named features and an encoder's vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import lazy
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import embedding_pb2 as embedding
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.lexicon.editions import FIRST
from arduo_services.regression.features.registry import FEATURES, declaration, is_family
from arduo_services.regression.features.surprisal import PassageReader, SurprisalFeature, Surprisals
from arduo_services.regression.features.upstream import (
    EncoderRef,
    LanguageModelRef,
    Profile,
    Rows,
    Upstream,
)
from arduo_services.regression.inputs.batch import Batch

Matrix = NDArray[np.float32]
LAST_LAYER = -1
ALL_ROWS = slice(0, None)
BY_FIRST_LEXICON = "@0.2.0"
"""After a feature's name, it asks for the value that the first edition of the lexicon gives."""


class Vector(NamedTuple):
    of: str
    """The mean over a "target", over its whole "sentence", or over just the "words" of that which
    are no name or number; or the sentence's "cls"."""
    encoder: EncoderRef
    layer: int = LAST_LAYER


@dataclass
class FeatureSource:
    """Each part is computed once, when it is first needed. `level` says which rows are wanted:
    the batch's word rows for "word", and else its texts.
    """

    upstream: Upstream
    batch: Batch
    call: Call
    language_model: LanguageModelRef | None = None
    """For features of surprisal, unless their reader names its own."""
    _vectors: dict[Vector, Rows] = field(default_factory=dict)

    @property
    def language(self) -> str:
        return self.batch.language

    def count(self, level: str) -> int:
        return len(self.batch.rows.firsts if level == "word" else self.batch.texts)

    def part(self, rows: Sequence[int]) -> "FeatureSource":
        """Of some of the targets, or if there are none, of the texts."""
        return FeatureSource(self.upstream, self.batch.part(rows), self.call, self.language_model)

    def features(
        self, level: str, names: Sequence[str], language_model: LanguageModelRef | None = None
    ) -> Rows:
        """A word row has the features of its text too."""
        is_old = np.array([name.endswith(BY_FIRST_LEXICON) for name in names], bool)
        if not is_old.any():
            return self._features(level, names, language_model)
        old_names = [name.removesuffix(BY_FIRST_LEXICON) for name in compress(names, is_old)]
        old_source = FeatureSource(self.upstream, self.batch.with_lexicon(FIRST), self.call)
        old = old_source._features(level, old_names, language_model)
        new = self._features(level, list(compress(names, ~is_old)), language_model)
        values = np.empty((self.count(level), len(names)), np.float32)
        values[:, is_old], values[:, ~is_old] = old.values, new.values
        return Rows(values, old.errors | new.errors)

    def _features(
        self, level: str, names: Sequence[str], language_model: LanguageModelRef | None
    ) -> Rows:
        values = np.zeros((self.count(level), len(names)), np.float32)
        of_profile = {}
        surprisals = None
        for column, name in enumerate(names):
            if name not in FEATURES:
                of_profile[name] = column
                continue
            block, feature = FEATURES[name]
            if block.of_words and level != "word":
                raise _unknown_feature(name)
            if isinstance(feature, SurprisalFeature):
                surprisals = surprisals or self._surprisals(language_model or self.language_model)
                own = feature.compute(surprisals)
            else:
                own = self.batch.once(feature.compute)
            values[:, column] = (
                own if block.of_words else self._at_level(level, Rows(own, {})).values
            )
        errors = self._add_profile(level, of_profile, values) if of_profile else {}
        if surprisals:
            errors |= surprisals.errors(level)
        return Rows(values, errors)

    def _surprisals(self, model: LanguageModelRef | None) -> Surprisals:
        if model is None:
            cause = "surprisal needs a language model; name one, as in --lm openai-community/gpt2"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        return Surprisals(self.batch, PassageReader(self.upstream, model, self.language, self.call))

    @lazy
    def profile(self) -> Profile:
        """Of the texts."""
        first_lexicon = self.batch.lexicon is FIRST
        return self.upstream.profiles(self.batch.texts, self.language, first_lexicon, self.call)

    def vectors(self, level: str, vector: Vector, rows: slice = ALL_ROWS) -> Rows:
        if vector not in self._vectors:
            self._embed(vector)
        found = self._vectors[vector]
        if level == "word" and vector.of != "target":
            return found.at(self.batch.rows.texts[rows])
        return found.within(rows)

    def _at_level(self, level: str, of_texts: Rows) -> Rows:
        return of_texts.at(self.batch.rows.texts) if level == "word" else of_texts

    def _add_profile(
        self, level: str, columns: dict[str, int], values: Matrix
    ) -> dict[int, ItemError]:
        """Fills these columns of `values`. A label that no tree has keeps its share of 0."""
        places = {name: place for place, name in enumerate(self.profile.names) if name in columns}
        for name in columns.keys() - places.keys():
            declared = declaration(name, self.upstream.profile_features(self.call))
            if not (declared and is_family(declared)):
                raise _unknown_feature(name)
        of_texts = self.profile.rows
        found = self._at_level(
            level, Rows(of_texts.values[:, list(places.values())], of_texts.errors)
        )
        values[:, [columns[name] for name in places]] = found.values
        return found.errors

    def _embed(self, vector: Vector) -> None:
        """A target's vector and its sentence's come from one pass."""
        request = embedding.EmbedRequest(layers=[vector.layer], pooling=embedding.POOLING_SPAN)
        if vector.of == "cls":
            request.pooling = embedding.POOLING_CLS
        texts = _plain_words(self.batch) if vector.of == "words" else self.batch.plain_texts
        for text in texts:
            request.items.add(text=text).spans.add(end=len(text))
        if vector.of == "target" or (vector.of == "sentence" and self.batch.targets is not None):
            self._embed_with_word_rows(request, vector)
        else:
            self._vectors[vector] = self.upstream.vectors(request, vector.encoder, self.call)

    def _embed_with_word_rows(self, request: embedding.EmbedRequest, vector: Vector) -> None:
        """The reply has each text's row, and then those of its word rows."""
        texts = self.batch.rows.texts
        for text, (start, end) in zip(texts.tolist(), self.batch.plain_spans.tolist(), strict=True):
            request.items[text].spans.add(start=start, end=end)
        found = self.upstream.vectors(request, vector.encoder, self.call)
        owners = np.concatenate([np.arange(len(request.items)), texts])
        places = np.argsort(np.argsort(owners, kind="stable"))
        self._vectors[vector._replace(of="sentence")] = found.at(places[: len(request.items)])
        self._vectors[vector._replace(of="target")] = found.at(places[len(request.items) :])


def _plain_words(batch: Batch) -> list[str]:
    """Each text's words that are no name or number. A text that has none reads as "it"."""
    kept = ~batch.words.is_name & ~batch.words.upos.isin("NUM")
    forms = batch.words.forms.at(kept).tolist()
    return [" ".join(own) or "it" for own in batch.words_by_text.at(kept).split(forms)]


def _unknown_feature(name: str) -> ArduoError:
    return ArduoError(Reason.BAD_MODEL, f"a predictor needs the unknown feature {name!r}")

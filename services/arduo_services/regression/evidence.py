"""Gathers what predictors take as input, from the other two services, through their contracts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import EmbeddingService, ParserService, ProfileService
from arduo_api.tensors import PRECISIONS, from_tensor
from arduo_api.trees import pieces_of
from arduo_api.v1 import embedding_pb2, profile_pb2
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.regression.reading import Mention, Reading, plain_tree
from arduo_services.regression.word_features import WORD_FEATURES, word_features

Matrix = NDArray[np.float32]


class Upstream(NamedTuple):
    parser: ParserService
    profile: ProfileService
    embedding: EmbeddingService


class EncoderRef(NamedTuple):
    name: str
    fingerprint: str
    precision: str


class Rows(NamedTuple):
    """A matrix, and the errors of the rows that it has no values for."""

    values: Matrix
    errors: dict[int, ItemError]

    def cut(self, rows: slice) -> "Rows":
        if self.errors:
            return self.at(range(rows.start, rows.stop))
        return Rows(self.values[rows], self.errors)

    def at(self, rows: Sequence[int]) -> "Rows":
        failed = self.errors and {n: self.errors[r] for n, r in enumerate(rows) if r in self.errors}
        return Rows(self.values[list(rows)], dict(failed))


@dataclass
class Evidence:
    """For some sentences and mentions. Each part is fetched once, when a predictor first asks."""

    upstream: Upstream
    language: str
    sentences: Sequence[Reading]
    mentions: Sequence[Mention]
    call: Call
    _vectors: dict[tuple[EncoderRef, bool], Rows] = field(default_factory=dict)

    def features(self, level: str, names: Sequence[str]) -> Rows:
        """An absent member of a distribution is 0."""
        parts = [self._word_features] if level == "word" else self._profiles
        matrices, errors = [], {}
        first = 0
        for columns, (values, failed) in parts:
            places = {name: place for place, name in enumerate(columns)}
            if lost := [name for name in names if name not in places and "_dist_" not in name]:
                raise ArduoError(
                    Reason.BAD_MODEL, f"a predictor needs the unknown feature {lost[0]!r}"
                )
            padded = np.hstack([values, np.zeros((len(values), 1), np.float32)])
            matrices.append(padded[:, [places.get(name, -1) for name in names]])
            errors.update({first + row: error for row, error in failed.items()})
            first += len(values)
        return Rows(np.concatenate(matrices), errors)

    def feature_names(self, level: str) -> list[str]:
        parts = [self._word_features] if level == "word" else self._profiles
        return list(dict.fromkeys(name for columns, _ in parts for name in columns))

    def vectors(self, level: str, of: str, encoder: EncoderRef) -> Rows:
        """For each row of a level, the vector `of` the "target", the "sentence" or its "cls"."""
        key = encoder, of == "cls"
        if key not in self._vectors:
            self._vectors[key] = self._embedded(*key)
        _, of_readings, of_mentions = self._layout
        if of == "cls":
            of_readings = {reading: row for row, reading in enumerate(of_readings)}
        if level == "sentence":
            rows = [of_readings[reading] for reading in self.sentences]
        else:
            rows = (
                of_mentions if of == "target" else [of_readings[m.reading] for m in self.mentions]
            )
        return self._vectors[key].at(rows)

    @cached_property
    def _word_features(self) -> tuple[Sequence[str], Rows]:
        return WORD_FEATURES, Rows(word_features(self.mentions), {})

    @cached_property
    def _profiles(self) -> list[tuple[Sequence[str], Rows]]:
        options = profile_pb2.ProfileOptions(language=self.language)
        trees = (plain_tree(reading.sentences[0]) for reading in self.sentences)
        request = profile_pb2.ProfileRequest(options=options, pieces=pieces_of(trees))
        return [
            (
                reply.columns[:],
                Rows(from_tensor(reply.values).astype(np.float32), dict(reply.errors)),
            )
            for reply in self.upstream.profile.profile([request], self.call)
        ]

    @cached_property
    def _layout(self) -> tuple[list[embedding_pb2.EmbedItem], dict[Reading, int], list[int]]:
        """An item for each reading, the row of each whole reading, and the row of each mention."""
        spans: dict[Reading, dict[tuple[int, int], int]] = {r: {} for r in self.sentences}
        for mention in self.mentions:
            spans.setdefault(mention.reading, {})[mention.span] = 0
        items, wholes, row = [], {}, 0
        for reading, own in spans.items():
            items.append(item := embedding_pb2.EmbedItem(text=reading.text))
            item.spans.add(start=0, end=len(reading.text))
            wholes[reading] = row
            for span in own:
                item.spans.add(start=span[0], end=span[1])
                own[span] = row = row + 1
            row += 1
        return items, wholes, [spans[mention.reading][mention.span] for mention in self.mentions]

    def _embedded(self, encoder: EncoderRef, opening: bool) -> Rows:
        request = embedding_pb2.EmbedRequest(
            items=self._layout[0],
            encoder=encoder.fingerprint,
            pooling=embedding_pb2.POOLING_CLS if opening else embedding_pb2.POOLING_SPAN,
            precision=PRECISIONS[encoder.precision],
        )
        needed = f"a predictor needs the encoder {encoder.name!r} ({encoder.fingerprint})"
        matrices, errors = [], {}
        first = 0
        try:
            for reply in self.upstream.embedding.embed(request, self.call):
                if reply.encoder.fingerprint != encoder.fingerprint:
                    given = f"{reply.encoder.name!r} ({reply.encoder.fingerprint})"
                    raise ArduoError(Reason.ENCODER_MISMATCH, f"{needed}, but was given {given}")
                matrices.append(from_tensor(reply.vectors)[:, -1])
                errors.update({first + row: error for row, error in reply.errors.items()})
                first += len(matrices[-1])
        except ArduoError as error:
            if error.reason is not Reason.MODEL_NOT_FOUND:
                raise
            message = f"{needed}, which the embedding service lacks"
            raise ArduoError(Reason.ENCODER_MISMATCH, message) from None
        return Rows(np.concatenate(matrices), errors)

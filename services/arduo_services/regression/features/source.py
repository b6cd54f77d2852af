"""Gathers what predictors take as input, from the other two services, through their contracts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import EmbeddingService, ParserService, ProfileService
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.tensors import PRECISIONS, from_tensor
from arduo_api.trees import pieces_of
from arduo_api.v1 import embedding_pb2, profile_pb2
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, ItemError
from arduo_api.v1.tree_pb2 import DocumentPiece
from arduo_services.regression.features.familiarity import WORD_FEATURES, word_features
from arduo_services.regression.features.lexical import LEXICAL_FEATURES, lexical_features
from arduo_services.regression.features.surface import SURFACE_FEATURES, surface_features
from arduo_services.regression.inputs.reading import Mention, Reading, plain_tree

Matrix = NDArray[np.float32]
Value = TypeVar("Value")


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

    values: NDArray[Any]
    errors: dict[int, ItemError]

    def at(self, rows: Sequence[int]) -> "Rows":
        failed = self.errors and {n: self.errors[r] for n, r in enumerate(rows) if r in self.errors}
        return Rows(self.values[list(rows)], dict(failed))


class Columns(NamedTuple):
    names: Sequence[str]
    rows: Rows


class _Once(Generic[Value]):
    """`cached_property`, which in Python 3.11 would make all requests wait on one lock."""

    def __init__(self, make: Callable[["FeatureSource"], Value]) -> None:
        self._make = make

    def __get__(self, evidence: "FeatureSource", _: type) -> Value:
        value = vars(evidence)[self._make.__name__] = self._make(evidence)
        return value


@dataclass
class FeatureSource:
    """For some sentences or passages, and mentions. Each part is fetched once, when first needed."""

    upstream: Upstream
    language: str
    readings: Sequence[Reading]
    mentions: Sequence[Mention]
    call: Call
    _vectors: dict[tuple[EncoderRef, bool], Rows] = field(default_factory=dict)

    def features(self, level: str, names: Sequence[str]) -> Rows:
        """An absent member of a distribution is 0. A word has the profile of its sentence."""
        values = np.zeros(
            (len(self.mentions if level == "word" else self.readings), len(names)), "f"
        )
        errors: dict[int, ItemError] = {}
        wanted = {name: place for place, name in enumerate(names)}
        for columns, rows in self._sources(level, wanted):
            found = {at: wanted.pop(name) for at, name in enumerate(columns) if name in wanted}
            values[:, list(found.values())] = rows.values[:, list(found)]
            errors |= rows.errors
        if lost := [name for name in wanted if "_dist_" not in name]:
            raise ArduoError(Reason.BAD_MODEL, f"a predictor needs the unknown feature {lost[0]!r}")
        return Rows(values, errors)

    def profile_names(self, level: str) -> Sequence[str]:
        return self._profile(level).names

    def vectors(self, level: str, of: str, encoder: EncoderRef) -> Rows:
        """For each row of a level, the vector `of` the "target", the "sentence" or its "cls"."""
        key = encoder, of == "cls"
        if key not in self._vectors:
            self._vectors[key] = self._embedded(*key)
        _, of_readings, of_mentions = self._layout
        if of == "cls":
            of_readings = {reading: row for row, reading in enumerate(of_readings)}
        if of == "target":
            return self._vectors[key].at(of_mentions)
        readings = [m.reading for m in self.mentions] if level == "word" else self.readings
        return self._vectors[key].at([of_readings[reading] for reading in readings])

    def part(self, rows: Iterable[int]) -> "FeatureSource":
        """Of some of the mentions, or if there are none, of the readings."""
        mentions = [self.mentions[row] for row in rows] if self.mentions else ()
        readings = () if self.mentions else [self.readings[row] for row in rows]
        return FeatureSource(self.upstream, self.language, readings, mentions, self.call)

    def _sources(self, level: str, wanted: dict[str, int]) -> Iterable[Columns]:
        """Those that are needed for what is still `wanted`, which shrinks as they are read."""
        if level == "word" and not wanted.keys().isdisjoint(WORD_FEATURES):
            yield self._word_features
        if level == "word" and not wanted.keys().isdisjoint(LEXICAL_FEATURES):
            yield self._lexical_features
        if level != "word" and not wanted.keys().isdisjoint(SURFACE_FEATURES):
            yield self._surface_features
        if wanted:
            yield self._profile(level)

    def _profile(self, level: str) -> Columns:
        return self._profile_of_mentions if level == "word" else self._profile_of_readings

    @_Once
    def _word_features(self) -> Columns:
        return Columns(list(WORD_FEATURES), Rows(word_features(self.mentions, self.language), {}))

    @_Once
    def _lexical_features(self) -> Columns:
        values = lexical_features(self.mentions, self.language)
        return Columns(list(LEXICAL_FEATURES), Rows(values, {}))

    @_Once
    def _surface_features(self) -> Columns:
        values = surface_features(self.readings, self.language)
        return Columns(list(SURFACE_FEATURES), Rows(values, {}))

    @_Once
    def _profile_of_readings(self) -> Columns:
        return self._profiled(self.readings)

    @_Once
    def _profile_of_mentions(self) -> Columns:
        places: dict[Reading, int] = {}
        rows = [places.setdefault(mention.reading, len(places)) for mention in self.mentions]
        names, profile = self._profiled(list(places))
        return Columns(names, profile.at(rows))

    def _profiled(self, readings: Sequence[Reading]) -> Columns:
        """Each reading is a document, whose profile is its sentence's if it has just one."""
        options = profile_pb2.ProfileOptions(language=self.language, level=LEVEL_DOCUMENT)
        pieces = (piece for r in readings for piece in pieces_of(map(plain_tree, r.sentences)))
        requests = [
            profile_pb2.ProfileRequest(options=options, pieces=group)
            for group in batched(pieces, PIECE_BYTES, DocumentPiece.ByteSize)
        ]
        replies = list(self.upstream.profile.profile(requests, self.call))
        places: dict[str, int] = {}
        columns = [[places.setdefault(name, len(places)) for name in r.columns] for r in replies]
        values, errors, first = np.zeros((len(readings), len(places)), np.float32), {}, 0
        for reply, own in zip(replies, columns, strict=True):
            part = from_tensor(reply.values)
            values[first : first + len(part), own] = part
            errors.update({first + row: error for row, error in reply.errors.items()})
            first += len(part)
        return Columns(list(places), Rows(values, errors))

    @_Once
    def _layout(self) -> tuple[list[embedding_pb2.EmbedItem], dict[Reading, int], list[int]]:
        """An item for each reading, the row of each whole reading, and the row of each mention."""
        spans: dict[Reading, dict[tuple[int, int], int]] = {r: {} for r in self.readings}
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

"""What regression asks of the other two services, through their contracts."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Indices, boundaries, integers
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import EmbeddingService, ParserService, ProfileService
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.tensors import PRECISIONS, from_tensor
from arduo_api.trees import pieces_of
from arduo_api.v1 import embedding_pb2, profile_pb2
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, ItemError
from arduo_api.v1.regression_pb2 import LanguageModelChoice
from arduo_api.v1.tree_pb2 import DocumentPiece, Sentence
from arduo_services.lexicon.spelling import plain


class EncoderRef(NamedTuple):
    name: str
    fingerprint: str
    precision: str


class LanguageModelRef(NamedTuple):
    """All that decides a surprisal."""

    name: str
    fingerprint: str
    no_boundary_correction: bool
    window: int


class Rows(NamedTuple):
    """A matrix, and the errors of the rows that it has no values for."""

    values: NDArray[Any]
    errors: dict[int, ItemError]

    def at(self, rows: Indices) -> "Rows":
        failed = np.flatnonzero(np.isin(rows, list(self.errors))).tolist() if self.errors else []
        return Rows(self.values[rows], {row: self.errors[int(rows[row])] for row in failed})

    def within(self, rows: slice) -> "Rows":
        values = self.values[rows]
        places = range(rows.start, rows.start + len(values))
        errors = {row - rows.start: error for row, error in self.errors.items() if row in places}
        return Rows(values, errors)


class Profile(NamedTuple):
    names: Sequence[str]
    rows: Rows


@dataclass
class Upstream:
    parser: ParserService
    profile: ProfileService
    embedding: EmbeddingService
    _declared: list[profile_pb2.Feature] = field(default_factory=list)

    def profile_features(self, call: Call) -> Sequence[profile_pb2.Feature]:
        """The profile's catalogue, which is asked for once."""
        if not self._declared:
            request = profile_pb2.ProfileServiceInfoRequest()
            self._declared = list(self.profile.info(request, call).features)
        return self._declared

    def profiles(
        self, texts: Iterable[Sequence[Sentence]], language: str, first_lexicon: bool, call: Call
    ) -> Profile:
        """Each text goes as a document, whose profile is its sentence's if it has just one."""
        options = profile_pb2.ProfileOptions(
            language=language, level=LEVEL_DOCUMENT, first_lexicon=first_lexicon
        )
        respelled = ([_plain_tree(tree, language) for tree in text] for text in texts)
        pieces = (piece for text in respelled for piece in pieces_of(text))
        requests = [
            profile_pb2.ProfileRequest(options=options, pieces=group)
            for group in batched(pieces, PIECE_BYTES, DocumentPiece.ByteSize)
        ]
        replies = list(self.profile.profile(requests, call))
        places: dict[str, int] = {}
        columns = [[places.setdefault(name, len(places)) for name in r.columns] for r in replies]
        parts = [from_tensor(reply.values) for reply in replies]
        values = np.zeros((sum(map(len, parts)), len(places)), np.float32)
        errors, first = {}, 0
        for reply, own, part in zip(replies, columns, parts, strict=True):
            values[first : first + len(part), own] = part
            errors.update({first + row: error for row, error in reply.errors.items()})
            first += len(part)
        return Profile(list(places), Rows(values, errors))

    def vectors(self, request: embedding_pb2.EmbedRequest, encoder: EncoderRef, call: Call) -> Rows:
        """The request's rows, from just this encoder."""
        request.encoder, request.precision = encoder.fingerprint, PRECISIONS[encoder.precision]
        needed = f"a predictor needs the encoder {encoder.name!r} ({encoder.fingerprint})"
        matrices, errors, first = [], {}, 0
        with _lack_explained(needed):
            for reply in self.embedding.embed(request, call):
                if reply.encoder.fingerprint != encoder.fingerprint:
                    given = f"{reply.encoder.name!r} ({reply.encoder.fingerprint})"
                    raise ArduoError(Reason.ENCODER_MISMATCH, f"{needed}, but was given {given}")
                matrices.append(from_tensor(reply.vectors)[:, -1])
                errors.update({first + row: error for row, error in reply.errors.items()})
                first += len(matrices[-1])
        return Rows(np.concatenate(matrices), errors)

    def language_model(self, choice: LanguageModelChoice, call: Call) -> LanguageModelRef | None:
        """What the choice stands for now. None if it names no model."""
        if not choice.name:
            return None
        request = embedding_pb2.SurprisalRequest(language_model=choice.name, window=choice.window)
        (reply,) = self.embedding.surprisal(request, call)
        model = reply.language_model
        return LanguageModelRef(
            model.name, model.fingerprint, choice.no_boundary_correction, reply.window
        )

    def surprisal(
        self,
        texts: Sequence[str],
        spans: Sequence[Indices],
        model: LanguageModelRef,
        language: str,
        call: Call,
    ) -> list[Rows]:
        """For each text, [its spans, 2]: their surprisal and entropy, from just this model."""
        request = embedding_pb2.SurprisalRequest(
            language_model=model.fingerprint,
            no_boundary_correction=model.no_boundary_correction,
            window=model.window,
            language=language,
        )
        for text, own in zip(texts, spans, strict=True):
            add_span = request.passages.add(text=text).spans.add
            for start, end in own.tolist():
                add_span(start=start, end=end)
        parts, errors, first = [], {}, 0
        needed = f"a predictor needs the language model {model.name!r} ({model.fingerprint})"
        with _lack_explained(needed):
            for reply in self.embedding.surprisal(request, call):
                parts.append(np.column_stack([reply.surprisal[:], reply.entropy[:]]))
                errors.update({first + row: error for row, error in reply.errors.items()})
                first += len(parts[-1])
        found = Rows(np.concatenate(parts), errors)
        edges = boundaries(integers(map(len, spans))).tolist()
        return [found.at(np.arange(*own)) for own in pairwise(edges)]


@contextmanager
def _lack_explained(needed: str) -> Iterator[None]:
    """The service's own refusal would name only a fingerprint."""
    try:
        yield
    except ArduoError as error:
        if error.reason is not Reason.MODEL_NOT_FOUND:
            raise
        message = f"{needed}, which the embedding service lacks"
        raise ArduoError(Reason.ENCODER_MISMATCH, message) from None


def _plain_tree(sentence: Sentence, language: str) -> Sentence:
    """The tree in one spelling, so that its profile is the same for each way of typing it."""
    if sentence.text.isascii():
        return sentence
    respelled = Sentence()
    respelled.CopyFrom(sentence)
    respelled.forms[:] = [plain(form, language) for form in sentence.forms]
    respelled.lemmas[:] = [plain(lemma, language) for lemma in sentence.lemmas]
    return respelled

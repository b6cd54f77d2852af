"""`EmbeddingService`."""

from collections.abc import Iterator, Sequence

import numpy as np

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import PIECE_BYTES, filled
from arduo_api.tensors import to_tensor
from arduo_api.v1 import embedding_pb2 as pb
from arduo_services.embedding.encoder import Vectors
from arduo_services.embedding.pooling import MAX_CHARACTERS, MAX_SPANS, plan, row_count
from arduo_services.embedding.registry import Registry
from arduo_services.inference.batching import overlapped
from arduo_services.runtime.requests import check_request, service_info

_STEP_CHARACTERS = 30_000
_BYTES_PER_CHARACTER = 512
"""So that a step's vectors take 15 MB at most."""


class EmbeddingHandler:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def info(
        self, request: pb.EmbeddingServiceInfoRequest, call: Call
    ) -> pb.EmbeddingServiceInfoResponse:
        service = service_info(max_text_characters=MAX_CHARACTERS, max_item_spans=MAX_SPANS)
        return pb.EmbeddingServiceInfoResponse(service=service, encoders=self._registry.offered())

    def embed(self, request: pb.EmbedRequest, call: Call) -> Iterator[pb.EmbedResponse]:
        check_request(request, request.items)
        if any(row_count(item, request) > MAX_SPANS for item in request.items):
            raise ArduoError(Reason.TOO_LARGE, f"a text has more than {MAX_SPANS:,} spans")
        ref, encoder = self._registry.load(request.encoder)
        layers = [encoder.depth]
        row_bytes = 4 * len(layers) * encoder.width

        def cost(item: pb.EmbedItem) -> int:
            return max(len(item.text), row_count(item, request) * row_bytes // _BYTES_PER_CHARACTER)

        def step(items: Sequence[pb.EmbedItem]) -> tuple[Vectors, dict[int, ArduoError]]:
            call.check()
            plans = [plan(item, request, encoder, layers) for item in items]
            sums = iter(encoder.sums([window for p in plans for window, _ in p.windows], call))
            rows = sum(len(found.counts) for found in plans)
            vectors = np.zeros((rows, len(layers), encoder.width), np.float32)
            errors, first = {}, 0
            for found in plans:
                found.pooled(sums, vectors[first : first + len(found.counts)])
                errors.update({first + row: error for row, error in found.errors.items()})
                first += len(found.counts)
            return vectors, errors

        size = max(1, PIECE_BYTES // (row_bytes + 128))
        for vectors, errors in overlapped(step, filled(request.items, _STEP_CHARACTERS, cost)):
            for first in range(0, len(vectors), size):
                failed = {
                    row - first: e.item() for row, e in errors.items() if 0 <= row - first < size
                }
                piece = to_tensor(vectors[first : first + size])
                yield pb.EmbedResponse(encoder=ref, vectors=piece, errors=failed)

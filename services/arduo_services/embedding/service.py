"""`EmbeddingService`."""

import math
import threading
from collections.abc import Iterator, Sequence

import numpy as np

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.extras import needs_extra
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.tensors import PRECISION_NAMES, PRECISIONS, to_tensor
from arduo_api.v1 import embedding_pb2 as pb
from arduo_services.embedding.encoder import Vectors
from arduo_services.embedding.pooling import MAX_CHARACTERS, MAX_SPANS, plans_for, pooled, row_count
from arduo_services.embedding.registry import AnyEncoder, Registry
from arduo_services.embedding.surprisal import Row, measure, window_for
from arduo_services.inference.batching import overlapped
from arduo_services.runtime.labels import check_labels
from arduo_services.runtime.requests import check_request, service_info
from arduo_services.runtime.seen import seen_by

_TUNING_DEFAULTS = pb.TuningOptions(epochs=5, learning_rate=3e-5, batch_size=16, dev_share=0.1)
_STEP_CHARACTERS_PER_TOKEN = 60
"""Times the token budget: a step fills a dozen batches."""
_BYTES_PER_CHARACTER = 512
"""Vectors count towards a step too, which bounds its memory."""
_SURPRISAL_ROW_BYTES = 128
"""With room for an error."""
_FAILED_ROW = Row(math.nan, math.nan, 0, False)

_tuning = threading.Lock()  # torch's random state and its cores belong to the whole process


class EmbeddingHandler:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def info(
        self, request: pb.EmbeddingServiceInfoRequest, call: Call
    ) -> pb.EmbeddingServiceInfoResponse:
        service = service_info(
            self._registry.device.name, max_text_characters=MAX_CHARACTERS, max_item_spans=MAX_SPANS
        )
        return pb.EmbeddingServiceInfoResponse(
            service=service,
            encoders=self._registry.encoders.offered(),
            language_models=self._registry.language_models.offered(),
        )

    def embed(self, request: pb.EmbedRequest, call: Call) -> Iterator[pb.EmbedResponse]:
        check_request(request, request.items)
        if any(row_count(item, request) > MAX_SPANS for item in request.items):
            raise ArduoError(Reason.TOO_LARGE, f"a text has more than {MAX_SPANS:,} spans")
        ref, encoder = self._registry.load(request.encoder, PRECISION_NAMES.get(request.precision))
        layers = _layers(request, encoder)
        row_bytes = 4 * len(layers) * encoder.width

        def cost(item: pb.EmbedItem) -> int:
            return max(
                len(item.text), row_count(item, request) * row_bytes // _BYTES_PER_CHARACTER, 1
            )

        def step(items: Sequence[pb.EmbedItem]) -> tuple[Vectors, dict[int, ArduoError]]:
            call.check()
            planned = plans_for(items, request, encoder.vocabulary, encoder.window, layers)
            sums = encoder.sums([window for plan in planned for window, _ in plan.windows], call)
            return pooled(planned, sums, (len(layers), encoder.width))

        def response(
            vectors: Vectors, errors: dict[int, ArduoError], first: int
        ) -> pb.EmbedResponse:
            rows = range(first, first + len(vectors))
            return pb.EmbedResponse(
                encoder=ref,
                vectors=to_tensor(vectors),
                errors={row - first: errors[row].item() for row in errors.keys() & rows},
                layers=layers,
                precision=PRECISIONS[encoder.precision],
                device=encoder.device,
            )

        if not any(row_count(item, request) for item in request.items):
            yield response(*step([]), 0)
        size = max(1, PIECE_BYTES // (row_bytes + 128))
        steps = batched(request.items, _STEP_CHARACTERS_PER_TOKEN * encoder.budget, cost)
        for vectors, errors in overlapped(step, steps):
            for first in range(0, len(vectors), size):
                yield response(vectors[first : first + size], errors, first)

    def surprisal(self, request: pb.SurprisalRequest, call: Call) -> Iterator[pb.SurprisalResponse]:
        check_request(request, request.passages)
        ref, model = self._registry.load_language_model(request.language_model)
        window = window_for(request, model)

        def response(rows: Sequence[Row | ArduoError]) -> pb.SurprisalResponse:
            found = pb.SurprisalResponse(language_model=ref, window=window, device=model.device)
            for number, row in enumerate(rows):
                if isinstance(row, ArduoError):
                    found.errors[number].CopyFrom(row.item())
                    row = _FAILED_ROW
                found.surprisal.append(row.surprisal)
                found.entropy.append(row.entropy)
                found.subwords.append(row.subwords)
                found.splits_subword.append(row.splits_subword)
            return found

        if not any(passage.spans for passage in request.passages):
            yield response([])
        for rows in measure(request, model, window, call):
            for piece in batched(rows, PIECE_BYTES, lambda row: _SURPRISAL_ROW_BYTES):
                call.check()
                yield response(piece)

    def tune_encoder(
        self, request: pb.TuneEncoderRequest, call: Call
    ) -> Iterator[pb.TuneEncoderResponse]:
        request = _completed(request)
        store = self._registry.store
        store.check_free(request.name, "encoder", request.replace)
        with needs_extra("torch", "fine-tuning"):
            import torch

            from arduo_services.embedding.tuning import tune
        device = self._registry.device.name
        if device == "webgpu":  # which torch cannot train on
            device = "cuda" if torch.cuda.is_available() else "cpu"
        if device == "cuda" and not torch.cuda.is_available():
            raise ArduoError(
                Reason.NO_DEVICE,
                "this torch has no CUDA; install one that has, or use --device cpu",
            )
        base = self._registry.tunable(request.options.encoder)

        if not _tuning.acquire(blocking=False):
            raise ArduoError(
                Reason.OVERLOADED, "another encoder is being fine-tuned; try again after it"
            )
        try:
            with store.scratch() as scratch:
                draft, head = yield from tune(request, base, device, scratch, call)
                call.check()
                stored = store.add(draft, request.name, replace=request.replace)
        finally:
            _tuning.release()
        ref, _ = self._registry.load(stored.name, "fp32")  # so that serving it needs no torch
        head.encoder.CopyFrom(ref)
        yield pb.TuneEncoderResponse(result=head)

    def find_seen(self, request: pb.FindSeenRequest, call: Call) -> pb.FindSeenResponse:
        check_request(request, request.examples)
        stored = self._registry.store.get(request.encoder, "encoder")
        found = np.flatnonzero(seen_by(stored, request.examples)).tolist() if stored else ()
        return pb.FindSeenResponse(examples=found)

    def delete_encoder(
        self, request: pb.DeleteEncoderRequest, call: Call
    ) -> pb.DeleteEncoderResponse:
        self._registry.store.remove(request.name, "encoder")
        return pb.DeleteEncoderResponse()


def _layers(request: pb.EmbedRequest, encoder: AnyEncoder) -> list[int]:
    count = encoder.depth + 1
    wanted = range(count) if request.all_layers else request.layers or [-1]
    if len(wanted) > count or any(not -count <= layer < count for layer in wanted):
        raise ArduoError(
            Reason.BAD_REQUEST,
            f"the encoder has layers 0 to {encoder.depth}; name each at most once",
        )
    return [layer % count for layer in wanted]


def _completed(given: pb.TuneEncoderRequest) -> pb.TuneEncoderRequest:
    """The request with its defaults, checked."""
    check_request(given, given.examples)
    request = pb.TuneEncoderRequest(options=_TUNING_DEFAULTS)
    request.MergeFrom(given)
    values = [example.values[:] for example in request.examples]
    labels = len(values[0]) if values else 0
    check_labels(list(map(str, range(labels))), list(map(str, range(len(values)))), values)
    if len({example.HasField("span") for example in request.examples}) > 1:
        raise ArduoError(Reason.BAD_REQUEST, "some examples have a span, and some have none")
    if not (0 < request.options.dev_share < 1 and 0 < request.options.learning_rate < 1):
        raise ArduoError(
            Reason.BAD_REQUEST, "the learning rate and the dev share must lie between 0 and 1"
        )
    return request

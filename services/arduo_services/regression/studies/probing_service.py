"""`ProbingService`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.languages import language_code
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.tensors import from_tensor
from arduo_api.v1 import embedding_pb2 as embedding
from arduo_api.v1 import probing_pb2 as pb
from arduo_api.v1.regression_pb2 import Progress
from arduo_services.regression.features.source import FeatureSource
from arduo_services.regression.features.upstream import Upstream
from arduo_services.regression.fitting.feature_blocks import (
    VECTORS,
    blocks_of,
    check_blocks,
    feature_names,
    profile_features,
    surprisal_block,
)
from arduo_services.regression.fitting.layout import Indices, Matrix, Values
from arduo_services.regression.fitting.measures import fold_numbers, group_numbers
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.dataset import MAX_BINS, Dataset, read_dataset
from arduo_services.regression.inputs.units import checked
from arduo_services.regression.progress import relayed
from arduo_services.regression.studies.correlation import correlations
from arduo_services.regression.studies.probes import Probes
from arduo_services.runtime.labels import MIN_EXAMPLES
from arduo_services.runtime.requests import check_request, service_info

_STEP_SENTENCES = 2048
_MAX_PROBE_FOLDS = 20
_MOST_LACKING = 0.05


class ProbingHandler:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream

    def info(
        self, request: pb.ProbingServiceInfoRequest, call: Call
    ) -> pb.ProbingServiceInfoResponse:
        service = service_info(max_bins=MAX_BINS, max_folds=_MAX_PROBE_FOLDS)
        return pb.ProbingServiceInfoResponse(service=service)

    def correlate(self, request: pb.CorrelateRequest, call: Call) -> Iterator[pb.CorrelateResponse]:
        check_request(request)
        named = [*request.features.blocks, *request.controls.blocks]
        check_blocks(named, self._upstream, call)
        if any(block.kind in VECTORS for block in blocks_of(named, "")):
            raise ArduoError(Reason.BAD_REQUEST, "vectors have no named features to correlate")
        reading = read_dataset(request.data, self._upstream, call)
        data = yield from relayed(reading, pb.CorrelateResponse)
        usual = ("lexical", "familiarity") if data.level == "word" else ("profile", "readability")
        blocks = blocks_of(
            request.features.blocks or ("length", *usual, *surprisal_block(data)), data.level
        )
        names = list(feature_names(data, blocks))
        features = data.whole(data.source.features(data.level, names))
        controls = _controls(data, request.controls.blocks)
        bins = data.bins(request.bins if request.HasField("bins") else None)
        fdr = request.correction == pb.CORRECTION_FDR

        def rows() -> Iterator[pb.Correlation]:
            for label, values in zip(data.labels, data.values.T, strict=True):
                for centre, own in bins:
                    call.check()
                    count = np.isfinite(controls[own]).all(axis=1).sum()
                    if count < (needed := MIN_EXAMPLES + controls.shape[1]):
                        cause = f"the bin has {count} examples, and {needed} are needed"
                        error = ArduoError(Reason.BAD_LABELS, cause).item()
                        yield pb.Correlation(
                            label=label, bin=centre, examples=len(own), error=error
                        )
                        continue
                    for found in correlations(features[own], values[own], fdr, controls[own]):
                        figures = found._asdict()
                        name = names[figures.pop("column")]
                        yield pb.Correlation(label=label, bin=centre, feature=name, **figures)

        yield pb.CorrelateResponse(notes=data.notes)
        for group in batched(rows(), PIECE_BYTES, pb.Correlation.ByteSize):
            yield pb.CorrelateResponse(rows=group)

    def probe(self, request: pb.ProbeRequest, call: Call) -> Iterator[pb.ProbeResponse]:
        _check_probe(request)
        for encoder in request.encoders:  # a bad name or layer should not wait for the others' work
            list(self._upstream.embedding.embed(_embed_request(request, encoder, ()), call))
        yield pb.ProbeResponse(progress=Progress(stage="profiling"))
        batch, notes = _batch(request)
        source, texts = FeatureSource(self._upstream, batch, call), batch.plain_texts
        names = profile_features(source.profile.names, "sentence")
        values = source.features("sentence", names).values.astype(np.float64)
        lengths = values[:, names.index("n_tokens")]
        lacking = np.isnan(values).mean(axis=0)
        fillable = (lacking > 0) & (lacking <= _MOST_LACKING)  # as in a sentence with no word
        means = np.nanmean(values[:, fillable], axis=0)
        values[:, fillable] = np.where(np.isnan(values[:, fillable]), means, values[:, fillable])
        usable = np.ptp(values, axis=0) > 0
        for which, note in (
            (fillable, "the mean stands in where a few sentences have no value"),
            (lacking > _MOST_LACKING, "left out what many sentences have no value for"),
        ):
            if which.any():
                notes.append(f"{note}: {', '.join(np.array(names)[which])}")
        names = [name for name, kept in zip(names, usable, strict=True) if kept]
        values = values[:, usable] - values[:, usable].mean(axis=0)
        yield pb.ProbeResponse(notes=notes)

        groups = group_numbers(texts)
        folds = fold_numbers(groups, request.folds or 5, request.seed)
        control = Probes(folds.max() + 1, 3, len(names))
        control.add(np.column_stack([lengths, np.log(lengths), 1 / lengths]), values, folds)
        by_length = control.solve()[1]
        targets = np.hstack([values, np.random.default_rng(request.seed).permutation(values)])
        for encoder in request.encoders or [""]:
            yield from self._probed(request, encoder, texts, targets, folds, names, by_length, call)

    def _probed(
        self,
        request: pb.ProbeRequest,
        encoder: str,
        texts: Sequence[str],
        targets: Values,
        folds: Indices,
        names: Sequence[str],
        by_length: Values,
        call: Call,
    ) -> Iterator[pb.ProbeResponse]:
        probes: list[Probes] = []
        count = 0
        for first in range(0, len(texts), _STEP_SENTENCES):
            step = slice(first, first + _STEP_SENTENCES)
            stage = f"embedding with {encoder or 'the default encoder'}"
            yield pb.ProbeResponse(progress=Progress(stage=stage, done=first / len(texts)))
            embed = _embed_request(request, encoder, texts[step])
            parts = []
            for reply in self._upstream.embedding.embed(embed, call):
                parts.append(from_tensor(reply.vectors))
            vectors = np.concatenate(parts)
            read = np.isfinite(vectors[:, 0, 0])
            size = folds.max() + 1, vectors.shape[2], targets.shape[1]
            probes = probes or [Probes(*size) for _ in reply.layers]
            for place, probe in enumerate(probes if read.any() else ()):
                probe.add(vectors[read, place], targets[step][read], folds[step][read])
            count += int(read.sum())
        if count < MIN_EXAMPLES:
            cause = f"the encoder {reply.encoder.name!r} could read only {count} of the sentences"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        if lost := len(texts) - count:
            yield pb.ProbeResponse(
                notes=[f"{reply.encoder.name}: left out {lost:,} unread sentence(s)"]
            )
        for layer, probe in zip(reply.layers, probes, strict=True):
            call.check()
            rmse, r2 = probe.solve(request.alpha if request.HasField("alpha") else None)
            common: dict[str, Any] = {
                "encoder": reply.encoder.name,
                "layer": layer,
                "examples": count,
            }
            figures = zip(names, rmse, r2, r2[len(names) :], by_length, strict=False)
            rows = [
                pb.ProbeResult(**common, feature=name, rmse=a, r2=b, r2_shuffled=c, r2_length=d)
                for name, a, b, c, d in figures
            ]
            yield pb.ProbeResponse(rows=rows)


def _controls(data: Dataset, named: Sequence[str]) -> Matrix:
    """[examples, the features that are held constant]."""
    blocks = feature_names(data, blocks_of(named, data.level))
    # "surprisal" names a word's feature and its block. As a control, it is the feature alone.
    wanted = {name.strip().lower() for name in named}
    names = [name for name, block in blocks.items() if block != "surprisal" or name in wanted]
    controls: Matrix = data.whole(data.source.features(data.level, names))
    if not named:
        return controls
    complete = int(np.isfinite(controls).all(axis=1).sum())
    if not names:
        raise ArduoError(Reason.BAD_REQUEST, f"no control is left; {data.notes[-1]}")
    if complete < MIN_EXAMPLES + len(names):
        cause = (
            f"{len(names)} control(s) need {MIN_EXAMPLES + len(names)} examples that have a value "
            f"for each, and there are {complete}"
        )
        raise ArduoError(Reason.BAD_REQUEST, cause)
    data.notes.append(f"rho is partial: it controls for {', '.join(names)}")
    if lacking := len(controls) - complete:
        data.notes.append(f"left out {lacking:,} row(s) that have no value for a control")
    return controls


def _check_probe(request: pb.ProbeRequest) -> None:
    check_request(request, request.sentences)
    cause = None
    if request.pooling == embedding.POOLING_SPAN:
        cause = "a probe reads a sentence's [CLS] or its mean"
    elif request.HasField("alpha") and not 0 < request.alpha < np.inf:
        cause = f"alpha must be above 0, not {request.alpha}"
    elif request.folds > _MAX_PROBE_FOLDS:
        cause = f"a probe takes at most {_MAX_PROBE_FOLDS} folds"
    if cause:
        raise ArduoError(Reason.BAD_REQUEST, cause)


def _batch(request: pb.ProbeRequest) -> tuple[Batch, list[str]]:
    trees = list(map(checked, request.sentences))
    texts = [[tree] for tree in trees if not tree.HasField("error")]
    notes = [f"{len(texts):,} sentences"]
    if broken := [tree.error.message for tree in trees if tree.HasField("error")]:
        notes.append(f"left out {len(broken):,} malformed sentence(s); the first: {broken[0]}")
    if len(texts) < MIN_EXAMPLES:
        cause = f"probing needs at least {MIN_EXAMPLES} sentences, and has {'; '.join(notes)}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    return Batch(texts, language_code(request.language) or "en"), notes


def _embed_request(
    request: pb.ProbeRequest, encoder: str, texts: Sequence[str]
) -> embedding.EmbedRequest:
    return embedding.EmbedRequest(
        items=[embedding.EmbedItem(text=text) for text in texts],
        encoder=encoder,
        pooling=request.pooling or embedding.POOLING_CLS,
        layers=request.layers,
        all_layers=not request.layers,
        precision=request.precision,
    )

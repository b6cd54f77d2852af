"""Fits what a `Method` names to some rows of a dataset: the step that train and evaluate share."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.tensors import PRECISION_NAMES, from_tensor
from arduo_api.v1 import embedding_pb2 as embedding
from arduo_api.v1 import regression_pb2 as pb
from arduo_services.regression.features.source import FeatureSource, Matrix
from arduo_services.regression.features.upstream import EncoderRef, Upstream
from arduo_services.regression.fitting.feature_blocks import (
    VECTORS,
    BlockChoice,
    Design,
    blocks_of,
    check_blocks,
    default_blocks,
    design,
)
from arduo_services.regression.fitting.layout import Fitted, Indices, Layout, Values
from arduo_services.regression.fitting.regressors import BASELINES, REGRESSORS, Linear
from arduo_services.regression.inputs.dataset import Dataset
from arduo_services.regression.scoring.predictor import Predictor
from arduo_services.runtime.requests import check_request

HEAD = "head"
MAX_CANDIDATES = 1000


class Candidate(NamedTuple):
    regressor: str
    blocks: tuple[BlockChoice, ...]
    base: str = ""
    """The name of a predictor whose scores stand before the blocks."""

    def __str__(self) -> str:
        blocks = "+".join(filter(None, [self.base, *map(str, self.blocks)]))
        return self.regressor if self.regressor in BASELINES else f"{self.regressor}({blocks})"


def simple_baseline(regressor: str) -> Candidate:
    _, features = BASELINES[regressor]
    return Candidate(regressor, tuple(map(BlockChoice, features)))


@dataclass
class Model:
    """A regressor for each label. Scores stay within `lows` and `highs`."""

    fitted: Sequence[Fitted]
    lows: Values
    highs: Values

    def predict(self, rows: Matrix) -> Values:
        return np.column_stack([one.predict(rows) for one in self.fitted]).clip(
            self.lows, self.highs
        )


@dataclass
class Tuned:
    """Encoders that were fine-tuned for some rows, by the name of the one that each came from."""

    rows: Indices
    source: FeatureSource
    """Of those rows alone, so that no others are embedded."""
    encoders: dict[str, embedding.TunedEncoder] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    """What they are stored as, even one whose tuning failed at the last."""


def check_method(method: pb.Method, upstream: Upstream, call: Call) -> None:
    """What can be refused before any text is read."""
    check_request(method)
    sets = len(method.feature_sets)
    if method.baseline.blocks:
        sets += sum(len(named.blocks) for named in method.feature_sets)
    if max(len(method.regressors), 1) * max(sets, 1) > MAX_CANDIDATES:
        raise ArduoError(Reason.TOO_LARGE, f"the grid has more than {MAX_CANDIDATES:,} cells")
    for name in method.regressors:
        if name not in (*REGRESSORS, HEAD):
            known = ", ".join([*REGRESSORS, HEAD])
            raise ArduoError(
                Reason.BAD_REQUEST, f"{quoted(name)} is none of the regressors {known}"
            )
    if HEAD in method.regressors and not method.fine_tune:
        raise ArduoError(Reason.BAD_REQUEST, f"the regressor {HEAD!r} needs --finetune")
    for named in (method.baseline, *method.feature_sets):
        check_blocks(named.blocks, upstream, call)


class Trainer:
    def __init__(self, data: Dataset, method: pb.Method, base: Predictor | None = None) -> None:
        self._data, self._method, self._base = data, method, base
        self._base_scores = data.scores(base).astype(np.float32) if base else None
        self._embedding, self._call = data.source.upstream.embedding, data.source.call
        self.baseline = self._blocks(method.baseline.blocks)
        self.candidates = self._candidates()
        vectors = [b for c in self.candidates for b in c.blocks if b.kind in VECTORS]
        self.encoders = {name: self._ref(name) for name in {b.encoder for b in vectors}}
        """As they are before any fine-tuning."""
        self.to_tune = list(dict.fromkeys(block.encoder for block in vectors if block.tuned))
        if method.fine_tune and not self.to_tune:
            raise ArduoError(Reason.BAD_REQUEST, "--finetune needs a vector among the features")

    def tune(
        self, tuned: Tuned, train: Indices, name: str, replace: bool = False
    ) -> Generator[pb.Progress, None, None]:
        """Fills `tuned`. Only the rows in `train` are sent. The first encoder is stored as `name`."""
        examples = [self._data.as_read[row] for row in train]
        for number, encoder in enumerate(self.to_tune):
            request = embedding.TuneEncoderRequest(
                name=f"{name}.{number + 1}" if number else name,
                replace=replace,
                options=self._method.tuning,
                examples=examples,
            )
            request.options.encoder, request.options.seed = encoder, self._method.seed
            tuned.names.append(request.name)
            for response in self._embedding.tune_encoder(request, self._call):
                if response.HasField("result"):
                    tuned.encoders[encoder] = response.result
                else:
                    yield pb.Progress(stage=f"fine-tuning {encoder}", done=response.progress.done)

    def design(self, candidate: Candidate, tuned: Tuned) -> Design:
        """For the rows of `tuned`."""
        precision = PRECISION_NAMES.get(self._method.precision, "fp32")
        encoders = {(name, False): ref for name, ref in self.encoders.items()}
        for name, own in tuned.encoders.items():
            encoders[name, True] = EncoderRef(own.encoder.name, own.encoder.fingerprint, precision)
        found = design(self._data, candidate.blocks, encoders, tuned.rows, tuned.source)
        if not candidate.base or self._base_scores is None:
            return found
        scores, (blocks, features, width) = self._base_scores[tuned.rows], found.layout
        layout = Layout(
            np.array([*["base"] * scores.shape[1], *blocks]), features + scores.shape[1], width
        )
        return Design(found.inputs, np.hstack([scores, found.matrix]), layout)

    def fit(self, candidate: Candidate, inputs: Design, tuned: Tuned, train: Indices) -> Model:
        """`train` indexes the design's rows."""
        values = self._data.values[tuned.rows[train]]
        fitted: list[Fitted] = []
        if candidate.regressor == HEAD:
            fitted += head_of(tuned.encoders[candidate.blocks[0].encoder])
        else:
            fit, rows = REGRESSORS[candidate.regressor], inputs.matrix[train]
            for label in values.T:
                self._call.check()
                fitted.append(fit(rows, label, inputs.layout, self._method.seed))
        lows, highs = values.min(axis=0), values.max(axis=0)
        if self._data.additive:  # a longer or shorter text than any here takes more or less
            lows, highs = np.where(lows < 0, -np.inf, 0), np.full(len(highs), np.inf)
        return Model(fitted, lows, highs)

    def _candidates(self) -> list[Candidate]:
        method, level = self._method, self._data.level
        base = self._base.stored.name if self._base else ""
        has_features = any(named.blocks for named in (method.baseline, *method.feature_sets))
        usual = HEAD if method.fine_tune and not (has_features or base) else "auto"
        found: list[Candidate] = []
        for regressor in method.regressors or [usual]:
            if regressor in BASELINES:
                found.append(simple_baseline(regressor))
            elif regressor == HEAD:
                pooled = self._blocks(["word" if level == "word" else "cls"])
                found += [Candidate(HEAD, (block,)) for block in pooled]
            else:
                found += [Candidate(regressor, blocks, base) for blocks in self._feature_sets()]
        return list(dict.fromkeys(found))

    def _feature_sets(self) -> list[tuple[BlockChoice, ...]]:
        """With a baseline: that, then that with each block of a set, and with the whole set."""
        named = [each.blocks[:] for each in self._method.feature_sets if each.blocks]
        sets = [self._blocks(names) for names in named or [list(default_blocks(self._data))]]
        if not self.baseline:
            return sets
        found = [self.baseline]
        for blocks in sets:
            added = [block for block in blocks if block not in self.baseline]
            found += [(*self.baseline, block) for block in added]
            found.append((*self.baseline, *added))
        if len(set(found)) == 1:
            cause = "--features has nothing that --baseline lacks; name the blocks to add"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        return found

    def _blocks(self, names: Sequence[str]) -> tuple[BlockChoice, ...]:
        return blocks_of(names, self._data.level, self._method.encoders, self._method.fine_tune)

    def _ref(self, name: str) -> EncoderRef:
        request = embedding.EmbedRequest(encoder=name, precision=self._method.precision)
        (reply,) = self._embedding.embed(request, self._call)
        precision = PRECISION_NAMES[reply.precision]
        return EncoderRef(reply.encoder.name, reply.encoder.fingerprint, precision)


def head_of(encoder: embedding.TunedEncoder) -> list[Linear]:
    weights, biases = from_tensor(encoder.weights).T, from_tensor(encoder.bias).tolist()
    return [Linear(w.astype(np.float64), b) for w, b in zip(weights, biases, strict=True)]

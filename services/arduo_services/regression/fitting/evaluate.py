"""`Evaluate`: predictions for rows that the model has not seen, and their measures."""

import threading
import uuid
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.v1 import embedding_pb2 as embedding
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, ItemError
from arduo_services.inference.batching import cores
from arduo_services.regression.features.upstream import EncoderRef, Upstream
from arduo_services.regression.fitting.fitter import HEAD, Candidate, Trainer, Tuned, check_method
from arduo_services.regression.fitting.layout import Indices, Values
from arduo_services.regression.fitting.measures import (
    Samples,
    bootstrap,
    deltas,
    estimates,
    fold_numbers,
)
from arduo_services.regression.fitting.regressors import BASELINES, ON_ONE_CORE
from arduo_services.regression.inputs.dataset import Bin, Dataset, read_dataset
from arduo_services.regression.inputs.units import units
from arduo_services.regression.progress import relayed
from arduo_services.regression.scoring.predictor import Predictor
from arduo_services.regression.scoring.scorer import Scorer
from arduo_services.runtime.labels import MIN_EXAMPLES
from arduo_services.runtime.seen import digests, seen_by

Mask = NDArray[np.bool_]

_FEW_GROUPS = 20


class _Outcome(NamedTuple):
    bin: int | None
    rows: Indices
    """Those that were tested."""
    predicted: dict[Candidate | str, Values]
    error: ItemError | None = None


def evaluate(
    request: pb.EvaluateRequest,
    stored: Predictor | None,
    base: Predictor | None,
    upstream: Upstream,
    call: Call,
) -> Iterator[pb.EvaluateResponse]:
    check_method(request.method, upstream, call)
    if stored and any(field.name != "seed" for field, _ in request.method.ListFields()):
        cause = "a stored model is measured as it is; drop --model, or the options of train"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    if stored and stored.level == "document" and not request.data.level:
        request.data.level = LEVEL_DOCUMENT
    reading = read_dataset(request.data, upstream, call)
    data = yield from relayed(reading, pb.EvaluateResponse)
    job = _Evaluation(data, request, stored, base)
    outcomes = yield from relayed(job.outcomes(), pb.EvaluateResponse)
    yield pb.EvaluateResponse(notes=data.notes)
    for rows in batched(job.rows(outcomes), PIECE_BYTES, pb.Evaluation.ByteSize):
        yield pb.EvaluateResponse(rows=rows)


class _Evaluation:
    def __init__(
        self,
        data: Dataset,
        request: pb.EvaluateRequest,
        stored: Predictor | None,
        base: Predictor | None,
    ) -> None:
        self._data, self._request, self._stored = data, request, stored
        self._upstream, self._call = data.source.upstream, data.source.call
        self._seed = request.method.seed
        self.trainer = Trainer(
            data, pb.Method(regressors=BASELINES) if stored else request.method, base
        )
        self._trained = stored or base
        self._candidates = [*dict.fromkeys([*map(Candidate, BASELINES), *self.trainer.candidates])]
        self._held_out = np.array([example.held_out for example in data.examples])

    def outcomes(self) -> Generator[pb.Progress, None, list[_Outcome]]:
        data, request, stored = self._data, self._request, self._stored
        usable = self._usable()
        given = {stored.stored.name: self._scores(stored)} if stored else {}
        found = []
        for centre, rows in data.bins(request.bins if request.HasField("bins") else None):
            one = Bin(centre, rows[usable[rows]])
            try:
                splits = self._splits(one.rows)
            except ArduoError as error:
                if centre is None:
                    raise
                if request.HasField("bins"):
                    found.append(_Outcome(centre, one.rows, {}, error.item()))
                continue
            predicted = yield from self._predicted(one, splits)
            tested = np.logical_or.reduce(splits)
            if centre is None:
                self._note_few_groups(one.rows[tested])
            predicted |= {name: scores[one.rows] for name, scores in given.items()}
            found.append(
                _Outcome(centre, one.rows[tested], {k: v[tested] for k, v in predicted.items()})
            )
        return found

    def rows(self, outcomes: Sequence[_Outcome]) -> Iterator[pb.Evaluation]:
        data = self._data
        models: list[Candidate | str] = [*self._candidates]
        models += [self._stored.stored.name] if self._stored else []
        for column, label in enumerate(data.labels):
            classes = np.unique(data.values[:, column])
            threshold = float(classes.mean()) if len(classes) == 2 else None
            for centre, rows, predicted, error in outcomes:
                samples: dict[Candidate | str, Samples] = {}
                for model in models:
                    self._call.check()
                    row = pb.Evaluation(label=label, model=str(model), bin=centre, error=error)
                    row.examples = len(rows)
                    if isinstance(model, Candidate):
                        row.regressor, row.features[:] = model.regressor, map(str, model.blocks)
                    if not error:
                        pair = data.values[rows, column], predicted[model][:, column]
                        samples[model] = bootstrap(*pair, data.groups[rows], self._seed, threshold)
                        self._add_measures(row, model, samples)
                    yield row

    def _add_measures(
        self, row: pb.Evaluation, model: Candidate | str, samples: dict[Candidate | str, Samples]
    ) -> None:
        for name, estimate in estimates(samples[model]).items():
            # The mean varies only with the fold, so it would correlate by accident.
            if row.regressor != "mean" or name not in ("pearson", "spearman"):
                row.measures[name].CopyFrom(pb.Estimate(**estimate._asdict()))
        if isinstance(model, Candidate):
            baseline = model._replace(blocks=self.trainer.baseline)
            if baseline != model and baseline in samples:
                row.added[:] = map(str, model.blocks[len(baseline.blocks) :])
                for name, estimate in deltas(samples[model], samples[baseline]).items():
                    row.deltas[name].CopyFrom(pb.Estimate(**estimate._asdict()))

    def _note_few_groups(self, tested: Indices) -> None:
        count = len(np.unique(self._data.groups[tested]))
        if count < min(_FEW_GROUPS, len(tested)):
            note = f"the intervals rest on only {count} group(s), and so are likely too narrow"
            self._data.notes.append(note)

    def _usable(self) -> Mask:
        """All but the rows that would be both learnt from and tested."""
        data, held, stored = self._data, self._held_out, self._stored
        if stored and held.any():
            raise ArduoError(
                Reason.BAD_REQUEST, "a stored model is tested on all the data; drop --test"
            )
        tested = np.flatnonzero(held if held.any() else ~held)
        trained = self._trained
        encoders = [*self.trainer.encoders.values(), *(trained.inputs.encoders if trained else ())]
        self._check_unseen(encoders, tested)
        keys = digests(data.as_read)
        seen: Mask = np.isin(keys, keys[~held]) & held
        if trained and not self._request.allow_seen:
            seen[tested] |= seen_by(trained.stored, data.as_read)[tested]
        if seen.any():
            first = quoted(data.examples[seen.argmax()].id)
            what = f"{seen.sum():,} row(s) that the model was trained on, such as {first}"
            if len(tested) - seen.sum() < MIN_EXAMPLES:
                remedy = "; use other rows, or --allow-seen" if trained else ""
                raise ArduoError(
                    Reason.SEEN_IN_TRAINING, f"the test has {what}, and few others{remedy}"
                )
            data.notes.append(f"left out of the test {what}")
        return ~seen

    def _check_unseen(self, encoders: Iterable[EncoderRef], rows: Indices) -> None:
        examples = [self._data.as_read[row] for row in rows]
        for encoder in encoders:
            request = embedding.FindSeenRequest(encoder=encoder.fingerprint, examples=examples)
            if seen := self._upstream.embedding.find_seen(request, self._call).examples:
                raise ArduoError(
                    Reason.SEEN_IN_TRAINING,
                    f"the encoder {encoder.name!r} was fine-tuned on {len(seen):,} of the rows to be "
                    f"tested, such as {quoted(self._data.examples[rows[seen[0]]].id)}; test on other "
                    "rows, or use --folds with --finetune and a pretrained encoder",
                )

    def _splits(self, rows: Indices) -> list[Mask]:
        """For each fit, which of `rows` it is tested on. It learns from the others."""
        held = self._held_out[rows]
        fewest = min(held.sum(), (~held).sum()) if self._held_out.any() else len(rows)
        if fewest < MIN_EXAMPLES:
            cause = (
                f"there are {fewest} examples to train or test on, and {MIN_EXAMPLES} are needed"
            )
            raise ArduoError(Reason.BAD_LABELS, cause)
        if self._held_out.any():
            return [held]
        groups, count = self._data.groups[rows], self._request.folds or 5
        if self._stored and len(np.unique(groups)) < count:  # these folds serve the baselines only
            groups = rows
        folds = fold_numbers(groups, count, self._seed)
        return [folds == number for number in range(count)]

    def _predicted(
        self, one: Bin, splits: Sequence[Mask]
    ) -> Generator[pb.Progress, None, dict[Candidate | str, Values]]:
        trainer, shape = self.trainer, (len(one.rows), len(self._data.labels))
        predicted: dict[Candidate | str, Values] = {c: np.zeros(shape) for c in self._candidates}
        stage = "fitting" if one.centre is None else f"fitting in bin {one.centre}"
        for number, test in enumerate(splits):
            tuned = Tuned(one.rows, self._data.source.part(one.rows.tolist()))
            try:
                yield from trainer.tune(tuned, one.rows[~test], f"fold-{uuid.uuid4().hex}")
                yield pb.Progress(stage=stage, done=number / len(splits))
                with closing(self._fits(tuned, test)) as fits:
                    for step, (candidate, scores) in enumerate(fits, 1):
                        predicted[candidate][test] = scores
                        done = (number + step / len(self._candidates)) / len(splits)
                        yield pb.Progress(stage=stage, done=done)
            finally:
                for name in tuned.names:
                    request = embedding.DeleteEncoderRequest(name=name)
                    with suppress(ArduoError):  # the failure that led here matters more
                        self._upstream.embedding.delete_encoder(request, Call(30))
        return predicted

    def _fits(self, tuned: Tuned, test: Mask) -> Generator[tuple[Candidate, Values], None, None]:
        """Each candidate, with its predictions for the rows in `test`."""
        trainer, designing = self.trainer, threading.Lock()
        rows = tuned.rows[test]
        tested = Tuned(rows, self._data.source.part(rows.tolist()), tuned.encoders)

        def fit(candidate: Candidate) -> tuple[Candidate, Values]:
            learnt = candidate.regressor == HEAD  # so its training rows need no vectors
            with designing:
                design = trainer.design(candidate, tested if learnt else tuned)
            model = trainer.fit(candidate, design, tuned, np.flatnonzero(~test))
            return candidate, model.predict(design.matrix if learnt else design.matrix[test])

        yield from map(fit, (c for c in self._candidates if c.regressor not in ON_ONE_CORE))
        with ThreadPoolExecutor(cores()) as pool:
            yield from pool.map(fit, (c for c in self._candidates if c.regressor in ON_ONE_CORE))

    def _scores(self, predictor: Predictor) -> Values:
        """[examples, the data's labels]. A text's score from a finer model is its total, as in `Score`."""
        data = self._data
        columns = [_column(label, predictor) for label in data.labels]
        if data.level in (predictor.level, "word") or predictor.language != data.source.language:
            return data.scores(predictor)[:, columns]
        texts = [pb.ScoreInput(trees=pb.Trees(sentences=text)) for text in data.source.batch.texts]
        found = units(pb.ScoreRequest(inputs=texts), self._upstream.parser, False, self._call)
        responses = Scorer(
            self._upstream, [predictor], [LEVEL_DOCUMENT], self._call, pb.ScoreRequest()
        ).responses(found)
        rows = [row for response in responses for row in response.documents]
        for row in rows:
            if row.HasField("error"):
                raise data.refusal(row.input, row.error)
        return np.array([[row.scores[column].value for column in columns] for row in rows])


def _column(label: str, predictor: Predictor) -> int:
    """The model's label of that name, or its only one."""
    names = [own.name.lower().removesuffix("_ms") for own in predictor.labels]
    if (wanted := label.lower().removesuffix("_ms")) in names or len(names) == 1:
        return names.index(wanted) if wanted in names else 0
    given = ", ".join(own.name for own in predictor.labels)
    cause = (
        f"the model {predictor.stored.name!r} gives {given}; name the label {quoted(label)} as one"
    )
    raise ArduoError(Reason.BAD_LABELS, cause)

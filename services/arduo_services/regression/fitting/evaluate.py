"""`Evaluate`: predictions for rows that the model has not seen, and their measures."""

import threading
import uuid
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import PIECE_BYTES, batched
from arduo_api.v1 import embedding_pb2 as embedding
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_SENTENCE
from arduo_services.inference.batching import cores
from arduo_services.regression.features.upstream import EncoderRef, Upstream
from arduo_services.regression.fitting.cefr_labels import check_cefr_labels
from arduo_services.regression.fitting.fitter import (
    HEAD,
    Candidate,
    Trainer,
    Tuned,
    check_method,
    simple_baseline,
)
from arduo_services.regression.fitting.layout import Indices, Mask, Values
from arduo_services.regression.fitting.measures import fold_numbers
from arduo_services.regression.fitting.outcomes import Outcome, Tested, evaluations, predictions
from arduo_services.regression.fitting.regressors import ON_ONE_CORE
from arduo_services.regression.fitting.stored_scores import (
    StoredScores,
    mismatches,
    rescaled,
    stored_scores,
)
from arduo_services.regression.inputs.dataset import Bin, Dataset, read_dataset
from arduo_services.regression.progress import relayed
from arduo_services.regression.scoring.predictor import Predictor
from arduo_services.runtime.labels import MIN_EXAMPLES
from arduo_services.runtime.seen import digests, seen_by

_FEW_GROUPS = 20


def evaluate(
    request: pb.EvaluateRequest,
    stored: Predictor | None,
    base: Predictor | None,
    upstream: Upstream,
    call: Call,
) -> Iterator[pb.EvaluateResponse]:
    check_method(request.method, upstream, call)
    check_cefr_labels(request.data)
    if stored and any(field.name != "seed" for field, _ in request.method.ListFields()):
        cause = "a stored model is measured as it is; drop --model, or the options of train"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    if stored and stored.level == "document" and not request.data.level:
        request.data.level = LEVEL_DOCUMENT
    targeted = any(example.HasField("target") for example in request.data.examples)
    if stored and stored.whole_rows and not (request.data.level or targeted):
        request.data.level = LEVEL_SENTENCE
    reading = read_dataset(request.data, upstream, call, model=stored or base)
    data = yield from relayed(reading, pb.EvaluateResponse)
    job = _Evaluation(data, request, stored, base)
    outcomes = yield from relayed(job.outcomes(), pb.EvaluateResponse)
    yield pb.EvaluateResponse(notes=data.notes)
    measured = evaluations(data, request, outcomes, job.trainer.baseline)
    for rows in batched(measured, PIECE_BYTES, pb.Evaluation.ByteSize):
        yield pb.EvaluateResponse(rows=rows)
    if request.predictions:
        asked: Sequence[Tested] = [stored.stored.name] if stored else job.trainer.candidates
        predicted = predictions(data, request.data, outcomes[0], asked)
        for piece in batched(predicted, PIECE_BYTES, pb.ExamplePrediction.ByteSize):
            yield pb.EvaluateResponse(predictions=piece, models=map(str, asked))


def _usual_baselines(data: Dataset) -> list[str]:
    """For passages they include a readability formula, whose syllables are counted in English only."""
    names = ["mean", "length-bin"]
    if data.level == "document":
        is_english = data.source.language == "en"
        names.append("flesch-kincaid" if is_english else "word-and-sentence-length")
    return names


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
        usual = _usual_baselines(data)
        self.trainer = Trainer(
            data, pb.Method(regressors=usual) if stored else request.method, base
        )
        self._trained = stored or base
        self._candidates = [
            *dict.fromkeys([*map(simple_baseline, usual), *self.trainer.candidates])
        ]
        self._held_out = np.array([example.held_out for example in data.examples])

    def outcomes(self) -> Generator[pb.Progress, None, list[Outcome]]:
        """That of all the data comes first."""
        data, request, stored = self._data, self._request, self._stored
        usable = self._usable()
        scores = stored_scores(data, stored, request.model) if stored else None
        is_off_scale = scores is not None and self._note_mismatches(scores, usable)
        found = []
        for centre, rows in data.bins(request.bins if request.HasField("bins") else None):
            one = Bin(centre, rows[usable[rows]])
            try:
                splits = self._splits(one.rows)
            except ArduoError as error:
                if centre is None:
                    raise
                if request.HasField("bins"):
                    found.append(Outcome(centre, one.rows, {}, error=error.item()))
                continue
            predicted = yield from self._predicted(one, splits)
            if stored and scores:
                own, name = scores.values[one.rows], stored.stored.name
                if is_off_scale:
                    predicted[f"rescaled({name})"] = rescaled(own, data.values[one.rows], splits)
                predicted[name] = own
            tested = np.logical_or.reduce(splits)
            predicted = {model: values[tested] for model, values in predicted.items()}
            folds = None if stored or self._held_out.any() else 1 + np.argmax(splits, axis=0)
            found.append(Outcome(centre, one.rows[tested], predicted, folds))
        self._note_few_groups(found[0].rows)
        return found

    def _note_mismatches(self, scores: StoredScores, usable: Mask) -> bool:
        """Whether any label has another scale or direction than the stored model's scores."""
        data, noted = self._data, False
        for column, label in enumerate(data.labels):
            own, pair = (
                scores.labels[column],
                (scores.values[usable, column], data.values[usable, column]),
            )
            if causes := mismatches(own, *pair, label in data.higher_is_easier):
                noted = True
                data.notes.append(
                    f"the label {quoted(label)} does not match the model's {quoted(own.name)}: "
                    f"{', and '.join(causes)}. The model's errors and R² suffer from that: read the "
                    "size of its correlations, or the row 'rescaled', which fits a line to its scores"
                )
        return noted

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
    ) -> Generator[pb.Progress, None, dict[Tested, Values]]:
        trainer, shape = self.trainer, (len(one.rows), len(self._data.labels))
        predicted: dict[Tested, Values] = {c: np.zeros(shape) for c in self._candidates}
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

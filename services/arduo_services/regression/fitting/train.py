"""`Train`: fits a predictor, measures it on rows that it has not seen, and stores it."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1 import regression_pb2 as pb
from arduo_services.inference.session import Session
from arduo_services.regression.features.graph_inputs import GraphInputs
from arduo_services.regression.features.upstream import Upstream
from arduo_services.regression.fitting.cefr_labels import check_cefr_labels, with_letters
from arduo_services.regression.fitting.conformal import margin
from arduo_services.regression.fitting.feature_blocks import Design
from arduo_services.regression.fitting.fitter import Trainer, Tuned, check_method
from arduo_services.regression.fitting.layout import Fitted, Indices, Values
from arduo_services.regression.fitting.measures import classes_of, fold_numbers, measures
from arduo_services.regression.fitting.threshold import hard_from
from arduo_services.regression.inputs.dataset import Dataset, read_dataset
from arduo_services.regression.inputs.parser_choice import keep_parser
from arduo_services.regression.progress import relayed
from arduo_services.regression.scoring.predictor import (
    GRAPH_FILE,
    Label,
    Predictor,
    bounds,
    predictor_settings,
)
from arduo_services.regression.studies.correlation import correlations
from arduo_services.runtime.models import StoredModel, write_model
from arduo_services.runtime.seen import ROWS_FILE, digests, recorded, rows_file
from arduo_services.runtime.store import Store
from arduo_services.training.graph import Graph

_RESULT_COLUMNS = frozenset(
    "id error sentence_index start end text word hard hard_words match match_count sent_id "
    "split_at_limit out_of_domain n_sentences n_words hard_word_share reasons domain".split()
)
_FOLDS = 5
_ENOUGH_HELD_OUT = 400
_CHECKED_ROWS = 100
_REVERSED_RHO, _REVERSED_P = -0.2, 0.001


def train(
    request: pb.TrainRequest, base: Predictor | None, store: Store, upstream: Upstream, call: Call
) -> Iterator[pb.TrainResponse]:
    store.check_free(request.name, "predictor", request.replace)
    check_label_names(request.data.labels, request.data.cefr_labels)
    check_cefr_labels(request.data)
    check_method(request.method, upstream, call)
    stored, notes = yield from relayed(
        _trained(request, base, store, upstream, call), pb.TrainResponse
    )
    yield pb.TrainResponse(predictor=stored.message(), notes=notes)


def check_label_names(names: Sequence[str], cefr_labels: Sequence[str]) -> None:
    taken = _RESULT_COLUMNS | {f"{name}_{end}" for name in names for end in ("low", "high")}
    taken |= {f"{name}_letter" for name in cefr_labels}
    if clashing := [name for name in names if name in taken]:
        cause = (
            f"a label cannot be named {quoted(clashing[0])}: results would have two such columns"
        )
        raise ArduoError(Reason.BAD_LABELS, cause)


def _trained(
    request: pb.TrainRequest, base: Predictor | None, store: Store, upstream: Upstream, call: Call
) -> Generator[pb.Progress, None, tuple[StoredModel, list[str]]]:
    data = yield from read_dataset(request.data, upstream, call, model=base)
    trainer = Trainer(data, request.method, base)
    if len(trainer.candidates) > 1:
        cause = "train takes one regressor and one set of features; evaluate compares several"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    (candidate,), rows = trainer.candidates, np.arange(len(data.examples))
    tuned = Tuned(rows, data.source)
    _note_reversed_labels(data)
    yield from trainer.tune(tuned, rows, request.name, request.replace)
    yield pb.Progress(stage="gathering features")
    design = trainer.design(candidate, tuned)

    trials = [] if request.skip_trials else _trials(data, tuned, request.method.seed)
    predicted = np.full(data.values.shape, np.nan)
    for number, test in enumerate(trials):
        yield pb.Progress(stage="fitting", done=number / (len(trials) + 1))
        model = trainer.fit(candidate, design, tuned, np.setdiff1d(rows, test))
        predicted[test] = model.predict(design.matrix[test])
    yield pb.Progress(stage="fitting", done=len(trials) / (len(trials) + 1))
    model = trainer.fit(candidate, design, tuned, rows)

    held = np.flatnonzero(np.isfinite(predicted[:, 0]))
    cefr_labels = request.data.cefr_labels
    labels = [
        replace(
            measured_label(data, n, held, predicted[held, n], cefr_labels),
            minimum=float(model.lows[n]) if np.isfinite(model.lows[n]) else None,
            maximum=float(model.highs[n]) if np.isfinite(model.highs[n]) else None,
            document="sum" if data.additive else "mean",
        )
        for n in range(len(data.labels))
    ]
    about: dict[str, Any] = {
        "description": f"{candidate}, fitted to {len(rows):,} examples",
        "training": {
            "regressor": candidate.regressor,
            "features": list(map(str, candidate.blocks)),
        },
    }
    if trials:
        about["metrics"] = _metrics(data, held, predicted, cefr_labels, bool(tuned.encoders))
    base = base if candidate.base else None
    if base:
        inherited = {
            k: v
            for k, v in base.stored.manifest.items()
            if k == "data" or (k, v) == ("open", False)
        }
        about |= inherited | {
            "base": {"name": base.stored.name, "fingerprint": base.stored.fingerprint}
        }
    inputs, graph = predictor_graph(design.inputs, model.fitted, base)
    _check_graph(graph, inputs, design, model.fitted, data)
    call.check()
    return store_predictor(store, request, data, labels, inputs, graph, about, base), data.notes


def _note_reversed_labels(data: Dataset) -> None:
    """Longer words are harder, so a label that falls with their length probably measures ease."""
    batch = data.source.batch
    if data.level == "word":
        lengths = data.source.features("word", [data.length_feature]).values[:, 0]
    else:
        lengths = batch.words_by_text.mean(batch.words.lengths)
    unmarked = [name for name in data.labels if name not in data.higher_is_easier]
    for name in unmarked:
        values = data.values[:, data.labels.index(name)]
        for found in correlations(lengths[:, None].astype(np.float32), values, fdr=False):
            if found.rho < _REVERSED_RHO and found.p < _REVERSED_P:
                data.notes.append(
                    f"the label {quoted(name)} falls as words get longer, but the model takes "
                    "higher for harder; if it is easier, name the label in --higher-is-easier"
                )


def measured_label(
    data: Dataset, column: int, held: Indices, predicted: Values, cefr_labels: Sequence[str]
) -> Label:
    """With the interval and the threshold that its scores on the `held` out examples give."""
    name, gold = data.labels[column], data.values[held, column]
    higher_is_harder = name not in data.higher_is_easier
    label = Label(
        name,
        "",
        higher_is_harder=higher_is_harder,
        hard_from=hard_from(gold, predicted, higher_is_harder) if data.level == "word" else None,
        margin=margin(gold, predicted),
    )
    return with_letters(label, data.values[:, column], cefr_labels)


def predictor_graph(
    own: GraphInputs, fitted: Sequence[Fitted], base: Predictor | None = None
) -> tuple[GraphInputs, bytes]:
    """With a copy of `base` inside, so that the model does not change when its base does."""
    graph, inputs = Graph(), own | base.inputs if base else own

    def feeds(part: GraphInputs) -> dict[str, str]:
        found = {}
        if part.features:
            places = [inputs.features.index(name) for name in part.features]
            features = graph.input("features", np.float32, "rows", len(inputs.features))
            found["features"] = graph.op("Gather", features, places, axis=1)
        for name, vector in zip(part.names, part.vectors, strict=True):
            outer = inputs.names[inputs.vectors.index(vector)]
            found[name] = graph.input(outer, np.float32, "rows", f"{outer} width")
        return found | ({"words": graph.input("words", np.int64, "rows", 2)} if part.words else {})

    columns = list(feeds(own).values())
    if base:
        model = onnx.load_model_from_string(base.stored.file(GRAPH_FILE).read_bytes())
        lows, highs = bounds(base.labels)
        raw = graph.inline(model, **feeds(base.inputs))[0]
        columns.insert(0, graph.op("Min", graph.op("Max", raw, lows), highs))
    rows = graph.op("Concat", *columns, axis=1)
    scores = graph.op("Concat", *(one.graph(graph, rows) for one in fitted), axis=1)
    return inputs, graph.serialise({"scores": scores})


def store_predictor(
    store: Store,
    request: pb.TrainRequest | pb.FineTuneRequest,
    data: Dataset,
    labels: Sequence[Label],
    inputs: GraphInputs,
    graph: bytes,
    about: Mapping[str, Any],
    base: Predictor | None = None,
) -> StoredModel:
    settings = predictor_settings(
        data.level, data.source.language, data.parser.fingerprint, labels, inputs, data.token_range
    )
    settings |= {"parser_name": data.parser.name, "whole_rows": data.whole_rows}
    if data.parser.fingerprint:
        source = data.source
        keep_parser(source.upstream.parser, source.language, data.parser, source.call)
    rows = rows_file(digests(data.as_read), *([recorded(base.stored)] if base else []))
    with store.scratch() as scratch:
        files = {GRAPH_FILE: graph, ROWS_FILE: rows}
        draft = write_model(scratch / "model", "predictor", settings, files, about)
        return store.add(draft, request.name, replace=request.replace)


def _trials(data: Dataset, tuned: Tuned, seed: int) -> list[Indices]:
    """Rows to hold out in turn. A tuned encoder has seen all but its development split."""
    for encoder in tuned.encoders.values():
        return [np.array(encoder.dev_rows)]
    several = len(np.unique(data.groups)) >= _FOLDS
    folds = fold_numbers(data.groups if several else tuned.rows, _FOLDS, seed)
    trials: list[Indices] = []
    while len(trials) < _FOLDS and sum(map(len, trials)) < _ENOUGH_HELD_OUT:
        trials.append(np.flatnonzero(folds == len(trials)))
    return trials


def _metrics(
    data: Dataset, held: Indices, predicted: Values, cefr_labels: Sequence[str], tuned: bool
) -> dict[str, Any]:
    method = f"on {len(held):,} examples, each held out of a trial fit"
    found: dict[str, Any] = {"method": method + (", which also chose the epoch" if tuned else "")}
    for column, name in enumerate(data.labels):
        values = data.values[:, column]
        classes = classes_of(values, name in cefr_labels)
        own = measures(values[held], predicted[held, column], data.groups[held], 0, classes)
        found[name] = {measure: estimate.value for measure, estimate in own.items()}
    return found


def _check_graph(
    graph: bytes, inputs: GraphInputs, design: Design, fitted: Sequence[Fitted], data: Dataset
) -> None:
    """Runs it as scoring will. A neighbour or a split may tie, and break the other way, in a few rows."""
    rows = range(0, len(design.matrix), 1 + len(design.matrix) // _CHECKED_ROWS)
    (gathered,) = inputs.gathered(data.level, data.source.part(rows))
    (scores,) = Session(graph).run(**{name: found.values for name, found in gathered.items()})
    wanted = np.column_stack([one.predict(design.matrix[rows]) for one in fitted])
    spread = data.values.std(axis=0)
    if np.isclose(scores, wanted, rtol=1e-5, atol=0.01 * spread).mean() < 0.95:
        cause = "the model predicts otherwise once converted to ONNX, so it was not stored"
        raise ArduoError(Reason.BAD_MODEL, cause)

"""Evaluating, correlating and probing: jobs whose result is one small table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from arduo.jobs import methods
from arduo.jobs.embed import layer_numbers
from arduo.jobs.parse import pieces
from arduo.jobs.predictions import predictions_table
from arduo.jobs.profile import check_language
from arduo.jobs.results import Columns, Study, described, optional
from arduo.jobs.settings import choice, count, precision
from arduo.jobs.train import Labelled, Report, feature_set, method_message
from arduo.options import (
    BinOptions,
    CorrelateOptions,
    EvaluateOptions,
    MethodOptions,
    ProbeOptions,
    TextOptions,
)
from arduo.readers.items import Inputs
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1 import probing_pb2 as probing
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.embedding_pb2 import POOLING_CLS, POOLING_MEAN
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest

_MEASURES = ("mae", "mse", "rmse", "r2", "pearson", "spearman")
_CLASS_MEASURES = ("f1", "accuracy", "kappa")
"""These have columns only if some label has them."""
_CORRECTIONS = {"holm": probing.CORRECTION_HOLM, "fdr": probing.CORRECTION_FDR}


def evaluate(
    services: Services,
    labelled: Labelled,
    how: MethodOptions,
    options: EvaluateOptions,
    bins: BinOptions,
    report: Report,
) -> tuple[Study, Study | None]:
    """The measures, and the predictions if they were asked for."""
    data = labelled.data
    if options.folds is not None and (options.model or any(e.held_out for e in data.examples)):
        raise ArduoError(Reason.BAD_REQUEST, "give just one of --folds, --model and --test")
    request = pb.EvaluateRequest(
        data=data,
        model=options.model or "",
        method=method_message(how),
        folds=_folds(options.folds),
        bins=_bins(bins),
        allow_seen=options.allow_seen,
        predictions=bool(options.predictions),
    )
    if options.baseline:
        request.method.baseline.CopyFrom(feature_set(options.baseline))
    responses = _reported(services.regression.evaluate(request, Call()), report)
    study = _evaluation_study(*_collected(responses))
    study.method = methods.of_evaluation(request)
    if not options.predictions:
        return study, None
    predictions = (row for response in responses for row in response.predictions)
    return study, predictions_table(labelled.read, data, responses[-1].models, predictions)


def _evaluation_study(found: Sequence[pb.Evaluation], notes: list[str]) -> Study:
    names = [*_MEASURES, *(n for n in _CLASS_MEASURES if any(n in row.measures for row in found))]
    has_deltas = any(row.deltas for row in found)
    columns: Columns = {"label": str, "model": str, "bin": int, "n": int}
    columns |= _estimate_columns(names) | {"regressor": str, "features": str}
    if has_deltas:
        columns |= {"added": str} | _estimate_columns([f"delta_{name}" for name in names])

    def cells(row: pb.Evaluation) -> list[Any]:
        own = [row.label, row.model, optional(row, "bin"), row.examples]
        own += _estimate_cells(row.measures, names)
        own += [row.regressor or None, "+".join(row.features) or None]
        if has_deltas:
            own += ["+".join(row.added) or None, *_estimate_cells(row.deltas, names)]
        return own

    return _study("evaluate", columns, found, map(cells, found), notes)


def _estimate_columns(names: Sequence[str]) -> Columns:
    ends = [f"{name}_{end}" for name in names for end in ("low", "high")]
    return dict.fromkeys([*names, *ends], float)


def _estimate_cells(estimates: Mapping[str, pb.Estimate], names: Sequence[str]) -> list[Any]:
    values: list[float | None] = []
    ends: list[float | None] = []
    for name in names:
        estimate = estimates.get(name)
        values.append(None if estimate is None else estimate.value)
        ends += (None, None) if estimate is None else (estimate.low, estimate.high)
    return values + ends


def correlate(
    services: Services,
    data: pb.Dataset,
    options: CorrelateOptions,
    bins: BinOptions,
    report: Report,
) -> Study:
    request = probing.CorrelateRequest(
        data=data,
        features=feature_set(name for names in options.features for name in names),
        bins=_bins(bins),
        correction=choice("correction", options.correction, _CORRECTIONS),
        controls=feature_set(options.control),
    )
    found, notes = _collected(_reported(services.probing.correlate(request, Call()), report))
    figures = ("rho", "p", "p_adjusted")
    columns: Columns = {"label": str, "bin": int, "feature": str, "n": int}
    columns |= dict.fromkeys(figures, float)
    if options.control:
        columns["df"] = int

    def cells(row: probing.Correlation) -> list[Any]:
        own = [row.label, optional(row, "bin"), row.feature or None, row.examples]
        own += [optional(row, name) for name in figures]
        if options.control:
            own.append(optional(row, "degrees_of_freedom"))
        return own

    study = _study("correlate", columns, found, map(cells, found), notes)
    study.method = methods.of_correlations(request)
    return study


def probe(
    services: Services, inputs: Inputs, text: TextOptions, options: ProbeOptions, report: Report
) -> Study:
    """On given trees, or else on the parser's."""
    request = probing.ProbeRequest(
        language=text.lang or "",
        encoders=options.encoder,
        layers=() if options.layers in (None, "all") else layer_numbers(options.layers),
        pooling=choice("pooling", options.pooling, {"cls": POOLING_CLS, "mean": POOLING_MEAN}),
        precision=precision(options.precision),
        folds=_folds(options.folds),
        alpha=options.alpha,
        seed=count("seed", options.seed),
    )
    check_language(services, inputs.items, text)
    if not text.lang and any(item.text for item in inputs.items):
        request.language = services.parser.info(ParserServiceInfoRequest(), Call()).language
    for piece in pieces(services, inputs, text):
        request.sentences.extend(piece.trees.sentences)
        if piece.trees.HasField("error"):
            inputs.notes.append(
                f"left out {piece.item.id}: {described(piece.item.error or piece.trees.error)}"
            )
    found, notes = _collected(_reported(services.probing.probe(request, Call()), report))
    figures = ("rmse", "r2", "r2_shuffled", "r2_length")
    columns: Columns = {"encoder": str, "layer": int, "feature": str, "n": int}
    cells = (
        [r.encoder, r.layer, r.feature, r.examples, *(getattr(r, f) for f in figures)]
        for r in found
    )
    study = _study("probe", columns | dict.fromkeys(figures, float), found, cells, notes)
    study.method = methods.of_probes(request)
    return study


def _bins(options: BinOptions) -> pb.Bins | None:
    if options.bins is None and options.bin_reach is None:
        return None
    given = options.bins or map(str, range(10, 36, 5))
    written = [part for value in given for part in value.split(",") if part != "none"]
    for part in written:
        if not part.strip().isdecimal():
            raise ArduoError(Reason.BAD_REQUEST, f"a bin is a length, not {quoted(part)}")
    reach = None if options.bin_reach is None else count("bin_reach", options.bin_reach)
    return pb.Bins(centres=[count("a bin", int(part)) for part in written], reach=reach)


def _folds(folds: int | None) -> int:
    if folds is not None and count("folds", folds) < 2:
        raise ArduoError(Reason.BAD_REQUEST, f"folds cannot be {folds}; there must be 2 or more")
    return folds or 0


def _reported(responses: Iterable[Any], report: Report) -> list[Any]:
    """Runs the call, and gives the responses that are not progress."""
    results = []
    for response in responses:
        if response.HasField("progress"):
            report(response.progress)
        else:
            results.append(response)
    return results


def _collected(responses: Sequence[Any]) -> tuple[list[Any], list[str]]:
    rows = [row for response in responses for row in response.rows]
    return rows, [note for response in responses for note in response.notes]


def _study(
    kind: str, own: Columns, found: Sequence[Any], cells: Iterable[list[Any]], notes: list[str]
) -> Study:
    errors = (getattr(row, "error", None) for row in found)
    rows = [
        (str(number), *row, described(error) if error and error.reason else None)
        for number, (row, error) in enumerate(zip(cells, errors, strict=True))
    ]
    return Study(kind, {"id": str, **own, "error": str}, rows, notes)

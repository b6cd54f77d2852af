"""Fine-tuning: Embedding trains the encoder, and its head is stored as an ordinary predictor."""

from collections.abc import Iterator

import numpy as np

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.tensors import from_tensor
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError, Span
from arduo_api.v1.embedding_pb2 import TunedEncoder, TuneEncoderRequest, TuningExample
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest
from arduo_api.v1.tree_pb2 import SPLITTING_AUTOMATIC, SPLITTING_NONE
from arduo_services.regression.evidence import EncoderRef, Upstream
from arduo_services.regression.predictor import GRAPH_FILE, Label, predictor_settings
from arduo_services.regression.reading import Reading
from arduo_services.regression.units import SentenceUnit, TargetUnit, units
from arduo_services.runtime.labels import check_labels
from arduo_services.runtime.models import write_model
from arduo_services.runtime.requests import check_parser_language
from arduo_services.runtime.store import Store
from arduo_services.training.graph import Graph

_RESULT_COLUMNS = frozenset(
    "id error sentence_index start end text word hard hard_words match match_count sent_id "
    "split_at_limit out_of_domain n_sentences n_words hard_word_share".split()
)


def fine_tune(
    request: pb.FineTuneRequest, store: Store, upstream: Upstream, call: Call
) -> Iterator[pb.FineTuneResponse]:
    store.check_free(request.name, "predictor", request.replace)
    labels = _labels(request)
    check_labels(
        request.labels, [e.id for e in request.examples], [e.values for e in request.examples]
    )
    parser = upstream.parser.info(ParserServiceInfoRequest(), call)
    check_parser_language(request.language, parser.language)
    targeted = request.examples[0].HasField("target")
    if any(example.HasField("target") != targeted for example in request.examples):
        raise ArduoError(Reason.BAD_REQUEST, "some examples have a target, and some have none")

    examples = list(_examples(request, targeted, upstream, call))
    tuning = TuneEncoderRequest(
        name=request.name, replace=request.replace, options=request.options, examples=examples
    )
    tuned = TunedEncoder()
    for response in upstream.embedding.tune_encoder(tuning, call):
        if response.HasField("progress"):
            yield pb.FineTuneResponse(progress=response.progress)
        tuned = response.result

    level, vector = ("word", "target") if targeted else ("sentence", "cls")
    weights, graph = from_tensor(tuned.weights), Graph()
    pooled = graph.input(vector, np.float32, "rows", len(weights))
    (scores,) = graph.linear(pooled, (weights, from_tensor(tuned.bias)))
    encoder = EncoderRef(tuned.encoder.name, tuned.encoder.fingerprint, "fp32")
    about = {
        "description": f"{request.options.encoder}, fine-tuned on {len(examples):,} examples",
        "metrics": {
            "method": f"on the {tuned.dev_examples:,} held-out examples that also chose the epoch",
            **{
                label.name: {"rmse": rmse}
                for label, rmse in zip(labels, tuned.dev_rmse, strict=True)
            },
        },
    }
    settings = predictor_settings(level, labels, [], [vector], encoder, parser)
    with store.scratch() as scratch:
        files = {GRAPH_FILE: graph.serialise({"scores": scores})}
        draft = write_model(scratch / "model", "predictor", settings, files, about)
        stored = store.add(draft, request.name, replace=request.replace)
    yield pb.FineTuneResponse(predictor=stored.message())


def _labels(request: pb.FineTuneRequest) -> list[Label]:
    names = request.labels[:]
    for name in names:
        if not name or name in _RESULT_COLUMNS or names.count(name) > 1:
            cause = f"a label cannot be named {quoted(name)}: results would have two such columns"
            raise ArduoError(Reason.BAD_LABELS, cause)
    if strange := set(request.higher_is_easier) - set(names):
        raise ArduoError(Reason.BAD_LABELS, f"{quoted(min(strange))} is not among the labels")
    return [
        Label(name, "", higher_is_harder=name not in request.higher_is_easier) for name in names
    ]


def _examples(
    request: pb.FineTuneRequest, targeted: bool, upstream: Upstream, call: Call
) -> Iterator[TuningExample]:
    """Each example's text and span, as scoring would give them to the encoder."""
    inputs = [pb.ScoreInput(text=e.text, targets=[e.target] * targeted) for e in request.examples]
    splitting = SPLITTING_AUTOMATIC if targeted else SPLITTING_NONE
    scored = pb.ScoreRequest(inputs=inputs, splitting=splitting, offset_unit=request.offset_unit)

    def refuse(index: int, error: ItemError) -> ArduoError:
        row = quoted(request.examples[index].id or index)
        return ArduoError(ArduoError.of(error).reason, f"row {row}: {error.message}")

    sentences = []
    for unit in units(scored, upstream.parser, targeted, call):
        if isinstance(unit, TargetUnit):
            if not unit.mention:
                raise refuse(unit.row.input, unit.row.error)
            start, end = unit.mention.span
            yield TuningExample(
                text=unit.mention.reading.text,
                span=Span(start=start, end=end),
                values=request.examples[unit.row.input].values,
                group=unit.row.word.lower(),
            )
        elif targeted:
            continue
        elif isinstance(unit, SentenceUnit):
            if unit.sentence.HasField("error"):
                raise refuse(unit.input, unit.sentence.error)
            sentences.append(unit.sentence)
        elif unit.error:
            raise refuse(unit.input, unit.error)
        else:
            yield TuningExample(
                text=Reading(*sentences).text, values=request.examples[unit.input].values
            )
            sentences = []

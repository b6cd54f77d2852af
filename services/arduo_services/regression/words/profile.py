"""Answers a `ProfileWordsRequest`."""

from collections.abc import Iterator

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import ParserService
from arduo_api.languages import language_code
from arduo_api.limits import batched
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest
from arduo_services.lexicon.frequency import has_frequencies
from arduo_services.lexicon.language_check import EnglishCheck
from arduo_services.regression.features.feature import ENGLISH, FREQUENCY, TAGS
from arduo_services.regression.features.surprisal import PassageReader
from arduo_services.regression.features.upstream import Upstream
from arduo_services.regression.inputs.parser_choice import ChosenParser
from arduo_services.regression.inputs.units import check_inputs
from arduo_services.regression.words.columns import LANGUAGE_MODEL
from arduo_services.regression.words.stretches import Stretch, stretches
from arduo_services.regression.words.table import WordTable
from arduo_services.runtime.models import WORD_SPLITTER

MAX_LAGS = 10

_STEP_CHARACTERS = 50_000


def profile_words(
    request: pb.ProfileWordsRequest, upstream: Upstream, call: Call
) -> Iterator[pb.ProfileWordsResponse]:
    read = pb.ScoreRequest(
        inputs=request.inputs,
        passages=request.passages,
        language=request.language,
        splitting=request.splitting,
        offset_unit=request.offset_unit,
    )
    check_inputs(read)
    if request.lags > MAX_LAGS:
        raise ArduoError(Reason.TOO_LARGE, f"lags is {request.lags}; the limit is {MAX_LAGS}")
    parser, language = upstream.parser, language_code(request.language) or "en"
    are_trees = [given.HasField("trees") for given in request.inputs]
    if not (are_trees and all(are_trees)):
        parser = _chosen_parser(parser, request.language, call)
        language = language_code(parser.language)
    model = upstream.language_model(request.language_model, call)
    has = {
        TAGS: any(are_trees) or _gives_tags(parser, call),
        ENGLISH: language == "en",
        FREQUENCY: has_frequencies(language),
        LANGUAGE_MODEL: model is not None,
    }
    reader = PassageReader(upstream, model, language, call) if model else None
    table = WordTable(language, {need for need in has if has[need]}, request.lags, reader)

    first = pb.ProfileWordsResponse(columns=table.columns())
    if model:
        first.language_model.name, first.language_model.fingerprint = model.name, model.fingerprint
    yield first
    english = EnglishCheck("and for raw text a --parser that reads it, or --parser none")
    for step in batched(stretches(read, parser, call), _STEP_CHARACTERS, _cost):
        call.check()
        if language == "en" and not request.language:
            english.add([unit.sentence for stretch in step for unit in stretch.sentences])
        yield from table.responses(step)


def _chosen_parser(service: ParserService, language: str, call: Call) -> ChosenParser:
    """Most predictors need no trees, so a language with no parser gets the word splitter."""
    try:
        return ChosenParser(service, language, call)
    except ArduoError as error:
        # A parser that was set up for another language than English was meant to be used.
        is_usual = ChosenParser(service, "", call).language == "en"
        if error.reason is not Reason.UNSUPPORTED_LANGUAGE or not is_usual:
            raise
    return ChosenParser(service, language, call, [WORD_SPLITTER])


def _cost(stretch: Stretch) -> int:
    return 10 + len(stretch.text) + len(stretch.asked or ())


def _gives_tags(parser: ParserService, call: Call) -> bool:
    ref = parser.info(ParserServiceInfoRequest(), call).parser.ref
    return ref.fingerprint != WORD_SPLITTER.fingerprint

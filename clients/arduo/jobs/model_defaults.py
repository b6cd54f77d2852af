"""What a client must learn from the chosen models before it reads its inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from arduo.jobs.score import header_of
from arduo.options import ReadOptions, pick
from arduo.options.declaration import listed
from arduo.wiring import Services
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest
from arduo_api.v1.regression_pb2 import ScoreRequest


def models_in(given: Mapping[str, Any]) -> Sequence[str]:
    """Those that the flags or keywords name, to score with, to measure or to adapt."""
    return listed(given.get("model") or given.get("base") or ())


def parser_choice(
    services: Services, models: Sequence[str], lang: str | None
) -> ParserServiceInfoRequest:
    """It chooses the parser that scoring with these models would use."""
    if not models:
        return ParserServiceInfoRequest(language=lang or "")
    request = ScoreRequest(models=models, language=lang or "", levels=[LEVEL_DOCUMENT])
    request.inputs.add(text="")  # so that the header names a parser
    header = header_of(services, request)
    return ParserServiceInfoRequest(language=header.language, preferred=header.parser)


def read_options(services: Services, given: Mapping[str, Any]) -> ReadOptions:
    return in_language_of(services, models_in(given), pick(ReadOptions, given))


def in_language_of(services: Services, models: Sequence[str], reading: ReadOptions) -> ReadOptions:
    """A PDF's broken words are told from its compounds by the word list of their language."""
    if reading.lang or not models:
        return reading
    language = header_of(services, ScoreRequest(models=models[:1])).language
    return reading if language in ("", "en") else replace(reading, lang=language)

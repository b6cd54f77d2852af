"""Whether a row lies outside what its predictors learnt from."""

from collections.abc import Sequence
from typing import TypeAlias

from arduo_api.v1 import regression_pb2 as pb
from arduo_services.lexicon.english import looks_foreign
from arduo_services.lexicon.frequency import languages, zipf
from arduo_services.regression.inputs.reading import NAMES_AND_NUMBERS, Mention, Reading
from arduo_services.regression.scoring.predictor import Predictor

Domain: TypeAlias = "pb.Domain.ValueType"


class DomainJudge:
    """For predictors of one level."""

    def __init__(self, predictors: Sequence[Predictor], language: str) -> None:
        self._language = language
        self._fewest = max((p.lengths[0] for p in predictors), default=0) / 2
        self._most = min((p.lengths[1] for p in predictors), default=float("inf")) * 1.5

    def of_reading(self, reading: Reading) -> Domain:
        return self._of_language(reading) or self._of_length(len(reading.written))

    def of_mentions(self, mentions: Sequence[Mention]) -> list[Domain]:
        language = self._language
        listed = language in languages()
        of_readings = {r: self._of_language(r) for r in {mention.reading for mention in mentions}}
        found = []
        for reading, _, words, _ in mentions:
            domain = of_readings[reading] or self._of_length(len(words))
            for form, _, upos in words:
                if not (domain or upos in NAMES_AND_NUMBERS or zipf(form, language)) and listed:
                    domain = pb.DOMAIN_UNKNOWN_WORD
            found.append(domain)
        return found

    def _of_language(self, reading: Reading) -> Domain:
        foreign = self._language == "en" and looks_foreign([word.form for word in reading.words()])
        return pb.DOMAIN_NOT_ENGLISH if foreign else pb.DOMAIN_UNSPECIFIED

    def _of_length(self, tokens: int) -> Domain:
        if tokens > self._most:
            return pb.DOMAIN_TOO_LONG
        return pb.DOMAIN_TOO_SHORT if tokens < self._fewest else pb.DOMAIN_UNSPECIFIED

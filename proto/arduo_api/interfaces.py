"""One Protocol for each service, which its handler and its remote stub both implement.

A method is its RPC's name in snake case. It raises `ArduoError` where the RPC gives a status.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Protocol

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

from arduo_api.call import Call
from arduo_api.v1 import embedding_pb2 as embedding
from arduo_api.v1 import parser_pb2 as parser
from arduo_api.v1 import probing_pb2 as probing
from arduo_api.v1 import profile_pb2 as profile
from arduo_api.v1 import regression_pb2 as regression


class ParserService(Protocol):
    def info(
        self, request: parser.ParserServiceInfoRequest, call: Call
    ) -> parser.ParserServiceInfoResponse: ...

    def parse(self, request: parser.ParseRequest, call: Call) -> Iterator[parser.ParseResponse]: ...

    def keep_parser(
        self, request: parser.KeepParserRequest, call: Call
    ) -> parser.KeepParserResponse: ...


class ProfileService(Protocol):
    def info(
        self, request: profile.ProfileServiceInfoRequest, call: Call
    ) -> profile.ProfileServiceInfoResponse: ...

    def profile(
        self, requests: Iterable[profile.ProfileRequest], call: Call
    ) -> Iterator[profile.ProfileResponse]: ...


class EmbeddingService(Protocol):
    def info(
        self, request: embedding.EmbeddingServiceInfoRequest, call: Call
    ) -> embedding.EmbeddingServiceInfoResponse: ...

    def embed(
        self, request: embedding.EmbedRequest, call: Call
    ) -> Iterator[embedding.EmbedResponse]: ...

    def surprisal(
        self, request: embedding.SurprisalRequest, call: Call
    ) -> Iterator[embedding.SurprisalResponse]: ...

    def tune_encoder(
        self, request: embedding.TuneEncoderRequest, call: Call
    ) -> Iterator[embedding.TuneEncoderResponse]: ...

    def find_seen(
        self, request: embedding.FindSeenRequest, call: Call
    ) -> embedding.FindSeenResponse: ...

    def delete_encoder(
        self, request: embedding.DeleteEncoderRequest, call: Call
    ) -> embedding.DeleteEncoderResponse: ...


class RegressionService(Protocol):
    def info(
        self, request: regression.RegressionServiceInfoRequest, call: Call
    ) -> regression.RegressionServiceInfoResponse: ...

    def score(
        self, request: regression.ScoreRequest, call: Call
    ) -> Iterator[regression.ScoreResponse]: ...

    def compare(
        self, request: regression.CompareRequest, call: Call
    ) -> regression.CompareResponse: ...

    def check(
        self, request: regression.CheckRequest, call: Call
    ) -> Iterator[regression.CheckResponse]: ...

    def vocabulary(
        self, request: regression.VocabularyRequest, call: Call
    ) -> Iterator[regression.VocabularyResponse]: ...

    def rank(self, request: regression.RankRequest, call: Call) -> regression.RankResponse: ...

    def profile_words(
        self, request: regression.ProfileWordsRequest, call: Call
    ) -> Iterator[regression.ProfileWordsResponse]: ...

    def locate(
        self, request: regression.LocateRequest, call: Call
    ) -> Iterator[regression.LocateResponse]: ...

    def fine_tune(
        self, request: regression.FineTuneRequest, call: Call
    ) -> Iterator[regression.FineTuneResponse]: ...

    def train(
        self, request: regression.TrainRequest, call: Call
    ) -> Iterator[regression.TrainResponse]: ...

    def evaluate(
        self, request: regression.EvaluateRequest, call: Call
    ) -> Iterator[regression.EvaluateResponse]: ...

    def list_models(
        self, request: regression.ListModelsRequest, call: Call
    ) -> regression.ListModelsResponse: ...

    def delete_model(
        self, request: regression.DeleteModelRequest, call: Call
    ) -> regression.DeleteModelResponse: ...


class ProbingService(Protocol):
    def info(
        self, request: probing.ProbingServiceInfoRequest, call: Call
    ) -> probing.ProbingServiceInfoResponse: ...

    def correlate(
        self, request: probing.CorrelateRequest, call: Call
    ) -> Iterator[probing.CorrelateResponse]: ...

    def probe(
        self, request: probing.ProbeRequest, call: Call
    ) -> Iterator[probing.ProbeResponse]: ...


PARSER: ServiceDescriptor = parser.DESCRIPTOR.services_by_name["ParserService"]
PROFILE: ServiceDescriptor = profile.DESCRIPTOR.services_by_name["ProfileService"]
EMBEDDING: ServiceDescriptor = embedding.DESCRIPTOR.services_by_name["EmbeddingService"]
REGRESSION: ServiceDescriptor = regression.DESCRIPTOR.services_by_name["RegressionService"]
PROBING: ServiceDescriptor = probing.DESCRIPTOR.services_by_name["ProbingService"]


CHANGES_MODELS = frozenset(
    {"Train", "FineTune", "TuneEncoder", "DeleteModel", "DeleteEncoder", "KeepParser"}
)
LONG_JOBS = frozenset({"Train", "FineTune", "TuneEncoder", "Evaluate", "Correlate", "Probe"})
"""RPCs by name. Any that is in neither set is safe to try again."""


def method_name(method: MethodDescriptor) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", method.name).lower()


def streaming(method: MethodDescriptor) -> str:
    """gRPC's name for the method's kind, such as "unary_stream"."""
    sides = (method.client_streaming, method.server_streaming)
    return "_".join("stream" if streams else "unary" for streams in sides)

"""These tests use the generated stubs and default channels alone, as another language would."""

import grpc
import pytest

from arduo_api.v1 import embedding_pb2_grpc, parser_pb2_grpc, profile_pb2_grpc, regression_pb2_grpc


@pytest.fixture(scope="session")
def channels(addresses):
    opened = {name: grpc.insecure_channel(address) for name, address in addresses.items()}
    yield opened
    for channel in opened.values():
        channel.close()


@pytest.fixture
def parser(channels):
    return parser_pb2_grpc.ParserServiceStub(channels["syntax"])


@pytest.fixture
def profile(channels):
    return profile_pb2_grpc.ProfileServiceStub(channels["syntax"])


@pytest.fixture
def embedding(channels):
    return embedding_pb2_grpc.EmbeddingServiceStub(channels["embedding"])


@pytest.fixture
def regression(channels):
    return regression_pb2_grpc.RegressionServiceStub(channels["regression"])

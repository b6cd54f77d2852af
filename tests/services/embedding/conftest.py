import pytest

from benchmarks.random_encoders import ARCHITECTURES
from tests.tiny import tiny_encoder

WINDOW = 64


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    return {
        name: str(tiny_encoder(name, folder / name, positions=WINDOW)) for name in ARCHITECTURES
    }


@pytest.fixture(params=ARCHITECTURES)
def encoder(request, encoders):
    return encoders[request.param]

import pytest

from benchmarks.random_encoders import ARCHITECTURES


@pytest.fixture(params=ARCHITECTURES)
def encoder(request, encoders):
    return encoders[request.param]

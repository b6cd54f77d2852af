"""Each file checks one service, through the generated stubs and a default channel alone.

ARDUO_TEST_ADDRESS names the implementation to check. Without it, Arduo's own are started.
"""

import os

import grpc
import pytest


@pytest.fixture(scope="module")
def channel(request):
    address = os.environ.get("ARDUO_TEST_ADDRESS")
    with grpc.insecure_channel(
        address or request.getfixturevalue("addresses")[request.module.PROCESS]
    ) as opened:
        yield opened

import numpy as np
import pytest
import torch

from arduo_services.inference.session import Session
from arduo_services.training.graph import Graph
from arduo_services.training.int8_lstm import bidirectional_lstm

LENGTHS = np.array([9, 1, 4, 9, 2], np.int32)


@pytest.fixture(scope="module")
def lstm():
    torch.manual_seed(0)
    return torch.nn.LSTM(24, 16, bidirectional=True).requires_grad_(False)


@pytest.fixture(scope="module")
def session(lstm):
    graph = Graph()
    inputs = graph.input("inputs", np.float32, "longest", "batch", 24)
    found = bidirectional_lstm(graph, lstm, inputs, graph.input("lengths", np.int32, "batch"))
    return Session(graph.serialise({"found": found}), fast_kernel=True)


def test_a_sentence_gets_what_torch_gives_and_exactly_what_it_gets_alone(lstm, session):
    inputs = np.random.default_rng(0).normal(size=(9, 5, 24)).astype(np.float32)
    inputs[:, 2] *= 0.05  # a dynamic scale would differ most for this one
    (together,) = session.run(inputs=inputs, lengths=LENGTHS)
    for row, length in enumerate(LENGTHS):
        own = inputs[:length, row : row + 1].copy()
        (alone,) = session.run(inputs=own, lengths=LENGTHS[row : row + 1])
        np.testing.assert_array_equal(together[:length, row], alone[:, 0])
        np.testing.assert_allclose(alone, lstm(torch.from_numpy(own))[0], atol=0.03)

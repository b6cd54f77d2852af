import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo_api.call import Call
from arduo_api.errors import ArduoError
from arduo_services.inference.batching import Batcher, cores, overlapped


@given(st.lists(st.integers(1, 150)))
def test_batches_keep_to_the_budget_and_results_to_their_order(lengths):
    seen = []

    def run(batch):
        seen.append(batch)
        return [-length for length in batch]

    assert Batcher(run, int, budget=100)(lengths) == [-length for length in lengths]
    assert all(sum(batch) <= 100 or len(batch) == 1 for batch in seen)


def test_concurrent_callers_share_batches():
    seen, gate = [], threading.Event()

    def run(batch):
        gate.wait()
        seen.append(batch)
        return batch

    batcher = Batcher(run, lambda _: 1)
    callers = 4 * cores()
    with ThreadPoolExecutor(callers) as pool:
        results = pool.map(lambda caller: batcher([caller]), range(callers))
        time.sleep(0.5)
        gate.set()
        assert list(results) == [[caller] for caller in range(callers)]
    assert len(seen) < callers


def test_the_work_of_a_caller_who_left_is_dropped():
    seen, call = [], Call()

    def run(batch):
        call.cancel()
        time.sleep(0.02)
        seen.extend(batch)
        return batch

    batcher = Batcher(run, lambda _: 1, budget=1)
    with pytest.raises(ArduoError, match="cancelled"):
        batcher(range(1000 * cores()), call)
    assert batcher([-1]) == [-1]
    assert len(seen) < 500 * cores()


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Batcher(lambda batch: [1 / item for item in batch], lambda _: 1)([1, 0])


@pytest.mark.parametrize("count", range(5))
def test_overlapping_keeps_the_order(count):
    assert list(overlapped(str, range(count))) == list(map(str, range(count)))

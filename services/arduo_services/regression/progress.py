"""Turns a job's progress into the responses of its RPC."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

from arduo_api.v1.regression_pb2 import Progress

Response = TypeVar("Response")
Result = TypeVar("Result")


def relayed(
    job: Generator[Progress, None, Result], response: Callable[..., Response]
) -> Generator[Response, None, Result]:
    """A `response` for each step. Returns what the job does."""
    with closing(job):
        try:
            while True:
                yield response(progress=next(job))
        except StopIteration as end:
            result: Result = end.value
            return result


def finished(job: Generator[Progress, None, Result]) -> Result:
    """What the job returns, for a caller with no use for its progress."""
    try:
        while True:
            next(job)
    except StopIteration as end:
        result: Result = end.value
        return result

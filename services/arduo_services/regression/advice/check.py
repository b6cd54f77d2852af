"""`Check`: scoring, with findings and documents as its only rows."""

from collections.abc import Callable, Iterator

from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT


def check(
    request: pb.CheckRequest, score: Callable[[pb.ScoreRequest], Iterator[pb.ScoreResponse]]
) -> Iterator[pb.CheckResponse]:
    scored = pb.ScoreRequest(
        inputs=request.inputs,
        levels=[LEVEL_DOCUMENT],
        models=["cefr"],
        findings=True,
        reader=request.reader,
        known_words=request.known_words,
        ignored_rules=request.ignored_rules,
        splitting=request.splitting,
        offset_unit=request.offset_unit,
        language=request.language,
    )
    for response in score(scored):
        yield pb.CheckResponse(
            header=response.header if response.HasField("header") else None,
            findings=response.findings,
            documents=response.documents,
            finished_inputs=response.finished_inputs,
            finished_offset=response.finished_offset,
        )

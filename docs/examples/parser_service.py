"""A replacement `ParserService`, from the generated stubs and gRPC alone. Usage: PORT

Its trees are poor: each word hangs on the next. Put your own parser in `sentence`.
"""

import re
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf.any_pb2 import Any
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from arduo_api.v1 import common_pb2, parser_pb2, parser_pb2_grpc, tree_pb2

NAME = "arduo_api.v1.ParserService"
LIMITS = {"max_request_bytes": 4 << 20, "max_request_items": 10_000, "max_sentence_words": 250}
UNITS = {common_pb2.OFFSET_UNIT_UTF8: ("utf-8", 1), common_pb2.OFFSET_UNIT_UTF16: ("utf-16-le", 2)}


def refuse(context, code, reason, message):
    (detail := Any()).Pack(ErrorInfo(reason=reason, domain="arduo"))
    status = Status(code=code.value[0], message=message, details=[detail])
    context.abort_with_status(rpc_status.to_status(status))


def sentence(text, words, offsets, cut):
    forms, count = [word[0] for word in words], len(words)
    start, end = words[0].start(), words[-1].end()
    return tree_pb2.Sentence(
        text=text[start:end],
        start=offsets[start],
        end=offsets[end],
        forms=forms,
        lemmas=map(str.lower, forms),
        upos=["X" if form[0].isalnum() else "PUNCT" for form in forms],
        xpos=["_"] * count,
        feats=["_"] * count,
        heads=[*range(2, count + 1), 0],
        deprels=["dep"] * (count - 1) + ["root"],
        starts=[offsets[word.start()] for word in words],
        ends=[offsets[word.end()] for word in words],
        split_at_limit=cut,
    )


def sentences(text, request):
    encoding, size = UNITS.get(request.offset_unit, ("utf-32-le", 4))
    offsets = [0]
    for character in text:
        offsets.append(offsets[-1] + len(character.encode(encoding)) // size)
    split = request.splitting != tree_pb2.SPLITTING_NONE
    groups = [[]]
    for word in re.finditer(r"\w+|\S", text):
        last = groups[-1][-1] if groups[-1] else None
        if split and last and (last[0] in ".!?" or "\n\n" in text[last.end() : word.start()]):
            groups.append([])
        groups[-1].append(word)
    most = LIMITS["max_sentence_words"]
    for words in groups:
        for first in range(0, len(words), most):
            yield sentence(text, words[first : first + most], offsets, len(words) > most)


class Parser(parser_pb2_grpc.ParserServiceServicer):
    def Info(self, request, context):
        return parser_pb2.ParserServiceInfoResponse(
            service={"version": "1", "device": "cpu", "limits": LIMITS},
            parser={"ref": {"name": "chain", "fingerprint": "chain-1"}, "kind": "parser"},
            language="en",
            labels={"tags": [{"upos": "X"}, {"upos": "PUNCT"}], "deprels": ["dep", "root"]},
        )

    def Parse(self, request, context):
        code = grpc.StatusCode
        if request.language not in ("", "en"):
            refuse(context, code.FAILED_PRECONDITION, "UNSUPPORTED_LANGUAGE", "English only")
        if request.offset_unit not in common_pb2.OffsetUnit.values():
            refuse(context, code.INVALID_ARGUMENT, "BAD_REQUEST", "unknown offset unit")
        if len(request.texts) > LIMITS["max_request_items"]:
            refuse(context, code.INVALID_ARGUMENT, "TOO_LARGE", "too many texts")
        for text in request.texts:
            found = list(sentences(text, request))
            if not found:
                error = {"reason": "EMPTY_TEXT", "message": "the text is empty"}
                yield parser_pb2.ParseResponse(pieces=[{"error": error}])
            for number, tree in enumerate(found, 1):
                piece = {"sentences": [tree], "continues": number < len(found)}
                yield parser_pb2.ParseResponse(pieces=[piece])


if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor(8))
    parser_pb2_grpc.add_ParserServiceServicer_to_server(Parser(), server)
    health_pb2_grpc.add_HealthServicer_to_server(states := health.HealthServicer(), server)
    states.set(NAME, health_pb2.HealthCheckResponse.SERVING)
    reflection.enable_server_reflection([NAME], server)
    port = server.add_insecure_port(f"127.0.0.1:{sys.argv[1]}")
    server.start()
    print(f"serving on 127.0.0.1:{port}", file=sys.stderr, flush=True)
    server.wait_for_termination()

"""JSON over HTTP, from the real handlers: their numbers, bad input, and the OpenAPI document."""

import json
import re
import shlex

import grpc
import jsonschema
import pytest
from google.protobuf import json_format
from hypothesis import given
from hypothesis import strategies as st

import arduo
from arduo.wiring import Services, Setup, start_http_server
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.regression_pb2_grpc import RegressionServiceStub
from arduo_services.runtime.json_requests import parse_request
from tests.helpers import ROOT, TEXTS, fetch

INPUTS = [{"text": text} for text in TEXTS]
BODIES = {
    "Score": {
        "inputs": INPUTS,
        "levels": ["LEVEL_WORD", "LEVEL_SENTENCE", "LEVEL_DOCUMENT"],
        "explanation": "EXPLANATION_NUMBERS",
        "offset_unit": "OFFSET_UNIT_UTF16",
        "findings": True,
    },
    "Check": {"inputs": INPUTS, "reader": "A2", "knownWords": ["kiln"]},
    "Compare": {"before": INPUTS[-1:], "after": INPUTS[:1]},
    "Rank": {"text": "We utilise it.", "target": {"text": "utilise"}, "candidates": ["use", ""]},
}


@pytest.fixture(scope="module")
def server(private_home):
    origins = ["https://App.example.org:443/"]
    with arduo.serve(port=0, http_port=0, allow_host="arduo.test", allow_origin=origins) as started:
        yield started


@pytest.fixture
def address(server):
    return server.http_address


@pytest.mark.parametrize("name", BODIES)
def test_http_gives_what_grpc_does_and_fits_the_openapi_document(server, address, name):
    path, response_type = f"/v1/{name.lower()}", getattr(pb, f"{name}Response")
    request = json_format.ParseDict(BODIES[name], getattr(pb, f"{name}Request")())
    expected = response_type()
    with grpc.insecure_channel(server.address) as channel:
        answer = getattr(RegressionServiceStub(channel), name)(request)
        for response in [answer] if isinstance(answer, response_type) else answer:
            expected.MergeFrom(response)
    reply = fetch(address, path, BODIES[name])
    assert reply.status == 200
    assert json_format.ParseDict(reply.json, response_type()) == expected

    document = fetch(address, "/openapi.json").json
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False
    content = document["paths"][path]["post"]["responses"]["200"]["content"]
    jsonschema.validate(reply.json, document | content["application/json"]["schema"])


def test_the_openapi_document_describes_every_field(address):
    schemas = fetch(address, "/openapi.json").json["components"]["schemas"]
    del schemas["Error"]
    assert schemas["Span"]["properties"]["end"]["description"] == "The position after its last."
    for schema in schemas.values():
        assert all(part["description"] for part in [schema, *schema.get("properties", {}).values()])


def test_zero_is_written_and_an_absent_score_is_not(address):
    body = {"inputs": [{"text": "Run"}, {"text": ""}], "levels": ["LEVEL_WORD"]}
    good, bad = fetch(address, "/v1/score", body).json["words"]
    assert (good["input"], good["span"]) == (0, {"start": 0, "end": 3})
    assert bad["error"]["reason"] == "EMPTY_TEXT"
    assert not any("value" in score for score in bad.get("scores", ()))


def test_the_manuals_curl_lines(address):
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("serving.md", "http.md"))
    lines = re.findall(r"^curl localhost:8080(.*)", manual, re.MULTILINE)
    assert len(lines) > 4
    for path, *data in map(shlex.split, lines):
        assert fetch(address, path, data[1].encode() if data else None).status == 200


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it(address, encoding):
    body = '{"inputs": [{"text": "Naïve owls"}]}'.encode(encoding)
    assert fetch(address, "/v1/score", body).json["sentences"][0]["text"] == "Naïve owls"


BAD_BODIES = [
    (b"", 400, "is empty"),
    (b'{"inputs": [}', 400, "line 1 column 13"),
    (b'{"reader": "\xe9"}', 400, "not UTF-8, at byte 12"),
    (b"[" * 100_000, 400, "nested too deeply"),
    (b"[]", 400, "ScoreRequest must be an object"),
    (b'{"inputs": [], "inputs": []}', 400, "'inputs' twice"),
    ({"text": "Run"}, 400, "no field 'text'; its fields are inputs, levels"),
    ({"inputs": {"text": "Run"}}, 400, "inputs must be a list"),
    ({"inputs": ["Run"]}, 400, "inputs[0] must be an object"),
    ({"inputs": [{"text": 1}]}, 400, "inputs[0].text must be a string"),
    ({"inputs": [{"text": "\ud83e"}]}, 400, "surrogate"),
    ({"inputs": [{"literals": [{"start": -1}]}]}, 400, "out of range"),
    ({"levels": ["word"]}, 400, "LEVEL_WORD"),
    ({"levels": [9]}, 400, "levels cannot be 9"),
    ({"reader": "Z9"}, 400, "Z9"),
    ({"models": ["nobody"]}, 404, "nobody"),
    ({"inputs": [{}] * 100_001}, 413, "100,001 items"),
    (b"[" + b"0," * 5_000_001, 413, "commas and brackets"),
]


@pytest.mark.parametrize(("body", "status", "cause"), BAD_BODIES, ids=[c for *_, c in BAD_BODIES])
def test_a_bad_body_names_its_cause(address, body, status, cause):
    reply = fetch(address, "/v1/score", body)
    assert reply.status == status
    assert cause in reply.json["error"]["message"]


KEYS = st.sampled_from("inputs text trees sentences targets span start levels \ud83e [a]".split())
LEAVES = st.sampled_from([None, True, -1, 2**70, 0.5, float("inf"), "", "a", "\ud83e"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_json_is_a_request_or_a_bad_request(value):
    try:
        assert parse_request(json.dumps(value).encode(), pb.ScoreRequest).IsInitialized()
    except ArduoError as error:
        assert error.reason is Reason.BAD_REQUEST and error.message


def test_other_paths_and_methods_say_what_is_served(address):
    for path, body, status in (("/v1/train", {}, 404), ("/v1/score", None, 405)):
        reply = fetch(address, path, body)
        assert (reply.status, reply.reason) == (status, "NOT_SERVED")
        assert "POST /v1/score" in reply.json["error"]["message"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "ARDUO.test:443"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Host": "other.test", "Origin": "http://other.test"}, 403),
        ({"Origin": "https://app.example.org.other.test"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(address, headers, status):
    for reply in (
        fetch(address, "/v1/score", {}, headers),
        fetch(address, "/health", None, headers),
    ):
        assert reply.status == status
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_a_listed_origin_gets_cors_on_errors_too(address):
    origin = {"Origin": "https://app.example.org"}
    preflight = fetch(address, "/v1/score", None, origin, "OPTIONS")
    assert "authorization" in preflight.headers["Access-Control-Allow-Headers"]
    replies = [preflight, *(fetch(address, "/v1/score", body, origin) for body in ({}, []))]
    assert [reply.status for reply in replies] == [204, 200, 400]
    assert {reply.headers["Access-Control-Allow-Origin"] for reply in replies} == {origin["Origin"]}


def test_options_that_cannot_work_are_refused(address):
    for options, cause in (
        ({"process": "syntax", "http_port": 0}, "runs the regression service"),
        ({"allow_host": "arduo.test"}, "need --http-port"),
        ({"http_port": 0, "allow_origin": "*"}, "takes one such as"),
        ({"http_port": 0, "allow_host": "https://arduo.test"}, "takes a name"),
        ({"http_port": int(address.split(":")[1])}, f"cannot listen on '{address}'"),
    ):
        with pytest.raises(ArduoError, match=cause):
            arduo.serve(port=0, **options)


def test_a_programs_own_routes_need_no_token_and_tell_no_secret():
    from aiohttp import web

    async def broken(_):
        raise ValueError("a user's text")

    with start_http_server(Services(Setup()), [web.get("/", broken)], token="secret") as own:
        assert fetch(own.address, "/").json["error"] == {
            "reason": "INTERNAL",
            "message": "ValueError",
        }
        assert fetch(own.address, "/", None, {"Host": "other.test"}).status == 403
        assert fetch(own.address, "/v1/score", {}).status == 401

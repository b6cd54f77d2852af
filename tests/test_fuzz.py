"""Damaged files and arbitrary requests get an answer or a stated error. ARDUO_FUZZ multiplies the runs."""

import os
import random
from contextlib import suppress

import grpc
import pandas as pd
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass

import arduo
from arduo.options import ReadOptions
from arduo.readers.paths import read_paths
from arduo_api import interfaces
from arduo_api.call import Call
from arduo_api.remote import Connection
from arduo_api.security import Security
from arduo_api.v1 import parser_pb2, regression_pb2
from benchmarks.processes import server
from tests.clients.readers.test_prose import HTML, MARKDOWN, paragraph, word_file
from tests.helpers import TEXTS, judged, toy_italian

RUNS = int(os.environ.get("ARDUO_FUZZ", 1))
PIECES = [b'"', b"\t", b",", b";", b"\n", b"\r", b"\0", b"\xff", b"{", b"[", b"<", b"-", b"9" * 30]
STRINGS = [*TEXTS, "\0", "a", "en", "de", "../x", "y", "complexity", "cefr", "length", "ridge", "_"]
WHOLE = [0, 1, 1, 2, 3, 5, 17, 2**31 - 1]
SERVICES = (
    interfaces.PARSER,
    interfaces.PROFILE,
    interfaces.EMBEDDING,
    interfaces.REGRESSION,
    interfaces.PROBING,
)


def sample(path):
    rows = pd.DataFrame({"id": range(7), "text": TEXTS, "start": 0, "end": 3})
    return {
        ".csv": rows.to_csv,
        ".tsv": lambda path: rows.to_csv(path, sep="\t"),
        ".gz": rows.to_csv,
        ".jsonl": lambda path: rows.to_json(path, orient="records", lines=True),
        ".xlsx": rows.to_excel,
        ".parquet": rows.to_parquet,
        ".conllu": lambda path: path.write_text(toy_italian(4)),
        ".md": lambda path: path.write_text(MARKDOWN),
        ".html": lambda path: path.write_text(HTML),
        ".docx": lambda path: word_file(path, paragraph("Owls hunt.")),
    }[path.suffix](path)


@pytest.mark.parametrize("kind", "csv tsv csv.gz jsonl xlsx parquet conllu md html docx".split())
def test_a_damaged_file_gives_items_or_an_error(tmp_path, kind):
    sample(path := tmp_path / f"a.{kind}")
    whole, chance, read = path.read_bytes(), random.Random(0), 0
    for run in range(100 * RUNS):
        content = bytearray(whole)
        for _ in range(run % 4):
            at = chance.randrange(len(content))
            content[at : at + chance.choice([0, 1, 1, 9])] = chance.choice(
                [*PIECES, chance.randbytes(1)]
            )
        path.write_bytes(content)
        with suppress(arduo.ArduoError):
            items = read_paths([path], ReadOptions(), True).items
            read += bool(items)
            if kind == "jsonl":
                assert len(items) == sum(
                    bool(line.decode().strip()) for line in content.splitlines()
                )
    assert read >= 25 * RUNS


def scramble(message, chance, share, depth=0):
    """Gives a `share` of its fields arbitrary values."""

    def value(field):
        if field.type == Field.TYPE_STRING:
            return chance.choice(STRINGS)
        if field.type == Field.TYPE_BYTES:
            return chance.randbytes(4)
        if field.type in (Field.TYPE_FLOAT, Field.TYPE_DOUBLE):
            return chance.choice([0, -1, 0.5, 1e30, 1e300, float("nan"), float("inf")])
        return chance.random() < 0.5 if field.type == Field.TYPE_BOOL else chance.choice(WHOLE)

    for field in message.DESCRIPTOR.fields:
        own, chosen = getattr(message, field.name), chance.random() < share
        if field.message_type and depth < 5 and not field.message_type.GetOptions().map_entry:
            if field.is_repeated and (own or chosen):
                scramble(
                    chance.choice(own) if own and not chosen else own.add(),
                    chance,
                    share,
                    depth + 1,
                )
            elif not field.is_repeated and (chosen or message.HasField(field.name)):
                scramble(own, chance, share, depth + 1)
        elif chosen and not field.message_type:
            if not field.is_repeated:
                setattr(message, field.name, value(field))
            elif own and chance.random() < 0.7:
                own[chance.randrange(len(own))] = value(field)
            else:
                own.append(value(field))
    return message


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    with server(env={"ARDUO_HOME": str(tmp_path_factory.mktemp("fuzzed"))}) as started:
        yield started


@pytest.fixture(scope="module")
def sound(process):
    """Values that make a request valid, by the names of its fields."""
    rows = judged(12)
    parser = Connection(process.address, Security()).stub(interfaces.PARSER)
    (parsed,) = parser.parse(parser_pb2.ParseRequest(texts=rows["text"]), Call())
    trees = [piece.sentences[0] for piece in parsed.pieces]
    examples = [{"text": row.text, "values": [row.effort]} for row in rows.itertuples()]
    inputs = [
        {"text": TEXTS[0], "targets": [{"text": "kiln"}]},
        {"trees": {"sentences": trees[:1]}},
    ]
    return {
        **dict.fromkeys(("inputs", "before", "after"), inputs),
        "texts": TEXTS[:2],
        "pieces": parsed.pieces[:2],
        "sentences": trees,
        "items": [{"text": TEXTS[0], "spans": [{"start": 4, "end": 8}]}],
        "text": TEXTS[0],
        "target": {"text": "kiln"},
        "candidates": ["oven"],
        "name": "fuzzed",
        "replace": True,
        "data": {"labels": ["y"], "examples": examples},
        "method": {"feature_sets": [{"blocks": ["length"]}], "regressors": ["ridge"]},
    }


@pytest.mark.parametrize(
    "method",
    [method for service in SERVICES for method in service.methods if method.input_type.fields],
    ids=lambda method: method.name,
)
def test_any_request_gets_an_answer_or_a_stated_error(process, sound, method):
    connection, kind = Connection(process.address, Security()), GetMessageClass(method.input_type)
    send = getattr(connection.stub(method.containing_service), interfaces.method_name(method))
    chance = random.Random(0)
    for run in range((10 if method.name == "Probe" else 30) * RUNS):
        request = kind(
            **{name: v for name, v in sound.items() if name in kind.DESCRIPTOR.fields_by_name}
        )
        scramble(request, chance, (0.03, 0.1, 0.3)[run % 3])
        try:
            replies = send([request] if method.client_streaming else request, Call(60))
            replies = list(replies) if method.server_streaming else [replies]
        except arduo.ArduoError as error:
            faults = "INTERNAL", "UNAVAILABLE", "DEADLINE_EXCEEDED"
            assert error.reason.name not in faults, (error, process.lines[-1], request)
            continue
        if method.name == "Score":
            assert replies[-1].finished_inputs == len(request.inputs)
        if method.name == "Parse":
            ends = [piece for reply in replies for piece in reply.pieces if not piece.continues]
            assert len(ends) == len(request.texts)


def test_bytes_that_are_no_message_leave_the_server_up(process):
    with grpc.insecure_channel(process.address) as channel:
        send = channel.unary_stream(f"/{interfaces.REGRESSION.full_name}/Score")
        with pytest.raises(grpc.RpcError):
            list(send(b"\x0a\x04\x0a\x02\xff\xff"))
        assert list(send(regression_pb2.ScoreRequest(inputs=[{"text": "Run"}]).SerializeToString()))

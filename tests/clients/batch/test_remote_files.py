"""Inputs on S3, as a small imitation of it on loopback serves them."""

import lzma
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

import pandas as pd
import pytest

import arduo
from arduo.batch.remote_files import Uri
from arduo.batch.sources import listing
from arduo.options import ReadOptions
from arduo.readers.items import Inputs
from arduo.readers.paths import items_of

SECRET = "wJal/rXUt+nFEMI/K7MDENG"
KEYS = ["a b.txt", "café.txt", "50%.txt", "c#.txt", "me@home.txt", "x[1].txt", "n/d é/4.txt"]
KEYS += ["n/1.txt", "n/2.txt", "n/3.txt", "n/12.txt", "n/.hidden.txt"]


class Bucket(BaseHTTPRequestHandler):
    def do_GET(self):
        parts, objects = urlsplit(self.path), self.server.objects
        self.server.requests.append(self.command)
        bucket, _, key = unquote(parts.path)[1:].partition("/")
        if bucket != "bucket":
            self.reply(403, b"<Error><Code>AccessDenied</Code></Error>")
        elif not key:
            prefix = parse_qs(parts.query).get("prefix", [""])[0]
            found = [name for name in objects if name.startswith(prefix)]
            entries = "".join(
                f"<Contents><Key>{escape(name)}</Key><Size>{len(objects[name])}</Size></Contents>"
                for name in found
            )
            page = (
                f"<ListBucketResult><KeyCount>{len(found)}</KeyCount>{entries}</ListBucketResult>"
            )
            self.reply(200, page.encode())
        elif key not in objects:
            self.reply(404, b"")
        elif "Range" in self.headers:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            self.reply(206, objects[key][first : last + 1])
        else:
            self.reply(200, objects[key])

    do_HEAD = do_GET

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def s3():
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        server.objects, server.requests = {key: key.encode() for key in KEYS}, []
        endpoint = f"127.0.0.1:{server.server_port}"
        server.options = f"?endpoint_override={endpoint}&scheme=http&region=us-east-1"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def texts(s3, path, options=""):
    uri = f"s3://key:{SECRET}@{path}{s3.options}{options}"
    listed = listing([uri], Path("out"), ReadOptions(), [])
    assert all(one.name.startswith("s3://bucket/") for one in listed)
    return [item.text for one in listed for item in items_of(one, ReadOptions(), False, Inputs())]


@pytest.mark.parametrize("key", KEYS)
def test_a_key_is_read_as_it_is_typed(s3, key):
    assert texts(s3, f"bucket/{key}") == [key]


@pytest.mark.parametrize(
    ("glob", "wanted"),
    [
        ("n/[12].txt", ["n/1.txt", "n/2.txt"]),
        ("n/[!12].txt", ["n/3.txt"]),
        ("n/[2-3].txt", ["n/2.txt", "n/3.txt"]),
        ("n/1?.txt", ["n/12.txt"]),
        ("**/4.txt", ["n/d é/4.txt"]),
        ("*/d é/*", ["n/d é/4.txt"]),
        ("n/d é", ["n/d é/4.txt"]),
        ("a%20b.txt", ["a b.txt"]),
        ("n/", ["n/1.txt", "n/12.txt", "n/2.txt", "n/3.txt", "n/d é/4.txt"]),
    ],
)
def test_globs_and_folders(s3, glob, wanted):
    assert texts(s3, f"bucket/{glob}") == wanted


def test_a_file_takes_few_requests(s3):
    chance = random.Random(0)
    rows = pd.DataFrame({"text": [chance.randbytes(500).hex() for _ in range(2000)]})
    rows.to_parquet(parquet := BytesIO())
    packed = lzma.compress(rows.to_json(orient="records", lines=True).encode(), preset=0)
    for name, content in (("big.jsonl.xz", packed), ("big.parquet", parquet.getvalue())):
        s3.objects[name] = content
        s3.requests.clear()
        assert texts(s3, f"bucket/{name}") == rows["text"].tolist()
        assert len(content) > 1e6 and len(s3.requests) <= 10


@pytest.mark.parametrize(
    ("path", "options"),
    [("bucket/absent.txt", ""), ("denied/a.txt", ""), ("bucket/*.png", ""), ("bucket/a", "&x=a b")],
)
def test_no_error_shows_the_secret(s3, path, options):
    with pytest.raises(arduo.ArduoError, match=r"s3://(bucket|denied)/") as caught:
        texts(s3, path, options)
    assert not any(part in str(caught.value) for part in ("wJal", "rXUt", "K7MDENG"))


@pytest.mark.parametrize(
    ("uri", "public"),
    [
        ("s3://key:12/3@bucket/a@b.txt", "s3://bucket/a@b.txt"),
        ("s3://key:p@ss@bucket/a.txt?region=x", "s3://bucket/a.txt"),
        ("hdfs://host:8020/a@b.txt", "hdfs://host:8020/a@b.txt"),
        ("file:///a/b?.txt", "file:///a/b?.txt"),
    ],
)
def test_a_name_has_no_login(uri, public):
    assert Uri.parse(uri).public() == public

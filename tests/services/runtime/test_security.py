"""A server on 0.0.0.0, called through loopback."""

import ssl
from contextlib import closing
from http.client import HTTPSConnection

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

import arduo
from tests.helpers import judged

WIDE = {"host": "0.0.0.0", "port": 0}


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Options for a server, for trusting it, and for the token."""
    folder, authority = tmp_path_factory.mktemp("keys"), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    pems = {
        "tls_ca": authority.cert_pem,
        "tls_cert": issued.cert_chain_pems[0],
        "tls_key": issued.private_key_pem,
    }
    for name, pem in pems.items():
        pem.write_to_path(folder / name)
    (folder / "token_file").write_text("open-sesame\n")
    return lambda *names: {name: folder / name for name in names}


def local(started):
    return started.address.replace("0.0.0.0", "127.0.0.1")


def refusal(address, **options):
    with pytest.raises(arduo.ArduoError) as caught, arduo.connect(address, **options) as remote:
        remote.score("Run")
    return caught.value


def test_a_wide_listener_needs_tls_and_a_way_to_know_its_callers(keys):
    for options in ({}, keys("token_file"), keys("tls_cert", "tls_key")):
        with pytest.raises(arduo.ArduoError, match="is beyond loopback"):
            arduo.serve("syntax", **WIDE, **options)
    with pytest.raises(arduo.ArduoError, match="not valid, or do not match"):
        arduo.serve("syntax", port=0, tls_cert=keys("tls_ca")["tls_ca"], **keys("tls_key"))


def test_nothing_private_leaves_loopback_in_plain_text(keys):
    """Both are refused before any connection is made."""
    with pytest.raises(arduo.ArduoError, match=r"text would go to 0\.0\.0\.0:1 unencrypted"):
        arduo.serve("regression", port=0, syntax="0.0.0.0:1")
    with pytest.raises(arduo.ArduoError, match=r"text would go to 0\.0\.0\.0:1 unencrypted"):
        arduo.connect("0.0.0.0:1", **keys("token_file"))


def test_a_token_over_tls_between_services_too(keys, monkeypatch):
    own = keys("tls_cert", "tls_key", "tls_ca", "token_file")
    with (
        arduo.serve("syntax", **WIDE, **own) as syntax,
        arduo.serve("regression", **WIDE, **own, syntax=local(syntax), health_port=0) as started,
    ):
        remote = arduo.connect(local(started), **keys("tls_ca", "token_file"))
        assert remote.score("Run")["error"].isna().all()
        assert "needs a token" in str(refusal(local(started), **keys("tls_ca")))
        assert refusal(local(started), **keys("token_file")).reason is arduo.Reason.UNAVAILABLE
        monkeypatch.setenv("ARDUO_TOKEN", "guess")
        assert refusal(local(started), **keys("tls_ca")).reason is arduo.Reason.UNAUTHENTICATED
        with grpc.insecure_channel(started.health_address.replace("0.0.0.0", "127.0.0.1")) as plain:
            reply = health_pb2_grpc.HealthStub(plain).Check(health_pb2.HealthCheckRequest())
        assert reply.status == reply.SERVING


def test_http_has_the_same_tls_client_certificates_and_token(keys):
    mine, authority = keys("tls_cert", "tls_key"), keys("tls_ca")["tls_ca"]
    options = {**mine, **keys("token_file"), "tls_client_ca": authority}
    context = ssl.create_default_context(cafile=authority)
    with arduo.serve(port=0, http_port=0, **options) as started:

        def status(token):
            with closing(HTTPSConnection(started.http_address, context=context)) as connection:
                connection.request("POST", "/v1/score", "{}", {"Authorization": f"Bearer {token}"})
                return connection.getresponse().status

        with pytest.raises((ssl.SSLError, ConnectionError)):
            status("open-sesame")
        context.load_cert_chain(*mine.values())
        assert (status("open-sesame"), status("guess")) == (200, 401)


@pytest.mark.parametrize("allowed", [False, True])
def test_client_certificates_and_the_switch_for_training(own, keys, allowed):
    mine, authority = keys("tls_cert", "tls_key", "tls_ca"), keys("tls_ca")["tls_ca"]
    with arduo.serve(**WIDE, **mine, tls_client_ca=authority, allow_training=allowed) as started:
        assert refusal(local(started), **keys("tls_ca")).reason is arduo.Reason.UNAVAILABLE
        remote = arduo.connect(local(started), **mine)
        jobs = [
            lambda: remote.train(judged(20), "effort", "mine", features="length"),
            lambda: remote.evaluate(judged(20), "effort", features="length"),
            lambda: remote.remove_model("mine"),
        ]
        for job in jobs:
            if allowed:
                job()
            else:
                with pytest.raises(arduo.ArduoError, match="--allow-training"):
                    job()
        assert remote.score("Run")["error"].isna().all()
        for name in ("../names", "/etc/passwd", "..", "a/../../lock"):
            with pytest.raises(arduo.ArduoError, match="no predictor is named"):
                remote.score("Run", model=name)

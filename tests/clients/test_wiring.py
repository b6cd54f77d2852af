"""Embedded, one server and three processes give the same results."""

import socket

import pandas as pd
import pytest

import arduo
from benchmarks.processes import served
from tests.helpers import TEXTS, assert_refused, assert_same, run, table


@pytest.fixture(scope="module")
def whole():
    with served() as address, arduo.connect(address) as remote:
        yield remote


@pytest.mark.parametrize("level", ["word", "sentence", "document"])
def test_scores(client, whole, addresses, level):
    expected = client.score(TEXTS, level)
    assert_same(whole.score(TEXTS, level), expected)
    assert_same(arduo.score(TEXTS, level, server=addresses["regression"]), expected)
    assert_same(
        arduo.score(TEXTS, level, syntax=addresses["syntax"], embedding=addresses["embedding"]),
        expected,
    )


def test_targets_trees_profiles_and_models(client, whole):
    targets = pd.DataFrame({"text": TEXTS, "target": "owls"})
    assert_same(whole.score(targets), client.score(targets))
    assert_same(whole.parse(TEXTS), client.parse(TEXTS))
    for level in ("sentence", "document"):
        assert_same(whole.profile(TEXTS, level), client.profile(TEXTS, level))
    # Other tests store models, in this store or in one of their own. The bundled ones are in both.
    remote, embedded = whole.models(), client.models()
    assert_same(*(rows[rows["bundled"]].infer_objects() for rows in (remote, embedded)))


def test_findings_and_vocabulary(client, whole):
    for name in ("check", "vocabulary"):
        assert_same(getattr(whole, name)(TEXTS), getattr(client, name)(TEXTS))


def test_no_items_give_no_rows(client, whole):
    for name in ("score", "parse", "profile"):
        assert_same(getattr(whole, name)([]), getattr(client, name)("Run")[:0])


def test_the_command_line(addresses):
    command = ["score", "--text", TEXTS[0]]
    assert_same(table(run(*command, "--server", addresses["regression"])), table(run(*command)))
    assert_refused(
        run(*command, "--server", addresses["syntax"]), "RegressionService", "not served"
    )


def test_an_error_crosses_the_wire_whole(whole):
    for job in (whole.score, whole.parse, whole.profile):
        with pytest.raises(arduo.ArduoError, match="'de'") as caught:
            job("Der Zaunkönig singt.", lang="de")
        assert caught.value.reason is arduo.Reason.UNSUPPORTED_LANGUAGE


def test_regression_starts_alone_and_names_the_service_that_is_down():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{reserved.getsockname()[1]}"
        with (
            arduo.serve("regression", port=0, embedding=down) as server,
            pytest.raises(arduo.ArduoError, match=f"EmbeddingService at {down} cannot be reached"),
        ):
            arduo.score("Owls hunt.", server=server.address)


def test_a_port_in_use_is_an_error(addresses):
    port = addresses["syntax"].rpartition(":")[2]
    assert_refused(run("serve", "embedding", "--port", port), "cannot listen", "in use")


def test_a_web_proxy_is_not_used(addresses):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        env = dict.fromkeys(
            ("http_proxy", "https_proxy"), f"http://127.0.0.1:{proxy.getsockname()[1]}"
        )
        assert (
            len(table(run("score", "--text", "Run", "--server", addresses["regression"], env=env)))
            == 1
        )

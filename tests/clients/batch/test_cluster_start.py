import socket

import psutil
import pytest
import ray

import arduo
from arduo.batch import private_ray
from tests.helpers import soon


def test_a_node_that_fails_to_come_up_has_a_second_try(monkeypatch):
    node = ray._private.node.Node
    start, failures = node.start_raylet, [Exception("the node timed out")]

    def start_raylet(*arguments, **options):
        if failures:
            raise failures.pop()
        start(*arguments, **options)

    monkeypatch.setattr(node, "start_raylet", start_raylet)
    with private_ray(cpus=1):
        assert ray.get(ray.remote(lambda: 6 * 7).remote()) == 42
    assert not failures


def test_a_ray_that_cannot_start_is_named():
    with pytest.raises(arduo.ArduoError, match=r"cannot start Ray: .*CPU"), private_ray(cpus=-1):
        pass
    soon(lambda: "gcs_server" not in living_children())


def test_an_address_where_nothing_listens_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr("arduo.batch.cluster._JOIN_SECONDS", 0.01)
    (text := tmp_path / "a.txt").write_text("Owls hunt.")
    with socket.socket() as silent:
        silent.bind(("127.0.0.2", 0))  # Ray would swap 127.0.0.1 for the machine's own address
        address = f"127.0.0.2:{silent.getsockname()[1]}"
        with pytest.raises(arduo.ArduoError, match=f"cannot join Ray at '{address}': .*refused"):
            arduo.batch(text, tmp_path / "out", job="profile", parser="none", ray_address=address)


def living_children():
    children = psutil.Process().children()
    return [child.name() for child in children if child.status() != psutil.STATUS_ZOMBIE]

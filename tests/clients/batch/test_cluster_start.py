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


def living_children():
    children = psutil.Process().children()
    return [child.name() for child in children if child.status() != psutil.STATUS_ZOMBIE]

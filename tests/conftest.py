import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

import arduo
import arduo_services  # noqa: F401 (turns telemetry off before any test imports a library)
from benchmarks.processes import served

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARDUO_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("STANZA_RESOURCES_DIR", str(tmp_path_factory.mktemp("stanza")))
        yield


@pytest.fixture(scope="session")
def client(private_home):
    return arduo.Client()


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A client with an empty store."""
    monkeypatch.setenv("ARDUO_HOME", str(tmp_path / "home"))
    return arduo.Client()


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """A tiny encoder of each architecture."""
    from benchmarks.random_encoders import ARCHITECTURES
    from tests.tiny import WINDOW, tiny_encoder

    folder = tmp_path_factory.mktemp("encoders")
    return {
        name: str(tiny_encoder(name, folder / name, positions=WINDOW)) for name in ARCHITECTURES
    }


@pytest.fixture(scope="session")
def addresses(private_home):
    """Three processes, or the servers that ARDUO_TEST_SYNTAX and its like name."""
    with ExitStack() as stack:

        def address(name, *options):
            given = os.environ.get(f"ARDUO_TEST_{name.upper()}")
            return given or stack.enter_context(served(name, *options))

        found = {name: address(name) for name in ("syntax", "embedding")}
        behind = ["--syntax", found["syntax"], "--embedding", found["embedding"]]
        yield found | {"regression": address("regression", *behind)}


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("ARDUO_DATA", "/nonexistent"))
    if not folder.is_dir():
        pytest.skip("ARDUO_DATA does not name the folder of corpora")
    return folder

import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import arduo
import arduo_services  # noqa: F401 (turns telemetry off before any test imports a library)
from benchmarks.processes import served
from tests.helpers import run, toy_italian

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


SLOWEST = ("stanza", "test_recipe.py", "test_faults.py", "test_finetune.py", "test_train.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under pytest-xdist, one process runs a whole file, or all that need the trained Stanza.

    The slowest groups start first, so that the processes end together.
    """
    if not hasattr(config, "workerinput"):
        return
    places = {}
    for item in items:
        group = "stanza" if "stanza_models" in item.fixturenames else item.path.name
        item.add_marker(pytest.mark.xdist_group(group))
        places[item] = SLOWEST.index(group) if group in SLOWEST else len(SLOWEST)
    items.sort(key=places.get)


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARDUO_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("STANZA_RESOURCES_DIR", str(tmp_path_factory.mktemp("stanza")))
        yield


@pytest.fixture(scope="session")
def client(private_home):
    (shared := arduo.Client()).models()  # so that it opens this store, and no test's own
    return shared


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
def language_model(tmp_path_factory):
    """The folder of a tiny GPT-2."""
    from tests.tiny import tiny_language_model

    return str(tiny_language_model("gpt2", tmp_path_factory.mktemp("gpt2")))


@pytest.fixture(scope="session")
def stanza_models(tmp_path_factory):
    """Gives the folder of one tiny Stanza pipeline, trained on toy Italian, under any language's code."""
    folder = tmp_path_factory.mktemp("stanza-models")
    (gold := folder / "gold.conllu").write_text(toy_italian(90))
    trainer = [sys.executable, "-m", "benchmarks.stanza_models"]
    finished = run(gold, "it", folder / "it", "tiny", command=trainer)
    assert finished.returncode == 0, finished.stderr

    def under(language):
        if not (own := folder / language).exists():
            shutil.copytree(folder / "it", own)
            (own / "it").rename(own / language)
        return own

    return under


@pytest.fixture(scope="session")
def addresses(private_home):
    """Of three processes."""
    with (
        served("syntax") as syntax,
        served("embedding") as embedding,
        served("regression", "--syntax", syntax, "--embedding", embedding) as regression,
    ):
        yield {"syntax": syntax, "embedding": embedding, "regression": regression}


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("ARDUO_DATA", "/nonexistent"))
    if not folder.is_dir():
        pytest.skip("ARDUO_DATA does not name the folder of corpora")
    return folder

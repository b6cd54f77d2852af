"""What a worker is given: the driver's parser, a device, and the same release."""

import os
import shutil
from pathlib import Path

import pytest

import arduo
from arduo.batch import devices, job
from arduo.batch.shipment import Shipment, files_to_ship
from arduo.options import Setup
from arduo.readers.items import Inputs, Item
from arduo.wiring import Services
from tests.helpers import ROOT

ITEMS = [Item("a", "Lo zio parla dello zaino.")]


def profile_job(**options):
    chosen = job.JobOptions.of({"job": "profile", **options})
    services = Services(chosen.setup)
    return job.Job(chosen, services, Inputs(ITEMS), []), services


def assert_runs_on_a_bare_node(made, services, drivers_folder, node):
    """Returns the names of the files that were sent."""
    wanted = made.table(services, ITEMS)
    paths, language = files_to_ship(made, services)
    for name, path in paths.items():
        (node / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, node / name)
    shutil.rmtree(drivers_folder)
    on_node = Services(Shipment({}, language).setup_on_node(made.options.setup, node))
    made.check(on_node)
    assert made.table(on_node, ITEMS) == wanted
    return {Path(name).name for name in paths if not name.startswith("exports/")}  # other tests'


@pytest.mark.parametrize("parser", ["stanza", "models", "models/it"])
def test_a_node_gets_stanzas_models_however_they_were_named(
    parser, stanza_models, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(stanza_models("it"), tmp_path / "models")
    (folder / "it/unused.pt").touch()
    monkeypatch.setattr("arduo_services.syntax.stanza_parser.DEFAULT_FOLDER", folder)
    made, services = profile_job(parser=parser, lang="it" if parser == "stanza" else None)
    sent = assert_runs_on_a_bare_node(made, services, folder, tmp_path / "node")
    assert sent == {"resources.json", "default.pt"}


def test_a_node_gets_a_parser_that_the_user_trained(tmp_path):
    folder = shutil.copytree(ROOT / "tests/services/syntax/format-1", tmp_path / "mine")
    made, services = profile_job(parser=str(folder))
    assert "manifest.json" in assert_runs_on_a_bare_node(made, services, folder, tmp_path / "node")


def test_a_worker_of_another_release_is_refused(monkeypatch):
    made, services = profile_job(parser="none")
    monkeypatch.setattr(job, "__version__", "99")
    with pytest.raises(arduo.ArduoError, match="a worker has Arduo 99"):
        made.check(services)


@pytest.mark.parametrize(
    ("setup", "gpus", "device", "visible"),
    [
        (Setup(), 0, "cpu", ""),
        (Setup(device="auto"), 0, "cpu", ""),
        (Setup(embedding="host:1"), 0, None, ""),
        (Setup(device="webgpu"), 0, "webgpu", "3"),
        (Setup(), 0.5, "cuda", "3"),
        (Setup(device="cpu"), 1, "cpu", "3"),
    ],
)
def test_a_worker_uses_no_gpu_that_it_was_not_given(setup, gpus, device, visible, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    monkeypatch.delenv("ARDUO_DEVICE", raising=False)
    assert devices.for_worker(setup, gpus).device == device
    assert os.environ["CUDA_VISIBLE_DEVICES"] == visible

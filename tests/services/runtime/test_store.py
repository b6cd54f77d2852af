import gc
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import arduo
from arduo import ArduoError, Reason
from arduo_services.runtime import store as store_module
from arduo_services.runtime.models import BUNDLED, MANIFEST, StoredModel, write_model
from arduo_services.runtime.store import Store
from tests.helpers import ROOT, assert_same


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("ARDUO_HOME", str(tmp_path / "home"))
    return Store()


@pytest.fixture
def variant(tmp_path):
    """Makes a predictor that is `perceived` with other settings."""
    source = StoredModel.open(BUNDLED / "perceived")

    def make(label="mine", **settings):
        settings = source.settings | {"labels": [{"name": label, "meaning": ""}]} | settings
        files = {name: source.file(name) for name in source.manifest["files"]}
        return write_model(tmp_path / label, "predictor", settings, files, {})

    return make


def test_a_stored_model_scores_by_name_or_fingerprint(store, variant, client):
    stored = store.add(variant(), "mine")
    expected = client.score("Owls hunt at dusk.")["perceived"][0]
    for key in ("mine", stored.fingerprint):
        assert arduo.Client().score("Owls hunt at dusk.", model=key)["mine"][0] == pytest.approx(
            expected
        )


def test_it_outlives_the_bundled_encoder(store, variant, tmp_path, monkeypatch):
    store.add(variant(), "mine")
    before = arduo.Client().score("Owls hunt.", model="mine")
    monkeypatch.setattr(store_module, "BUNDLED", tmp_path / "a later release")
    assert_same(arduo.Client().score("Owls hunt.", model="mine"), before)


def test_files_go_with_their_last_name(store, variant):
    model = variant()
    store.add(model, "one")
    folder = store.add(model, "two").folder
    store.remove("one", "predictor")
    assert folder.exists()
    store.remove("two", "predictor")
    assert not list(folder.parent.iterdir())


@pytest.mark.parametrize("name", ["../out", "a/b", "", ".hidden", "x" * 101])
def test_a_name_cannot_leave_the_store(store, variant, name):
    with pytest.raises(ArduoError, match="cannot name a model"):
        store.add(variant(), name)
    with pytest.raises(ArduoError, match="no stored model"):
        store.remove(name, "predictor")
    assert store.get(name, "predictor") is None


def test_a_failure_while_saving_leaves_the_old_model_whole(store, variant, monkeypatch):
    old, new = store.add(variant("old"), "mine"), variant("new")
    with pytest.raises(ArduoError, match="already named"):
        store.add(new, "mine")

    def full_disk(_, destination):
        Path(destination).write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(shutil, "copyfile", full_disk)
    with pytest.raises(OSError, match="No space"):
        store.add(new, "mine", replace=True)
    assert Store().find("mine", "predictor") == old
    assert len(list(old.folder.parent.iterdir())) == 2  # it and its encoder


def test_damage_and_later_formats_are_refused(store, variant):
    folder = store.add(variant(), "mine").folder
    (folder / "predictor.onnx").write_bytes(b"other")
    with pytest.raises(ArduoError, match="lost or changed"):
        arduo.Client().score("Run", model="mine")
    (folder / MANIFEST).write_text(
        json.dumps(json.loads((folder / MANIFEST).read_text()) | {"format_version": 2})
    )
    with pytest.raises(ArduoError, match="upgrade Arduo"):
        arduo.Client().score("Run", model="mine")
    arduo.Client().remove_model("mine")
    assert not store.has_name("mine", "predictor")


def test_a_predictor_refuses_another_encoder_and_accepts_another_parser(store, variant):
    store.add(
        variant("a", encoder={"name": "gone", "fingerprint": "0" * 32, "precision": "int8"}), "a"
    )
    with pytest.raises(ArduoError, match="needs the encoder 'gone'") as caught:
        arduo.Client().score("Run", model="a")
    assert caught.value.reason is Reason.ENCODER_MISMATCH
    store.add(variant("b", parser="0" * 32), "b")
    assert "another parser" in arduo.Client().score("Run", model="b").attrs["notes"][-1]


def test_the_bundled_models_fit_together_and_within_their_budget():
    models = {model.name: model for model in Store().bundled}
    for model in models.values():
        assert all(model.file(name) for name in model.manifest["files"])
        assert all(source["credit"] and source["terms"] for source in model.manifest["data"])
        if model.kind == "predictor":
            assert model.settings["parser"] == models["english-parser"].fingerprint
            assert {e["fingerprint"] for e in model.encoders} <= {models["minilm-3"].fingerprint}
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 48e6


@pytest.mark.parametrize("name", ["Mine", "MINE", "mine."])
def test_names_that_some_disks_confuse_cannot_both_be_taken(store, variant, name):
    old, new = store.add(variant("old"), "mine"), variant("new")
    for replace in (False, True):
        with pytest.raises(ArduoError, match="is named 'mine', which some disks cannot tell"):
            store.add(new, name, replace=replace)
    assert store.find("mine", "predictor") == old
    assert store.get(name, "predictor") is None


def test_the_scratch_of_a_killed_run_is_cleared(store, variant):
    abandoned = [store.root / ".scratch-old", store.root / "models/.writing-old"]
    for folder in abandoned:
        (folder / "work").mkdir(parents=True)
        (folder / "arduo.lock").touch()
    store.add(variant("old"), "mine")
    store.add(variant("new"), "mine", replace=True)
    assert not any(folder.exists() for folder in abandoned)


@pytest.fixture
def as_on_windows(monkeypatch):
    """A folder cannot be renamed while this process maps a file in it."""
    if not (maps := Path("/proc/self/maps")).exists():
        pytest.skip("the system does not list mapped files")
    rename = Path.rename

    def refusing(path, target):
        if f"{path}/" in maps.read_text():
            raise PermissionError(f"{path} is in use")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refusing)
    gc.disable()
    yield
    gc.enable()


def test_an_export_is_not_renamed_while_it_is_mapped(store, encoders, as_on_windows):
    assert arduo.Client().embed("Run", encoder=encoders["bert"])["error"].isna().all()
    assert ".scratch-" not in Path("/proc/self/maps").read_text()


def test_a_model_that_is_mapped_when_removed_is_deleted_later(store, variant, as_on_windows):
    model = variant()
    folder = store.add(model, "one").folder
    mapped = np.load(folder / "rows.npy", mmap_mode="r")
    store.remove("one", "predictor")
    assert folder.exists() and not store.has_name("one", "predictor")
    del mapped
    store.add(variant("other"), "two")
    assert not folder.exists()


def test_a_call_with_its_own_setup_uses_the_store_that_is_named_now(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/services/regression/format-1", tmp_path / "full")
    for home, has_model in (("empty", False), ("full", True)):
        monkeypatch.setenv("ARDUO_HOME", str(tmp_path / home))
        assert ("words" in arduo.Client().models(lang="en")["name"].tolist()) == has_model

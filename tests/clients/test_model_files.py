"""A model that is exported and imported gives the same numbers, and a bad file changes nothing."""

import gzip
import json
import shutil
import zipfile
from hashlib import sha256

import onnx
import pandas as pd
import pytest

import arduo
from arduo_services.runtime.model_file import INDEX, Contents, write_model_file
from arduo_services.runtime.models import StoredModel, write_model
from arduo_services.runtime.store import Store
from tests.helpers import ROOT, assert_same, judged

OLD_STORE = ROOT / "tests/services/regression/format-1"
PARSER = ROOT / "tests/services/syntax/format-1"
TEXT = "The committee postponed its decision."


@pytest.fixture
def colleague(tmp_path, monkeypatch):
    """Moves on to an empty store."""

    def client():
        monkeypatch.setenv("ARDUO_HOME", str(tmp_path / "colleague"))
        return arduo.Client()

    return client


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    """The file of a small model that needs no encoder."""
    folder = tmp_path_factory.mktemp("model-file")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARDUO_HOME", str(folder / "home"))
        client = arduo.Client()
        client.train(judged(12), "effort", "mine", features="length", regressor="ridge")
        client.export_model("mine", folder / "mine.arduo")
    return folder / "mine.arduo"


def files_in(store):
    return [path for path in store.rglob("*") if path.is_file() and path.name != "lock"]


def test_a_model_of_the_first_release_travels(own, colleague, tmp_path):
    shutil.copytree(OLD_STORE, tmp_path / "home")
    expected = own.score(TEXT, model="adapted")
    assert own.export_model("adapted", tmp_path / "file") == []
    other = colleague()
    other.import_model(tmp_path / "file")
    assert_same(other.score(TEXT, model="adapted"), expected)


def test_a_pretrained_encoder_and_a_parser_travel_and_go_with_the_model(
    own, colleague, encoders, tmp_path
):
    rows = pd.DataFrame({"text": [f"Lo zio ride {'dello zaino ' * n}." for n in range(12)]})
    rows["y"] = range(12)
    options = {"encoder": encoders["bert"], "features": ["profile", "sentence"]}
    arduo.Client(parser=PARSER).train(rows, "y", "italian", regressor="ridge", **options)
    expected = own.score(rows, model="italian")
    own.export_model("italian", tmp_path / "file")
    other = colleague()
    assert other.import_model(tmp_path / "file", "theirs")["notes"] == []
    assert_same(other.score(rows, model="theirs"), expected)
    assert other.models()["name"].tolist().count(encoders["bert"]) == 0  # it has no name here
    (graphs,) = (tmp_path / "colleague/imported").iterdir()
    with pytest.raises(arduo.ArduoError, match="has no weights"):  # though it names their folder
        other.embed(TEXT, encoder=graphs.name, precision="int8")
    other.remove_model("theirs")
    assert not files_in(tmp_path / "colleague")


def test_a_name_is_never_taken_silently(own, good):
    own.train(judged(12), "size", "mine", features="length", regressor="ridge")
    with pytest.raises(arduo.ArduoError, match=r"already named 'mine'.*--name"):
        own.import_model(good)
    assert "size" in own.score(TEXT, model="mine")
    own.import_model(good, replace=True)
    own.import_model(good)  # the same model again
    assert "effort" in own.score(TEXT, model="mine")


def test_a_manifest_cannot_have_other_files_sent_to_a_cluster(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/diary.txt").write_text("x")
    store = Store(tmp_path / "home")
    model = write_model(tmp_path / "model", "predictor", {"parser": "../../private"}, {}, {})
    store.add(model, "theirs")
    assert list(store.portable([model.fingerprint])) == [
        f"models/{model.fingerprint}/manifest.json"
    ]


def test_a_server_is_not_given_files(good):
    with pytest.raises(arduo.ArduoError, match="import on its machine"):
        arduo.import_model(good, server="127.0.0.1:1")


def repacked(change):
    def write(good, path):
        with zipfile.ZipFile(good) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        change(entries, next(name for name in entries if name.endswith(".onnx")))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in entries.items():
                archive.writestr(name, content)

    return write


def with_files(files):
    """A file whose digests are all right."""

    def write(good, path):
        (folder,) = (good.parent / "home/models").glob("*/")
        model = StoredModel.open(folder)
        changed = write_model(path.with_name("model"), "predictor", model.settings, files, {})
        write_model_file(path, Contents("x", [changed], {f"models/{changed.fingerprint}": changed}))

    return write


def listing(name):
    """A manifest that lists this name, in a folder with no fingerprint to give that away."""
    folder = f"exports/{'0' * 32}/fp32"
    files = {name: sha256(b"x").hexdigest()}
    manifest = json.dumps({"format_version": 1, "kind": "encoder", "settings": {}, "files": files})

    def change(entries, _):
        index = json.loads(entries[INDEX])
        index["manifests"][folder] = sha256(manifest.encode()).hexdigest()
        entries[INDEX] = json.dumps(index)
        entries |= {f"{folder}/manifest.json": manifest, f"{folder}/{name}": "x"}

    return repacked(change)


def reading(location):
    tensor = onnx.TensorProto(name="w", data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value=location)
    node = onnx.helper.make_node("Constant", [], ["w"], value=tensor)
    graph = onnx.helper.make_model(onnx.helper.make_graph([node], "graph", [], []))
    return with_files({"predictor.onnx": graph.SerializeToString()})


LINK = zipfile.ZipInfo("link")
LINK.external_attr = 0o120777 << 16
BAD_FILES = {
    "cut short": lambda good, path: path.write_bytes(good.read_bytes()[:-200]),
    "not a file that": lambda _, path: path.write_text("text,y\n"),
    "does not match its digest": repacked(lambda entries, graph: entries.update({graph: b"x"})),
    "lacks models/": repacked(lambda entries, graph: entries.pop(graph)),
    "no part of a model": repacked(lambda entries, _: entries.update({"../out.txt": b"x"})),
    "is a link": repacked(lambda entries, _: entries.update({LINK: b".."})),
    "would unpack to": repacked(lambda entries, graph: entries.update({graph: bytes(20 << 20)})),
    "malformed": repacked(lambda entries, _: entries.update({INDEX: "[]"})),
    "upgrade Arduo": repacked(lambda entries, _: entries.update({INDEX: '{"format_version": 2}'})),
    "named '../../../../out.txt'": listing("../../../../out.txt"),
    "named 'weights.pkl'": listing("weights.pkl"),
    "does not need": listing("extra.txt"),
    "reads '../weights.data'": reading("../weights.data"),
    "tables.json.gz would unpack": with_files(
        {"tables.json.gz": gzip.compress(bytes(1 << 20)) * 257}
    ),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_and_leaves_nothing(cause, good, own, tmp_path):
    BAD_FILES[cause](good, tmp_path / "bad")
    with pytest.raises(arduo.ArduoError, match=f"cannot import .*{cause}"):
        own.import_model(tmp_path / "bad")
    assert not files_in(tmp_path / "home") and not list(tmp_path.rglob("out.txt"))

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import arduo
from arduo.cli.main import main
from arduo_services.embedding import export
from arduo_services.inference.session import Session
from arduo_services.runtime.store import home
from benchmarks.processes import served
from tests.helpers import ARDUO, TEXTS, assert_refused, run
from tests.tiny import WINDOW, tiny_encoder

SHORT = [TEXTS[0], TEXTS[2], "Run", "Owls hunt.", "Herons left."]
WITHOUT_TORCH = (
    "import sys; sys.modules['torch'] = None; from arduo.cli.main import main; sys.exit(main())"
)


def matrix(rows):
    assert rows["error"].isna().all(), rows["error"].dropna().tolist()
    return np.stack(rows["vector"])


def reference(encoder, text=None, ids=None):
    """[tokens, layers, width], and the tokens' offsets."""
    encoded = transformers.AutoTokenizer.from_pretrained(encoder)(
        text or "", return_offsets_mapping=True
    )
    model = transformers.AutoModel.from_pretrained(encoder).eval()
    with torch.no_grad():
        hidden = model(
            torch.tensor([ids or encoded["input_ids"]]), output_hidden_states=True
        ).hidden_states
    return torch.stack(hidden, 2)[0].numpy(), encoded["offset_mapping"]


def cosines(left, right):
    return (left * right).sum(-1) / np.linalg.norm(left, axis=-1) / np.linalg.norm(right, axis=-1)


def test_fp32_matches_transformers_on_every_layer_and_pooling(client, encoder):
    text = "They found xylotomous beetles"
    hidden, offsets = reference(encoder, text)
    inside = [n for n, (start, end) in enumerate(offsets) if start < 21 and end > 11]
    expected = {"mean": hidden.mean(0), "cls": hidden[0], "target": hidden[inside].mean(0)}
    given = pd.DataFrame({"text": [text], "target": ["xylotomous"]})
    for pooling, vectors in expected.items():
        found = matrix(client.embed(given, encoder=encoder, pooling=pooling, layers="all"))
        np.testing.assert_allclose(found[0], vectors, atol=1e-4)


def test_layers_come_in_the_order_asked_and_higher_ones_do_not_run(client, encoders, monkeypatch):
    options = {"encoder": encoders["bert"]}
    every = matrix(client.embed(SHORT, layers="all", **options))
    np.testing.assert_allclose(
        matrix(client.embed(SHORT, layers=[-1, 0], **options)), every[:, [3, 0]], atol=1e-5
    )
    np.testing.assert_allclose(matrix(client.embed(SHORT, **options)), every[:, 3], atol=1e-5)
    runs, real = [], Session.run_bound
    monkeypatch.setattr(Session, "run_bound", lambda *a, **k: runs.append(1) or real(*a, **k))
    client.embed("Run", layers=1, **options)
    assert len(runs) == 2
    with pytest.raises(arduo.ArduoError, match="layers 0 to 3"):
        client.embed("Run", layers=4, **options)


@pytest.mark.parametrize(("precision", "least"), [("int8", 0.995), ("fp16", 0.9999)])
def test_lower_precisions_stay_close(client, encoder, precision, least):
    exact, rounded = (
        matrix(client.embed(SHORT, encoder=encoder, precision=p)) for p in ("fp32", precision)
    )
    assert cosines(exact, rounded).min() >= least
    assert not np.array_equal(exact, rounded)


def test_layers_stay_in_fp32_when_int8_is_not_close_enough(client, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_WANTED_COSINE", 2)
    options = {"encoder": tiny_encoder("bert", tmp_path, seed=9)}
    exact, rounded = (matrix(client.embed(SHORT, precision=p, **options)) for p in ("fp32", "int8"))
    (manifest,) = [
        m for m in home().glob("exports/*/int8/manifest.json") if str(tmp_path) in m.read_text()
    ]
    assert json.loads(manifest.read_text())["settings"]["fp32_layers"] == [1, 2, 3]
    assert cosines(exact, rounded).min() > 0.9999


@pytest.mark.parametrize("name", [None, "bert", "albert"])
def test_int8_does_not_depend_on_neighbours(client, encoders, name):
    options = {"encoder": encoders.get(name), "precision": "int8", "layers": "all"}
    texts = [*SHORT, "ZX-9000 !!! " * 40] * 3
    together = matrix(client.embed(texts, **options))
    with ThreadPoolExecutor(8) as pool:
        apart = list(pool.map(lambda text: matrix(client.embed(text, **options))[0], texts))
    np.testing.assert_allclose(together, apart, rtol=0, atol=1e-5)


def test_text_past_the_window_is_read_in_overlapping_windows(client, encoder):
    text = "the kiln cooled, " * 60 + "to a committee"
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    ids = tokenizer(text)["input_ids"]
    assert len(ids) > 2 * WINDOW
    hidden, _ = reference(encoder, ids=[ids[0], *ids[1 - WINDOW :]])
    pieces = len(tokenizer("committee", add_special_tokens=False)["input_ids"])
    target = pd.DataFrame({"text": [text], "target": ["committee"]})
    found = matrix(client.embed(target, encoder=encoder, pooling="target"))
    np.testing.assert_allclose(found[0], hidden[-1 - pieces : -1, -1].mean(0), atol=1e-4)
    for pooling in ("mean", "cls"):
        one, other = matrix(
            client.embed([text, text[:-9] + "kiln"], encoder=encoder, pooling=pooling)
        )
        assert not np.allclose(one, other, atol=1e-5)


def test_every_subword_of_a_long_text_counts_once(client):
    words = [f"{word} " for word in ["kiln", "marsh", "owl"] * 500]
    ends = np.cumsum(list(map(len, words)))
    spans = pd.DataFrame(
        {
            "text": "".join(words),
            "start": [0, *(ends - list(map(len, words)))],
            "end": [ends[-1], *ends],
        }
    )
    whole, *parts = matrix(client.embed(spans, pooling="target"))
    weights = [2, 1, 1] * 500  # "kiln" is two subwords
    np.testing.assert_allclose(whole, np.average(parts, axis=0, weights=weights), atol=1e-4)


def test_bad_items_keep_their_rows(client):
    given = pd.DataFrame(
        [
            ("Tides \u200b erode", "", 6, 7),
            ("", "a", None, None),
            ("Owls hunt", "wren", None, None),
            ("Owls hunt", "", 5, 99),
            ("Owls hunt", "hunt", None, None),
        ],
        columns=["text", "target", "start", "end"],
    )
    rows = client.embed(given, pooling="target")
    assert rows["error"].str.split(":").str[0].fillna("").tolist() == [
        "NO_WORDS",
        "EMPTY_TEXT",
        "TARGET_NOT_FOUND",
        "BAD_SPAN",
        "",
    ]
    assert np.isnan(np.stack(rows["vector"])).all(axis=1).tolist() == [True] * 4 + [False]


def test_an_encoder_that_gives_nan_fails_that_item_alone(client, tmp_path):
    folder = tiny_encoder("bert", tmp_path / "broken", "Ω")
    model = transformers.AutoModel.from_pretrained(folder)
    omega = transformers.AutoTokenizer.from_pretrained(folder)("Ω")["input_ids"][1]
    model.get_input_embeddings().weight.data[omega] = torch.nan
    model.save_pretrained(folder)
    rows = client.embed(["Owls hunt.", "Ω"], encoder=folder)
    assert rows["error"].isna()[0]
    assert rows["error"][1].startswith("NON_FINITE")


def test_files(client, tmp_path):
    texts = ["--text", "Owls hunt.", "--text", "", "--text", "Run", "--layers", "1,3"]
    for name in ("out.npy", "out.parquet", "out.jsonl"):
        assert main(["embed", *texts, "-o", str(tmp_path / name)]) == 0
    array, rows = np.load(tmp_path / "out.npy"), pd.read_parquet(tmp_path / "out.parquet")
    np.testing.assert_array_equal(
        array, np.stack(client.embed(["Owls hunt.", "", "Run"], layers=[1, 3])["vector"])
    )
    np.testing.assert_array_equal(np.stack(rows["vector"][2]), array[2])
    lines = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert rows["vector"][1] is lines[1]["vector"] is None
    np.testing.assert_array_equal(np.float32(lines[0]["vector"]), array[0])


def test_racing_processes_export_once_and_then_need_no_torch(encoders, tmp_path, monkeypatch):
    monkeypatch.setenv("ARDUO_HOME", str(tmp_path))
    command = ["embed", "--text", "Owls hunt.", "--encoder", encoders["albert"]]
    blind = [sys.executable, "-c", WITHOUT_TORCH]
    assert_refused(run(*command, command=blind), "pip install '.[torch]'")
    racers = [
        subprocess.Popen([*ARDUO, *command], stdout=subprocess.PIPE, text=True) for _ in range(2)
    ]
    first, second = (racer.communicate()[0] for racer in racers)
    assert first == second == run(*command, command=blind).stdout != ""
    (exported,) = tmp_path.glob("exports/*/fp32")
    assert len(list(exported.glob("*.onnx"))) == 2  # ALBERT's one layer is stored once
    assert not list(tmp_path.glob(".scratch*"))


def test_a_changed_folder_is_exported_again(client, tmp_path):
    before, after = (
        matrix(client.embed("Run", encoder=tiny_encoder("bert", tmp_path, seed=s))) for s in (1, 2)
    )
    assert not np.allclose(before, after)


def test_an_export_is_refused_for_an_error_in_most_tokens_but_not_one(own, tmp_path, monkeypatch):
    reference = export._reference

    def embed(tokens, seed):
        def shifted(*arguments):
            expected = reference(*arguments)
            expected[tokens, 1] += 0.002
            return expected

        monkeypatch.setattr(export, "_reference", shifted)
        return own.embed("Run", encoder=tiny_encoder("bert", tmp_path / str(seed), seed=seed))

    assert np.isfinite(matrix(embed(0, seed=1))).all()
    with pytest.raises(arduo.ArduoError, match="differs from transformers"):
        embed(slice(None), seed=2)


def test_what_cannot_be_exported_is_named(client, tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(arduo.ArduoError, match="a gpt2 model"):
        client.embed("Run", encoder=tmp_path)
    with pytest.raises(arduo.ArduoError, match="no encoder 'mistyped'"):
        client.embed("Run", encoder="mistyped")
    with pytest.raises(arduo.ArduoError, match="int8 alone"):
        client.embed("Run", precision="fp32")


def test_a_server_runs_only_what_its_operator_allowed(client, encoders):
    client.embed("Run", encoder=encoders["albert"])  # so that its export is in the cache
    (cached,) = client.models().query(f"name == '{encoders['albert']}'")["fingerprint"]
    with served("embedding", "--encoder", encoders["bert"], env={"HF_HUB_OFFLINE": "1"}) as address:
        remote = arduo.connect(address)
        for options in ({}, {"precision": "int8"}):
            found, expected = (
                c.embed(SHORT, encoder=encoders["bert"], **options) for c in (remote, client)
            )
            np.testing.assert_allclose(matrix(found), matrix(expected), atol=1e-5)
        for name in (
            encoders["albert"],
            cached,
            "owner/model",
            str(Path(encoders["bert"], "..", "bert")),
        ):
            with pytest.raises(arduo.ArduoError, match="its operator"):
                remote.embed("Run", encoder=name)

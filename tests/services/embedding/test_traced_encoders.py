"""Encoders outside the BERT family, which the general exporter serves."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import arduo
from arduo_services.embedding import traced_encoder_export
from tests.helpers import rated
from tests.tiny import WINDOW, tiny_encoder

ARCHITECTURES = {
    "distilbert": {"hidden_dim": 64},
    "modernbert": {"local_attention": 16},
    "deberta-v2": {
        "relative_attention": True,
        "position_buckets": 16,
        "pos_att_type": ["p2c", "c2p"],
        "position_biased_input": False,
    },
}
TEXTS = ["They found xylotomous beetles", "Run", "the kiln cooled, " * 5, "the kiln crazed, " * 5]


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traced")
    return {
        name: str(tiny_encoder(name, folder / name, positions=WINDOW, **settings))
        for name, settings in ARCHITECTURES.items()
    }


@pytest.fixture(params=ARCHITECTURES)
def encoder(request, traced):
    return traced[request.param]


def vectors(client, texts, encoder, **options):
    return np.stack(client.embed(texts, encoder=encoder, **options)["vector"])


@torch.no_grad()
def reference(encoder, ids):
    """[tokens, layers, width]"""
    model = transformers.AutoModel.from_pretrained(encoder).eval()
    return torch.stack(model(torch.tensor([ids]), output_hidden_states=True).hidden_states, 2)[0]


def test_each_layer_matches_transformers_in_any_batch(client, encoder):
    together = vectors(client, TEXTS, encoder, layers="all")
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    for text, found in zip(TEXTS, together, strict=True):
        expected = reference(encoder, tokenizer.encode(text))
        np.testing.assert_allclose(found, expected.mean(0), atol=1e-4)
        np.testing.assert_array_equal(vectors(client, text, encoder, layers="all")[0], found)
    opening = vectors(client, text, encoder, layers=[2, 0], pooling="cls")[0]
    np.testing.assert_allclose(opening, expected[0, [2, 0]], atol=1e-4)


def test_a_target_past_the_window_is_read(client, encoder):
    text = "the kiln cooled, " * 40 + "to a committee"
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    ids, pieces = tokenizer.encode(text), len(tokenizer.tokenize("committee"))
    expected = reference(encoder, [ids[0], *ids[1 - WINDOW :]])[-1 - pieces : -1, -1].mean(0)
    target = pd.DataFrame({"text": [text], "target": ["committee"]})
    found = vectors(client, target, encoder, pooling="target")
    np.testing.assert_allclose(found[0], expected, atol=1e-4)


def test_any_precision_is_served_in_fp32_and_says_so(own, traced):
    rows = own.embed("Run", encoder=traced["distilbert"], precision="int8")
    assert "in fp32" in rows.attrs["notes"][0]
    np.testing.assert_array_equal(rows["vector"][0], vectors(own, "Run", traced["distilbert"])[0])


def test_it_can_be_fine_tuned(own, traced):
    rows = rated(20)
    own.finetune(rows, "time", "mine", traced["deberta-v2"], epochs=1, learning_rate=1e-3)
    assert own.score(rows, model="mine", no_split=True)["time"].corr(rows["time"]) > 0.5


def test_an_export_that_differs_at_full_length_is_refused(client, tmp_path, monkeypatch):
    layers = traced_encoder_export._layers

    def untraceable(model, **inputs):
        found = layers(model, **inputs)
        return [layer * 1.01 for layer in found] if found[0].shape[1] == 200 else found

    monkeypatch.setattr(traced_encoder_export, "_layers", untraceable)
    with pytest.raises(arduo.ArduoError, match="differs from transformers: of 200 tokens"):
        client.embed("Run", encoder=tiny_encoder("mpnet", tmp_path, positions=202))


def test_an_operator_that_onnx_lacks_is_named(client, tmp_path, monkeypatch, capfd):
    layers = traced_encoder_export._layers
    monkeypatch.setattr(
        traced_encoder_export, "_layers", lambda *a, **k: [x.diff() for x in layers(*a, **k)]
    )
    with pytest.raises(arduo.ArduoError, match=r"cannot export this distilbert model: .*diff"):
        client.embed("Run", encoder=tiny_encoder("distilbert", tmp_path, hidden_dim=8))
    assert capfd.readouterr().out == ""

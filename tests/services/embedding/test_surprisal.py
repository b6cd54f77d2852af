import math
import re
import shutil
import sys
import unicodedata
from functools import cache

import grpc
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from arduo.options import ServeOptions, Setup
from arduo.wiring.serving import start_server
from arduo_api.call import Call
from arduo_api.errors import ArduoError
from arduo_api.v1 import embedding_pb2 as pb
from arduo_api.v1 import embedding_pb2_grpc
from arduo_api.v1.common_pb2 import OFFSET_UNIT_UTF8, OFFSET_UNIT_UTF16
from arduo_services.embedding import language_model_export
from arduo_services.embedding.registry import Registry
from arduo_services.embedding.service import EmbeddingHandler
from arduo_services.inference.session import Session
from arduo_services.runtime.store import Store
from tests.tiny import WINDOW, tiny_encoder, tiny_language_model

TEXT = 'The kiln cooled. "We opened it," and 42 herons left'
COLUMNS = ["surprisal", "entropy", "subwords", "splits_subword"]


@pytest.fixture(scope="module")
def service(private_home):
    return EmbeddingHandler(Registry(Store(), "cpu"))


@pytest.fixture(scope="module")
def models(language_model, tmp_path_factory):
    """Gemma 2 has what GPT-2 lacks: rotary positions, local attention and bounded logits."""
    options = {"num_key_value_heads": 2, "head_dim": 8, "sliding_window": 24}
    folder = tmp_path_factory.mktemp("gemma")
    gemma = tiny_language_model("gemma2", folder, final_logit_softcapping=3.0, **options)
    return {"gpt2": language_model, "gemma": str(gemma)}


@pytest.fixture(params=["gpt2", "gemma"])
def model(request, models):
    return models[request.param]


def passage(text, spans=r"\S+"):
    if isinstance(spans, str):
        spans = [found.span() for found in re.finditer(spans, text)]
    return {"text": text, "spans": [{"start": start, "end": end} for start, end in spans]}


def rows_of(replies):
    rows = []
    for reply in replies:
        reasons = {row: error.reason for row, error in reply.errors.items()}
        values = zip(*(getattr(reply, name) for name in COLUMNS), strict=True)
        rows += [(*row, reasons.get(number)) for number, row in enumerate(values)]
    return pd.DataFrame(rows, columns=[*COLUMNS, "error"])


def measure(service, model, *passages, **options):
    passages = [passage(given) if isinstance(given, str) else given for given in passages]
    request = pb.SurprisalRequest(passages=passages, language_model=model, **options)
    return rows_of(service.surprisal(request, Call()))


@cache
def loaded(model):
    network = transformers.AutoModelForCausalLM.from_pretrained(model).eval()
    return transformers.AutoTokenizer.from_pretrained(model), network


@torch.no_grad()
def next_subword(model, ids):
    """Its probabilities, by transformers."""
    return loaded(model)[1](torch.tensor([[0, *ids]])).logits[0, -1].double().softmax(0).numpy()


def subwords(model, words):
    return loaded(model)[0].encode(" ".join(words)) if words else []


def probability(model, ids):
    return math.prod(next_subword(model, ids[:n])[ids[n]] for n in range(len(ids)))


def test_without_the_correction_it_matches_transformers(service, model):
    found, words = measure(service, model, TEXT, no_boundary_correction=True), TEXT.split()
    prefixes = [subwords(model, words[:n]) for n in range(len(words) + 1)]
    bits = [-math.log2(probability(model, ids)) for ids in prefixes]
    before = np.array([next_subword(model, ids) for ids in prefixes[:-1]])
    np.testing.assert_allclose(found["surprisal"], np.diff(bits), atol=1e-3)
    np.testing.assert_allclose(found["entropy"], -(before * np.log2(before)).sum(1), atol=1e-3)
    assert found["subwords"].tolist() == np.diff(list(map(len, prefixes))).tolist()
    assert not found["splits_subword"].any()


def test_the_correction_is_the_formula_of_pimentel_and_meister(service, model):
    tokenizer, words = loaded(model)[0], TEXT.split()
    marked = [token for text, token in tokenizer.get_vocab().items() if text[0] in "Ġ▁"]

    def ends_here(ids):
        return next_subword(model, ids)[[*marked, tokenizer.eos_token_id]].sum()

    expected = []
    for n in range(len(words)):
        context, whole = subwords(model, words[:n]), subwords(model, words[: n + 1])
        if whole[len(context)] in marked:
            could_start = ends_here(context)
        else:
            could_start = 1 - next_subword(model, context)[marked].sum()
        plain = probability(model, whole) / probability(model, context)
        expected.append(-math.log2(plain * ends_here(whole) / could_start))
    np.testing.assert_allclose(measure(service, model, TEXT)["surprisal"], expected, atol=1e-3)


@pytest.mark.parametrize("window", [0, 5])
def test_a_long_passage_is_read_in_windows_that_overlap_by_half(service, model, window):
    text, size = "the kiln cooled and " * (4 if window else 22) + "the", window or WINDOW
    ids = subwords(model, [text])
    assert len(ids) > 2 * size
    firsts = [next(f for f in range(0, n + 1, size // 2) if n < f + size) for n in range(len(ids))]
    each = [next_subword(model, ids[first:n])[ids[n]] for n, first in enumerate(firsts)]
    found = measure(service, model, text, window=window, no_boundary_correction=True)
    starts = found["subwords"].cumsum() - found["subwords"]
    expected = np.add.reduceat(-np.log2(each), starts)
    np.testing.assert_allclose(found["surprisal"], expected, atol=1e-3)


def test_a_word_depends_on_neither_other_passages_nor_what_follows(service, model):
    texts = [TEXT, TEXT.replace("42", "24"), "Run", "the kiln cooled " * 30, TEXT]
    apart = pd.concat([measure(service, model, text) for text in texts], ignore_index=True)
    pd.testing.assert_frame_equal(measure(service, model, *texts), apart, check_exact=True)
    short, long = (measure(service, model, "the kiln cooled " * n)["surprisal"] for n in (20, 30))
    np.testing.assert_allclose(short, long[: len(short)], atol=1e-4)


@pytest.mark.parametrize(
    ("saved", "clean"),
    [
        ("\ufeff The  kiln\r\ncooled.\n\n\tWe\u00a0left \n", "The kiln cooled. We left"),
        ("an impor-\ntant well-\nknown he\u00adron", "an important well-known heron"),
        (unicodedata.normalize("NFD", "a naïve café 한글"), "a naïve café 한글"),
        ("窯が\n冷えた。", "窯が冷えた。"),
    ],
)
def test_layout_and_unicode_form_change_nothing(service, language_model, saved, clean):
    words = r"\w+-\n\w+|\S+\n冷\S+|[^\s\ufeff]+"
    found = measure(service, language_model, passage(saved, words))
    pd.testing.assert_frame_equal(found, measure(service, language_model, clean), check_exact=True)


@settings(max_examples=40)
@given(st.text("the kiln.' \n-é\u0301\u200b窯🦉", max_size=40), st.booleans())
def test_the_parts_of_any_text_add_up_to_the_whole(service, models, text, by_bytes):
    text = f"a{text}"
    spans = [(0, len(text)), *((n, n + 1) for n in range(len(text)))]
    found = measure(service, models["gpt2" if by_bytes else "gemma"], passage(text, spans))
    assert found["surprisal"][1:].sum() == pytest.approx(found["surprisal"][0], abs=1e-3)
    assert set(found["error"].dropna()) <= {"NO_WORDS"}


def test_spans_that_cut_a_subword_share_it(service, language_model):
    spans = [(4, 7), (6, 7), (4, 6), (3, 8)]
    found = measure(service, language_model, passage("and the kiln", spans))
    assert found["subwords"].tolist() == [1, 1, 1, 1]
    assert found["splits_subword"].tolist() == [False, True, True, False]
    plain = measure(
        service, language_model, passage("and the kiln", spans), no_boundary_correction=True
    )["surprisal"]
    np.testing.assert_allclose(plain, plain[0] * np.array([1, 1 / 3, 2 / 3, 1]), rtol=1e-6)


def test_a_script_without_spaces_is_not_charged_for_one_at_its_end(service, language_model):
    corrected, plain = (
        measure(service, language_model, passage("窯が冷えた。", "."), no_boundary_correction=off)
        for off in (False, True)
    )
    np.testing.assert_allclose(corrected["surprisal"][1:], plain["surprisal"][1:], atol=1e-5)


def test_offsets_count_the_callers_unit_and_a_special_token_is_text(service, language_model):
    text, spans = "🦉 é <|endoftext|>", {0: 4, OFFSET_UNIT_UTF8: 8, OFFSET_UNIT_UTF16: 5}
    first, *others = (
        measure(service, language_model, passage(text, [(start, start + 13)]), offset_unit=unit)
        for unit, start in spans.items()
    )
    assert first["subwords"][0] > 5
    assert all(first.equals(other) for other in others)


def test_a_bad_item_fails_alone(service, language_model):
    found = measure(
        service,
        language_model,
        passage(" ", [(0, 1)]),
        passage("\u200b", [(0, 1)]),
        passage("a" * 5_000_001, [(0, 1)]),
        passage("no spans", []),
        passage("The kiln", [(3, 4), (5, 5), (4, 9), (4, 8)]),
    )
    reasons = ["EMPTY_TEXT", "NO_WORDS", "TOO_LARGE", "NO_WORDS", "BAD_SPAN", "BAD_SPAN"]
    assert found["error"].dropna().tolist() == reasons
    assert found[["surprisal", "entropy"]][:-1].isna().all(axis=None)
    assert found["surprisal"][6] == measure(service, language_model, "The kiln")["surprisal"][1]


def test_a_model_that_gives_nan_fails_the_passage(service, language_model, monkeypatch):
    measure(service, language_model)
    run = Session.run
    monkeypatch.setattr(Session, "run", lambda *a, **k: [run(*a, **k)[0] * np.nan])
    assert measure(service, language_model, "The kiln")["error"].tolist() == ["NON_FINITE"] * 2


def test_work_stops_when_the_caller_leaves(service, language_model, monkeypatch):
    measure(service, language_model)
    call, run, passes = Call(), Session.run, []

    def leaving(*arguments, **inputs):
        passes.append(call.cancel())
        return run(*arguments, **inputs)

    monkeypatch.setattr(Session, "run", leaving)
    request = pb.SurprisalRequest(passages=[passage("kiln " * 3000)], language_model=language_model)
    with pytest.raises(ArduoError, match="cancelled"):
        list(service.surprisal(request, call))
    assert len(passes) == 1


def test_what_cannot_give_surprisal_is_named(service, language_model, encoders, tmp_path):
    for name, options, cause in [
        ("", {}, "needs a language model"),
        ("mistyped", {}, "no language model 'mistyped'"),
        (language_model, {"window": WINDOW + 1}, f"takes 4 to {WINDOW}"),
        (encoders["bert"], {}, "needs a causal language model"),
        (str(tiny_encoder("distilbert", tmp_path)), {}, "needs a causal language model"),
    ]:
        with pytest.raises(ArduoError, match=cause):
            measure(service, name, TEXT, **options)
    with pytest.raises(ArduoError, match="give a causal language model to --lm"):
        list(service.embed(pb.EmbedRequest(encoder=language_model), Call()))


def test_a_model_that_reads_ahead_is_refused(service, tmp_path):
    folder = tiny_language_model("bert", tmp_path, hidden_act="relu")
    with pytest.raises(ArduoError, match="sees the words that follow"):
        measure(service, str(folder))


def test_an_export_that_differs_from_transformers_is_refused(service, tmp_path, monkeypatch):
    reference = language_model_export._reference
    monkeypatch.setattr(language_model_export, "_reference", lambda *a: reference(*a) + 0.02)
    with pytest.raises(ArduoError, match="differs from transformers"):
        measure(service, str(tiny_language_model("gpt2", tmp_path, num_hidden_layers=1)))


def test_an_export_alone_serves_by_fingerprint(service, language_model, tmp_path, monkeypatch):
    (empty,) = service.surprisal(pb.SurprisalRequest(language_model=language_model), Call())
    export = f"exports/{empty.language_model.fingerprint}"
    shutil.copytree(Store().root / export, tmp_path / export)
    expected = measure(service, language_model, TEXT)
    monkeypatch.setenv("ARDUO_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "arduo_services.training.hub", None)
    elsewhere = EmbeddingHandler(Registry(Store(), "cpu"))
    assert measure(elsewhere, empty.language_model.fingerprint, TEXT).equals(expected)


def test_a_server_streams_what_its_operator_allowed(service, models):
    (other,) = service.surprisal(pb.SurprisalRequest(language_model=models["gemma"]), Call())
    options = ServeOptions("embedding", port=0, lm=[models["gpt2"]])
    server = start_server(options, Setup(device="cpu"))
    try:
        with grpc.insecure_channel(server.address) as channel:
            stub = embedding_pb2_grpc.EmbeddingServiceStub(channel)
            (offered,) = stub.Info(pb.EmbeddingServiceInfoRequest()).language_models
            passages = [passage(TEXT), passage("", [(0, 1)] * 9000)]
            request = pb.SurprisalRequest(passages=passages, language_model=offered.ref.fingerprint)
            replies = list(stub.Surprisal(request))
            assert len(replies) > 1
            assert rows_of(replies).equals(measure(service, models["gpt2"], *passages))
            for name in (models["gemma"], other.language_model.fingerprint, "owner/model"):
                with pytest.raises(grpc.RpcError, match="its operator adds one with --lm"):
                    list(stub.Surprisal(pb.SurprisalRequest(language_model=name)))
    finally:
        server.stop(0)

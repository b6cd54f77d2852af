"""A real, tiny Stanza pipeline, for a language with multiword tokens."""

import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

import arduo
from benchmarks.processes import served
from tests.helpers import assert_refused, assert_same, run, table, validate

TEXT = "Lo zio parla dello\nzaino. Lo studente ride sullo specchio."


@pytest.fixture(scope="module")
def models(stanza_models):
    return stanza_models("it")


@pytest.fixture(scope="module")
def italian(models):
    return arduo.Client(parser=models)


def test_multiword_tokens_map_to_spans_of_the_text(italian):
    words = italian.parse(TEXT)
    first = words[words["sentence_index"] == 0]
    assert first["form"].tolist() == ["Lo", "zio", "parla", "di", "lo", "zaino", "."]
    assert [TEXT[w.start : w.end] for w in first.itertuples()][3:6] == ["dello", "dello", "zaino"]
    assert first["head"].tolist() == [2, 3, 0, 6, 6, 3, 3]
    assert first["lemma"][2] == "parlare"


def test_a_text_parses_the_same_among_others(italian):
    together = italian.parse(["", "zio " * 400, TEXT, "\x81", "x" * 2000])
    assert_same(
        together[together["id"] == "2"].drop(columns="id"), italian.parse(TEXT).drop(columns="id")
    )
    assert together["id"].unique().tolist() == list("01234")
    assert together["word_index"].max() <= 250
    assert italian.parse(TEXT, no_split=True)["sentence_index"].max() == 0


def test_the_profile_has_the_parsers_columns(italian):
    row = italian.profile(TEXT).iloc[0]
    assert row["verbs_num_pers_dist_Sing+3"] == row["verbs_tense_dist_Pres"] == 100
    assert row.filter(like="xpos_dist_").sum() == pytest.approx(100)
    assert "read_zipf_mean" in row
    assert "read_flesch_reading_ease" not in row


def test_english_models_refuse_its_trees(italian):
    with pytest.raises(arduo.ArduoError, match="'it'") as caught:
        italian.score(TEXT)
    assert caught.value.reason is arduo.Reason.UNSUPPORTED_LANGUAGE


def test_it_serves_the_same_contract(models, italian, tmp_path):
    with served("syntax", "--parser", models, "--lang", "it") as address:
        assert_same(arduo.parse(TEXT, syntax=address), italian.parse(TEXT))
        assert (
            run(
                "parse", "--text", TEXT, "--syntax", address, "-o", tmp_path / "a.conllu"
            ).returncode
            == 0
        )
    validate(tmp_path / "a.conllu", "it")


def test_models_are_fetched_only_when_asked_and_then_work_offline(models, tmp_path):
    site = shutil.copytree(models / "it", tmp_path / "site")
    listed = {
        path.parent.name: {"default": {"md5": hashlib.md5(path.read_bytes()).hexdigest()}}
        for path in site.glob("*/default.pt")
    }
    packages = {"default": dict.fromkeys(listed, "default")}
    resources = {"it": {**listed, "packages": packages, "lang_name": "Italian"}}
    (site / "resources_1.json").write_text(json.dumps(resources))
    requested = []

    class Mirror(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requested.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=site)) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{mirror.server_port}"
        resources["url"] = url + "/{filename}"
        (site / "resources_1.json").write_text(json.dumps(resources))
        env = {"STANZA_RESOURCES_URL": url, "STANZA_MODEL_URL": resources["url"]}
        env |= {"STANZA_RESOURCES_VERSION": "1", "STANZA_RESOURCES_DIR": str(tmp_path / "cache")}
        command = ["profile", "--text", TEXT, "--parser", "stanza", "--lang", "it"]

        assert_refused(run(*command, env=env), "'it'", "--download")
        assert not requested
        fetched = table(run(*command, "--download", env=env))
        assert requested
        requested.clear()
        assert_same(table(run(*command, env=env)), fetched)
        assert not requested
        mirror.shutdown()


def test_a_failed_download_names_its_cause(models, tmp_path, monkeypatch):
    listed = {name: {"default": {"md5": "0"}} for name in ("tokenize", "pos", "lemma", "depparse")}
    packages = {"default": dict.fromkeys(listed, "default")}
    resources = {"it": {**listed, "packages": packages}, "url": "{filename}"}
    (tmp_path / "resources.json").write_text(json.dumps(resources))

    def as_the_hubs_client_fails(*_):
        raise FileNotFoundError("not in the cache") from ConnectionRefusedError("refused")

    monkeypatch.setattr("stanza.resources.common.download_file", as_the_hubs_client_fails)
    with pytest.raises(arduo.ArduoError, match=r"cannot fetch .* 'it': refused"):
        arduo.parse(TEXT, parser=tmp_path, lang="it", download=True)
    with pytest.raises(arduo.ArduoError, match="lists none"):
        arduo.parse(TEXT, parser=tmp_path, lang="fr", download=True)


def test_traditional_chinese_has_its_own_models(stanza_models):
    words = arduo.parse(TEXT, parser=stanza_models("zh-hant"), lang="zh-TW")
    assert words["form"][0] == "Lo"


def test_a_model_finds_the_stanza_models_that_it_was_trained_with(models, own, tmp_path):
    rows = pd.DataFrame({"text": [f"Lo zio parla {'dello zaino ' * n}." for n in range(12)]})
    rows["y"] = range(12)
    trainer = arduo.Client(parser=models)
    trainer.train(rows, "y", "italian", features="profile", regressor="ridge", level="sentence")
    assert_same(own.score(rows, model="italian"), trainer.score(rows, model="italian"))
    (note,) = own.export_model("italian", tmp_path / "file")
    assert "--download" in note

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import arduo
from arduo_services.regression.fitting.regressors import REGRESSORS
from tests.helpers import assert_refused, assert_same, judged, rated, run, table, toy_italian

NEW = judged(40, seed=1)


def test_thirty_rows_train_a_model_that_outlives_its_process(own, tmp_path):
    judged(30).assign(ease=lambda t: -t["effort"] / 1e4).to_csv(path := tmp_path / "a.csv")
    options = "--label", "effort", "ease", "--higher-is-easier", "ease", "--name", "mine"
    assert "stored the sentence model 'mine'" in run("train", path, *options).stderr
    scores = own.score(NEW, model="mine")
    assert np.corrcoef(scores["effort"], NEW["effort"])[0, 1] > 0.85
    assert scores["ease"].to_numpy() == pytest.approx(-scores["effort"] / 1e4, rel=1e-3)
    NEW.to_csv(path := tmp_path / "new.csv")
    assert_same(table(run("score", path, "--model", "mine"))[["effort"]], scores[["effort"]])
    assert_same(own.score(NEW[:1], model="mine"), scores[:1])
    assert_refused(run("train", tmp_path / "a.csv", *options), "already named 'mine'")


@pytest.mark.parametrize("regressor", REGRESSORS)
def test_every_regressor_is_served_as_it_was_evaluated(own, regressor):
    rows = judged(600 if regressor == "auto" else 120)
    new = NEW[~NEW["text"].isin(rows["text"])]
    options = {"regressor": regressor, "features": ["length", "surface", "readability"]}
    own.train(rows, "effort", "mine", **options)
    error = (own.score(new, model="mine")["effort"] - new["effort"].to_numpy()).abs().mean()
    found = own.evaluate(rows, "effort", test=new, bins=[], **options).set_index("regressor")["mae"]
    assert error == pytest.approx(found[regressor], rel=0.05 if regressor == "knn" else 1e-3)
    assert regressor == "mean" or error < 0.8 * found["mean"]


def test_a_word_model_reads_several_encoders_and_the_sentences_profile(own, encoders):
    features = ["lexical", "profile", "word", f"sentence:{encoders['albert']}"]
    options = {"features": features, "encoder": ["minilm-3", encoders["bert"]]}
    manifest = own.train(judged(80), "size", "mine", target_column="noun", **options)
    assert manifest["settings"]["vectors"] == ["target", "target.1", "sentence.2"]
    assert sum(name.startswith("lex_") for name in manifest["settings"]["features"]) == 23
    scores = own.score(NEW, model="mine", target_column="noun")
    assert scores["size"].corr(NEW["size"]) > 0.95


def test_passages_train_a_document_model(own):
    def passages(rows):
        return rows.groupby(rows.index // 3).agg(text=("text", " ".join), effort=("effort", "mean"))

    assert own.train(passages(judged(150)), "effort", "mine")["settings"]["level"] == "document"
    new = passages(NEW)
    scores = own.score(["", *new["text"]], model="mine")
    assert scores["error"][0].startswith("EMPTY_TEXT")
    assert np.corrcoef(scores["effort"][1:], new["effort"])[0, 1] > 0.8
    both = own.score(new, level="document", model=["mine", "perceived"])
    assert_same(both[["effort"]], scores[["effort"]][1:])
    with pytest.raises(arduo.ArduoError, match="gives no sentence scores"):
        own.score(new, level="sentence", model="mine")


def test_one_word_a_row_trains_words_or_sentences(own):
    words = [(n, w) for n, text in enumerate(judged(40)["text"]) for w in [*text.split(), "-"]]
    rows = pd.DataFrame(words, columns=["s", "word"]).assign(ms=lambda t: 30 * t["word"].str.len())
    options = {"word_column": "word", "sentence_by": "s", "features": ["length", "familiarity"]}
    notes = own.train(rows, "ms", "words", **options)["notes"]
    assert any("left out 40 row(s) with no letter" in note for note in notes)
    assert own.score("A dog ruminates", model="words")["ms"].is_monotonic_increasing
    own.train(rows, "ms", "sums", level="sentence", **options | {"features": "length"})
    text = "The dog saw the tree. The child saw the horse near the river."
    parts, whole = (own.score(text, level, "sums")["ms"] for level in ("sentence", "document"))
    assert whole[0] == pytest.approx(parts.sum())


def test_fine_tuned_vectors_feed_a_regressor(own, encoders):
    options = {"encoder": encoders["bert"], "finetune": True, "epochs": 3, "learning_rate": 2e-3}
    own.train(rated(200), "time", "mine", features=["length", "cls"], regressor="ridge", **options)
    new = rated(30, seed=1)
    assert arduo.Client().score(new, model="mine", no_split=True)["time"].corr(new["time"]) > 0.9


def test_another_language_leaves_out_what_it_lacks_by_name(own, encoders, tmp_path):
    nouns = "casa perro río idiosincrasia montaña pan estupefacción luz carretera sol árbol mar"
    rows = pd.DataFrame(
        [(f"Vimos {noun} ayer. Era {n}.", noun, len(noun)) for n, noun in enumerate(nouns.split())],
        columns=["sentence", "token", "y"],
    )
    with pytest.raises(arduo.ArduoError, match="--parser none"):
        arduo.train(rows, "y", "es", lang="es")
    spanish = arduo.Client(parser="none", lang="es")
    manifest = spanish.train(rows, "y", "es", encoder=encoders["xlm-roberta"])
    for name in ("lex_syllables", "lex_synonyms", "lex_count_NN", "lex_upos", "log_senses"):
        assert name in manifest["notes"][-1]
        assert name not in manifest["settings"]["features"]
    assert "lex_zipf" in manifest["settings"]["features"]
    assert spanish.score("El pan, la idiosincrasia", model="es")["y"].idxmax() == 3
    with pytest.raises(arduo.ArduoError, match="scores 'es' only"):
        own.score("The bread", model="es", lang="en")

    blocks = toy_italian(40).split("\n\n")[:-1]
    (path := tmp_path / "it.conllu").write_text("".join(f"# y = {len(b)}\n{b}\n\n" for b in blocks))
    italian = arduo.Client(lang="it")
    manifest = italian.train(path, "y", "it", features=["profile", "readability"])
    assert "read_syllables_per_word" in manifest["notes"][-1]
    assert italian.score(path, model="it")["y"].corr(pd.Series(map(len, blocks))) > 0.7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": "lexical"}, "do not apply to the sentence level"),
        ({"features": "colour"}, "'colour' is none of the features"),
        ({"regressor": "magic"}, "'magic' is none of the regressors"),
        ({"regressor": ["svr", "knn"]}, "train takes one regressor"),
        ({"regressor": "head"}, "needs --finetune"),
        ({"level": "word"}, "needs targets"),
        ({"name": "../up"}, "cannot name a model"),
        ({"label": "noun"}, "row '0': the label 'noun' is '\\w+', not a number"),
        ({"data": judged(9)}, "there are 9 examples"),
        ({"data": judged(20).assign(effort=3)}, "'effort' is 3 in every row"),
    ],
)
def test_refusals_name_the_cause(client, options, cause):
    with pytest.raises(arduo.ArduoError, match=cause):
        client.train(**{"data": judged(20), "label": "effort", "name": "never"} | options)


@pytest.mark.parametrize("step", ["rename", "replace"])
def test_a_crash_while_saving_leaves_the_old_model_whole(own, tmp_path, step):
    own.train(judged(20), "effort", "mine", features="length")
    before = own.score(NEW, model="mine")
    judged(20).to_csv(path := tmp_path / "a.csv")
    crashing = (
        "import os, pathlib, sys; from arduo.cli.main import main; "
        f"real = pathlib.Path.{step}; "
        f"pathlib.Path.{step} = lambda a, b: real(a, b) if '.scratch' in str(b) else os._exit(9); "
        "main(sys.argv[1:])"
    )
    options = "--label", "size", "--name", "mine", "--replace", "--features", "length"
    command = [sys.executable, "-c", crashing]
    assert run("train", path, *options, command=command).returncode == 9
    assert_same(arduo.Client().score(NEW, model="mine"), before)
    own.train(judged(20), "size", "mine", features="length", replace=True)
    assert "size" in own.score(NEW, model="mine")


def test_a_store_of_format_1_opens_whole(own, tmp_path):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "home")
    text = "Although the committee had postponed its decision, the subsidiary proceeded regardless."
    assert own.score(text, model="old")["perceived"][0] == pytest.approx(2.18, abs=0.02)


@pytest.mark.parametrize(
    ("base", "target"), [("complexity", {"target_column": "noun"}), ("gaze", {})]
)
def test_an_adapted_model_holds_its_base(own, base, target):
    def audience(rows):
        scores = own.score(rows, model=base, **target).select_dtypes("float").iloc[:, 0]
        return rows.assign(y=100 - 40 * scores / scores.max())

    rows = audience(judged(70))
    known, new, options = rows[:30], rows[30:], {"features": "length", **target}
    own.train(known, "y", "first", base=base, **options)
    manifest = own.train(known, "y", "second", base="first", **options)
    assert manifest.get("open") == {"gaze": False}.get(base)
    own.remove_model("first")
    adapted = own.evaluate(new, "y", model="second", **target)["mae"].iloc[-1]
    assert adapted < 0.5 * own.evaluate(known, "y", test=new, **options)["mae"].iloc[-1]


def test_a_trained_models_intervals_cover_new_rows(own):
    rows = judged(700)
    own.train(rows[:400], "effort", "mine", features=["length", "surface"], regressor="ridge")
    new = rows[400:].reset_index()
    scores = own.score(new, model="mine")
    assert 0.84 < new["effort"].between(scores["effort_low"], scores["effort_high"]).mean() < 0.96

from itertools import product

import numpy as np
import pandas as pd
import pytest

import arduo
from tests.helpers import EASY, HARD, assert_same, judged, rated, run, table

QUICK = {"features": ["length", "surface"], "regressor": "ridge"}


def overall(rows, measure="r2"):
    return rows[rows["bin"].isna()].set_index("regressor")[measure]


def test_a_grid_has_a_row_for_each_label_bin_and_model(client):
    options = {"features": [["length"], ["surface", "sentence"]], "regressor": ["ridge", "knn"]}
    rows = client.evaluate(judged(150), ["effort", "size"], bins=[9, 12, 70], **options)
    assert len(rows) == 2 * 4 * (2 + 4)
    assert rows["error"].notna().tolist() == (rows["bin"] == 70).fillna(False).tolist()
    effort = rows[(rows["label"] == "effort") & rows["bin"].isna()].set_index("model")
    assert effort["r2"]["ridge(surface+sentence)"] > 0.9 > effort["r2"]["length-bin"] > 0.3
    assert (effort["rmse_low"] < effort["rmse"]).all() and (
        effort["rmse"] < effort["rmse_high"]
    ).all()
    within = rows[(rows["label"] == "effort") & (rows["bin"] == 9)].set_index("model")["r2"]
    assert within["ridge(length)"] < 0.1 < 0.7 < within["ridge(surface+sentence)"]


def test_each_block_is_added_to_the_baseline_alone_and_with_the_others(client, tmp_path):
    options = {"features": ["length", "surface", "read_words"], "regressor": "ridge", "bins": []}
    page = tmp_path / "a.html"
    rows = client.evaluate(judged(60), "effort", baseline="length", output=page, **options)
    baseline = rows.set_index("model").loc["ridge(length)"]
    added = rows[rows["added"].notna()].set_index("added")
    assert added.index.tolist() == ["surface", "read_words", "surface+read_words"]
    assert added["delta_r2"].tolist() == pytest.approx((added["r2"] - baseline["r2"]).tolist())
    assert added["delta_r2_low"]["surface"] > 0.1 > 0.02 > added["delta_r2_high"]["read_words"]
    assert "ridge + surface" in page.read_text()
    with pytest.raises(arduo.ArduoError, match="nothing that --baseline lacks"):
        client.evaluate(judged(60), "effort", baseline="length", features="length")


def test_cells_that_are_fitted_at_once_give_what_each_gives_alone(client):
    def errors(features, regressor):
        options = {"features": features, "regressor": regressor, "folds": 2, "bins": []}
        rows = client.evaluate(judged(60), "effort", **options)
        return rows.set_index("model")["mae"].to_dict()

    sets, regressors = [["length"], ["surface", "sentence"]], ["adaboost", "decision-tree"]
    alone = {}
    for features, regressor in product(sets, regressors):
        alone |= errors([features], regressor)
    assert len(alone) == 2 + 4
    assert errors(sets, regressors) == pytest.approx(alone)


@pytest.mark.parametrize("options", [{}, {"target_column": "noun"}, {"regressor": "svr"}])
def test_shuffled_labels_explain_nothing(client, options):
    rows = judged(250).assign(effort=lambda t: np.random.default_rng(0).permutation(t["effort"]))
    found = overall(client.evaluate(rows, "effort", bins=[], **options))
    assert -0.25 < found[options.get("regressor", "auto")] < 0.03


def test_nothing_is_learnt_from_another_use_of_the_same_word_or_text(client):
    chance = np.random.default_rng(0)
    noise = dict(zip(EASY + HARD, chance.normal(size=21), strict=True))
    rows = judged(200).assign(y=lambda t: t["noun"].map(noise), each=lambda t: t.index)
    rows.loc[::2, "noun"] = rows["noun"].str.upper()
    options = {"target_column": "noun", "features": "word", "regressor": "knn"}
    assert overall(client.evaluate(rows, "y", **options))["knn"] < 0.1
    assert overall(client.evaluate(rows, "y", group="each", **options))["knn"] > 0.8
    copies = pd.concat([judged(40).assign(y=chance.normal(size=40))] * 6)
    assert overall(client.evaluate(copies, "y", regressor="knn", bins=[]))["knn"] < 0.1


def test_sgd_does_not_diverge_on_wide_vectors(client):
    options = {"features": ["word", "sentence", "cls"], "regressor": "sgd", "bins": []}
    options |= {"target_column": "item", "group": "row"}
    rows = rated(100).assign(row=range(100))
    assert overall(client.evaluate(rows, "time", **options))["sgd"] > 0.8


def test_a_binary_label_gets_f1(client):
    rows = judged(100).assign(hard=lambda t: t["effort"] > 550)
    assert overall(client.evaluate(rows, "hard", **QUICK), "f1")["ridge"] > 0.85
    assert "f1" not in client.evaluate(rows, "effort", **QUICK)


def test_predictions_have_a_row_for_each_input_row(client, addresses, tmp_path):
    rows = judged(40).assign(id="007")
    rows.loc[3, "effort"], rows.loc[5, "text"], rows.loc[9, "text"] = None, "?!", rows["text"][8]
    path, options = tmp_path / "a.parquet", {"drop_missing": True, "bins": [], **QUICK}
    with arduo.connect(addresses["regression"]) as remote:
        measured = remote.evaluate(rows, "effort", predictions=path, **options)
    found = pd.read_parquet(path)
    assert list(found) == ["id", "text", "fold", "effort", "effort_predicted", "error"]
    assert_same(found[["id", "text", "effort"]], rows[["id", "text", "effort"]])
    assert found["error"].dropna().str[:7].to_dict() == {3: "BAD_ROW", 5: "NO_WORD"}
    assert set(found["fold"].dropna()) == {1, 2, 3, 4, 5}
    assert found["fold"][8] == found["fold"][9]
    errors = (found["effort"] - found["effort_predicted"]).abs()
    assert errors.mean() == pytest.approx(measured["mae"].iloc[-1], rel=1e-5)

    options["regressor"] = ["ridge", "mean"]
    client.evaluate(rows[:25], "effort", test=rows[25:], predictions=path, **options)
    found = pd.read_parquet(path)
    assert found["text"].tolist() == rows["text"][25:].tolist()
    trained = rows["effort"][:25].drop(5)
    assert found["effort_predicted_mean"].tolist() == pytest.approx([trained.mean()] * 15)
    with pytest.raises(arduo.ArduoError, match="two results"):
        client.evaluate(rows, "effort", predictions=path, output=path)
    with pytest.raises(arduo.ArduoError, match="also an input"):
        client.evaluate(path, "effort", predictions=path)


def test_a_model_of_letters_scores_with_letters(own, tmp_path):
    rows = judged(60)
    rows["level"] = pd.qcut(rows["effort"], 4, ["a2-", "B1", "b2", "C1+"]).astype(str)
    manifest = own.train(rows[:40], "level", "mine", **QUICK)
    assert manifest["metrics"]["level"]["kappa"] > 0.7
    scored = own.score(rows, model="mine")
    assert set(scored["level_letter"]) == {"A2", "B1", "B2", "C1"}

    path = tmp_path / "a.csv"
    measured = own.evaluate(rows, "level", model="mine", predictions=path, bins=[])
    found = pd.read_csv(path)
    assert found["error"][:40].str.startswith("SEEN_IN_TRAINING").all()
    assert found["level_letter"].tolist() == rows["level"].str[:2].str.upper().tolist()
    assert found["level_predicted_letter"][40:].tolist() == scored["level_letter"][40:].tolist()
    right = found["level_letter"] == found["level_predicted_letter"]
    assert measured["accuracy"].iloc[-1] == pytest.approx(right[40:].mean())


def test_training_on_ease_without_saying_so_gets_a_note(own):
    rows = judged(40).assign(ease=lambda t: -t["size"], known=lambda t: -t["size"])
    options = {"features": "length", "regressor": "mean", "target_column": "noun"}
    manifest = own.train(rows, ["size", "ease", "known"], "a", higher_is_easier="known", **options)
    assert [n.split("'")[1] for n in manifest["notes"] if "--higher-is-easier" in n] == ["ease"]


def test_passages_get_a_formula_and_another_scale_gets_a_note(client):
    texts = judged(60)["text"]
    rows = pd.DataFrame({"text": texts[:30] + " " + texts[30:].to_numpy()})
    scored = client.score(rows, "document", "cefr")
    rows["fk"] = client.profile(rows, "document")["read_flesch_kincaid_grade"]
    rows = rows.assign(same=scored["cefr"], easiness=-scored["cefr"], grade=scored["grade"])
    labels = ["fk", "same", "easiness", "grade"]
    found = client.evaluate(rows, labels, model="cefr")
    r2 = found.set_index(["label", "model"])["r2"]
    assert r2["fk", "flesch-kincaid"] > 0.9
    assert r2["easiness", "rescaled(cefr)"] > 0.999 > 0 > r2["easiness", "cefr"]
    assert r2["grade", "cefr"] > 0.999
    noted = {note.split("'")[1]: note for note in found.attrs["notes"] if "not match" in note}
    assert set(noted) == {"fk", "easiness"}
    assert "other direction" in noted["easiness"]
    assert "scale" in noted["fk"] and "direction" not in noted["fk"]


def test_a_stored_model_is_not_tested_on_its_training_rows(own):
    rows = judged(90)
    own.train(rows[:50], "effort", "mine", **QUICK)
    found = own.evaluate(rows[40:], "effort", model="mine")
    assert found["model"].tolist() == ["mean", "length-bin", "mine"]
    assert found["n"].tolist() == [40] * 3
    assert "left out of the test 10 row(s)" in found.attrs["notes"][-1]
    with pytest.raises(arduo.ArduoError, match="--allow-seen"):
        own.evaluate(rows[:50], "effort", model="mine")
    assert own.evaluate(rows[:50], "effort", model="mine", allow_seen=True)["n"][0] == 50


def test_a_word_model_is_measured_on_sentences_by_its_mean(client):
    rows = judged(30).assign(y=client.score(judged(30), "document")["complexity"])
    assert client.evaluate(rows, "y", model="complexity")["mae"].iloc[-1] < 1e-5


def test_an_encoder_tuned_on_the_evaluation_rows_is_refused(own, encoders):
    rows = judged(60)
    own.finetune(rows[:30], "effort", "tuned", encoders["bert"], epochs=1)
    again = rows[29:].assign(text=lambda t: t["text"].str.replace(" ", "  "))
    for options in ({"encoder": "tuned"}, {"model": "tuned", "allow_seen": True}):
        with pytest.raises(arduo.ArduoError, match="'tuned' was fine-tuned on 1 of") as raised:
            own.evaluate(again, "effort", **options)
        assert raised.value.reason is arduo.Reason.SEEN_IN_TRAINING
    held = own.evaluate(rows[:30], "effort", test=rows[30:], encoder="tuned")
    assert held["n"].tolist() == [30] * 3


def test_fine_tuning_happens_inside_each_fold_and_leaves_nothing(own, encoders, tmp_path):
    options = {"encoder": encoders["bert"], "finetune": True, "folds": 2, "bins": []}
    options |= {"epochs": 6, "learning_rate": 2e-3, "no_split": True}
    rows = rated(300).assign(noise=np.random.default_rng(0).normal(size=300))
    found = own.evaluate(rows, ["time", "noise"], **options).set_index(["regressor", "label"])["r2"]
    assert found["head", "time"] > 0.5 > 0.03 > found["head", "noise"]
    assert not list(tmp_path.glob("home/models/*"))


def test_on_few_rows_the_head_starts_from_what_the_encoder_knows(own, encoders):
    options = {"encoder": encoders["bert"], "finetune": True, "folds": 2, "bins": []}
    options |= {"epochs": 1, "learning_rate": 1e-9, "target_column": "item", "group": "row"}
    rows = rated(100).assign(row=range(100))
    assert overall(own.evaluate(rows, "time", **options))["head"] > 0.8


def test_a_fold_whose_export_fails_leaves_nothing(own, encoders, tmp_path, monkeypatch):
    own.embed("Run", encoder=encoders["bert"])
    monkeypatch.setattr("arduo_services.embedding.export._LARGEST_ERROR", -1)
    options = {"encoder": encoders["bert"], "finetune": True, "epochs": 1, "no_split": True}
    with pytest.raises(arduo.ArduoError, match="differs from transformers"):
        own.evaluate(rated(40), "time", **options)
    assert not list(tmp_path.glob("home/models/*"))


def test_the_command_and_a_server_give_the_same_rows(client, addresses, tmp_path):
    judged(60).to_csv(path := tmp_path / "a.tsv", sep="\t", header=False, index=False)
    options = ["--columns", "text,noun,effort,size", "--label", "effort", "--folds", 3]
    embedded = client.evaluate(judged(60), "effort", folds=3)
    remote = table(run("evaluate", path, *options, "--server", addresses["regression"]))
    measured = ["mae", "r2", "r2_low"]
    assert_same(remote[measured], embedded[measured])

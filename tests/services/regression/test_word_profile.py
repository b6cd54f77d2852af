"""The table of word predictors."""

import pandas as pd
import pytest
import wordfreq
from hypothesis import given, settings
from hypothesis import strategies as st

import arduo
from arduo.jobs import word_profile
from arduo_api.call import Call
from arduo_api.v1.embedding_pb2 import SurprisalRequest
from arduo_services.regression.words import profile
from tests.helpers import assert_same, conllu, judged, toy_italian

TABLE = {"word_column": "w", "passage_by": "trial"}
STORY = "The potter's kiln cooled. We opened it at dawn, and the glaze had crazed."


def words_of(*passages):
    rows = [(n, word) for n, text in enumerate(passages) for word in text.split()]
    return pd.DataFrame(rows, columns=["trial", "w"])


def test_the_measures_of_a_tree(client, tmp_path):
    """Gibson's (2000) object relative, whose two verbs each cost 3."""
    words = (
        "The DET 2 det|reporter NOUN 8 nsubj|who PRON 6 obj|the DET 5 det|senator NOUN 6 nsubj|"
        "attacked VERB 2 acl:relcl|, PUNCT 2 punct|admitted VERB 0 root|it PRON 8 obj|. PUNCT 8 punct"
    )
    (path := tmp_path / "a.conllu").write_text(conllu(*words.split("|")))
    rows = client.profile(path, "word")
    assert rows["integration_cost"].tolist() == [0, 1, 0, 0, 1, 3, 3, 0]
    assert rows["head_offset"].tolist() == [1, 5, 3, 1, 1, -4, 0, -1]
    assert rows["head_distance"].tolist() == [1, 5, 3, 1, 1, 4, 0, 1]
    assert rows["depth"].tolist() == [2, 1, 3, 4, 3, 2, 0, 1]
    assert rows["ends_sentence"].tolist() == [0] * 7 + [1]


def test_another_language_from_its_trees(client, tmp_path):
    (path := tmp_path / "a.conllu").write_text(toy_italian(20))
    rows = client.profile(path, "word", lang="it")
    fused = rows[rows["word"] == "dello"].iloc[0]
    assert fused[["lemma", "upos", "length", "syntactic_words"]].tolist() == ["di il", "ADP", 5, 2]
    assert fused["zipf"] > 5 and "word_level" not in rows
    with pytest.raises(arduo.ArduoError, match="--lang"):
        client.profile(path, "word")
    bare = client.profile("Die Eule jagt.", "word", lang="de", parser="none")
    assert bare["length"].tolist() == [3, 4, 4] and "head_distance" not in bare


def test_each_row_is_one_word_however_the_parser_cuts_it(client):
    cells = ["We", "don't", "like", "well-known,", "–", "", "New York", "null", "NA", "cafés."]
    table = pd.DataFrame({"trial": 1, "w": cells, "length": range(10)})
    rows = client.profile(table, "word", lags=1, **TABLE)
    assert rows["w"].tolist() == cells and rows["input_length"].tolist() == list(range(10))
    assert rows["error"].notna().tolist() == [cell == "" for cell in cells]
    rows = rows[rows["error"].isna()].set_index("word")
    assert rows["length"].tolist() == [2, 5, 4, 10, 1, 8, 4, 2, 5]
    assert rows["length_lag1"].tolist()[1:] == rows["length"].tolist()[:-1]
    assert rows["position_in_passage"].tolist() == list(range(1, 10))
    assert rows.loc["don't", ["lemma", "upos", "head_distance"]].tolist() == ["do not", "AUX", 1]
    assert rows.loc["New York", "lemma"] == "New York"
    assert rows.loc["–", "upos"] == "PUNCT" and pd.isna(rows.loc["–", "zipf"])
    assert rows.loc["well-known,", "form_zipf"] < rows.loc["well-known,", "zipf"]


@settings(max_examples=25)
@given(st.lists(st.text("aI1.,'-[]”\u200b \n", max_size=5), min_size=1, max_size=12))
def test_any_cells_give_one_row_each(client, cells):
    table = pd.DataFrame({"trial": 1, "w": cells, "word_id": range(len(cells))})
    rows = client.profile(table, "word", lags=2, lang="en", **TABLE)
    assert rows["word"].fillna("").tolist() == [cell.strip() for cell in cells]
    assert rows["length"].notna().tolist() == [bool(cell.strip()) for cell in cells]


def test_a_target_has_the_values_of_its_word_in_running_text(client):
    rows = client.profile(STORY + " See https://example.org now.", "word", lags=1)
    assert rows.iloc[-2][["lemma", "upos"]].tolist() == ["https://example.org", "X"]
    targets = rows[["start", "end"]].assign(text=STORY + " See https://example.org now.")
    assert_same(client.profile(targets, "word", lags=1).drop(columns="id"), rows.drop(columns="id"))


def test_lags_cross_sentences_and_steps_but_no_passage(client, monkeypatch):
    table = words_of(STORY, "Owls hunt at dusk.").assign(s=[1] * 4 + [2] * 10 + [1] * 4)
    rows = client.profile(table, "word", lags=2, **TABLE)
    assert_same(rows[["zipf_lag2"]], rows.groupby("trial")[["zipf"]].shift(2).add_suffix("_lag2"))
    of_text = client.profile(STORY, "word", lags=2)
    monkeypatch.setattr(profile, "_STEP_CHARACTERS", 1)
    monkeypatch.setattr(word_profile, "REQUEST_CHARACTERS", 1)
    assert_same(client.profile(STORY, "word", lags=2), of_text)
    marked = client.profile(table, "word", lags=2, sentence_by="s", **TABLE)
    same = ["length_lag2", "position_in_passage", "position_in_sentence"]
    assert_same(marked[same], rows[same])
    alone = client.profile(table, "word", lags=1, word_column="w", sentence_by=["trial", "s"])
    assert alone["length_lag1"].isna().sum() == 3


@pytest.mark.parametrize("plain", [False, True])
def test_surprisal_is_the_language_model_s_with_the_passage_as_context(
    client, language_model, plain
):
    table = words_of(STORY).assign(s=[1] * 4 + [2] * 10)
    options = {"lm": language_model, "no_boundary_correction": plain, **TABLE}
    rows = client.profile(table, "word", **options)
    request = SurprisalRequest(language_model=language_model, no_boundary_correction=plain)
    request.passages.add(text=STORY, spans=rows[["start", "end"]].to_dict("records"))
    (reply,) = client._services.embedding.surprisal(request, Call())
    for found in (rows, client.profile(table, "word", sentence_by="s", **options)):
        assert found["surprisal"].tolist() == pytest.approx(reply.surprisal, abs=1e-4)
        assert found["entropy"].tolist() == pytest.approx(reply.entropy, abs=1e-4)


@pytest.mark.parametrize(("level", "marks"), [("word", {"sentence_by": "s"}), ("sentence", {})])
def test_a_model_of_surprisal_scores_as_it_was_trained(own, language_model, level, marks):
    """Its label is surprisal in context, so it is only right if both steps read the passage."""
    sentences = enumerate(judged(24)["text"])
    rows = [(n // 3, n, word) for n, text in sentences for word in text.split()]
    table = pd.DataFrame(rows, columns=["trial", "s", "w"])
    chosen = {"lm": language_model, "no_boundary_correction": True, **TABLE, **marks}
    table["bits"] = own.profile(table, "word", **chosen)["surprisal"]
    found = own.correlate(table, "bits", level=level, bins=[], features="surprisal", **chosen)
    assert found["rho"][0] == pytest.approx(1, abs=1e-3)
    own.train(table, "bits", "m", level=level, features="surprisal", regressor="ridge", **chosen)
    scores = arduo.Client().score(table, level, "m", **TABLE, **marks)["bits"]
    wanted = table["bits"] if level == "word" else table.groupby("s")["bits"].sum()
    assert scores.tolist() == pytest.approx(wanted.tolist(), rel=0.01)
    alone = own.score(table, level, "m", word_column="w", sentence_by="s")["bits"]
    assert alone.tolist() != pytest.approx(wanted.tolist(), rel=0.01)


def test_options_that_do_not_go_together(client):
    for options, cause in [
        ({"lags": 1}, "need --level word"),
        ({"level": "word", "lags": 11}, "the limit is 10"),
        ({"level": "word", "no_boundary_correction": True}, "need --lm"),
    ]:
        with pytest.raises(arduo.ArduoError, match=cause):
            client.profile(STORY, **options)
    with pytest.raises(arduo.ArduoError, match="needs a language model"):
        client.correlate(judged(12), "effort", features="surprisal")


def test_training_reads_the_dependency_measures_of_the_table(client):
    table = words_of(STORY, "The well-known potter, whom we met – twice, didn't sell the pots.")
    for name in ("head_distance", "integration_cost"):
        table["label"] = client.profile(table, "word", keep="w", **TABLE)[name]
        assert client.correlate(table, "label", features=name, **TABLE)["rho"][0] == pytest.approx(
            1
        )


def test_word_gaze_is_for_word_rows_alone(client):
    words = client.score(STORY, "word").set_index("word")
    assert (words["word_tfd_ms"] >= words["word_fpd_ms"]).all()
    assert words.loc["crazed", "word_tfd_ms"] > 2 * words.loc["it", "word_tfd_ms"]
    rows = client.score(words_of(STORY), **TABLE)
    assert rows["word_tfd_ms"].tolist() == pytest.approx(words["word_tfd_ms"].tolist())
    assert "word_tfd_ms" not in client.score(STORY, "document")
    assert "word_tfd_ms" not in client.score(STORY, "word", open_only=True)


def test_a_language_with_no_parser_needs_no_option(client):
    rows = client.profile(words_of("Mae'r gath yn cysgu."), "word", lang="cy", **TABLE)
    assert rows["length"].tolist() == [5, 4, 2, 5]
    notes = " ".join(rows.attrs["notes"])
    assert "there is no parser" in notes and "no list of word frequencies for 'cy'" in notes


@pytest.mark.parametrize(
    ("lang", "written", "whole", "length"),
    [
        ("en", "impor-\ntant", "important", 9),
        ("hi", "विद्या-\nलय", "विद्यालय", 8),
        ("si", "පා-\nසල්", "පාසල්", 5),
        ("fa", "می\u200cخواهم", "می\u200cخواهم", 7),
    ],
)
def test_layout_changes_no_length_or_frequency(client, lang, written, whole, length):
    (row,) = client.profile(written, "word", lang=lang).to_dict("records")
    assert (row["word"], row["length"]) == (written, length)
    if lang != "si":
        assert row["form_zipf"] == pytest.approx(wordfreq.zipf_frequency(whole, lang))


def test_score_shows_a_lone_dash_in_its_place(client):
    rows = client.score(words_of("We left – sadly."), **TABLE)
    assert rows.loc[2, ["word", "start", "end"]].tolist() == ["–", 8, 9]
    assert rows["word_tfd_ms"].isna().tolist() == [False, False, True, False]


def test_a_table_under_another_extension(client, tmp_path):
    (path := tmp_path / "report.xls").write_text("trial\tw\r\n1\tWe \r\n1\tran.\r\n", "utf-16")
    assert client.profile(path, "word", **TABLE)["word"].tolist() == ["We", "ran."]
    path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(500))
    with pytest.raises(arduo.ArduoError, match=r"reads no \.xls"):
        client.profile(path, "word", **TABLE)

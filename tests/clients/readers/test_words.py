"""Tables of one word a row."""

import random

import pandas as pd
import pytest

import arduo
from arduo.options import LabelOptions, ReadOptions
from arduo.readers.examples import read_examples
from arduo.readers.objects import read_objects

SENTENCES = ["Owls often hunt small mice at dusk.", "The wren sang from a thorny hedge."]
OPTIONS = {"word_column": "w", "sentence_by": ["s"]}
ORDERED = {**OPTIONS, "position_column": "zone"}
WORDS = pd.DataFrame(
    [
        (number, zone, word, 100 * zone)
        for number, sentence in enumerate(SENTENCES, 1)
        for zone, word in enumerate(sentence.split(), 1)
    ],
    columns=["s", "zone", "w", "rt"],
)
READERS = pd.concat([WORDS.assign(reader="a"), WORDS.assign(reader="b", rt=WORDS["rt"] + 50)])


def texts(rows, **options):
    return sorted(item.text for item in read_objects(rows, ReadOptions(**options), False).items)


def test_each_token_keeps_the_values_of_its_own_word(client):
    rows = pd.DataFrame({"s": 1, "w": ["Owls", "hunt", "mice."], "rt": [200, 300, 400]})
    assert client.parse(rows, keep="rt", **OPTIONS)["rt"].tolist() == [200, 300, 400, 400]
    assert client.score(rows, keep="rt", **OPTIONS)["rt"].tolist() == [200, 300, 400]


def test_a_column_that_varies_within_a_result_is_refused(client):
    assert client.profile(WORDS, keep="s", **OPTIONS)["s"].tolist() == [1, 2]
    for job in (client.profile, client.embed, lambda *a, **k: client.score(*a, "sentence", **k)):
        with pytest.raises(arduo.ArduoError, match="'rt', which differs among the words"):
            job(WORDS, keep=["s", "rt"], **OPTIONS)
    with pytest.raises(arduo.ArduoError, match="'rt', which differs among the rows of one word"):
        client.parse(READERS, keep="rt", **ORDERED)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (WORDS.sort_values("w"), "--position-column 'zone'"),
        (WORDS[::-1].rename(columns={"zone": "k"}), "--position-column 'k'"),
        (WORDS.sample(frac=1, random_state=0), "--position-column 'zone'"),
        (WORDS.drop(index=2).rename(columns={"zone": "k"})[::-1], "--position-column 'k'"),
        (WORDS.assign(zone=WORDS["zone"].map("1-5-{}".format))[::-1], "--position-column 'zone'"),
        (READERS.iloc[1:], "--position-column 'zone'"),
        (WORDS.sort_values("w").drop(columns="zone"), "alphabetical"),
        (READERS.drop(columns=["zone", "reader"]), "several times"),
        (READERS.sort_values(["s", "zone"]).drop(columns=["zone", "reader"]), "several times"),
        (READERS.iloc[1:-1].drop(columns="zone"), "values of 'reader'"),
        (WORDS.assign(s=WORDS["s"].where(WORDS["zone"] == 1)), "most words have no 's'"),
    ],
)
def test_scrambled_or_doubled_words_are_refused_with_the_cause(rows, cause):
    with pytest.raises(arduo.ArduoError, match=cause):
        texts(rows, **OPTIONS)


def test_a_word_in_no_sentence_has_its_error_and_is_not_learnt_from(client, tmp_path):
    (path := tmp_path / "a.csv").write_text("s,w,rt\n,Title,1\n1,Owls,2\n1,hunt.,3\n")
    assert client.score(path, **OPTIONS)["error"].notna().tolist() == [True, False, False]
    found = read_examples([path], ReadOptions(**OPTIONS), LabelOptions(["rt"]))
    assert len(found.examples) == 2 and "1 row(s) that are in no sentence" in found.notes[-1]


def test_words_in_order_need_no_positions():
    counts = WORDS.assign(fixations=[random.Random(n).randint(0, 3) for n in range(len(WORDS))])
    for rows in (counts, counts.drop(columns="zone"), WORDS.sort_values("zone")):
        assert texts(rows, **OPTIONS) == SENTENCES
    assert texts(WORDS.assign(s=["１", *WORDS["s"][1:]]), **OPTIONS) == SENTENCES
    assert len(texts(READERS, word_column="w", sentence_by=["s", "reader"])) == 4


@pytest.mark.parametrize("spelled", ["{}", "{}.0", "w{}", "1-2-{}"])
def test_positions_order_words_and_merge_readers(spelled):
    rows = READERS.sort_values("w")
    rows["zone"] = (rows["zone"] + 5).map(spelled.format)
    assert texts(rows, **ORDERED) == SENTENCES


def test_positions_that_clash_or_are_missing():
    with pytest.raises(arduo.ArduoError, match=r"both 'Owls' and 'The'.*--sentence-by"):
        texts(WORDS.assign(s=1), **ORDERED)
    with pytest.raises(arduo.ArduoError, match="row '0' has no number as its position"):
        texts(WORDS.assign(zone="NA"), **ORDERED)
    notes = read_objects(WORDS.drop(index=2), ReadOptions(**ORDERED), False).notes
    assert "1 sentence(s) have gaps" in notes[-1]


def test_scattered_rows_keep_their_order_and_each_sentence_is_sent_once(client, monkeypatch):
    from arduo.jobs import score, settings

    rows = READERS.sample(frac=1, random_state=0)
    wanted = rows[["s", "zone"]].merge(client.score(WORDS, keep=["s", "zone"], **OPTIONS), "left")
    sent, scored = [], score.scored

    def counting(services, template, given, notes):
        sent.extend(given)
        return scored(services, template, given, notes)

    monkeypatch.setattr(score, "scored", counting)
    monkeypatch.setattr(settings, "REQUEST_CHARACTERS", 200)
    monkeypatch.setattr(settings, "_REQUEST_ITEMS", 20)
    found = client.score(rows, keep="rt", **ORDERED)
    assert (found["word"].tolist(), found["rt"].tolist()) == (list(rows["w"]), list(rows["rt"]))
    assert found["complexity"].tolist() == pytest.approx(wanted["complexity"].tolist(), abs=1e-5)
    assert len(sent) <= 3
    vectors = client.embed(rows, pooling="target", **ORDERED)
    assert vectors["word"].tolist() == list(rows["w"])


def test_readers_labels_are_averaged_before_they_are_summed(tmp_path):
    rows = READERS.sort_values("w").reset_index(drop=True)
    rows.loc[(rows["w"] == "Owls") & (rows["reader"] == "b"), "rt"] = None
    rows.to_csv(path := tmp_path / "a.csv", index=False)

    def labels(**options):
        chosen = LabelOptions(["rt"], drop_missing=True, **options)
        return sorted(
            e.values[0] for e in read_examples([path], ReadOptions(**ORDERED), chosen).examples
        )

    assert labels()[:3] == [100, 125, 225]
    assert labels(level="sentence") == [2950, 2975]
    with pytest.raises(arduo.ArduoError, match="--group 'reader' differs"):
        labels(level="sentence", group="reader")


def passages(rows, **options):
    items = read_objects(
        rows, ReadOptions(word_column="w", passage_by=["t"], **options), True
    ).items
    assert [item.text[item.target.span.start : item.target.span.end] for item in items] == list(
        rows["w"]
    )
    return {item.passage.text for item in items}


def test_a_passage_is_read_once_and_in_order():
    whole = {" ".join(SENTENCES)}
    through = READERS.assign(t=1, zone=[*range(14)] * 2)
    assert passages(WORDS.assign(t=1)) == whole  # positions start again in each sentence
    assert passages(through.sample(frac=1, random_state=0)) == whole
    assert passages(through[::-1], sentence_by=["s"]) == whole
    assert passages(READERS.assign(t=1)[::-1], sentence_by=["s"], position_column="zone") == whole
    with pytest.raises(arduo.ArduoError, match="readers to --passage-by"):
        passages(READERS.assign(t=1), sentence_by=["reader", "s"])
    with pytest.raises(arduo.ArduoError, match="several values of 'reader'"):
        passages(WORDS.assign(t=1, reader=WORDS["s"]))


def test_a_passage_under_two_numberings_is_read_once():
    """As in MECO, where some readers have a sentence more, or an interest area more."""
    words = WORDS.assign(t=1, zone=range(14))
    other = words[4:].assign(s=3, zone=[4, 5, 6, 7, 8, *range(10, 15)])
    for options in ({}, {"sentence_by": ["s"]}):
        rows = pd.concat([words, other])
        assert passages(rows, **options) == {" ".join(SENTENCES)}


def test_an_interest_area_report(client, tmp_path):
    lines = ["RECORDING_SESSION_LABEL\tTRIAL_INDEX\tIA_ID\tIA_LABEL\tIA_DWELL_TIME"]
    for reader, time in (("a", "200"), ("b", ".")):
        lines += [f"{reader}\t1\t{n}\t{w} \t{time}" for n, w in enumerate("NA is null.".split(), 1)]
    lines.append("b\t2\t.\t.\t.")
    (path := tmp_path / "report.txt").write_text("\r\n".join(lines), "utf-16")
    rows = client.profile(path, "word", word_column="IA_LABEL", passage_by="TRIAL_INDEX")
    assert rows["position_in_passage"].tolist()[:6] == [1, 2, 3] * 2
    assert rows["IA_DWELL_TIME"].tolist() == ["200"] * 3 + ["."] * 4
    assert rows["error"].notna().tolist() == [False] * 6 + [True]


def test_each_level_of_a_table_that_marks_passages(client):
    rows, options = (
        WORDS.assign(t="a").drop(columns="zone"),
        {"word_column": "w", "passage_by": "t"},
    )
    for marks in ({}, {"sentence_by": "s"}):
        assert client.score(rows, "sentence", **options, **marks)["text"].tolist() == SENTENCES
        assert client.score(rows, "document", **options, **marks)["n_words"].tolist() == [14]

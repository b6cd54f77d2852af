"""Text in another language is refused, with the options that would work."""

import pandas as pd
import pytest

import arduo
from tests.helpers import conllu, judged

FRENCH = "Le {} mange une pomme dans le jardin avec ses amis."
ANIMALS = "chat chien cheval lapin renard loup mouton canard cochon singe lion tigre".split()
GERMAN = conllu(
    "Der DET 2 det",
    "Hund NOUN 3 nsubj",
    "schläft VERB 0 root",
    "nicht PART 3 advmod",
    ". PUNCT 3 punct",
)


def test_training_on_french_needs_its_language(own):
    rows = pd.DataFrame({"text": map(FRENCH.format, ANIMALS), "y": map(len, ANIMALS)})
    with pytest.raises(arduo.ArduoError, match=r"--lang.*--parser none") as refusal:
        own.train(rows, "y", "french", features="length")
    assert refusal.value.reason is arduo.Reason.UNSUPPORTED_LANGUAGE
    french = arduo.Client(parser="none", lang="fr")
    assert french.train(rows, "y", "french", features="surface")["settings"]["language"] == "fr"


def test_a_few_foreign_rows_do_not_stop_training(own):
    rows = judged(12)
    rows.loc[0, "text"] = FRENCH.format("chat")
    assert own.train(rows, "effort", "mixed", features="length")["settings"]["language"] == "en"


def test_profiling_german_needs_its_language(client, tmp_path):
    (path := tmp_path / "de.conllu").write_text(GERMAN)
    for german in (path, "Der Zaunkönig singt und der Hund schläft nicht."):
        with pytest.raises(arduo.ArduoError, match="--lang"):
            client.profile(german)
    assert client.profile(path, features="profiling-ud")["n_tokens"].tolist() == [5]
    assert not [name for name in arduo.profile(path, lang="de") if "syllable" in name]


def test_probing_and_a_batch_of_profiles_need_the_language_too(client, tmp_path):
    texts = [FRENCH.format(animal) for animal in ANIMALS]
    with pytest.raises(arduo.ArduoError, match="does not look English"):
        client.probe(texts)
    (path := tmp_path / "fr.txt").write_text("\n".join(texts))
    with pytest.raises(arduo.ArduoError, match="does not look English"):
        client.batch(path, tmp_path / "job", job="profile", format="lines")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("猫が窓の外を見ている。", None),
        ("我喜欢猫。", None),
        ("แมวนอนอยู่บนหลังคาบ้าน และสุนัขกำลังเห่าเสียงดัง", None),
        ("猫 が 窓 の 外 を 見 て いる 。", 10),
        ("แมว นอน อยู่ บน หลังคา", 5),
        ("Vamos a 北京大学 en mayo", 5),
    ],
)
def test_the_word_splitter_takes_no_clause_for_a_word(text, words):
    rows = arduo.parse(text, parser="none", lang="ja")
    if words is None:
        assert "--parser stanza" in rows["error"].item()
    else:
        assert len(rows) == words


def test_every_missing_target_is_named_and_can_be_left_out(own):
    rows = judged(30)
    lost = [2, 5, 11, 17, 20, 23, 29]
    rows.loc[lost, "noun"] = [f"zebra{row}" for row in lost]
    with pytest.raises(arduo.ArduoError, match="--drop-missing") as refusal:
        own.train(rows, "size", "nouns", target_column="noun")
    assert all(f"'zebra{row}'" in str(refusal.value) for row in lost)
    manifest = own.train(rows, "size", "nouns", target_column="noun", drop_missing=True)
    notes = " ".join(manifest["notes"])
    assert "left out 7 row(s) whose target" in notes and "'29'" in notes
    assert "23 examples" in notes

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo.readers.conllu import read_conllu
from arduo_api.trees import offset_fault, sentence_error
from tests.helpers import assert_same, conllu, toy_italian

GOOD = conllu("Owls NOUN 2 nsubj", "hunt VERB 0 root", comments=["sent_id = same"])
EMPTY_NODE = "1.1\tdo\tdo\tAUX\t_\t_\t_\t_\t2:aux\t_\n"


@pytest.mark.parametrize(
    "variant",
    [
        (GOOD * 2).replace("\n", "\r\n"),
        ("\ufeff" + GOOD) * 2,
        (GOOD * 2).rstrip(),
        (GOOD * 2).replace("\n\n", "\n \n\n"),
        GOOD.replace("\n\n", "\n") + GOOD,
        GOOD.replace("2\thunt", EMPTY_NODE + "2\thunt") * 2,
        ("# note = one\u2028two\n" + GOOD) * 2,
    ],
)
def test_files_as_they_come_are_read(client, tmp_path, variant):
    (tmp_path / "clean.conllu").write_text(GOOD * 2)
    (tmp_path / "variant.conllu").write_bytes(variant.encode())
    rows = client.profile(tmp_path / "variant.conllu")
    assert rows["id"].tolist() == ["same", "same"]
    assert_same(rows, client.profile(tmp_path / "clean.conllu"))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (conllu("a X 2 dep", "b X 1 dep"), "line 5: the heads form a cycle"),
        (conllu("a X 0 root", "b X 9 dep"), "line 6: word 2 has head 9"),
        (conllu("a X 0 root", "b X _ dep"), "line 6: HEAD is '_'"),
        ("1\ta\ta\n\n", "line 5: expected 10 tab-separated columns, found 3"),
        (GOOD.replace("2\thunt", "3\thunt"), "line 7: expected ID 2"),
        ("1-4\tab" + "\t_" * 8 + "\n" + conllu("a X 0 root"), "line 5: multiword token 1-4"),
    ],
)
def test_a_malformed_sentence_is_its_own_error(client, tmp_path, bad, cause):
    (path := tmp_path / "a.conllu").write_text(GOOD + bad + GOOD)
    for rows in (client.profile(path), client.score(path)):
        assert rows["error"].notna().tolist() == [False, True, False]
        assert f"{path}, {cause}" in rows["error"][1]
    assert cause in client.profile(path, "document")["error"][0]


def test_documents_and_offsets():
    text = (
        "# newdoc id = one\n"
        + toy_italian(2)
        + "# newdoc\n"
        + conllu("a X 0 root", comments=["text = no"])
    )
    one, other = read_conllu(text.split("\n"), "a")
    assert (one.id, other.id) == ("one", None)
    whole = " ".join(sentence.text for sentence in one.sentences)
    second = one.sentences[1]
    assert whole[second.starts[3] : second.ends[3]] == second.multiword_tokens[0].form
    assert other.sentences[0].text == "a"


@given(
    st.lists(
        st.tuples(st.integers(0, 300), st.sampled_from(["", "\t", "\n", "0", "9", "-", " ", "²"]))
    )
)
def test_damage_gives_a_sound_tree_or_an_error(edits):
    characters = list(toy_italian(1))
    for place, replacement in edits:
        characters[place % len(characters)] = replacement
    for document in read_conllu("".join(characters).split("\n"), "a"):
        for sentence in document.sentences:
            assert sentence.HasField("error") or not (
                sentence_error(sentence) or offset_fault(sentence)
            )

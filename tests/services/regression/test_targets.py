import pandas as pd
import pytest

from tests.helpers import assert_same


@pytest.mark.parametrize(
    ("text", "target", "match", "start", "word"),
    [
        ("\U0001f989 naïve owls ruminate", "ruminate", "exact", 13, "ruminate"),
        ("The party admired art.", " art ", "exact", 18, "art"),
        ("Art admires art.", "art", "exact", 12, "art"),
        ("Art imitates the party.", "art", "ignore_case", 0, "Art"),
        ("The antelopes saw two geese.", "goose", "lemma", 22, "geese"),
        ("They put out wild fires.", "wild fire", "lemma", 13, "wild fires"),
        ("A microscope slide.", "scope", "substring", 7, "scope"),
        ("It was wheat\nflour.", "wheat flour", "exact", 7, "wheat\nflour"),
        ("The heron's nest fell.", "heron", "exact", 4, "heron"),
        ("I can't, but you can.", "can", "exact", 17, "can"),
        ("A cafe\u0301 opened.", "caf\u00e9", "exact", 2, "cafe\u0301"),
        ("They don’t know.", "don't", "exact", 5, "don’t"),
        ("We like C++ a lot.", "C++", "exact", 8, "C++"),
        ("It rained. Then it cleared.", "rained. Then", "exact", 3, "rained. Then"),
        (
            "the path went on, " * 200 + "to a caravanserai.",
            "caravanserai",
            "exact",
            3605,
            "caravanserai",
        ),
    ],
)
def test_matching_order(client, text, target, match, start, word):
    (row,) = client.score(pd.DataFrame({"text": [text], "target": [target]})).itertuples()
    assert (row.match, row.start, row.end, row.word) == (match, start, start + len(word), word)
    assert 0 < row.complexity < 1


def test_offsets_win_and_ambiguity_is_counted(client):
    table = pd.DataFrame(
        {
            "text": "They desert camp in the desert.",
            "token": "desert",
            "start": [None, 24, 5],
            "end": [None, 30, 11],
        }
    )
    rows = client.score(table)
    assert rows["match"].tolist() == ["exact", "offsets", "offsets"]
    assert rows["match_count"].tolist() == [2, 1, 1]
    assert rows["start"].tolist() == [5, 24, 5]
    assert rows["complexity"][0] == rows["complexity"][2]
    assert any(note.startswith("1 target(s) matched more") for note in rows.attrs["notes"])


def test_each_bad_target_keeps_its_row(client):
    text = "Owls hunt, at dusk."
    table = pd.DataFrame(
        [
            (text, "wren", "", "", "TARGET_NOT_FOUND"),
            ("", "wren", "", "", "EMPTY_TEXT"),
            (text, "", "", "", "TARGET_NOT_FOUND"),
            (text, "dusk", "", "", ""),
            (text, ",", "", "", "NO_WORDS"),
            (text, "", "4", "5", "NO_WORDS"),
            (text, "", "5", "99", "BAD_SPAN"),
            (text, "", "-1", "x", "BAD_SPAN"),
            (text, "a" * 1001, "", "", "TOO_LARGE"),
        ],
        columns=["text", "target", "start", "end", "expected"],
    )
    rows = client.score(table, keep="expected")
    assert rows["error"].str.split(":").str[0].fillna("").tolist() == rows["expected"].tolist()
    assert rows["complexity"].notna().tolist() == (rows["expected"] == "").tolist()


def test_a_target_scores_as_the_same_word_in_running_text(client):
    text = "The kiln cooled, and the potter's glaze didn't craze."
    words = client.score(text, "word")
    targets = client.score(words[["start", "end"]].assign(text=text))
    assert_same(targets[["word", "complexity"]], words[["word", "complexity"]])


def test_one_word_a_row(client):
    table = pd.DataFrame(
        {"w": ["Owls", "Wrens", "hunt.", "sing", "--", None], "s": [1, 2, 1, 2, 2, 2]}
    )
    options = {"word_column": "w", "sentence_by": "s"}
    rows = client.score(table, **options)
    assert rows["word"].tolist()[:4] == table["w"].tolist()[:4]
    assert rows["error"].notna().tolist() == [False] * 4 + [True] * 2
    assert client.score(table, "sentence", **options)["text"].tolist() == [
        "Owls hunt.",
        "Wrens sing --",
    ]

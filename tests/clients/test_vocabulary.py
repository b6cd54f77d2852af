"""`arduo vocabulary`, and the suggestions of `arduo rank`."""

import sys

import pandas as pd
import pytest

import arduo
from arduo.cli.main import main

TEXT = "They ameliorate the road.\nOne denizen utilised it for the other denizens."


def test_each_hard_lemma_has_one_row(client, tmp_path):
    (path := tmp_path / "a.txt").write_text(TEXT)
    rows = client.vocabulary(path, known_words="utilise")
    assert rows[["lemma", "count", "line"]].values.tolist() == [
        ["denizen", 2, 2],
        ["ameliorate", 1, 1],
    ]
    assert rows.loc[1, "example"] == "They ameliorate the road."
    assert "utilise" in client.vocabulary(TEXT, reader="A2")["lemma"].tolist()


def test_coverage_counts_every_word(client):
    rows = client.vocabulary([TEXT, 7], coverage=True)
    assert rows["word_cefr_letter"][:6].tolist() == ["A1", "A2", "B1", "B2", "C1", "C2"]
    assert rows["n_words"].sum() == len(TEXT.split())
    assert rows.loc[5, "cumulative_share"] == pytest.approx(1)
    assert rows.loc[6, "error"].startswith("BAD_TEXT")


@pytest.mark.parametrize("on_terminal", [False, True])
def test_the_command_gives_the_list_and_the_coverage(capsys, monkeypatch, on_terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: on_terminal)
    assert main(["vocabulary", "--text", TEXT + " [red]\x1b[2J"]) == 0
    out, err = capsys.readouterr()
    assert "denizen" in out and "C2 100.0%" in out + err
    assert not on_terminal or "\x1b[2J" not in out


def test_rank_suggests_when_it_has_no_candidates(client):
    assert client.rank(TEXT, "utilised")["candidate"][0] == "used"
    rows = client.rank(TEXT, "the")
    assert rows.empty and "no plainer word" in rows.attrs["notes"][-1]


def test_a_table_of_targets_gets_suggestions(client, tmp_path, capsys):
    targets = pd.DataFrame({"text": TEXT, "target": ["utilised", "the", "zebra"], "n": 1})
    rows = client.rank(targets, keep="n")
    assert rows["suggestions"][0] == client.rank(TEXT, "utilised")["candidate"].tolist()
    assert rows["suggestions"][1] == []
    assert rows["error"][2].startswith("TARGET_NOT_FOUND")
    targets.to_csv(path := tmp_path / "targets.csv")
    assert main(["rank", str(path)]) == 0
    assert '["used"' in capsys.readouterr().out


def test_rank_needs_a_target(client, capsys):
    with pytest.raises(arduo.ArduoError, match="nothing to replace"):
        client.rank(TEXT)
    assert main(["rank", "--text", TEXT]) == 1
    assert "--target" in capsys.readouterr().err

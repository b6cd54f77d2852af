import pytest

import arduo
from tests.helpers import assert_refused, assert_same, run, table

HARD = "The municipality commenced remediation of the contaminated aquifer, and the inhabitants acquiesced."
EASY = "The town began to clean up the dirty water under the ground, and the people agreed."
CHOPPED = HARD.replace(", and", ". And")


def verdicts(client, before, after, **options):
    return client.compare(before, after, **options).set_index("measure")


def test_a_real_simplification_shows_in_the_rates(client, addresses):
    rows = verdicts(client, HARD, EASY)
    assert set(rows["verdict"][["complexity", "hard_word_share", "cefr", "tfd_ms_per_word"]]) == {
        "easier"
    }
    assert rows["after"]["complexity"] == pytest.approx(
        client.score(EASY, "document")["complexity"][0]
    )
    assert "aquifer" in rows.attrs["notes"][0]
    with arduo.connect(addresses["regression"]) as remote:
        assert_same(verdicts(remote, HARD, EASY), rows)


def test_deleting_and_chopping_leave_the_rates_alone(client):
    halved = verdicts(client, [HARD, "", HARD], HARD)
    assert set(halved[halved["kind"] == "per_word"]["verdict"]) == {"same"}
    assert halved["verdict"]["tfd_ms"] == "easier"
    chopped = verdicts(client, HARD, CHOPPED)
    assert chopped["change"]["perceived"] < -0.3
    assert abs(chopped["change"]["complexity"]) < 0.01


def test_the_gate(tmp_path):
    for name, text in (("hard", HARD), ("easy", EASY), ("empty", "?!")):
        (tmp_path / f"{name}.txt").write_text(text)
    easy, hard = tmp_path / "easy.txt", tmp_path / "hard.txt"
    assert "complexity" in table(run("compare", easy, hard))["measure"].tolist()
    failed = run("compare", easy, hard, "--fail-if-harder")
    assert (failed.returncode, failed.stderr.split()[-1]) == (3, "harder")
    assert run("compare", hard, easy, "--fail-if-harder", "--measure", "cefr").returncode == 0
    assert run("compare", easy, hard, "--fail-if-harder", "cefr", "--tolerance", 4).returncode == 0
    assert_refused(run("compare", easy, hard, "--measure", "n_words"), "is none of complexity")
    assert_refused(run("compare", easy, tmp_path / "empty.txt"), "the rewrite")


def test_candidates_are_ranked_by_their_scores_in_place(client):
    frame = "\U0001f989 We left. They will {} the work soon."
    candidates = ["inaugurate", "", "start", "get going on", "commence"]
    rows = client.rank(frame.format("begin"), "begin", candidates)
    assert rows["candidate"].tolist()[0] in ("start", "get going on")
    assert rows["candidate"].tolist()[2:] == ["commence", "inaugurate", ""]
    assert rows["rank"].fillna(0).tolist() == [1, 2, 3, 4, 0]
    assert rows["error"][4].startswith("TARGET_NOT_FOUND")
    alone, original = (
        client.score(frame.format(w), "word")["complexity"][4] for w in ("commence", "begin")
    )
    assert rows.loc[2, ["complexity", "change"]].tolist() == pytest.approx(
        [alone, alone - original], abs=1e-5
    )
    assert_same(client.rank(frame.format("begin"), (21, 26), candidates), rows)


def test_rank_as_a_command(addresses):
    options = (
        "--text",
        "They utilise it.",
        "--server",
        addresses["regression"],
        "--candidates",
        "employ",
        "use",
    )
    assert table(run("rank", *options, "--target", "utilise"))["candidate"].tolist() == [
        "use",
        "employ",
    ]
    assert_refused(run("rank", *options, "--target", "wren"), "'wren' is not in the text")

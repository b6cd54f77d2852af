import pytest

from tests.helpers import assert_refused, assert_same, run, table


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

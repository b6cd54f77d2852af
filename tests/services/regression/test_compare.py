import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arduo
from tests.helpers import assert_refused, assert_same, run, table

HARD = "The municipality commenced remediation of the contaminated aquifer, and the inhabitants acquiesced."
EASY = "The town began to clean up the dirty water under the ground, and the people agreed."
NEWS = (
    "The council, which had promised a review before the election, approved the scheme on Monday. "
    "Residents were told by letter. Critics argue that the consultation was perfunctory and that the "
    "projected savings are implausible."
)


def verdict(client, before, after, **options):
    return client.compare(before, after, **options).attrs["verdict"]


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        (HARD, EASY),
        (
            "In the event that you are in need of help, it is up to you to get in touch with us.",
            "If you need help, call us.",
        ),
        ("We will make a decision with regard to your claim.", "We will decide on your claim."),
        ("The form must be signed by the tenant.", "The tenant must sign the form."),
        ("You have hypertension.", "You have high blood pressure."),
        ("As a matter of fact, the kiln is really very hot.", "The kiln is hot."),
        (f"{HARD} It is what it is. That is all there is to it.", HARD),
        (
            "The bus leaves the station at nine, and it stops twice on the way to the coast, which is "
            "two hours away, so you should bring some food for the journey.",
            "The bus leaves the station at nine. It stops twice on the way to the coast. That is two "
            "hours away. You should bring some food for the journey.",
        ),
    ],
)
def test_a_plain_edit_is_easier_and_its_reverse_harder(client, worse, better):
    assert verdict(client, worse, better) == "easier"
    assert verdict(client, better, worse) == "harder"


@pytest.mark.parametrize(
    "after",
    [
        NEWS,
        NEWS.replace("Monday", "Friday"),
        NEWS.replace("letter", "post"),
        NEWS.partition(" Critics")[0],
        NEWS.partition(" Critics")[0].replace("Monday", "Friday"),
        f"{NEWS} The museum will reopen in May. Entry is free for pensioners.",
    ],
)
def test_a_slight_change_a_deletion_and_a_new_passage_are_the_same(client, after):
    assert verdict(client, NEWS, after) == "same"


def test_easy_sentences_do_not_water_a_text_down(client):
    assert verdict(client, HARD, f"{HARD} This is a good day, and we like it a lot.") == "harder"


@settings(max_examples=15)
@given(st.sets(st.integers(1, len(NEWS.split()) - 1), min_size=1))
def test_chopping_is_never_easier(client, cuts):
    words = NEWS.split()
    for cut in cuts:
        words[cut - 1], words[cut] = words[cut - 1].rstrip(",.") + ".", words[cut].capitalize()
    assert verdict(client, NEWS, " ".join(words)) != "easier"


@settings(max_examples=15)
@given(st.sets(st.integers(0, len(NEWS.split()) - 1), min_size=4, max_size=25))
def test_deleting_words_is_never_easier(client, deleted):
    kept = [word for place, word in enumerate(NEWS.split()) if place not in deleted]
    assert verdict(client, NEWS, " ".join(kept)) != "easier"


def test_every_measure_has_a_row_and_a_server_agrees(client, addresses):
    rows = client.compare([HARD, "", "?!"], EASY).set_index("measure")
    assert rows.index[0] == "effort"
    assert set(rows["verdict"][["complexity", "hard_word_share", "cefr", "grade"]]) == {"easier"}
    whole = client.score(EASY, "document").iloc[0]
    for measure in ("complexity", "cefr", "n_words"):
        assert rows["after"][measure] == pytest.approx(whole[measure])
    assert "aquifer" in rows.attrs["notes"][0]
    with arduo.connect(addresses["regression"]) as remote:
        assert_same(remote.compare([HARD, "", "?!"], EASY).set_index("measure"), rows)


def test_a_text_of_many_steps_is_compared_whole(client):
    before = "\n\n".join([NEWS] * 240)
    assert verdict(client, before, before.replace("perfunctory", "poor"), model="cefr") == "easier"
    change = client.compare(before, before[: len(before) // 2 - 1], model="cefr")["change"][0]
    assert change == pytest.approx(0, abs=1e-6)


def test_a_measure_a_tolerance_or_a_model_decides_instead(client):
    assert verdict(client, EASY, HARD, measure="cefr", tolerance=5) == "same"
    assert verdict(client, NEWS, NEWS.replace("told", "informed"), tolerance=0) == "harder"
    assert client.compare(EASY, HARD, model="perceived").attrs["notes"][-1].startswith("perceived")
    with pytest.raises(arduo.ArduoError, match="is none of effort, complexity"):
        client.compare(EASY, HARD, measure="n_words")


def test_the_gate(tmp_path):
    for name, text in (("hard", HARD), ("easy", EASY), ("empty", "?!")):
        (tmp_path / f"{name}.txt").write_text(text)
    easy, hard = tmp_path / "easy.txt", tmp_path / "hard.txt"
    failed = run("compare", easy, hard, "--fail-if-harder")
    assert (failed.returncode, failed.stderr.split()[-1]) == (3, "harder")
    passed = run("compare", easy, hard, "--fail-if-harder", "cefr", "--tolerance", 5)
    assert "effort" in table(passed)["measure"].tolist()
    assert_refused(run("compare", easy, tmp_path / "empty.txt"), "the rewrite")

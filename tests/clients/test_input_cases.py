"""Inputs that trip tools of this kind, through each interface.

Those that concern one part are with its tests: an encoder's NaN, XLM-R's lone piece and large
replies (embedding), resuming, crashes and threads (batch), and an offline start (the command line).
"""

import io
from itertools import count

import pandas as pd
import pytest

import arduo
from arduo.cli.main import main
from benchmarks.processes import served
from tests.helpers import SENTENCE_SCORES, assert_same, judged

SCORES = [*SENTENCE_SCORES, "cefr"]


class Interface:
    """Runs a job on a list of texts, a DataFrame or a file, and gives its rows."""

    def __init__(self, name, client, folder):
        self.name, self._client, self._paths = name, client, (folder / str(n) for n in count())

    def __call__(self, given, level="sentence", job="score", **options):
        if self.name in ("python", "grpc"):
            return getattr(self._client, job)(given, level, **options)
        if isinstance(given, list | pd.DataFrame):
            rows = pd.DataFrame({"text": given}) if isinstance(given, list) else given
            rows.to_parquet(given := next(self._paths).with_suffix(".parquet"))
        out = next(self._paths).with_suffix(".parquet")
        if self.name == "batch":
            rows = 40 if job == "score" else 1
            arduo.batch(given, out, job=job, level=level, workers=1, shard_rows=rows, **options)
            return pd.read_parquet(out).sort_values("position", kind="stable", ignore_index=True)
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        if main([job, str(given), "--level", level, "-o", str(out), *flags]):
            raise arduo.ArduoError(arduo.Reason.BAD_INPUT, self.errors.readouterr().err)
        return pd.read_parquet(out)


@pytest.fixture(scope="module", params=["python", "cli", "grpc", "batch"])
def interface(request, client, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "grpc":
        with served() as address, arduo.connect(address) as remote:
            yield Interface("grpc", remote, folder)
    elif request.param == "batch":
        with arduo.batch.private_ray():
            yield Interface("batch", client, folder)
    else:
        yield Interface(request.param, client, folder)


@pytest.fixture
def scored(interface, capsys):
    interface.errors = capsys
    return interface


def of(rows, number):
    return rows[rows["id"] == str(number)].reset_index(drop=True)


def test_empty_items_tiny_texts_and_a_wrong_language(scored):
    texts = ["Owls hunt at dusk.", "", " \n\t", None, "?!", "Run", "Seven herons waded past"]
    rows = scored([*texts, "Der Zaunkönig singt und wir hören ihm gern zu."], "document")
    assert rows["id"].tolist() == list("01234567")
    failed = [False, True, True, True, True, False, False, False]
    assert rows["error"].notna().tolist() == failed
    assert all(rows[score].isna().tolist() == failed for score in [*SCORES, "complexity"])
    assert rows["domain"][7] == "not_english"
    with pytest.raises(arduo.ArduoError, match="'de'"):
        scored(["Der Zaunkönig singt."], lang="de")


def test_white_space_headings_lists_and_a_huge_sentence(scored):
    spaced = [f"The kiln cooled.{gap}We opened it." for gap in (" ", "\n\n", "\r\n", "  ", "\xa0")]
    menu = "\n".join(f"Dish number {n}" for n in range(30))
    lines = ["The kiln\ncooled.", "Field Notes\nThe herons left in March.", menu]
    short = judged(60)["text"].tolist()
    rows = scored([*spaced, *lines, *short[:30], "and the cart rolled on " * 2000, *short[30:]])
    for number in range(5):
        assert of(rows, number)["text"].tolist() == ["The kiln cooled.", "We opened it."]
        assert_same(of(rows, number)[SCORES], of(rows, 0)[SCORES])
    assert [len(of(rows, number)) for number in (5, 6, 7)] == [1, 2, 30]
    huge = of(rows, 38)
    assert huge["split_at_limit"].any() and huge["text"].str.split().str.len().sum() == 10_000
    others = rows[~rows["id"].astype(int).isin([*range(8), 38])]
    assert_same(others[SCORES], arduo.score(short)[SCORES])


def test_either_reading_of_a_line_break_can_be_forced(scored):
    assert len(scored(["The kiln\ncooled."], line_breaks="end")) == 2
    assert len(scored(["Field Notes\non herons and\nThe Marsh"], line_breaks="space")) == 1


def test_offsets_unicode_forms_unreadable_words_and_neighbours(scored):
    texts = [
        "\U0001f989 naïve owls ruminate",
        "The cafe\u0301 we don\u2019t like",
        "The caf\u00e9 we don't like",
        "Tides \u200b erode \ufffd basalt",
        "The lamplighter's niece cannot swim.",
        "Meet me at pier no. 4",
        "ZX-9000 !!! " * 40,
    ]
    rows = scored(texts, "word")
    assert rows["complexity"].notna().all()
    for row in rows.itertuples():
        assert texts[int(row.id)][row.start : row.end] == row.word
    assert_same(of(rows, 1)[["complexity"]], of(rows, 2)[["complexity"]])
    assert of(rows, 3)["word"].tolist() == ["Tides", "erode", "basalt"]
    assert of(rows, 3)["complexity"].nunique() == 3
    assert_same(of(rows, 5)[["complexity"]], arduo.score(texts[5], "word")[["complexity"]])


def test_targets_that_repeat_hide_or_lie_past_the_window(scored):
    far = "the path went on, " * 200 + "to a caravanserai."
    desert = "They desert camp in the desert."
    table = [
        (far, "caravanserai", None, None),
        ("\U0001f989 naïve owls ruminate", "ruminate", None, None),
        (desert, "desert", None, None),
        (desert, "desert", 24, 30),
        ("The party admired art.", "art", None, None),
        ("The party admired art.", "wren", None, None),
    ]
    rows = scored(pd.DataFrame(table, columns=["text", "target", "start", "end"]), "word")
    assert rows["start"][:5].tolist() == [len(far) - 13, 13, 5, 24, 18]
    assert rows["complexity"][0] > 0.4
    assert rows["match_count"][2] == 2
    assert rows["error"][5].startswith("TARGET_NOT_FOUND")


def test_bare_quotes_na_words_ids_and_text_as_code(scored, tmp_path):
    ids = ["007", "1e3", "NA", "1234567890123456789", "007"]
    texts = ['"Go on, she said', "The result was null", 'None came"', "=SUM(A1)", "[red]x <b>"]
    targets = ["said", "null", "None", "SUM", "red"]
    lines = map("\t".join, [("id", "text", "token"), *zip(ids, texts, targets, strict=True)])
    (path := tmp_path / "a.tsv").write_text("\n".join(lines) + "\n")
    rows = scored(path, "word", keep="text")
    assert (rows["id"].tolist(), rows["text"].tolist()) == (ids, texts)
    assert rows["word"].tolist() == targets


def test_a_profiles_columns_do_not_drift_and_are_never_infinite(scored):
    rows = scored(["Birds sing.", "Wow, 3 geese & 2 swans!", "Run"], job="profile")
    wanted = arduo.profile("Seven herons waded past")
    assert [name for name in rows if name in wanted] == list(wanted)
    assert rows["read_mtld"].isna().all()
    assert not rows.select_dtypes(float).isin([float("inf")]).any(axis=None)


def test_word_labels_are_not_taken_for_a_sentences(client, addresses, tmp_path, capsys):
    lines = (
        f"{row.text},{word},{n}"
        for row in judged(9).itertuples()
        for n, word in enumerate(("The", "saw"))
    )
    (path := tmp_path / "a.csv").write_text(content := "\n".join(["sentence,word,y", *lines]))
    assert main(["train", str(path), "--label", "y", "--name", "wrong"]) == 1
    assert "--target-column" in capsys.readouterr().err
    for own in (client, arduo.connect(addresses["regression"])):
        with pytest.raises(arduo.ArduoError, match="--target-column"):
            own.train(pd.read_csv(io.StringIO(content)), "y", "wrong")

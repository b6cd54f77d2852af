import random

import openpyxl
import pandas as pd
import pytest

import arduo
from arduo.options import ReadOptions
from arduo.readers.examples import LabelOptions, read_examples
from arduo.readers.labels import numbers
from arduo_api.errors import ArduoError
from tests.helpers import conllu


def read(paths, reading=None, **options):
    paths = paths if isinstance(paths, list) else [paths]
    return read_examples(paths, ReadOptions(**reading or {}), LabelOptions(**options))


def labelled(found):
    return [(example.text, *example.values) for example in found.examples]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", " -2 ", "1e3", "1.200"], [1.5, -2, 1000, 1.2]),
        (["1,5", "−0,25", "1,200"], [1.5, -0.25, 1.2]),
        (["1,200.5", "3.5"], [1200.5, 3.5]),
        (["1.200,5", "1\u00a0200,5"], [1200.5, 1200.5]),
        ([True, "FALSE", 0.1], [1, 0, 0.1]),
    ],
)
def test_numbers_as_spreadsheets_spell_them(cells, values):
    assert numbers("rating", cells, ["a"] * len(cells)) == values


def test_cefr_levels_as_people_write_them():
    cells = [
        "A1",
        " b2 ",
        "B2+",
        "B2.2",
        "c1\u2212",
        "B1/B2",
        "a2 - b1",
        "\u04212",
        "C 1 plus",
        "NA",
    ]
    values = [1, 4, 4.333, 4.333, 4.667, 3.5, 2.5, 6, 5.333, float("nan")]
    assert numbers("level", cells, "a" * 10) == pytest.approx(values, abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["", "easy"], "order is unknown"),
        (["B2", "B3"], "not a CEFR level"),
        (["B2", "4"], "not a CEFR level"),
        (["4", "B2"], "all as numbers, or all as CEFR levels"),
    ],
)
def test_labels_of_unknown_order_are_refused(cells, cause):
    with pytest.raises(ArduoError, match=f"row 'b'.*{cause}"):
        numbers("level", cells, ["a", "b"])


def test_raters_are_averaged_and_filtered_by_agreement(tmp_path):
    rows = [
        "text,r1,r2,r3,r4",
        "A.,1,2,2,3",
        "B.,4,4,4,4",
        "A.,7,7,7,7",
        "C.,1,,NA,3",
        "D.,1,1,1,7",
    ]
    (path := tmp_path / "rated.csv").write_text("\n".join(rows))
    everything = [("A.", 2), ("B.", 4), ("A.", 7), ("C.", 2), ("D.", 2.5)]
    assert labelled(read(path, raters=["R*"])) == everything
    assert labelled(read(path, raters=["r*"], agreement=3)) == [("B.", 4), ("D.", 2.5)]


def test_the_studys_filter_leaves_1115_sentences(data):
    found = read(data / "perceived/complexity_ds_en.csv", raters=["judgement*"], agreement=10)
    assert len(found.examples) == 1115
    assert "1,186 are distinct" in found.notes[-1]


def test_complex_keeps_every_row_across_files(data):
    found = read(
        [data / f"complex/lcp_single_{s}.tsv" for s in ("train", "trial")], label=["complexity"]
    )
    assert len(found.examples) == 7662 + 421
    assert all(example.target.text for example in found.examples)


def test_a_label_inside_a_cell(tmp_path):
    (path := tmp_path / "a.tsv").write_text("text\tscore\nA.\t{'low': 0.5, 'all': 0.25}\n")
    assert labelled(read(path, label=["score.all"])) == [("A.", 0.25)]
    with pytest.raises(arduo.ArduoError, match=r"as score\.KEY"):
        read(path, label=["score"])
    (path := tmp_path / "a.jsonl").write_text('{"text": "A.", "score": {"all": 2}}')
    assert labelled(read(path, label=["score.all"])) == [("A.", 2)]


def test_a_missing_label_stops_it_unless_told(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text,y\na,A.,1\nb,B.,NA\n")
    with pytest.raises(arduo.ArduoError, match="row 'b': the label 'y' is missing"):
        read(path, label=["y"])
    assert labelled(read(path, label=["y"], drop_missing=True)) == [("A.", 1)]


def test_word_means_are_summed_by_sentence_and_file(tmp_path):
    for name in ("a", "b"):
        (tmp_path / f"{name}.csv").write_text("s,w,t\n1,Owls,200\n2,Run.,90\n1,hunt.,150\n")
    reading = {"word_column": "w", "sentence_by": ["s"]}
    found = read(sorted(tmp_path.iterdir()), reading, label=["t"], level="sentence", words="2-45")
    assert labelled(found) == [("Owls hunt.", 350)] * 2
    assert found.additive
    assert len(read(tmp_path / "a.csv", reading, label=["t"]).examples) == 3


def test_gecos_workbooks_give_all_four_measures(tmp_path):
    def workbook(name, **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / name)
        return tmp_path / name

    measures = "FIXATION_COUNT GAZE_DURATION TOTAL_READING_TIME GO_PAST_TIME SELECTIVE_GO_PAST_TIME"
    header = ["PP_NR", "WORD_ID", "WORD", *(f"WORD_{name}" for name in measures.split())]
    readers = [
        ["pp1", "1-1", "Owls", 2, 200, 300, 500, 400],
        ["pp1", "1-2", "hunt.", 0, ".", ".", ".", "."],
        ["pp2", "1-1", "Owls", 1, 100, 100, 100, 150],
        ["pp2", "1-2", "hunt.", 3, 300, 600, 700, 400],
    ]
    random.Random(0).shuffle(readers)
    words = [["WORD_ID", "SENTENCE_ID"], ["1-1", "s1"], ["1-2", "s1"], ["1-3", "s2"]]
    material = workbook("material.xlsx", NOUNS=words[:2], ALL=words)
    options = {"label": ["FXC", "FPD", "TFD", "TRD"], "material": material}
    found = read(workbook("readers.xlsx", DATA=[header, *readers]), **options)
    assert labelled(found) == [("Owls hunt.", 3, 300, 500, 200)]
    assert "left out 1 sentence(s)" in found.notes[0]


def test_gecos_sample_matches_summing_each_reader_first(data):
    options = {"label": ["TFD"], "material": data / "geco/material_sample.csv"}
    found = read(data / "geco/per_reader_sample.csv", **options)
    rows = pd.read_csv(data / "geco/per_reader_sample.csv", na_values=["."]).fillna(0)
    rows = rows.merge(pd.read_csv(options["material"]), on="WORD_ID")
    sums = rows.groupby(["SENTENCE_ID", "PP_NR"])["WORD_TOTAL_READING_TIME"].sum()
    assert {e.id: e.values[0] for e in found.examples} == pytest.approx(
        sums.groupby(level=0).mean().to_dict()
    )


def test_labels_in_comments_and_trees_beside_a_table(tmp_path):
    words = "Owls NOUN 2 nsubj", "hunt VERB 0 root", ". PUNCT 2 punct"
    (trees := tmp_path / "a.conllu").write_text(conllu(*words, comments=["Rating = 2,5"]))
    (example,) = read(trees, label=["rating"]).examples
    assert (example.values, example.trees[0].forms) == ([2.5], ["Owls", "hunt", "."])
    (path := tmp_path / "a.csv").write_text("text,y\n Owls  hunt.,1\n")
    (example,) = read(path, label=["y"], trees=trees).examples
    spans = zip(example.trees[0].starts, example.trees[0].ends, strict=True)
    assert [example.text[start:end] for start, end in spans] == ["Owls", "hunt", "."]

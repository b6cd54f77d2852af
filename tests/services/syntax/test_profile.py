import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from udapi.core.root import Root

from arduo_api.tree_arrays import TreeArrays
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.syntax.profile.tally import nonprojective_arcs
from recipes.features_page import page
from tests.helpers import ROOT, conllu

UPOS = ["NOUN", "VERB", "AUX", "ADJ", "ADP", "PUNCT"]
DEPRELS = ["nsubj", "obj", "nmod", "case", "cop", "aux", "advcl", "conj", "punct"]


@st.composite
def heads(draw):
    order = draw(st.permutations(range(1, draw(st.integers(1, 12)) + 1)))
    found = {word: draw(st.sampled_from(order[:n])) if n else 0 for n, word in enumerate(order)}
    return [found[word] for word in sorted(found)]


@st.composite
def sentences(draw):
    words = []
    for head in draw(heads()):
        deprel = draw(st.sampled_from(DEPRELS)) if head else "root"
        words.append(
            f"{draw(st.sampled_from('abc'))} {draw(st.sampled_from(UPOS))} {head} {deprel}"
        )
    return conllu(*words)


@pytest.fixture(scope="module")
def profiled(client, tmp_path_factory):
    path = tmp_path_factory.mktemp("trees") / "trees.conllu"

    def profile(text, **options):
        path.write_text(text)
        return client.profile(path, **options)

    return profile


def mean_arity(words):
    verbs = words[words["upos"] == "VERB"]
    children = words[(words["upos"] != "PUNCT") & (words["deprel"] != "aux")]
    keys = ["id", "sentence_index"]
    arcs = children.merge(verbs, left_on=[*keys, "head"], right_on=[*keys, "word_index"])
    return len(arcs) / len(verbs)


@pytest.mark.parametrize("level", ["sentence", "document"])
@pytest.mark.parametrize("name", ["edge-cases", "en-ewt", "it-isdt"])
def test_every_cell_matches_profiling_ud(client, data, name, level):
    folder = data / "profiling-ud" / name
    ours = client.profile(folder / "input.conllu.gz", level, "profiling-ud").set_index("id")
    options = {"sep": "\t", "quoting": 3, "keep_default_na": False, "dtype": {"identifier": str}}
    theirs = pd.read_csv(folder / f"{level}s.tsv.gz", **options).set_index("identifier")
    theirs = (
        theirs.rename(index=lambda name: name.removesuffix(".conllu")).loc[ours.index].astype(float)
    )
    assert ours["error"].isna().all()

    words = client.parse(folder / "input.conllu.gz")
    unit = words["id"] if level == "document" else (words["word_index"] == 1).cumsum()
    for row, (_, own) in zip(ours.index, words.groupby(unit, sort=False), strict=True):
        kept = own[own["upos"] != "PUNCT"]
        busiest = kept.value_counts(["sentence_index", "head"]).max()
        if busiest > 6 and (own["upos"] == "VERB").any():
            theirs.loc[row, "avg_verb_edges"] = mean_arity(own)
        for column in theirs.filter(like="_chunks_"):
            if len(kept) < int(column[-3:]):
                theirs.loc[row, column] = np.nan

    added = ("ttr_form", "ttr_lemma", "sentence_index", "start", "end")
    numbers = ours.select_dtypes("number")
    columns = [c for c in {*numbers, *theirs} if c not in added and not c.startswith("xpos_")]
    ours, theirs = (frame.reindex(columns=columns, fill_value=0) for frame in (numbers, theirs))
    np.testing.assert_allclose(ours.astype(float), theirs, rtol=0, atol=1e-9)


def test_a_sentence_worked_by_hand(profiled):
    finite = "Number=Sing|Person=3|Tense=Past|VerbForm=Fin"
    words = ["She PRON 2 nsubj", f"said VERB 0 root {finite}", "it PRON 6 nsubj", "was AUX 6 cop"]
    words += [
        "a DET 6 det",
        "nest NOUN 2 ccomp",
        "of ADP 8 case",
        "it PRON 6 nmod",
        ". PUNCT 2 punct",
    ]
    row = profiled(conllu(*words)).iloc[0]
    expected = {
        "n_tokens": 9,
        "char_per_tok": 21 / 8,
        "lexical_density": 2 / 8,
        "verbs_num_pers_dist_Sing+3": 100,
        "verbal_head_per_sent": 2,
        "avg_verb_edges": 2,
        "avg_max_depth": 3,
        "max_links_len": 4,
        "avg_links_len": 14 / 7,
        "n_prepositional_chains": 1,
        "subordinate_proposition_dist": 50,
        "subordinate_post": 100,
        "ttr_form": 7 / 9,
        "read_words": 8,
        "read_flesch_kincaid_grade": 0.39 * 8 + 11.8 - 15.59,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


@given(st.lists(sentences(), min_size=1, max_size=4))
def test_a_document_pools_its_sentences(profiled, trees):
    rows, whole = profiled("".join(trees)), profiled("".join(trees), level="document").iloc[0]
    assert len(rows) == whole["n_sentences"] == len(trees)
    for column in ("n_tokens", "n_prepositional_chains", "read_nonprojective_arcs"):
        assert whole[column] == rows[column].sum()
    assert whole["avg_max_depth"] == pytest.approx(rows["avg_max_depth"].mean())
    assert whole["max_links_len"] == rows["max_links_len"].max()
    for family in ("upos_dist_", "dep_dist_"):
        np.testing.assert_allclose(rows.filter(like=family).sum(axis=1), 100)
    assert not np.isinf(rows.select_dtypes("float")).any(axis=None)


@given(heads())
def test_nonprojective_arcs_agree_with_udapi(tree):
    root = Root()
    nodes = [root, *(root.create_child() for _ in tree)]
    for node, head in zip(nodes[1:], tree, strict=True):
        node.parent = nodes[head]
    found = nonprojective_arcs(TreeArrays([Sentence(heads=[0]), Sentence(heads=tree)]))
    assert found[1:].tolist() == [node.is_nonprojective() for node in nodes[1:]]


def test_columns_follow_the_parser_not_the_text(client):
    plain, varied = client.profile("Birds sing."), client.profile("Wow, 3 geese & 2 swans!")
    assert list(plain.dtypes.items()) == list(varied.dtypes.items())
    order = [
        "n_tokens",
        "upos_dist_ADJ",
        "lexical_density",
        "verbs_tense_dist_Past",
        "aux_mood_dist_Ind",
    ]
    order += [
        "avg_verb_edges",
        "avg_max_depth",
        "prep_dist_1",
        "obj_pre",
        "subj_pre",
        "dep_dist_acl",
    ]
    order += ["subordinate_dist_5", "xpos_dist_NN", "read_words"]
    assert [column for column in plain if column in order] == order


def test_undefined_measures_are_null(client):
    row = client.profile("Seven herons waded past", level="document").iloc[0]
    assert row[["read_mtld", "read_mattr", "ttr_form_chunks_100"]].isna().all()
    assert row["n_tokens"] == 4


def test_another_language_gets_its_own_frequencies_and_no_english_measures(profiled):
    tree = conllu("della ADP 0 root")
    italian, english, unlisted = (profiled(tree, lang=lang) for lang in ("it", "en", "la"))
    assert italian["read_zipf_mean"][0] > 6 > english["read_zipf_mean"][0]
    assert "read_flesch_reading_ease" not in italian
    assert "read_zipf_mean" not in unlisted


def test_the_manual_is_the_catalogue():
    assert (ROOT / "docs" / "features.md").read_text() == page(), "run `make features`"


def test_with_no_parser_there_are_no_columns_of_tags_or_trees(client):
    rows = client.profile("Le chat dort.", lang="fr", parser="none")
    assert rows.loc[0, ["n_tokens", "read_words", "ttr_form"]].tolist() == [4, 3, 1]
    assert not {"lexical_density", "avg_max_depth", "read_nonprojective_arcs"} & set(rows)

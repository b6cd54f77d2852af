import pytest

from arduo_services.lexicon.phrases import TABLE, find_phrases


def found(tree):
    """`tree` has form/upos/head/deprel for each word, and the lemma after "=" if it differs."""
    words = [word.split("/") for word in tree.split()]
    forms = [word[0].partition("=")[0] for word in words]
    lemmas = [word[0].rpartition("=")[2] for word in words]
    _, upos, heads, deprels = zip(*words, strict=True)
    matches = find_phrases(forms, lemmas, upos, list(map(int, heads)), deprels)
    return [(match.phrase.text, match.words) for match in matches]


@pytest.mark.parametrize(
    ("tree", "phrase", "words"),
    [
        ("put/VERB/0/root it/PRON/1/obj off/ADP/1/compound:prt", "put off", (0, 2)),
        (
            "puts=put/VERB/0/root up/ADP/1/compound:prt with/ADP/4/case it/PRON/1/obl",
            "put up with",
            (0, 1, 2),
        ),
        (
            "relies=rely/VERB/0/root heavily/ADV/1/advmod on/ADP/4/case us/PRON/1/obl",
            "rely on",
            (0, 2),
        ),
        (
            "took=take/VERB/0/root his/PRON/3/nmod:poss help/NOUN/1/obj for/ADP/5/case "
            "granted=grant/VERB/1/obl",
            "take _ for granted",
            (0, 3, 4),
        ),
        (
            "pulled=pull/VERB/0/root tom/PROPN/4/nmod:poss 's/PART/2/case leg/NOUN/1/obj",
            "pull one's leg",
            (0, 2, 3),
        ),
        ("red/ADJ/2/amod flags=flag/NOUN/0/root", "red flag", (0, 1)),
        ("top/ADJ/3/amod -/PUNCT/3/punct notch/NOUN/0/root", "top notch", (0, 2)),
        ("ca=can/AUX/3/aux n't=not/PART/3/advmod stand/VERB/0/root", "can't stand", (0, 1, 2)),
        ("left=leave/VERB/0/root for/ADP/3/case good/ADJ/1/obl", "for good", (1, 2)),
    ],
)
def test_a_phrase_is_found_as_one_unit(tree, phrase, words):
    assert found(tree) == [(phrase, words)]


@pytest.mark.parametrize(
    "tree",
    [
        "ran=run/VERB/0/root up/ADP/4/case the/DET/4/det hill/NOUN/1/obl",
        "ran=run/VERB/0/root up/ADP/1/compound:prt to/ADP/4/case us/PRON/1/obl",
        "stood=stand/VERB/0/root by/ADP/4/case the/DET/4/det door/NOUN/1/obl",
        "for/ADP/3/case good/ADJ/3/amod reasons=reason/NOUN/0/root",
        "for/ADP/2/case goods=good/NOUN/0/root",
        "a/DET/2/det kind/NOUN/0/root of/ADP/4/case bird/NOUN/2/nmod",
    ],
)
def test_literal_words_are_no_phrase(tree):
    assert found(tree) == []


def test_the_list_is_well_formed():
    rows = [line.split("\t") for line in TABLE.read_text(encoding="utf-8").splitlines()[1:]]
    assert len({row[0] for row in rows}) == len(rows) >= 1500
    for text, level, kind, meaning in rows:
        assert kind in ("particle", "verb", "preposition", "idiom", "fixed")
        assert text == text.lower() and meaning and 1 <= float(level) <= 9
        assert len(text.split()) == 2 or kind not in ("particle", "preposition")

import pytest

from arduo_services.lexicon import plainer
from arduo_services.lexicon.inflection import indefinite_article, inflect


@pytest.mark.parametrize(
    ("tag", "pairs"),
    [
        ("VBD", "stop:stopped,try:tried,find out:found out,overtake:overtook,open:opened"),
        ("VBD", "prefer:preferred,offer:offered,panic:panicked,relay:relayed,unplug:unplugged"),
        ("VBN", "begin:begun,undo:undone,show:shown,understand:understood,play:played"),
        ("VBG", "use:using,die:dying,see:seeing,begin:beginning,be:being,quit:quitting"),
        ("VBZ", "go:goes,have:has,carry out:carries out,fix:fixes,be able to:is able to"),
        ("NNS", "child:children,story:stories,piece of land:pieces of land,shelf:shelves"),
        ("NNS", "blood vessel:blood vessels,crisis:crises,advice:advice,woman:women,bus:buses"),
        ("JJR", "big:bigger,easy:easier,good:better,useful:more useful,large:larger"),
        ("JJS", "sad:saddest,bad:worst,tired:most tired,common:most common,new:newest"),
    ],
)
def test_inflection(tag, pairs):
    expected = dict(pair.split(":") for pair in pairs.split(","))
    assert {lemma: inflect(lemma, tag) for lemma in expected} == expected


def test_the_article_goes_by_sound():
    phrases = "an honest,a useful,an unusual,a united,an unimportant,a one-time,an easy,a hard"
    for phrase in phrases.split(","):
        article, word = phrase.split()
        assert indefinite_article(word) == article, word


def test_no_alternative_is_its_word_or_the_negation_of_it():
    for line in plainer.TABLE.read_text(encoding="utf-8").splitlines()[1:]:
        word, part_of_speech, alternatives, _ = line.split("\t")
        assert part_of_speech in ("n", "v", "a", "r", "o"), line
        offered = set(alternatives.removeprefix("~").split("|"))
        assert not {word, f"not {word}", f"non{word}"} & offered, line

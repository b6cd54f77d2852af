"""The counts behind the readability features, which go by words as they are written."""

from arduo_api.arrays import Groups
from arduo_api.tree_arrays import TreeArrays
from arduo_services.lexicon.editions import Lexicon
from arduo_services.lexicon.frequency import has_frequencies
from arduo_services.lexicon.tokens import WrittenTokens
from arduo_services.syntax.profile.tally import Tally, nonprojective_arcs

_CONTENT = ("NOUN", "VERB", "ADJ", "ADV")


def resources(language: str) -> set[str]:
    """What `Feature.needs` may ask of this language."""
    found = {"tags"}
    if has_frequencies(language):
        found.add("frequency")
    if language == "en":
        found.add("English")
    return found


def add_readability(
    tally: Tally, trees: TreeArrays, sentences: Groups, language: str, lexicon: Lexicon
) -> None:
    """`sentences` has the row of each."""
    tokens, available = WrittenTokens(trees, language), resources(language)
    forms, firsts = tokens.forms.at(tokens.is_word), tokens.first_words[tokens.is_word]
    rows = Groups(sentences.owners[trees.by_sentence.owners[firsts]], sentences.size)
    tally.sequences["written"] = rows.split(forms.changed(str.lower).tolist())
    tally.sums["written"] = rows.sizes()
    tally.sums["letters"] = rows.sum(forms.map(len))
    tally.sums["nonprojective"] = sentences.sum(trees.by_sentence.sum(nonprojective_arcs(trees)))
    if "frequency" in available:
        zipfs = forms.map(lambda form: lexicon.zipf(form, language))
        content = trees.upos.isin(*_CONTENT)[firsts]
        tally.sums["zipfs"] = rows.sum(zipfs)
        tally.sums["content_words"] = rows.sum(content)
        tally.sums["content_zipfs"] = rows.sum(zipfs * content)
        tally.sums["uncommon"] = rows.sum(zipfs < 4)
        tally.sums["rare"] = rows.sum(zipfs < 3)
        tally.maxima["negated_zipf"] = rows.max(-zipfs, least=-float("inf"))
    if "English" in available:
        counts = forms.map(lexicon.syllables)
        tally.sums["syllables"] = rows.sum(counts)
        tally.sums["polysyllables"] = rows.sum(counts >= 3)

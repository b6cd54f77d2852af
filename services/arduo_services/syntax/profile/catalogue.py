"""Every feature, in column order: its name, plain meaning, definition and computation.

`Info` and docs/features.md come from here. Stored predictors pick features by name, so a feature
whose definition changes must get a new name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np

from arduo_api.arrays import Numbers, ratio
from arduo_services.lexicon.diversity import MATTR_WINDOW, MTLD_THRESHOLD, mattr, mtld
from arduo_services.lexicon.syllables import flesch_kincaid_grade
from arduo_services.syntax.profile.tally import Tally

TERMS = {
    "word": "A syntactic word: a multiword token counts as its parts, and an empty node not at all.",
    "punctuation": "A word tagged `PUNCT`.",
    "child": "A dependent that is not punctuation.",
    "top word": "The word with head 0; the last of them, if there are several.",
    "relation": "The whole DEPREL, so that `nmod:poss` is not `nmod`.",
    "copular predicate": "An `ADJ`, `NOUN`, `PRON` or `ADV` with a `cop` child.",
    "clause head": "A `VERB` or a copular predicate.",
    "main clause": "A word with the relation `root` that is a clause head or an `AUX`.",
    "subordinate": "A clause head whose relation is not `root`, `conj` or `cop`, nor, for a `VERB`, "
    "`parataxis` or `amod`.",
    "prepositional phrase": "An `nmod` with a `case` child.",
    "chain": "A longest run of subordinates, or of prepositional phrases, each a child of the one "
    "before. Where it branches, each end makes a chain.",
    "link": "The arc from a word that is neither punctuation nor headed by 0. Its length is the "
    "difference of the two positions.",
    "arity": "A `VERB`'s children, less those with the relation `aux`.",
    "written word": "A token as written that has a letter or digit: `don't` is one. A note mark "
    "such as `[4]` is none.",
    "syllable": "As in the CMU pronouncing dictionary, or else by a rule of spelling. An initialism "
    "is spelled out. A number has one for each digit, up to two, and an e-mail or web address has "
    "two, so that neither swamps a formula.",
    "Zipf": "log10 of a word's uses in a billion words, by wordfreq; 0 for an unlisted word.",
}


@dataclass(frozen=True)
class Feature:
    name: str
    scale: str
    meaning: str
    definition: str
    value: Callable[[Tally], Numbers] | None = None
    """None for a family, whose members are shares of `Tally.families[name]`."""
    members: tuple[str, ...] = ()
    """A family's columns, where they do not follow the labels."""
    document_only: bool = False
    needs: tuple[str, ...] = ()
    """Of "tags", "frequency" and "English". Profiling-UD's features take tags for granted."""

    @property
    def pattern(self) -> str:
        return self.name if self.value else f"{self.name}_*"


def _ratio(part: Numbers, whole: Numbers) -> Numbers:
    return ratio(part, whole, undefined=0)


def _percent(part: Numbers, whole: Numbers) -> Numbers:
    return _ratio(100 * part, whole)


def _of_each(sequence: str, measure: Callable[[list[str]], float]) -> Callable[[Tally], Numbers]:
    return lambda tally: np.array(list(map(measure, tally.sequences[sequence])))


def _distinct(sequence: str) -> Callable[[Tally], Numbers]:
    count = _of_each(sequence, lambda words: len(set(words)))
    return lambda tally: _ratio(count(tally), tally["words"])


def _chunk(column: str, size: int) -> Feature:
    def value(words: list[str]) -> float:
        return len(set(words[:size])) / size if len(words) >= size else nan

    return Feature(
        f"ttr_{column}_chunks_{size}",
        "0 to 1",
        f"Variety of {column}s at the start of the text",
        f"Distinct {column}s among the first {size} words, punctuation aside, over {size}. "
        "Null for a shorter text.",
        _of_each(f"{column}s", value),
        document_only=True,
    )


def _inflection(prefix: str, tag: str, plural: str) -> list[Feature]:
    families = [
        Feature(
            f"{prefix}_{name}_dist",
            "%",
            f"How often {plural} have each {noun}",
            f"`{tag}`s with that value of {feature}, over those with any.",
        )
        for name, noun, feature in [
            ("tense", "tense", "Tense"),
            ("mood", "mood", "Mood"),
            ("form", "form", "VerbForm"),
        ]
    ]
    agreement = Feature(
        f"{prefix}_num_pers_dist",
        "%",
        f"How often finite {plural} have each number and person",
        f"`{tag}`s with VerbForm=Fin and that pair, such as `Sing+3` or `+`, over all finite ones.",
    )
    return [*families, agreement]


def _chain_length(name: str, family: str, links: str) -> Feature:
    def value(tally: Tally) -> Numbers:
        lengths = (int(size) * counts for size, counts in tally.families[family].items())
        return _ratio(sum(lengths, np.zeros(tally.rows)), tally.total(family))

    return Feature(
        name, "ratio", f"How deeply {links} nest", f"Mean length of chains of {links}.", value
    )


def _chain_shares(family: str, links: str) -> Feature:
    return Feature(
        family,
        "%",
        f"How often {links} nest to each depth",
        f"Chains of {links} of length 1 to 5, over chains of any length.",
        members=tuple("12345"),
    )


def _order(mark: str, role: str) -> list[Feature]:
    def share(tally: Tally, before: bool) -> Numbers:
        count, early = tally[role], tally[f"{role}_before"]
        return _percent(early if before else count - early, count)

    among = f"Among words whose relation contains `{mark}`, those"
    return [
        Feature(
            f"{mark}_pre",
            "%",
            f"How often {role} come first",
            f"{among} before their head.",
            lambda t: share(t, True),
        ),
        Feature(
            f"{mark}_post",
            "%",
            f"How often {role} come last",
            f"{among} after their head.",
            lambda t: share(t, False),
        ),
    ]


PROFILING_UD = [
    Feature("n_sentences", "count", "Sentences", "Their number.", lambda t: t["sentences"]),
    Feature("n_tokens", "count", "Length", "Words, punctuation included.", lambda t: t["words"]),
    Feature(
        "tokens_per_sent",
        "ratio",
        "Sentence length",
        "Words over sentences.",
        lambda t: _ratio(t["words"], t["sentences"]),
    ),
    Feature(
        "char_per_tok",
        "ratio",
        "Word length",
        "Mean code points in a word, punctuation aside.",
        lambda t: _ratio(t["characters"], t["unpunctuated"]),
    ),
    *(_chunk(column, size) for column in ("lemma", "form") for size in (100, 200)),
    Feature(
        "upos_dist",
        "%",
        "How common each part of speech is",
        "Words with that UPOS, over all words.",
    ),
    Feature(
        "lexical_density",
        "0 to 1",
        "The share of content words",
        "`NOUN`, `PROPN`, `VERB`, `ADJ` and `ADV`, over words that are not punctuation.",
        lambda t: _ratio(t["lexical"], t["unpunctuated"]),
    ),
    *_inflection("verbs", "VERB", "verbs"),
    *_inflection("aux", "AUX", "auxiliaries"),
    Feature(
        "verbal_head_per_sent",
        "ratio",
        "Clauses in a sentence",
        "Clause heads over sentences.",
        lambda t: _ratio(t["clause_heads"], t["sentences"]),
    ),
    Feature(
        "verbal_root_perc",
        "%",
        "How many sentences are built on a verb",
        "Main clauses over words with the relation `root`.",
        lambda t: _percent(t["main_clauses"], t["roots"]),
    ),
    Feature(
        "avg_verb_edges",
        "ratio",
        "How much hangs on a verb",
        "Mean arity of all `VERB`s.",
        lambda t: _ratio(t["arities"], t["verbs"]),
    ),
    Feature(
        "verb_edges_dist",
        "%",
        "How many verbs have each number of dependents",
        "`VERB`s of arity 0 to 6, over those of arity 6 or less.",
        members=tuple("0123456"),
    ),
    Feature(
        "avg_max_depth",
        "ratio",
        "Depth of the tree",
        "Mean over sentences of the most steps down from the top word, through children.",
        lambda t: _ratio(t["depths"], t["sentences"]),
    ),
    Feature(
        "avg_token_per_clause",
        "ratio",
        "Clause length",
        "Words over clause heads.",
        lambda t: _ratio(t["words"], t["clause_heads"]),
    ),
    Feature(
        "avg_max_links_len",
        "ratio",
        "The longest reach in a typical sentence",
        "Mean over sentences of the longest link.",
        lambda t: _ratio(t["longest_links"], t["sentences"]),
    ),
    Feature(
        "avg_links_len",
        "ratio",
        "How far words are from their heads",
        "Mean length of links.",
        lambda t: _ratio(t["link_lengths"], t["links"]),
    ),
    Feature(
        "max_links_len",
        "count",
        "The longest reach",
        "Length of the longest link.",
        lambda t: t.maxima["longest_link"],
    ),
    _chain_length("avg_prepositional_chain_len", "prep_dist", "prepositional phrases"),
    Feature(
        "n_prepositional_chains",
        "count",
        "How often nouns take prepositional phrases",
        "Chains of prepositional phrases.",
        lambda t: t.total("prep_dist"),
    ),
    _chain_shares("prep_dist", "prepositional phrases"),
    *_order("obj", "objects"),
    *_order("subj", "subjects"),
    Feature(
        "dep_dist", "%", "How common each relation is", "Words with that relation, over all words."
    ),
    Feature(
        "principal_proposition_dist",
        "%",
        "The share of main clauses",
        "Main clauses over main clauses and subordinates.",
        lambda t: _percent(t["main_clauses"], t["main_clauses"] + t["subordinates"]),
    ),
    Feature(
        "subordinate_proposition_dist",
        "%",
        "The share of subordinate clauses",
        "Subordinates over main clauses and subordinates.",
        lambda t: _percent(t["subordinates"], t["main_clauses"] + t["subordinates"]),
    ),
    Feature(
        "subordinate_post",
        "%",
        "How often subordinates follow the main clause",
        "Subordinates after the top word, over all subordinates.",
        lambda t: _percent(t["subordinates_after"], t["subordinates"]),
    ),
    Feature(
        "subordinate_pre",
        "%",
        "How often subordinates precede it",
        "The other subordinates, over all subordinates.",
        lambda t: _percent(t["subordinates"] - t["subordinates_after"], t["subordinates"]),
    ),
    _chain_length("avg_subordinate_chain_len", "subordinate_dist", "subordinates"),
    _chain_shares("subordinate_dist", "subordinates"),
    Feature(
        "ttr_form",
        "0 to 1",
        "Variety of forms",
        "Distinct forms, punctuation aside, over all words. From Sarti (2020).",
        _distinct("forms"),
    ),
    Feature(
        "ttr_lemma",
        "0 to 1",
        "Variety of lemmas",
        "Distinct lemmas, punctuation aside, over all words. From Sarti (2020).",
        _distinct("lemmas"),
    ),
    Feature(
        "xpos_dist",
        "%",
        "How common each of the treebank's own tags is",
        "Words with that XPOS, over all words. From Sarti (2020).",
    ),
]


def _formula(of: Callable[[Any, Any], Any]) -> Callable[[Tally], Numbers]:
    """`of` takes the words in a sentence and the syllables in a word."""
    return lambda t: of(ratio(t["written"], t["sentences"]), ratio(t["syllables"], t["written"]))


def _below(name: str, bound: int, how_often: str) -> Feature:
    return Feature(
        f"read_{name}_share",
        "0 to 1",
        f"Words used less than once in {how_often}",
        f"Written words below Zipf {bound}, over all written words.",
        lambda t: ratio(t[name], t["written"]),
        needs=("frequency",),
    )


READABILITY = [
    Feature(
        "read_words",
        "count",
        "Length as a reader counts it",
        "Written words.",
        lambda t: t["written"],
    ),
    Feature(
        "read_word_length",
        "ratio",
        "Word length",
        "Mean composed characters in a written word.",
        lambda t: ratio(t["letters"], t["written"]),
    ),
    Feature(
        "read_zipf_mean",
        "Zipf",
        "How common the words are",
        "Mean Zipf of written words.",
        lambda t: ratio(t["zipfs"], t["written"]),
        needs=("frequency",),
    ),
    Feature(
        "read_zipf_min",
        "Zipf",
        "How common the rarest word is",
        "Least Zipf of written words.",
        lambda t: np.where(t["written"] > 0, -t.maxima["negated_zipf"], nan),
        needs=("frequency",),
    ),
    Feature(
        "read_zipf_content_mean",
        "Zipf",
        "How common the content words are",
        "Mean Zipf of written words tagged `NOUN`, `VERB`, `ADJ` or `ADV`.",
        lambda t: ratio(t["content_zipfs"], t["content_words"]),
        needs=("tags", "frequency"),
    ),
    _below("uncommon", 4, "a hundred thousand"),
    _below("rare", 3, "a million"),
    Feature(
        "read_syllables_per_word",
        "ratio",
        "Word length in syllables",
        "Syllables over written words.",
        lambda t: ratio(t["syllables"], t["written"]),
        needs=("English",),
    ),
    Feature(
        "read_polysyllable_share",
        "0 to 1",
        "Long words",
        "Written words of three syllables or more, over all written words.",
        lambda t: ratio(t["polysyllables"], t["written"]),
        needs=("English",),
    ),
    Feature(
        "read_mtld",
        "words",
        "How long the vocabulary stays fresh",
        f"Mean length of the runs of lower-cased written words whose type/token ratio stays above "
        f"{MTLD_THRESHOLD}, with the last run counted in part; the mean of both directions. "
        "Null when no word repeats.",
        _of_each("written", mtld),
    ),
    Feature(
        "read_mattr",
        "0 to 1",
        "Variety of words, whatever the length",
        f"Mean type/token ratio over each run of {MATTR_WINDOW} lower-cased written words. "
        "Null for a shorter text.",
        _of_each("written", mattr),
    ),
    Feature(
        "read_flesch_reading_ease",
        "higher is easier",
        "Flesch reading ease",
        "206.835 - 1.015 (written words / sentences) - 84.6 (syllables / written words).",
        _formula(lambda words, syllables: 206.835 - 1.015 * words - 84.6 * syllables),
        needs=("English",),
    ),
    Feature(
        "read_flesch_kincaid_grade",
        "US grade",
        "Flesch-Kincaid grade",
        "0.39 (written words / sentences) + 11.8 (syllables / written words) - 15.59.",
        _formula(flesch_kincaid_grade),
        needs=("English",),
    ),
    Feature(
        "read_nonprojective_arcs",
        "count",
        "Phrases that are broken apart",
        "Arcs, punctuation included, that pass over a word which is not below their head.",
        lambda t: t["nonprojective"],
        needs=("tags",),
    ),
]

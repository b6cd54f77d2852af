"""The grammar of an English text: its constructions, its word classes and the shape of its trees."""

from collections.abc import Callable

import numpy as np

from arduo_api.arrays import Mask, Numbers
from arduo_services.regression.features.constructions import (
    CLAUSES,
    CONSTRUCTION_LEVELS,
    FINITE_TAGS,
    SUBJECTS,
    construction_levels,
    constructions,
)
from arduo_services.regression.features.feature import ENGLISH, TAGS, Feature
from arduo_services.regression.features.nodes import Nodes
from arduo_services.regression.features.vocabulary import Vocabulary
from arduo_services.regression.inputs.batch import Batch

_PERSONAL = ("i", "you", "we", "me", "my", "your", "us", "our")
_SYMBOLS = frozenset("$£€%/&")


class _Grammar:
    """Each array has an entry for each syntactic word, unless it is said to be of texts."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.total, self.highest = batch.nodes_by_text.sum, batch.nodes_by_text.max
        self.nodes: Nodes = batch.once(Nodes)
        self.form, self.tag = self.nodes.forms.isin, self.nodes.xpos.isin
        self.upos, self.relation = self.nodes.upos.isin, self.nodes.deprels.isin

        vocabulary: Vocabulary = batch.once(Vocabulary)
        self.lengths = vocabulary.lengths
        """Of texts."""
        word_nodes = batch.tokens.first_words[batch.word_tokens]
        self.counts_as_word: Mask = np.zeros(len(self.nodes.heads), bool)
        self.counts_as_word[word_nodes] = vocabulary.counts_as_word
        self.positions = self.nodes.running_count(self.counts_as_word)
        self.link_lengths = abs(self.positions - self.positions[self.nodes.heads])
        self.link_lengths *= self.counts_as_word

    def depth(self, counted: Mask) -> Numbers:
        return self.highest(self.batch.trees.count_upwards(counted))

    def has(self, construction: str) -> Numbers:
        return self.total(self.batch.once(constructions)[construction]).clip(max=1)

    def load(self) -> Numbers:
        levels = [self.has(name) * (level - 1.3) for name, level in CONSTRUCTION_LEVELS.items()]
        load: Numbers = np.sum(levels, axis=0)
        return load

    def subject_gap(self) -> Numbers:
        is_early = self.relation(*SUBJECTS) & (self.nodes.places < self.nodes.heads)
        return self.highest(self.link_lengths * is_early)


Value = Callable[[_Grammar], Numbers]


def _feature(name: str, meaning: str, value: Value) -> Feature:
    return Feature(name, meaning, lambda batch: value(batch.once(_Grammar)), (ENGLISH, TAGS))


def _logged(name: str, meaning: str, value: Value) -> Feature:
    return _feature(name, f"{meaning}, as log(1 + n)", lambda g: np.log1p(value(g)))


def _counted(name: str, meaning: str, chosen: Value) -> Feature:
    return _logged(name, meaning, lambda g: g.total(chosen(g)))


def _share(name: str, meaning: str, chosen: Value) -> Feature:
    return _feature(
        f"grammar_share_{name}",
        f"{meaning}, over 2 more than all words",
        lambda g: g.total(chosen(g)) / (g.lengths + 2),
    )


def _tag_share(tag: str) -> Feature:
    return _share(tag.lower(), f"Words tagged `{tag}`", lambda g: g.upos(tag))


def _construction(name: str) -> Feature:
    meaning = f"1 if it has the construction: {name.replace('_', ' ')}"
    return _feature(f"grammar_has_{name}", meaning, lambda g: g.has(name))


FEATURES = [
    _feature(
        "grammar_level",
        "The level of the hardest construction, or 1",
        lambda g: g.highest(g.batch.once(construction_levels), 1),
    ),
    _logged("grammar_log_load", "How far its constructions are above A1 in all", _Grammar.load),
    *map(_construction, CONSTRUCTION_LEVELS),
    _feature(
        "grammar_verbless",
        "1 if it has no finite verb",
        lambda g: 1 - g.highest(g.tag(*FINITE_TAGS)),
    ),
    *map(_tag_share, ("VERB", "ADJ", "ADV", "ADP", "PRON", "DET", "AUX", "CCONJ")),
    _share("noun", "Nouns and names", lambda g: g.upos("NOUN", "PROPN") & g.counts_as_word),
    _share("personal", "Pronouns of the first and second person", lambda g: g.form(*_PERSONAL)),
    _share("past", "Verbs in the past tense", lambda g: g.tag("VBD")),
    _share("modal", "Modal verbs", lambda g: g.tag("MD")),
    _share("plural", "Plural nouns", lambda g: g.tag("NNS")),
    _counted("clauses_log_subordinate", "Subordinate clauses", lambda g: g.relation(*CLAUSES)),
    _counted("clauses_log_finite", "Finite verbs", lambda g: g.tag(*FINITE_TAGS)),
    _feature(
        "clauses_depth",
        "The deepest nesting of subordinate clauses, up to 4",
        lambda g: g.depth(g.relation(*CLAUSES)).clip(max=4),
    ),
    _logged(
        "structure_log_longest_link",
        "The most words from a word to its head",
        lambda g: g.highest(g.link_lengths),
    ),
    _feature(
        "structure_mean_link",
        "The mean words from a word to its head",
        lambda g: g.total(g.link_lengths) / g.lengths,
    ),
    _logged("structure_log_depth", "The depth of the tree", lambda g: g.depth(g.counts_as_word)),
    _logged(
        "structure_log_subject_gap",
        "The most words from a subject on to its predicate",
        _Grammar.subject_gap,
    ),
    _logged(
        "structure_log_before_root",
        "Words up to the main predicate",
        lambda g: g.highest(g.positions * g.nodes.is_root),
    ),
    _counted(
        "structure_log_compounds",
        "Common nouns that modify a noun",
        lambda g: g.relation("compound") & ~g.upos("PROPN", "NUM"),
    ),
    _counted("structure_log_noun_modifiers", "`nmod` phrases", lambda g: g.relation("nmod")),
    _counted("structure_log_conjuncts", "Conjuncts after the first", lambda g: g.relation("conj")),
    _counted(
        "structure_log_asides",
        "Appositions and parataxis",
        lambda g: g.relation("appos", "parataxis"),
    ),
    _counted("punctuation_log_commas", "Commas", lambda g: g.form(",")),
    _counted(
        "punctuation_log_breaks",
        "Colons, semicolons, dashes and opening brackets",
        lambda g: g.form(";", ":", "(", "—", "–", "--"),
    ),
    _feature("punctuation_spoken", "1 if it has `?` or `!`", lambda g: g.highest(g.form("?", "!"))),
    _feature(
        "count_symbols",
        "Tokens with one of `$£€%/&`",
        lambda g: g.total(~g.nodes.forms.where(_SYMBOLS.isdisjoint)),
    ),
]

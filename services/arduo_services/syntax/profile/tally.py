"""The counts behind Profiling-UD's features, for many sentences or documents at once.

The terms used here are defined in `catalogue.TERMS`.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter, methodcaller

import numpy as np

from arduo_api.arrays import Distinct, Groups, Indices, Mask, Numbers, boundaries
from arduo_api.errors import ArduoError, Reason
from arduo_api.tree_arrays import TreeArrays

MAX_COLUMNS = 20_000
LEXICAL = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")

_COPULAR = ("ADJ", "NOUN", "PRON", "ADV")
_NOT_SUBORDINATE = ("root", "conj", "cop")
_PREFIXES = {"VERB": "verbs", "AUX": "aux"}
_INFLECTIONS = ("tense", "mood", "form", "num_pers")
_VALUES = [re.compile(f"{name}=([A-Za-z]+)") for name in ("Tense", "Mood", "VerbForm", "Number")]
_VALUES.append(re.compile("Person=([1-3]+)"))
_LONGEST_FEATS = 300
_MOST_ARITY = 6
_ARCS_AT_ONCE = 1 << 20
"""Of arcs, times the words that each passes over."""


@dataclass
class Tally:
    """Each array and list has an entry for each row: a sentence, or a document."""

    rows: int
    sums: dict[str, Numbers] = field(default_factory=dict)
    maxima: dict[str, Numbers] = field(default_factory=dict)
    families: defaultdict[str, dict[str, Numbers]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """For each family of columns, how often each member occurs."""
    sequences: dict[str, list[list[str]]] = field(default_factory=dict)
    """Words in order, for the measures of diversity."""

    def __getitem__(self, name: str) -> Numbers:
        return self.sums[name]

    def count(self, family: str, members: Distinct[str], rows: Groups) -> None:
        """`rows` has the row of each member."""
        used, codes = np.unique(members.codes, return_inverse=True)
        if len(used) > MAX_COLUMNS:
            raise too_many_columns()
        counts = np.bincount(codes * rows.size + rows.owners, minlength=len(used) * rows.size)
        labels = [members.values[code] for code in used.tolist()]
        self.families[family] = dict(zip(labels, counts.reshape(-1, rows.size), strict=True))

    def total(self, family: str) -> Numbers:
        return sum(self.families[family].values(), np.zeros(self.rows))

    def extend(self, other: "Tally") -> None:
        """Both have one row: two parts of a document."""
        for name, values in other.sums.items():
            self.sums[name] = self.sums.get(name, 0) + values
        for name, values in other.maxima.items():
            self.maxima[name] = np.maximum(self.maxima.get(name, values), values)
        for family, members in other.families.items():
            own = self.families[family]
            for member, counts in members.items():
                own[member] = own.get(member, 0) + counts
            if len(own) > MAX_COLUMNS:
                raise too_many_columns()
        for name, (words,) in other.sequences.items():
            self.sequences.setdefault(name, [[]])[0] += words


def too_many_columns() -> ArduoError:
    return ArduoError(
        Reason.TOO_LARGE,
        f"the trees have too many labels, or too long ones, for the limit of {MAX_COLUMNS:,} "
        "columns; are their columns in CoNLL-U's order?",
    )


def morphology(upos: str, feats: str) -> list[tuple[str, str]]:
    """The (family, member) pairs that a word counts towards."""
    if upos not in _PREFIXES:
        return []
    pairs = zip(_INFLECTIONS, _inflection(feats[:_LONGEST_FEATS]), strict=True)
    return [(f"{_PREFIXES[upos]}_{name}_dist", value) for name, value in pairs if value]


@lru_cache(4096)
def _inflection(feats: str) -> Sequence[str]:
    """A value for each of `_INFLECTIONS`, which is empty if the word has none."""
    matches = (pattern.search(feats) for pattern in _VALUES)
    tense, mood, form, number, person = (found[1] if found else "" for found in matches)
    return tense, mood, form, f"{number}+{person}" if form == "Fin" else ""


def tally_of(trees: TreeArrays, sentences: Groups) -> Tally:
    """`sentences` has the row of each."""
    counter = _Counter(trees, sentences)
    counter.add_words()
    counter.add_inflections()
    counter.add_shape()
    counter.add_clauses()
    counter.add_order()
    return counter.tally


class _Counter:
    def __init__(self, trees: TreeArrays, sentences: Groups) -> None:
        self.tally = Tally(sentences.size)
        self._trees, self._sentences = trees, sentences
        self._words = Groups(sentences.owners[trees.by_sentence.owners], sentences.size)
        self._places = np.arange(len(trees.heads))
        self._is_root = trees.head_numbers == 0
        self._kept = ~trees.upos.isin("PUNCT")
        self._is_child = self._kept & ~self._is_root
        tops = trees.by_sentence.at(self._is_root).max(self._places[self._is_root])
        self._tops = tops.astype(np.int64)[trees.by_sentence.owners]
        """For each word, the top word of its sentence."""

    def add_words(self) -> None:
        trees, kept = self._trees, self._kept
        self.tally.sums["sentences"] = self._sentences.sizes()
        self.tally.sums["words"] = self._words.sizes()
        self._sum("unpunctuated", kept)
        self._sum("lexical", trees.upos.isin(*LEXICAL))
        self._sum("characters", trees.forms.map(len) * kept)
        self.tally.count("upos_dist", trees.upos, self._words)
        self.tally.count("xpos_dist", trees.xpos, self._words)
        self.tally.count("dep_dist", trees.deprels, self._words)
        for name, column in (("forms", trees.forms), ("lemmas", trees.lemmas)):
            self.tally.sequences[name] = self._words.at(kept).split(column.at(kept).tolist())

    def add_inflections(self) -> None:
        inflections = self._trees.feats.changed(lambda feats: _inflection(feats[:_LONGEST_FEATS]))
        tagged = {prefix: self._trees.upos.isin(tag) for tag, prefix in _PREFIXES.items()}
        for column, name in enumerate(_INFLECTIONS):
            members = inflections.changed(itemgetter(column))
            has_one = members.where(bool)
            for prefix, is_tagged in tagged.items():
                own = is_tagged & has_one
                self.tally.count(f"{prefix}_{name}_dist", members.at(own), self._words.at(own))

    def add_shape(self) -> None:
        trees = self._trees
        # Depth goes down from the top word, and never through punctuation.
        other_roots = self._is_root & (self._places != self._tops)
        cut_off = trees.count_upwards(~self._kept | other_roots[trees.heads]) > 0
        depths = trees.count_upwards(self._is_child) * ~cut_off
        lengths = abs(self._places - trees.heads) * self._is_child
        longest = trees.by_sentence.max(lengths)
        self.tally.sums["depths"] = self._sentences.sum(trees.by_sentence.max(depths))
        self.tally.sums["longest_links"] = self._sentences.sum(longest)
        self.tally.maxima["longest_link"] = self._sentences.max(longest)
        self._sum("links", self._is_child)
        self._sum("link_lengths", lengths)

    def add_clauses(self) -> None:
        upos, deprels = self._trees.upos, self._trees.deprels
        is_verb = upos.isin("VERB")
        arities = self._children(~deprels.isin("aux"))
        is_copular = upos.isin(*_COPULAR) & (self._children(deprels.isin("cop")) > 0)
        subordinate = is_copular | (is_verb & ~deprels.isin("parataxis", "amod"))
        subordinate &= ~deprels.isin(*_NOT_SUBORDINATE)
        phrases = deprels.isin("nmod") & (self._children(deprels.isin("case")) > 0)
        self._sum("verbs", is_verb)
        self._sum("arities", arities * is_verb)
        self._sum("clause_heads", is_verb | is_copular)
        self._sum("roots", deprels.isin("root"))
        self._sum("main_clauses", deprels.isin("root") & (is_verb | is_copular | upos.isin("AUX")))
        self._sum("subordinates", subordinate)
        self._sum("subordinates_after", subordinate & (self._places > self._tops))
        self._count_numbers("verb_edges_dist", arities, is_verb & (arities <= _MOST_ARITY))
        self._count_chains("subordinate_dist", subordinate)
        self._count_chains("prep_dist", phrases)

    def add_order(self) -> None:
        before = self._places < self._trees.heads
        for mark, role in (("subj", "subjects"), ("obj", "objects")):
            marked = self._trees.deprels.where(methodcaller("count", mark))
            self._sum(role, marked)
            self._sum(f"{role}_before", marked & before)

    def _sum(self, name: str, values: Numbers) -> None:
        self.tally.sums[name] = self._words.sum(values)

    def _children(self, which: Mask) -> Indices:
        """For each word, how many of its children are among `which`."""
        return np.bincount(self._trees.heads[which & self._is_child], minlength=len(which))

    def _count_numbers(self, family: str, numbers: Indices, which: Mask) -> None:
        labels = list(map(str, range(numbers[which].max(initial=0) + 1)))
        self.tally.count(family, Distinct(labels, numbers[which]), self._words.at(which))

    def _count_chains(self, family: str, members: Mask) -> None:
        """Follows each chain down, a level at a time, from the members that hang from no member."""
        trees = self._trees
        # Profiling-UD takes a sentence's last word for the head of its root.
        last_words = trees.firsts[1:][trees.by_sentence.owners] - 1
        level = members & ~members[np.where(self._is_root, last_words, trees.heads)]
        lengths, length = np.zeros(len(members), np.int64), 0
        links = np.flatnonzero(members & self._is_child)
        while level.any():
            length += 1
            lengths[level] = length
            below = links[level[trees.heads[links]]]
            level = np.zeros(len(members), bool)
            level[below] = True
        self._count_numbers(family, lengths, (lengths > 0) & (self._children(members) == 0))


def nonprojective_arcs(trees: TreeArrays) -> Mask:
    """For each word, whether its arc passes over a word which is not below its head."""
    heads, places = trees.heads, np.arange(len(trees.heads))
    depths = trees.count_upwards(np.ones(len(heads), bool))
    jumps = [heads]  # to the ancestor 1, 2, 4, ... steps up
    while 1 << len(jumps) <= depths.max(initial=0):
        jumps.append(jumps[-1][jumps[-1]])
    spans = (abs(places - heads) - 1).clip(0)
    found = np.zeros(len(heads), bool)
    # One pair for each arc and each word under it; a few arcs at a time, to bound the memory.
    cuts = spans.cumsum().searchsorted(np.arange(_ARCS_AT_ONCE, spans.sum(), _ARCS_AT_ONCE))
    for some in np.split(places, cuts):
        arcs = some.repeat(spans[some])
        steps_in = np.arange(len(arcs)) - boundaries(spans[some])[:-1].repeat(spans[some])
        passed = np.minimum(arcs, heads[arcs]) + 1 + steps_in
        climbs = (depths[passed] - depths[heads[arcs]]).clip(0)
        for bit, jump in enumerate(jumps):
            passed = np.where(climbs >> bit & 1, jump[passed], passed)
        found[arcs[passed != heads[arcs]]] = True
    return found

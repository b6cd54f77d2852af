"""The counts behind Profiling-UD's features, pooled over a sentence or a document.

The terms used here are defined in `catalogue.TERMS`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from arduo_api.v1.tree_pb2 import Sentence

LEXICAL = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")
LONGEST_CHUNK = 200

_COPULAR = frozenset({"ADJ", "NOUN", "PRON", "ADV"})
_NOT_SUBORDINATE_COPULAR = frozenset({"root", "conj", "cop"})
_NOT_SUBORDINATE_VERB = _NOT_SUBORDINATE_COPULAR | {"parataxis", "amod"}
_PREFIXES = {"VERB": "verbs", "AUX": "aux"}
_VALUES = [re.compile(f"{name}=([A-Za-z]+)") for name in ("Tense", "Mood", "VerbForm", "Number")]
_VALUES.append(re.compile("Person=([1-3]+)"))


def morphology(upos: str, feats: str) -> tuple[tuple[str, str], ...]:
    """The (family, member) pairs that a word counts towards."""
    if upos not in _PREFIXES:
        return ()
    return (_morphology if len(feats) < 300 else _morphology.__wrapped__)(_PREFIXES[upos], feats)


@lru_cache(4096)
def _morphology(prefix: str, feats: str) -> tuple[tuple[str, str], ...]:
    matches = (pattern.search(feats) for pattern in _VALUES)
    tense, mood, form, number, person = (found[1] if found else "" for found in matches)
    pair = f"{number}+{person}" if form == "Fin" else ""
    members = {"tense": tense, "mood": mood, "form": form, "num_pers": pair}
    return tuple((f"{prefix}_{name}_dist", value) for name, value in members.items() if value)


class Tally:
    sentences = words = unpunctuated = characters = 0
    verbs = arities = clause_heads = main_clauses = roots = 0
    depths = links = link_lengths = longest_link = longest_links = nonprojective = 0
    subjects = subjects_before = objects = objects_before = 0
    subordinates = subordinates_after = 0

    def __init__(self) -> None:
        self.counts: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """For each family of columns, how often each member occurs."""
        self.forms: set[str] = set()
        self.lemmas: set[str] = set()
        self.first_forms: list[str] = []
        self.first_lemmas: list[str] = []

    def add(self, sentence: Sentence) -> None:
        # Word 0 is the root's head, so that heads index these lists.
        upos, deprels = ["PUNCT", *sentence.upos[:]], ["", *sentence.deprels[:]]
        heads = [0, *sentence.heads[:]]
        kept = [word for word, tag in enumerate(upos) if tag != "PUNCT"]
        children: list[list[int]] = [[] for _ in heads]
        for word in kept:
            children[heads[word]].append(word)
        top = len(heads) - 1 - heads[::-1].index(0)

        self.sentences += 1
        self.words += len(heads) - 1
        self._count("upos_dist", upos[1:])
        self._count("xpos_dist", sentence.xpos[:])
        self._count("dep_dist", deprels[1:])
        self._add_words(sentence, kept)
        self._add_shape(heads, kept, children, top)
        self._add_clauses(sentence.feats[:], upos, deprels, heads, children, top)

    def _count(self, family: str, members: Iterable[str]) -> None:
        counts = self.counts[family]
        for member in members:
            counts[member] = counts.get(member, 0) + 1

    def _add_words(self, sentence: Sentence, kept: Sequence[int]) -> None:
        forms, lemmas = sentence.forms[:], sentence.lemmas[:]
        forms, lemmas = [forms[word - 1] for word in kept], [lemmas[word - 1] for word in kept]
        self.unpunctuated += len(kept)
        self.characters += sum(map(len, forms))
        self.forms.update(forms)
        self.lemmas.update(lemmas)
        if len(self.first_forms) < LONGEST_CHUNK:
            self.first_forms += forms
            self.first_lemmas += lemmas

    def _add_shape(
        self, heads: list[int], kept: Sequence[int], children: list[list[int]], top: int
    ) -> None:
        level = children[top]
        while level:
            self.depths += 1
            level = [child for word in level for child in children[word]]
        lengths = [abs(word - heads[word]) for word in kept if heads[word]]
        longest = max(lengths, default=0)
        self.links += len(lengths)
        self.link_lengths += sum(lengths)
        self.longest_links += longest
        self.longest_link = max(self.longest_link, longest)
        self.nonprojective += nonprojective_arcs(heads)

    def _add_clauses(
        self,
        feats: Sequence[str],
        upos: Sequence[str],
        deprels: Sequence[str],
        heads: Sequence[int],
        children: list[list[int]],
        top: int,
    ) -> None:
        subordinates, phrases = set(), set()
        for word in range(1, len(heads)):
            tag, relation, below = upos[word], deprels[word], children[word]
            clause = False
            if tag in _PREFIXES:
                for family, member in morphology(tag, feats[word - 1]):
                    self._count(family, (member,))
            if tag == "VERB":
                clause = True
                arity = len([child for child in below if deprels[child] != "aux"])
                self.verbs += 1
                self.arities += arity
                if arity <= 6:
                    self._count("verb_edges_dist", (str(arity),))
                if relation not in _NOT_SUBORDINATE_VERB:
                    subordinates.add(word)
            elif below and tag in _COPULAR and "cop" in [deprels[child] for child in below]:
                clause = True
                if relation not in _NOT_SUBORDINATE_COPULAR:
                    subordinates.add(word)
            self.clause_heads += clause
            if relation == "root":
                self.roots += 1
                self.main_clauses += clause or tag == "AUX"
            elif relation == "nmod" and "case" in [deprels[child] for child in below]:
                phrases.add(word)
            if "subj" in relation:
                self.subjects += 1
                self.subjects_before += word < heads[word]
            if "obj" in relation:
                self.objects += 1
                self.objects_before += word < heads[word]
        if subordinates:
            self.subordinates += len(subordinates)
            self.subordinates_after += sum(word > top for word in subordinates)
            self._count("subordinate_dist", _chain_lengths(subordinates, heads, children))
        if phrases:
            self._count("prep_dist", _chain_lengths(phrases, heads, children))


def _chain_lengths(members: set[int], heads: Sequence[int], children: list[list[int]]) -> list[str]:
    last = len(heads) - 1
    paths = [(word, 1) for word in members if (heads[word] or last) not in members]
    lengths = []
    while paths:
        word, length = paths.pop()
        onward = [(child, length + 1) for child in children[word] if child in members]
        paths += onward
        if not onward:
            lengths.append(str(length))
    return lengths


def nonprojective_arcs(heads: Sequence[int]) -> int:
    """Arcs that pass over a word which is not below their head. `heads[0]` is a placeholder."""
    children: list[list[int]] = [[] for _ in heads]
    for word in range(1, len(heads)):
        children[heads[word]].append(word)
    order, waiting = [], [0]
    while waiting:
        order.append(word := waiting.pop())
        waiting += children[word]
    # In that order, a word is followed at once by all that is below it.
    ranks, sizes = [0] * len(heads), [1] * len(heads)
    for rank in range(len(heads) - 1, 0, -1):
        word = order[rank]
        ranks[word] = rank
        sizes[heads[word]] += sizes[word]
    count = 0
    for word, head in enumerate(heads):
        if head and (between := ranks[word + 1 : head] or ranks[head + 1 : word]):
            count += min(between) < ranks[head] or max(between) >= ranks[head] + sizes[head]
    return count

"""The effort of reading a text and its rewrite, compared like for like.

A mean over words or sentences falls when a text is padded with easy words, and a total falls when
text is deleted. So effort is a total, from which the rewrite earns only the savings that come from
saying the same thing another way. docs/simplifying.md has the rules.
"""

from collections import defaultdict, deque

import numpy as np

from arduo_api.arrays import Indices, Mask, Numbers
from arduo_services.regression.scoring.wording import Wording

_PER_WORD_BEFORE = 0.035
"""What a word costs for each word before it in its sentence, which the reader must hold in mind."""
_FARTHEST = 60
_BROKEN_PHRASE = 5.0
"""The cost of a full stop in the middle of a phrase."""
_FREE_CONTENT = 0.5
"""A change of grammar, as from passive to active, may drop this much with nothing in its place."""
_CONTENT_PER_NEW_WORD = 2.0
"""Plain words may say in one what took two."""
_LEAST_REPLACED = 0.25
"""Fewer new words than make up this share of the removed sentences are taken for other edits."""
_ABOVE_A1 = 1.5
_LEAST_NEWS = 0.2
"""The share of a sentence's words that must be new content, or it is padding."""
_UNMATCHED = -1


def efforts(before: Wording, after: Wording) -> tuple[float, float]:
    """The effort of each version for a word of the original. An A1 word on its own costs 1."""
    edit = _Edit(before, after)
    old_structure, new_structure = _structure_costs(before), _structure_costs(after)
    old_costs = _level_costs(before.levels) + old_structure
    new_costs = _level_costs(after.levels) + new_structure
    rate = float(old_costs.mean())

    # A kept word costs what it did, but for its place in its sentence. Moving full stops, with no
    # change of wording, saves nothing.
    of_kept = np.where(edit.new, 0, new_structure - old_structure[edit.sources])
    shifts = _by_sentence(after, of_kept)
    is_reworded = _by_sentence(after, ~edit.runs_on) > 0
    structure_saved = -shifts[is_reworded & (shifts < 0)].sum()

    saved = old_costs[edit.dropped_filler].sum()
    of_trimmed, of_removed = edit.replaced_shares()
    saved += of_trimmed * (old_costs[edit.trimmed].sum() + structure_saved)
    saved += of_removed * old_costs[edit.removed].sum()
    added = new_costs[edit.new].sum() + shifts[shifts > 0].sum()
    added += _BROKEN_PHRASE * edit.broken_phrases()

    # Sentences that say something new count only by how much harder they are than the original.
    additions, share = edit.additions()
    added -= share * min(new_costs[additions].sum(), rate * additions.sum())
    return rate, rate + float(added - saved) / len(old_costs)


class _Edit:
    """Which words a rewrite kept, dropped and brought in."""

    def __init__(self, before: Wording, after: Wording) -> None:
        self._before, self._after = before, after
        self.sources = _sources(before, after)
        self.new: Mask = self.sources == _UNMATCHED
        self.runs_on: Mask = ~self.new & (np.diff(self.sources, prepend=-1) == 1)
        """A word of the rewrite follows the word that it followed in the original."""
        self.runs_on[1:] &= ~self.new[:-1]

        gone = np.ones(len(before.forms), bool)
        gone[self.sources[~self.new]] = False
        self.dropped_filler = _filler_runs(before, gone)
        dropped = gone & ~self.dropped_filler
        keeps_content = _by_sentence(before, before.is_content & ~gone) > 0
        self.trimmed: Mask = dropped & keeps_content[before.sentences]
        """Dropped from a sentence that the rewrite has a part of."""
        self.removed: Mask = dropped & ~self.trimmed
        self._new_content = float(after.content[self.new].sum())

    def replaced_shares(self) -> tuple[float, float]:
        """How much of what was `trimmed`, and then of what was `removed`, the new words make up for."""
        trimmed, removed = (self._before.content[own].sum() for own in (self.trimmed, self.removed))
        available = _CONTENT_PER_NEW_WORD * self._new_content
        if self.new.any() or (np.diff(self.sources) < 0).any():
            available += _FREE_CONTENT
        of_trimmed = min(1.0, available / trimmed) if trimmed else 1.0
        of_removed = (available - trimmed) / removed if removed else 1.0
        return of_trimmed, float(np.interp(of_removed, [_LEAST_REPLACED, 1], [0, 1]))

    def broken_phrases(self) -> int:
        before, after = self._before, self._after
        was_joined = (np.diff(before.sentences, prepend=-1) == 0) & ~before.may_open_sentence
        opens = (np.diff(after.sentences, prepend=0) > 0) & after.follows_full_stop
        return int((opens & self.runs_on & was_joined[self.sources]).sum())

    def additions(self) -> tuple[Mask, float]:
        """The new words of sentences with new content, and the share of them that replaces nothing."""
        before, after, known = self._before, self._after, set(self._before.lemmas)
        is_news = after.is_content & np.array([lemma not in known for lemma in after.lemmas])
        lengths, news = np.bincount(after.sentences), _by_sentence(after, is_news)
        is_mostly_new = _by_sentence(after, self.new) > lengths / 2
        is_addition = is_mostly_new & (news >= 2) & (news >= _LEAST_NEWS * lengths)
        if before.levels.mean() >= _ABOVE_A1:  # among harder ones, an A1 sentence is padding
            is_addition &= _by_sentence(after, is_news & (after.levels >= _ABOVE_A1)) > 0
        words = self.new & is_addition[after.sentences]
        extra = self._new_content - float(before.content[self.trimmed | self.removed].sum())
        if extra <= 0 or not words.any():
            return words, 0.0
        return words, min(1.0, extra / float(after.content[words].sum()))


def _level_costs(levels: Numbers) -> Numbers:
    """1 for A1, about 2 for B1, 4 for B2 and 8 for C2."""
    costs: Numbers = 1 + 0.3 * (levels.clip(1, 7) - 1) ** 2
    return costs


def _structure_costs(words: Wording) -> Numbers:
    places = np.arange(len(words.sentences)) - np.searchsorted(words.sentences, words.sentences)
    of_constructions = _level_costs(words.construction_levels) - 1
    costs: Numbers = _PER_WORD_BEFORE * np.minimum(places, _FARTHEST) + of_constructions
    return costs


def _by_sentence(words: Wording, values: Numbers) -> Numbers:
    return np.bincount(words.sentences, values)


def _filler_runs(words: Wording, chosen: Mask) -> Mask:
    """The runs of `chosen` words that have filler and no content: "as a matter of fact"."""
    runs = np.cumsum(~chosen | (np.diff(words.sentences, prepend=0) > 0))
    has_filler = np.bincount(runs, chosen & words.is_filler) > 0
    has_content = np.bincount(runs, chosen & words.is_content) > 0
    found: Mask = chosen & (has_filler & ~has_content)[runs]
    return found


def _sources(before: Wording, after: Wording) -> Indices:
    """For each word of the rewrite, the word of the original that it keeps, if any.

    Long runs are matched first, so that a common word stays with its neighbours. The time is
    linear, and text that has moved is found.
    """
    source = [_UNMATCHED] * len(after.forms)
    is_taken = [False] * len(before.forms)
    passes = [(before.forms, after.forms, size) for size in (8, 3, 2, 1)]
    for old, new, size in [*passes, (before.lemmas, after.lemmas, 1)]:
        places: defaultdict[tuple[str, ...], deque[int]] = defaultdict(deque)
        for start in range(len(old) - size + 1):
            places[tuple(old[start : start + size])].append(start)
        for start in range(len(new) - size + 1):
            if any(found != _UNMATCHED for found in source[start : start + size]):
                continue
            waiting = places[tuple(new[start : start + size])]
            while waiting and any(is_taken[waiting[0] : waiting[0] + size]):
                waiting.popleft()
            if not waiting:
                continue
            here, there = start, waiting.popleft()
            while here < len(new) and there < len(old) and new[here] == old[there]:
                if source[here] != _UNMATCHED or is_taken[there]:
                    break
                source[here], is_taken[there] = there, True
                here, there = here + 1, there + 1
    return np.array(source, np.int64)

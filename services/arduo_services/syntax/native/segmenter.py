"""Finds the tokens of blocks, and how likely a sentence is to end after each."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Indices, boundaries, integers
from arduo_api.trees import word_spans
from arduo_services.inference.batching import in_parallel
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.lexicon.spelling import plain
from arduo_services.syntax.native.atoms import GAP, REACH, Atomiser, atom_vectors

_SLICE = 2048
_LONGEST_ENDING = 12


class Tokens(NamedTuple):
    """The tokens and words of all blocks, end to end. Offsets index `text`."""

    text: str
    """The blocks, joined by line breaks."""
    block_starts: Indices
    blocks: Indices
    """The block of each token."""
    starts: Indices
    ends: Indices
    stops: NDArray[np.float32]
    """The log-odds that a sentence ends after each token."""
    first_words: Indices
    """Where each token's words start among `words`, and where the last token's end."""
    words: list[str]
    word_starts: Indices
    word_ends: Indices


class Expansions:
    """The words of a multiword token: from a table, else by the longest known ending."""

    def __init__(self, whole: Mapping[str, list[str]], endings: Mapping[str, list[str]]) -> None:
        self._whole, self._endings = whole, endings
        after = "|".join(
            re.escape(end[1:]) for end in endings if end[0] == "'" and end[1:].isalpha()
        )
        self.clitic = re.compile(rf"['’](?<=[^\W\d_].)(?i:{after})\b") if after else None
        """Finds the endings that start with an apostrophe, such as 's."""

    def __call__(self, token: str) -> Sequence[str]:
        key = plain(token).lower()
        words = self._whole.get(key)
        if words is None:
            cuts = range(max(1, len(key) - _LONGEST_ENDING), len(key))
            cut = next((cut for cut in cuts if key[cut:] in self._endings), None)
            if cut is None:
                return [token]
            words = [key[:cut], *self._endings[key[cut:]]]
        if "".join(words) != key:
            return [words[0].capitalize() if token[0].isupper() else words[0], *words[1:]]
        # Cut the token itself, from the right: its stem may be spelled with more code points.
        written = []
        for word in reversed(words[1:]):
            token, last = token[: -len(word)], token[-len(word) :]
            written.append(last)
        return [token, *reversed(written)] if token else ["".join(reversed(written))]


class Segmenter:
    def __init__(self, session: Session, vocabulary: Vocabulary, expansions: Expansions) -> None:
        self._session, self._vocabulary, self._expand = session, vocabulary, expansions
        self._atomise = Atomiser(vocabulary)

    def __call__(self, texts: Sequence[str]) -> Tokens:
        text = "\n".join(texts)
        block_starts = boundaries(integers(map(len, texts)) + 1)
        atoms = self._atomise(text)
        blocks = block_starts.searchsorted(atoms.starts, "right") - 1
        closes, stops, multiword = self._scores(atoms.features, blocks).T

        last_atoms = np.flatnonzero(atoms.closed | (closes > 0))
        starts, ends = atoms.starts[np.append(0, last_atoms[:-1] + 1)], atoms.ends[last_atoms]
        words = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        is_multiword = multiword[last_atoms] > 0
        if self._expand.clitic:  # the network can miss one after a rare word
            is_multiword |= np.isin(
                ends, [found.end() for found in self._expand.clitic.finditer(text)]
            )
        flagged = np.flatnonzero(is_multiword).tolist()
        expanded = {token: self._expand(words[token]) for token in flagged}
        sizes = np.ones(len(words), np.int64)
        sizes[flagged] = [len(parts) for parts in expanded.values()]
        first_words = boundaries(sizes)
        word_starts, word_ends = starts.repeat(sizes), ends.repeat(sizes)
        for token, parts in reversed(expanded.items()):
            spans = word_spans(words[token], int(starts[token]), parts)
            for word, span in enumerate(spans, int(first_words[token])):
                word_starts[word], word_ends[word] = span
            words[token : token + 1] = parts
        return Tokens(
            text,
            block_starts,
            blocks[last_atoms],
            starts,
            ends,
            stops[last_atoms],
            first_words,
            words,
            word_starts,
            word_ends,
        )

    def _scores(self, features: Indices, blocks: Indices) -> NDArray[np.float32]:
        """[atoms, 3]: the log-odds that a token, a sentence and a multiword token end there."""
        places = np.arange(len(blocks)) + GAP * blocks
        row = np.zeros((places[-1] + 1, features.shape[1]), np.int64)
        row[places] = features

        def run(start: int) -> NDArray[np.float32]:
            margin = min(start, REACH)
            part = row[start - margin : start + _SLICE + REACH]
            vectors = atom_vectors(part, self._vocabulary)
            (scores,) = self._session.run(vectors=vectors, shapes=part[:, 2].copy())
            return scores[margin : margin + _SLICE]

        return np.concatenate(in_parallel(run, range(0, len(row), _SLICE))).take(places, axis=0)

"""Finds a block's tokens, and how likely a sentence is to end after each."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from arduo_services.inference.batching import in_parallel
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.lexicon.spelling import plain
from arduo_services.syntax.backend import Token
from arduo_services.syntax.native.atoms import GAP, REACH, Atomiser, atom_vectors, in_a_row

_SLICE = 2048
_LONGEST_ENDING = 12


class Expansions:
    """The words of a multiword token: from a table, else by the longest known ending."""

    def __init__(self, whole: Mapping[str, list[str]], endings: Mapping[str, list[str]]) -> None:
        self._whole, self._endings = whole, endings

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

    def __call__(self, texts: Sequence[str]) -> list[tuple[list[Token], NDArray[np.float32]]]:
        """For each text, its tokens and the log-odds that a sentence ends after each."""
        atoms = list(map(self._atomise, texts))
        row = in_a_row([block.features for block in atoms])

        def run(start: int) -> NDArray[np.float32]:
            margin = min(start, REACH)
            part = row[start - margin : start + _SLICE + REACH]
            vectors = atom_vectors(part, self._vocabulary)
            (scores,) = self._session.run(vectors=vectors, shapes=part[:, 2])
            return scores[margin : margin + _SLICE]

        scores = np.concatenate(in_parallel(run, range(0, len(row), _SLICE)))
        found = []
        position = 0
        for text, block in zip(texts, atoms, strict=True):
            closes, stops, several = scores[position : position + len(block.starts)].T
            position += len(block.starts) + GAP
            lasts = np.flatnonzero(block.spaced | (closes > 0))
            starts = block.starts[np.append(0, lasts[:-1] + 1)].tolist()
            columns = zip(
                starts, block.ends[lasts].tolist(), (several[lasts] > 0).tolist(), strict=True
            )
            tokens = [
                Token(start, end, self._expand(text[start:end]) if multi else (text[start:end],))
                for start, end, multi in columns
            ]
            found.append((tokens, stops[lasts]))
        return found

"""Which specialist fields, such as computing or medicine, each sentence is written in.

A sentence is in a field if it has one of that field's cues, if the last few sentences had several,
or if its document has had them all along. It depends on nothing after it, so that a text can be
checked as it streams.
"""

from collections.abc import Sequence
from functools import partial

from arduo_services.lexicon.plainer import field_cues
from arduo_services.regression.features.nodes import Nodes
from arduo_services.regression.inputs.batch import Batch

_DECAY = 0.9
"""What is left of the evidence after each further sentence."""
_ENOUGH = 1.0
_STEADY_RATE = 0.1
_STEADY_START = 40
"""A document is steadily in a field with that weight for each sentence, counting so many more."""
_ENOUGH_ALONE = 1.5
"""For a sentence whose document is not at hand, and may be about anything."""

Fields = tuple[str, ...]
"""The likeliest first."""


class FieldTracker:
    """It must be given each batch of a request, in order."""

    def __init__(self, enough: float = _ENOUGH) -> None:
        self._enough = enough
        self._document = -1
        self._sentences = 0
        self._recent: dict[str, float] = {}
        self._total: dict[str, float] = {}

    def fields(self, batch: Batch, documents: Sequence[int]) -> list[Fields]:
        """For each sentence. `documents` has the number of each one's document."""
        lemmas, by_sentence = batch.once(Nodes).lemmas, batch.trees.by_sentence
        weights = {
            field: by_sentence.sum(lemmas.map(partial(_weight, field))).tolist()
            for field in field_cues()
        }
        found = []
        for sentence, document in enumerate(documents):
            if document != self._document:
                self._document, self._sentences = document, 0
                self._recent, self._total = dict.fromkeys(weights, 0.0), dict.fromkeys(weights, 0.0)
            self._sentences += 1
            steady = _STEADY_RATE * (self._sentences + _STEADY_START)
            likely = []
            for field, own in weights.items():
                self._recent[field] = _DECAY * self._recent[field] + own[sentence]
                self._total[field] += own[sentence]
                if self._recent[field] >= self._enough or self._total[field] >= steady:
                    likely.append(field)
            found.append(tuple(sorted(likely, key=self._total.__getitem__, reverse=True)))
        return found


def fields_alone(batch: Batch) -> list[Fields]:
    """For each sentence, from its own words."""
    return FieldTracker(_ENOUGH_ALONE).fields(batch, range(len(batch.trees.sentences)))


def _weight(field: str, lemma: str) -> float:
    return field_cues()[field].get(lemma, 0.0)

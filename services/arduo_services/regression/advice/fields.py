"""Which specialist fields, such as computing or medicine, each sentence is written in.

A sentence is in a field if it has one of that field's cues, or if the sentences before it in its
document had many. It depends on nothing after it, so that a text can be checked as it streams.
"""

from collections.abc import Sequence
from functools import partial

from arduo_services.lexicon.plainer import field_cues
from arduo_services.regression.features.nodes import Nodes
from arduo_services.regression.inputs.batch import Batch

_DECAY = 0.9
"""What is left of the evidence after each further sentence."""
_ENOUGH = 1.0
_ENOUGH_ALONE = 1.5
"""For a sentence whose document is not at hand, and may be about anything."""

Fields = tuple[str, ...]
"""The likeliest first."""


class FieldTracker:
    """It must be given each batch of a request, in order."""

    def __init__(self, enough: float = _ENOUGH) -> None:
        self._enough = enough
        self._document = -1
        self._evidence: dict[str, float] = {}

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
                self._document, self._evidence = document, dict.fromkeys(weights, 0.0)
            evidence = self._evidence
            for field, own in weights.items():
                evidence[field] = _DECAY * evidence[field] + own[sentence]
            likely = [field for field, weight in evidence.items() if weight >= self._enough]
            found.append(tuple(sorted(likely, key=evidence.__getitem__, reverse=True)))
        return found


def fields_alone(batch: Batch) -> list[Fields]:
    """For each sentence, from its own words."""
    return FieldTracker(_ENOUGH_ALONE).fields(batch, range(len(batch.trees.sentences)))


def _weight(field: str, lemma: str) -> float:
    return field_cues()[field].get(lemma, 0.0)

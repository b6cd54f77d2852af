"""A document's row, from the results of its sentences and words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import nlargest

import numpy as np

from arduo_api.arrays import Groups, Numbers, integers
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.lexicon.syllables import flesch_kincaid_grade
from arduo_services.regression.inputs.units import EndUnit, SentenceUnit
from arduo_services.regression.scoring.predictor import Label
from arduo_services.regression.scoring.predictor_set import PredictorSet, fail, write_scores
from arduo_services.regression.scoring.reasons import MOST_HARD_WORDS, hard_words
from arduo_services.regression.scoring.step import Step

SECONDS_A_CHARACTER = 60 / (238 * 4.6)
"""Adults read 238 words a minute when words have 4.6 letters, and longer ones more slowly in
proportion (Brysbaert 2019)."""
HARDEST_SENTENCES = 5

_NO_WORDS = ArduoError(Reason.NO_WORDS, "there is no letter or digit").item()
_REMEMBERED_HARD_WORDS = 1000


@dataclass
class Document:
    """What is kept of a document besides its sums."""

    input: int = 0
    error: ItemError | None = None
    """A total that left out a failed part would be wrong, so the first failure is the result."""
    hard_words: dict[str, float] = field(default_factory=dict)
    hardest_sentences: list[tuple[float, int]] = field(default_factory=list)
    """Each one's ease and index."""
    trees: list[Sentence] = field(default_factory=list)
    """Only if a predictor reads documents whole."""

    def hardest_words(self) -> list[str]:
        return nlargest(MOST_HARD_WORDS + 1, self.hard_words, self.hard_words.__getitem__)


class Totals:
    """Adds up steps in order. A document may go on over any number of them, in bounded memory."""

    def __init__(
        self,
        of_words: PredictorSet,
        of_sentences: PredictorSet,
        of_passages: PredictorSet,
        explained: bool,
    ) -> None:
        self._of_sentences, self._explained = of_sentences, explained
        self._keeps_trees = bool(of_passages.labels)
        totalled = [*of_words.labels, *of_sentences.labels]
        self._is_sum = np.array([label.document == "sum" for label in totalled], bool)[:, None]
        self.labels = totalled.copy()
        """Those of a row, but for the labels of the predictors that read documents whole."""
        taken = {label.name for label in [*totalled, *of_passages.labels]}
        for predictor in of_sentences.predictors:
            own = {label.name: totalled.index(label) for label in predictor.labels}
            for label in predictor.document_labels:
                if label.name in own:
                    self.labels[own[label.name]] = label
                elif label.name not in taken:
                    self.labels.append(label)
        self.added_labels = self.labels[len(totalled) :]
        """Those that only documents have."""
        self._open = Document()
        self._carried: dict[object, Numbers] = {}

    def add(self, step: Step) -> list[tuple[pb.DocumentScore, Document]]:
        """The documents that end in this step."""
        documents, owners = self._documents(step)
        self._add_details(step, [documents[owner] for owner in owners])
        by_document = Groups(integers(owners), len(documents))
        sums = {key: by_document.sum(values) for key, values in self._by_sentence(step).items()}
        for key, carried in self._carried.items():
            sums.setdefault(key, np.zeros((len(documents), *carried.shape)))[0] += carried
        *ended, self._open = documents
        self._carried = {key: values[-1] for key, values in sums.items()}
        rows = self._rows(ended, {key: values[:-1] for key, values in sums.items()})
        return list(zip(rows, ended, strict=True))

    def _documents(self, step: Step) -> tuple[list[Document], list[int]]:
        """The step's documents, of which the last is still open, and that of each sentence read."""
        documents, owners = [self._open], []
        for unit in step.units:
            document = documents[-1]
            if isinstance(unit, EndUnit):
                document.input, document.error = unit.input, unit.error or document.error
                documents.append(Document())
            elif isinstance(unit, SentenceUnit) and unit.sentence.HasField("error"):
                document.error = document.error or unit.sentence.error
            elif isinstance(unit, SentenceUnit):
                owners.append(len(documents) - 1)
                if self._keeps_trees:
                    document.trees.append(unit.sentence)
        return documents, owners

    def _add_details(self, step: Step, documents: Sequence[Document]) -> None:
        """`documents` has that of each sentence."""
        batch = step.batch
        failed = {text: e for text, e in step.sentences.errors.items() if batch.word_counts[text]}
        for word, error in step.words.predictions.errors.items():
            failed.setdefault(int(batch.words_by_text.owners[word]), error)
        for text in sorted(failed):
            documents[text].error = documents[text].error or failed[text]

        if self._of_sentences.labels:
            eases = (-_difficulty(self._of_sentences.labels, step.sentences.scores)).tolist()
            for text in np.flatnonzero(batch.word_counts).tolist():
                ranked = documents[text].hardest_sentences
                ranked.append((eases[text], step.read[text].sentence_index))
                if len(ranked) > HARDEST_SENTENCES:
                    ranked.remove(max(ranked))
        if self._explained and step.words.hardness:
            degrees = step.words.hardness.degree
            for text, hard in step.hard_words.items():
                document, words = documents[text], step.words.outside_phrases(hard)
                for word, written in zip(words, step.written(text, words), strict=True):
                    document.hard_words[written.lower()] = degrees[word]
                if len(document.hard_words) > _REMEMBERED_HARD_WORDS:
                    kept = document.hardest_words()
                    document.hard_words = {word: document.hard_words[word] for word in kept}

    def _by_sentence(self, step: Step) -> dict[object, Numbers]:
        """What each sentence adds to its document. One with no word adds nothing."""
        batch, words = step.batch, step.batch.word_counts
        if not words.any():
            return {}
        by_text, counted = batch.words_by_text, words > 0
        is_sum = self._is_sum[len(step.words.predictions.labels) :]
        weights = np.where(is_sum, counted[:, None, None], words[:, None, None])
        of_sentences = np.where(weights > 0, weights * step.sentences.scores, 0)
        found: dict[object, Numbers] = {
            "sentences": counted,
            "words": words,
            "scores": np.hstack([by_text.sum(step.words.predictions.scores), of_sentences]),
            "domains": np.eye(len(pb.Domain.values()))[step.sentences.domains] * words[:, None],
        }
        if step.words.hardness:
            found["hard"] = by_text.sum(step.words.hardness.hard)
        if batch.language == "en":
            found["syllables"] = by_text.sum(batch.syllables)
            found["characters"] = by_text.sum(batch.words.lengths)
        for predictor, summary in step.sentences.summaries.items():
            found[predictor] = np.where(counted[:, None], summary * words[:, None], 0)
        return found

    def _rows(
        self, documents: Sequence[Document], sums: dict[object, Numbers]
    ) -> list[pb.DocumentScore]:
        rows = [pb.DocumentScore(input=document.input) for document in documents]
        if not rows:
            return rows
        counts = {key: sums[key].tolist() for key in sums if isinstance(key, str)}
        scores = self._scores(sums).tolist() if sums else []
        for place, (row, document) in enumerate(zip(rows, documents, strict=True)):
            words = int(counts["words"][place]) if sums else 0
            if document.error or not words:
                fail(row, self.labels, document.error or _NO_WORDS)
                continue
            row.n_sentences, row.n_words = int(counts["sentences"][place]), words
            write_scores(row, self.labels, scores[place])
            within, *outside = counts["domains"][place]
            row.out_of_domain = 2 * within <= words
            if row.out_of_domain:
                row.domain = 1 + outside.index(max(outside))
            if "hard" in counts:
                row.hard_word_share = counts["hard"][place] / words
            if "syllables" in counts:
                rates = words / row.n_sentences, counts["syllables"][place] / words
                row.flesch_kincaid_grade = flesch_kincaid_grade(*rates)
                row.reading_seconds = SECONDS_A_CHARACTER * counts["characters"][place]
            row.hardest_sentences.extend(index for _, index in sorted(document.hardest_sentences))
            if self._explained:
                row.reasons = hard_words(document.hardest_words())
        return rows

    def _scores(self, sums: dict[object, Numbers]) -> Numbers:
        """[documents, `labels`, 3]."""
        words = sums["words"].clip(1)[:, None]
        scores = np.zeros((len(words), len(self.labels), 3))
        divisors = np.where(self._is_sum, 1, words[:, :, None])
        scores[:, : len(self._is_sum)] = sums["scores"] / divisors
        for predictor in self._of_sentences.predictors:
            if predictor.document_labels:
                found = predictor.predict_documents(sums[predictor] / words)
                for column, label in enumerate(predictor.document_labels):
                    if label in self.labels:
                        scores[:, self.labels.index(label)] = found[:, column]
        return scores


def _difficulty(labels: Sequence[Label], scores: Numbers) -> Numbers:
    """For ranking sentences: the sum of their scores, each as a share of its range.

    A reading time would put the longest first, so it counts only if there is nothing else.
    """
    columns = [n for n, label in enumerate(labels) if label.document != "sum"]
    difficulty = np.zeros(len(scores))
    for column in columns or range(len(labels)):
        label = labels[column]
        spread = (label.maximum - (label.minimum or 0) or 1) if label.maximum else 1
        difficulty += scores[:, column, 0] / (spread if label.higher_is_harder else -spread)
    return difficulty

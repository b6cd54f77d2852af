"""Rebuilds `complexity`.

A teacher (a kernel machine and boosted trees, over `word_knowledge`) is fitted to CompLex, and
labels the words of running text. The student that learns from it is a sum of curves over named
features, a small network, and a table of the teacher's opinion of each word out of context.
"""

import argparse
import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from arduo_services.regression.inputs.reading import Mention, Reading
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

import arduo
from arduo.options import ReadOptions
from arduo.readers.paths import read_paths
from arduo_services.inference.session import Session
from arduo_services.lexicon.frequency import zipf
from arduo_services.regression.features.familiarity import WORD_FEATURES, word_key
from arduo_services.regression.fitting.conformal import margin
from arduo_services.regression.fitting.measures import fold_numbers
from arduo_services.regression.inputs.dataset import Dataset
from arduo_services.regression.scoring.predictor import GRAPH_FILE, GraphInputs, Label
from arduo_services.runtime.seen import ROWS_FILE, digests, rows_file
from arduo_services.training.graph import ML, Graph, affine
from recipes import datasets
from recipes.additive import Basis, causes, explained
from recipes.bundle import bundle
from recipes.data import cefr_examples, complex_examples, data, treebank
from recipes.word_knowledge import Knowledge, listed_words, norms

LABEL = Label("complexity", "From 0 (very easy) through 0.5 (neutral) to 1", 0, 1, hard_from=0.4)
TRAINING = ("single_train", "single_trial", "multi_train", "multi_trial")

_NAMES = list(WORD_FEATURES)
_GROUPS = {
    "frequency": ("zipf lemma_zipf mean_zipf max_zipf last_zipf", "common", "rare", -1),
    "length": ("log_characters log_syllables log_all_characters log_words", "long", "short", 1),
    "senses": ("log_senses log_*nyms", "many senses", "few senses", 0),
    "other_languages": ("zipf_fr zipf_??", "known from other languages", "little used abroad", 0),
    "context": (
        "sentence_rare_share *sentence* position",
        "among rare words",
        "among common words",
        1,
    ),
    "form": ("is_PROPN *", "a name", "its form and word class", 0),
}
_RISING = "log_*characters log_syllables log_words sentence_rare_share"
_FALLING = "zipf lemma_zipf mean_zipf max_zipf last_zipf sentence_zipf"
_LEVEL = "log_*nyms log_sentence_words position"
"""Features overlap so much that a free fit would credit a long word's length with making it easier."""
_USES_OF_A_WORD = 3
_NAME_SIGNS = ("is_PROPN", "title_case")
_UNLISTED = -1.0
_EASIEST = 0.04


@dataclass
class Uses:
    """Words in their sentences: what the student sees, and where the teacher looks them up."""

    seen: dict[str, np.ndarray]
    places: np.ndarray
    """[uses, 2]: the rows of `Knowledge` for the first word and for the last."""

    def __getitem__(self, rows: Any) -> "Uses":
        return Uses({name: part[rows] for name, part in self.seen.items()}, self.places[rows])

    def __add__(self, other: "Uses") -> "Uses":
        seen = {name: np.vstack([part, other.seen[name]]) for name, part in self.seen.items()}
        return Uses(seen, np.vstack([self.places, other.places]))

    def __len__(self) -> int:
        return len(self.places)

    def feature(self, name: str) -> np.ndarray:
        return self.seen["features"][:, _NAMES.index(name)]

    @property
    def is_noun(self) -> np.ndarray:
        return self.feature("is_NOUN") + self.feature("is_PROPN") > 0


def student_inputs() -> GraphInputs:
    return GraphInputs(_NAMES, [datasets.vector("target"), datasets.vector("sentence")], words=True)


def uses(mentions: Sequence[Mention], knowledge: Knowledge) -> Uses:
    gathered = student_inputs().gathered("word", datasets.of_mentions(mentions))
    places = [[knowledge.rows[m.words[end].form.lower()] for end in (0, -1)] for m in mentions]
    return Uses({name: rows.values for name, rows in gathered.items()}, np.array(places))


class Teacher:
    """`genre` tells CompLex's three corpora by a sentence's vector. Without it, it reads a word alone."""

    def __init__(
        self, knowledge: Knowledge, known: Uses, gold: np.ndarray, genre: Any = None
    ) -> None:
        self._knowledge, self._genre, self._level = knowledge, genre, gold.mean()
        parts, _ = self._parts(known)
        self._moments = [(np.nanmean(p, axis=0), np.nanstd(p, axis=0) + 1e-6) for p, _ in parts]
        scaled, table = self._inputs(known)
        self._kernel = KernelRidge(alpha=0.7 if genre else 1.2, kernel="rbf", gamma=0.14)
        self._kernel.fit(scaled, (gold - self._level).astype(np.float32))
        self._trees = HistGradientBoostingRegressor(
            learning_rate=0.025,
            max_iter=400,
            max_leaf_nodes=16,
            max_features=0.3,
            early_stopping=False,
            random_state=0,
        ).fit(table, gold)

    def _parts(self, rows: Uses) -> tuple[list[tuple[np.ndarray, float]], int]:
        """Blocks with their weights, and how many of them the trees read."""
        knowledge, (first, last) = self._knowledge, rows.places.T
        counts = knowledge.counts[first], knowledge.counts[last]
        rarer = np.where(counts[0][:, :1] < counts[1][:, :1], *counts)
        parts = [(np.hstack([knowledge.norms[first], knowledge.norms[last]]), 0.8)]
        parts.append((np.hstack([rarer, np.maximum(*counts)[:, :1]]), 0.8 if self._genre else 1.2))
        if self._genre:
            parts.append((rows.seen["features"], 1.1))
            parts.append((self._genre.predict_proba(rows.seen["sentence"]), 0.35))
        tabular = len(parts)
        parts += [
            (v[first] + v[last], w) for v, w in zip(knowledge.vectors, (0.9, 0.7), strict=True)
        ]
        if self._genre:
            parts += [(rows.seen["target"], 0.5), (rows.seen["sentence"], 0.45)]
        return parts, tabular

    def _inputs(self, rows: Uses) -> tuple[np.ndarray, np.ndarray]:
        parts, tabular = self._parts(rows)
        scaled = [
            np.nan_to_num((part - mean) / deviation).clip(-5, 5) * (weight / part.shape[1] ** 0.5)
            for (part, weight), (mean, deviation) in zip(parts, self._moments, strict=True)
        ]
        return np.hstack(scaled, dtype=np.float32), np.hstack([part for part, _ in parts[:tabular]])

    def predict(self, rows: Uses) -> np.ndarray:
        scores = []
        for first in range(0, len(rows), 4000):
            scaled, table = self._inputs(rows[first : first + 4000])
            scores.append(
                0.72 * (self._kernel.predict(scaled) + self._level)
                + 0.28 * self._trees.predict(table)
            )
        return np.concatenate(scores)


class SecondOpinion:
    """For words that are seldom nouns, of which CompLex has few: what the published norms imply."""

    def __init__(self, knowledge: Knowledge, known: Uses, gold: np.ndarray, running: Uses) -> None:
        rated, guessed = np.hsplit(knowledge.norms, 2)
        said = np.where(np.isnan(rated), guessed, (rated + guessed) / 2)
        said = np.delete(said, list(norms()).index("Concreteness"), axis=1)
        said = np.column_stack([said, list(map(zipf, knowledge.rows))])
        common = (known.feature("log_words") == 0) & (known.feature("is_PROPN") == 0)
        line = make_pipeline(StandardScaler(), Ridge(3000))
        self._scores = line.fit(said[known.places[common, 0]], gold[common]).predict(said)

        single, vectors = running[running.feature("log_words") == 0], knowledge.vectors[1]
        counts, nouns = (
            np.bincount(single.places[:, 0], weights, len(said))
            for weights in (None, single.is_noun)
        )
        met = counts > 0
        guess = Ridge(0.3).fit(vectors[met], nouns[met] / counts[met], counts[met].clip(0, 3))
        share = (nouns + guess.predict(vectors).clip(0, 1)) / (counts + 1)
        self._weights = np.interp(share, [0.1, 0.5], [0.55, 0])

    def blended(self, scores: np.ndarray, words: np.ndarray) -> np.ndarray:
        """`words` are rows of `Knowledge`."""
        return scores + self._weights[words] * (self._scores[words] - scores)


class NameRule:
    """In everyday text a name is a label, which a reader need not understand. CompLex's raters found
    the names of the Bible and of genes hard, so the rule fades in sentences that are like theirs.
    """

    def __init__(self, sentences: np.ndarray, everyday: np.ndarray) -> None:
        self._scaler = StandardScaler().fit(sentences)
        self._network = MLPClassifier((64,), alpha=0.3, max_iter=8, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._network.fit(self._scaler.transform(sentences), everyday)

    def relief(self, graph: Graph, features: str, sentence: str, score: str) -> str:
        """What to take off a score: 70% of its part above 0.2."""
        op, (first, second) = (
            graph.op,
            zip(self._network.coefs_, self._network.intercepts_, strict=True),
        )
        standard = op("Div", op("Sub", sentence, self._scaler.mean_), self._scaler.scale_)
        (logit,) = graph.linear(op("Relu", graph.linear(standard, first)[0]), second)
        everyday = op("Sigmoid", op("Sub", op("Mul", logit, 2.0), 1.0))
        signs = op("Gather", features, [_NAMES.index(n) for n in _NAME_SIGNS], axis=1)
        excess = op("Mul", op("Relu", op("Sub", score, 0.2)), 0.7)
        return op("Mul", op("Mul", op("ReduceProd", signs, [1]), everyday), excess)


class Student:
    def __init__(
        self, rows: Uses, taught: np.ndarray, table: dict[int, float], names: NameRule
    ) -> None:
        features, self._table, self._names = rows.seen["features"], table, names
        self._basis = Basis(
            features, _NAMES, np.array([len(set(c)) > 2 for c in features[:5000].T])
        )
        self._base = float(taught.mean())
        self._slopes = self._basis.monotone_fit(
            features, taught - self._base, f"{_RISING} {_LEVEL}", f"{_FALLING} {_LEVEL}"
        )
        self.causes = causes(_GROUPS, features, _NAMES)

        torch.manual_seed(0)
        priors = np.vectorize(lambda key: table.get(key, _UNLISTED), "f")(rows.seen["words"])
        # Now and then a word passes for unlisted, so that those which are get a fair score.
        priors[np.random.default_rng(0).random(len(priors)) < 0.05] = _UNLISTED
        parts = [priors.clip(0), priors < 0, features, rows.seen["target"], rows.seen["sentence"]]
        seen = np.hstack(parts, dtype=np.float32)
        self._mean, self._scale = seen.mean(axis=0), 1 / (seen.std(axis=0) + 1e-6)
        self._scale[4 + len(_NAMES) :] *= 0.25
        self._network = nn.Sequential(
            nn.Linear(seen.shape[1], 128),
            nn.ReLU(),
            nn.Linear(128, 64),
            nn.ReLU(),
            nn.Linear(64, 1),
        )
        rest = taught - self._base - self._basis(features) @ self._slopes
        self._fit(
            torch.from_numpy((seen - self._mean) * self._scale), torch.tensor(10 * rest).float()
        )

    def _fit(self, rows: torch.Tensor, wanted: torch.Tensor, epochs: int = 16) -> None:
        optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, 3e-3, epochs * -(-len(rows) // 256)
        )
        for _ in range(epochs):
            for batch in torch.randperm(len(rows)).split(256):
                nn.functional.mse_loss(self._network(rows[batch])[:, 0], wanted[batch]).backward()
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()

    def graph(self) -> bytes:
        graph = Graph()
        op, width = graph.op, (len(self._mean) - 4 - len(_NAMES)) // 2
        sizes = {"features": len(_NAMES), "target": width, "sentence": width}
        features, *vectors = (graph.input(name, np.float32, "rows", n) for name, n in sizes.items())
        table = {"keys_int64s": list(self._table), "values_floats": list(self._table.values())}
        words = graph.input("words", np.int64, "rows", 2)
        priors = op("LabelEncoder", words, domain=ML, default_float=_UNLISTED, **table)
        unlisted = op("CastLike", op("Less", priors, 0.0), priors)
        seen = op("Concat", op("Relu", priors), unlisted, features, *vectors, axis=1)
        rest = op("Mul", op("Sub", seen, self._mean), self._scale)
        for layer in self._network:
            linear = isinstance(layer, nn.Linear)
            rest = graph.linear(rest, affine(layer))[0] if linear else op("Relu", rest)

        slopes, base = self._basis.grouped(self._slopes, _GROUPS), self._base
        named = op("MatMul", self._basis.graph(graph, features), slopes)
        parts = op("Concat", named, op("Div", rest, 10.0), axis=1)
        plain = op("Add", op("ReduceSum", parts, [1]), base)
        relief = self._names.relief(graph, features, vectors[1], plain)
        form = np.eye(1, len(_GROUPS) + 1, list(_GROUPS).index("form"))
        parts = op("Sub", parts, op("Mul", relief, form))
        score = op("Clip", op("Sub", plain, relief), _EASIEST, 1.0)
        # For the hundred commonest words, frequency takes over from all else, so `the` is easiest.
        frequency = op("Slice", features, [0], [1], [1])
        share = op("Clip", op("Div", op("Sub", frequency, 6.0), 0.6), 0.0, 1.0)
        line = op("Add", op("Mul", op("Sub", 7.75, frequency), 0.06), _EASIEST / 2)
        alone = op("Mul", op("Sub", line, base), np.eye(1, len(_GROUPS) + 1))

        def blended(own: str, other: str) -> str:
            return op("Add", own, op("Mul", share, op("Sub", other, own)))

        return explained(graph, base, blended(parts, alone), blended(score, line))


def running_words(readings: Sequence[Reading], chance: random.Random) -> list[Mention]:
    """A few uses of each word, more of the commonest, and some pairs of words that end in a noun."""
    found, pairs = defaultdict(list), []
    for reading in readings:
        for mention in reading.mentions():
            found[mention.words[0].form].append(mention)
            if (
                (at := mention.position)
                and mention.words[0].upos == "NOUN"
                and chance.random() < 0.12
            ):
                pairs.append(reading.mention(reading.starts[at - 1], reading.ends[at]))
    sizes = ((own, min(len(own), _USES_OF_A_WORD + len(own) // 100)) for own in found.values())
    return [use for own, size in sizes for use in chance.sample(own, size)] + pairs


def corrected(taught: np.ndarray, rows: Uses) -> np.ndarray:
    """Where CompLex has no rows to go by, the teacher's guesses give way to two premises.

    Commoner is easier, from Zipf 5.5 on. And a number is read digit by digit.
    """
    single = rows.feature("log_words") == 0
    taught = np.minimum(taught, np.interp(rows.feature("zipf"), [5.49, 5.5, 7.7], [1, 0.3, 0.03]))
    number = single & (rows.feature("is_NUM") * rows.feature("has_digit") > 0)
    by_digits = np.minimum(0.1 + 0.025 * np.exp(rows.feature("log_characters")), 0.35)
    return np.where(number, by_digits, taught)


class Corpus:
    """CompLex's training rows, the running text, and all that is known of their words."""

    def __init__(self) -> None:
        self.data: Dataset = datasets.dataset(complex_examples(*TRAINING), ["complexity"])
        rated, chance = self.data.evidence.mentions, random.Random(0)
        web = [
            s.text for d in treebank(data("ud", "en_ewt-ud-train.conllu.gz")) for s in d.sentences
        ]
        everyday = dict.fromkeys([*web, *(e.text for e in cefr_examples("train").examples)])
        outside = running_words(datasets.readings(everyday), chance)
        running = outside + running_words(list(dict.fromkeys(m.reading for m in rated)), chance)

        self.checks = _checks(outside)
        forms = (word.form.lower() for mention in (*rated, *running) for word in mention.words)
        words = list(dict.fromkeys([*listed_words(), *forms]))
        self.knowledge = Knowledge(words, self.checks.keys())
        self.rated, self.running = uses(rated, self.knowledge), uses(running, self.knowledge)
        self.rated_sentences, self.running_sentences = (
            np.array([id(mention.reading) for mention in own]) for own in (rated, running)
        )
        self.genres = np.array([genre for split in TRAINING for genre in _genres(split)])
        self.everyday = np.arange(len(running)) < len(outside)

    def distilled(self, train: np.ndarray) -> tuple[Teacher, Student]:
        """The student does not see the sentences of the other rows, even with no label."""
        known, gold = self.rated[train], self.data.values[train, 0]
        genre = make_pipeline(StandardScaler(), LogisticRegression(C=0.003))
        genre.fit(known.seen["sentence"], self.genres[train])
        teacher, single = (
            Teacher(self.knowledge, known, gold, genre),
            known.feature("log_words") == 0,
        )
        allowed = ~np.isin(self.running_sentences, self.rated_sentences[~train])
        running, listed = self.running[allowed], np.arange(len(listed_words()))
        second = SecondOpinion(self.knowledge, known, gold, running)
        alone = Teacher(self.knowledge, known[single], gold[single])
        priors = second.blended(alone.predict(Uses({}, np.column_stack([listed] * 2))), listed)
        table = dict(
            zip(map(word_key, listed_words()), priors.clip(0).round(3).tolist(), strict=True)
        )
        taught = teacher.predict(running)
        others = (running.feature("log_words") == 0) & ~running.is_noun
        taught[others] = second.blended(taught[others], running.places[others, 0])
        taught = corrected(taught, running)
        # The rated rows count twice: they are the only ones whose labels rest on ratings.
        taught = np.concatenate([taught, *[teacher.predict(known)] * 2])
        named = np.all([running.feature(sign) for sign in _NAME_SIGNS], axis=0)
        named[np.unique(self.running_sentences[allowed], return_index=True)[1]] = True
        names = NameRule(running.seen["sentence"][named], self.everyday[allowed][named])
        return teacher, Student(running + known + known, taught, table, names)


def _genres(split: str) -> list[str]:
    reading = ReadOptions(keep=["subcorpus" if split.endswith("trial") else "corpus"])
    return [
        item.kept[0]
        for item in read_paths([data("complex", f"lcp_{split}.tsv")], reading, False).items
    ]


def _checks(mentions: Sequence[Mention]) -> dict[str, Mention]:
    """A use of each of a fifth of the rated words that are mostly no nouns, to hold out of the norms."""
    tags: defaultdict[str, Counter[str]] = defaultdict(Counter)
    firsts = {}
    for mention in mentions:
        if len(mention.words) == 1:
            form, _, upos = mention.words[0]
            tags[form.lower()][upos] += 1
            firsts.setdefault((form.lower(), upos), mention)
    rated = norms()["complexity"].dropna().index
    usual = {word: tags[word].most_common(1)[0][0] for word in rated if word in tags}
    kept = (w for w, tag in usual.items() if tag not in ("NOUN", "PROPN") and word_key(w) % 5 == 0)
    return {word: firsts[word, usual[word]] for word in kept}


def _norm_figures(corpus: Corpus, session: Session) -> dict[str, Any]:
    rows = uses(list(corpus.checks.values()), corpus.knowledge)
    scores, gold = session.run(**rows.seen)[0][:, 0], norms()["complexity"][list(corpus.checks)]
    tags = np.array([mention.words[0].upos for mention in corpus.checks.values()])
    kinds = {"verbs": tags == "VERB", "adjectives": tags == "ADJ"}
    kinds["adverbs_and_function_words"] = ~(kinds["verbs"] | kinds["adjectives"])
    return {
        name: {
            "rows": int(own.sum()),
            "spearman": _spearman(gold[own], scores[own]),
            "spearman_of_frequency": _spearman(gold[own], -rows.feature("zipf")[own]),
        }
        for name, own in kinds.items()
    }


def _spearman(gold: Any, scores: np.ndarray) -> float:
    return datasets.figures(gold, scores, "spearman")["spearman"]


def _test_figures(kind: str) -> dict[str, float]:
    """Through the public interface."""
    gold = np.array([example.values[0] for example in complex_examples(f"{kind}_test").examples])
    scores = arduo.Client().score(data("complex", f"lcp_{kind}_test.tsv"))
    inside = (scores["complexity_low"] <= gold) & (gold <= scores["complexity_high"])
    found = datasets.figures(gold, scores["complexity"].to_numpy(), "pearson", "mae")
    return found | {"coverage": round(float(inside.mean()), 3)}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "--folds", type=int, default=1, help="of five, to hold out for the interval"
    )
    options.add_argument("--trial", action="store_true", help="stop after those, and build nothing")
    chosen, corpus = options.parse_args(), Corpus()

    gold, folds = corpus.data.values[:, 0], fold_numbers(corpus.data.groups, 5, 0)
    predicted, held = np.zeros((2, len(gold))), folds < chosen.folds
    for fold in range(chosen.folds):
        teacher, student = corpus.distilled(folds != fold)
        test = corpus.rated[folds == fold]
        predicted[:, folds == fold] = (
            teacher.predict(test),
            Session(student.graph()).run(**test.seen)[0][:, 0],
        )
    single = corpus.rated.feature("log_words") == 0
    for name, scores in zip(("teacher", "student"), predicted, strict=True):
        parts = (held & own for own in (single, ~single))
        print(name, *(datasets.figures(gold[own], scores[own], "pearson", "mae") for own in parts))
    if chosen.trial:
        return

    student = corpus.distilled(np.ones(len(gold), bool))[1]
    label = replace(LABEL, margin=margin(gold[held], predicted[1, held]))
    files = {GRAPH_FILE: student.graph(), ROWS_FILE: rows_file(digests(corpus.data.as_read))}
    settings = datasets.settings(corpus.data, [label], student_inputs(), student.causes)
    bundle("complexity", "predictor", settings, files, {})
    metrics = {
        "method": "CompLex's test splits; and words whose norms the teacher did not read, against "
        "the ratings of Maddela and Xu",
        "single_words": _test_figures("single"),
        "two_words": _test_figures("multi"),
        **_norm_figures(corpus, Session(files[GRAPH_FILE])),
    }
    bundle("complexity", "predictor", settings, files, {"metrics": metrics})
    print(metrics)


if __name__ == "__main__":
    main()

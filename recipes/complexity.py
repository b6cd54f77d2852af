"""Rebuilds `complexity`.

A teacher (boosted trees and a kernel machine, which also look words up in published norms) is
fitted to CompLex, and labels the words of running text. A small network learns from both.
"""

import argparse
import random
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
import torch
from scipy.stats import pearsonr
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GroupKFold
from torch import nn

import arduo
from arduo_services.regression.predictor import GRAPH_FILE, Label
from arduo_services.regression.reading import Mention
from arduo_services.regression.word_features import WORD_FEATURES
from arduo_services.training.graph import Graph, affine
from recipes import evidence
from recipes.bundle import bundle
from recipes.data import CREDITS, complex_rows, data, treebank

LABEL = Label("complexity", "From 0 (very easy) through 0.5 (neutral) to 1", 0, 1, hard_from=0.4)
TRAINING = ("single_train", "single_trial", "multi_train", "multi_trial")

_FEATURES = len(WORD_FEATURES)
_USES_OF_A_WORD = 4


@cache
def _norms() -> list[dict[str, float]]:
    def column(file: str, key: str | int, value: str | int, **options: object) -> dict[str, float]:
        table = pd.read_csv(data("norms", file), keep_default_na=False, **options)
        values = table[value].replace(
            {f"{a}{b}": 2 * n + b for n, a in enumerate("ABC") for b in (1, 2)}
        )
        words = table[key].str.lower().str.split(r" \(|/").str[0]
        return pd.to_numeric(values, errors="coerce").groupby(words).mean().to_dict()

    levels = column("octanove-vocabulary-profile-c1c2-1.0.csv", "headword", "CEFR")
    levels |= column("cefrj-vocabulary-profile-1.5.csv", "headword", "CEFR")
    subtitles = column("tubelex-en-nfkc-lower.tsv.xz", "word", "channels", sep="\t", quoting=3)
    return [
        column("word_complexity_lexicon.tsv", 0, 1, sep="\t", header=None, quoting=3),
        *(column("glasgow_norms.csv", "Word", n) for n in ("AOA", "Familiarity", "Concreteness")),
        levels,
        {word: np.log(count) for word, count in subtitles.items()},
    ]


def inputs(mentions: Sequence[Mention]) -> tuple[np.ndarray, np.ndarray]:
    """What the student sees, and what the norms say of a mention's first and last words."""
    found, encoder = evidence.evidence(words=mentions), evidence.default_encoder()
    vectors = [found.vectors("word", of, encoder).values for of in ("target", "sentence")]
    looked_up = [
        [
            norm.get(w.form.lower(), norm.get(w.lemma.lower(), np.nan))
            for w in (m.words[0], m.words[-1])
            for norm in _norms()
        ]
        for m in mentions
    ]
    return np.hstack([found.features("word", WORD_FEATURES).values, *vectors]), np.array(looked_up)


class Teacher:
    def __init__(self, seen: np.ndarray, norms: np.ndarray, labels: np.ndarray) -> None:
        table = np.hstack([seen[:, :_FEATURES], norms])
        self._trees = HistGradientBoostingRegressor(
            learning_rate=0.025,
            max_iter=400,
            max_leaf_nodes=16,
            max_features=0.3,
            early_stopping=False,
            random_state=0,
        ).fit(table, labels)
        joined = np.hstack([norms, seen])
        self._mean, self._deviation = np.nanmean(joined, axis=0), np.nanstd(joined, axis=0) + 1e-6
        self._level = labels.mean()
        self._kernel = KernelRidge(alpha=0.7, kernel="rbf", gamma=0.15)
        self._kernel.fit(self._scaled(seen, norms), labels - self._level)

    def _scaled(self, seen: np.ndarray, norms: np.ndarray) -> np.ndarray:
        standard = np.nan_to_num((np.hstack([norms, seen]) - self._mean) / self._deviation).clip(
            -5, 5
        )
        width = (seen.shape[1] - _FEATURES) // 2
        blocks = [(norms.shape[1], 0.7), (_FEATURES, 1.0), (width, 1.0), (width, 0.4)]
        weights = np.concatenate([np.full(size, weight / size**0.5) for size, weight in blocks])
        return (standard * weights).astype(np.float32)

    def predict(self, seen: np.ndarray, norms: np.ndarray) -> np.ndarray:
        parts = np.array_split(self._scaled(seen, norms), 1 + len(seen) // 4000)
        kernel = np.concatenate([self._kernel.predict(part) for part in parts]) + self._level
        return 0.6 * kernel + 0.4 * self._trees.predict(np.hstack([seen[:, :_FEATURES], norms]))


class Student:
    def __init__(self, seen: np.ndarray, labels: np.ndarray, epochs: int = 20) -> None:
        torch.manual_seed(0)
        self._mean, self._scale = seen.mean(axis=0), 1 / (seen.std(axis=0) + 1e-6)
        self._scale[_FEATURES:] *= 0.3
        self._network = nn.Sequential(
            nn.Linear(seen.shape[1], 128),
            nn.ReLU(),
            nn.Linear(128, 64),
            nn.ReLU(),
            nn.Linear(64, 1),
        )
        rows, wanted = self._standard(seen), torch.tensor(labels, dtype=torch.float32)
        optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, 2e-3, epochs * -(-len(rows) // 256)
        )
        for _ in range(epochs):
            for batch in torch.randperm(len(rows)).split(256):
                nn.functional.mse_loss(self._network(rows[batch])[:, 0], wanted[batch]).backward()
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()

    def _standard(self, seen: np.ndarray) -> torch.Tensor:
        return torch.from_numpy((seen - self._mean) * self._scale)

    def predict(self, seen: np.ndarray) -> np.ndarray:
        return self._network(self._standard(seen))[:, 0].detach().numpy()

    def graph(self) -> bytes:
        graph = Graph()
        width = (len(self._mean) - _FEATURES) // 2
        sizes = {"features": _FEATURES, "target": width, "sentence": width}
        parts = [graph.input(name, np.float32, "rows", size) for name, size in sizes.items()]
        value = graph.op(
            "Mul", graph.op("Sub", graph.op("Concat", *parts, axis=1), self._mean), self._scale
        )
        for layer in self._network:
            linear = isinstance(layer, nn.Linear)
            value = graph.linear(value, affine(layer))[0] if linear else graph.op("Relu", value)
        return graph.serialise({"scores": value})


def running_words(sentences: Sequence[str]) -> list[Mention]:
    """A few uses of each word, more of the commonest, and some pairs of words that end in a noun."""
    chance = random.Random(0)
    uses: dict[str, list[Mention]] = {}
    pairs = []
    for reading in evidence.readings(sentences):
        for mention in reading.mentions():
            uses.setdefault(mention.words[0].form, []).append(mention)
            if (
                (at := mention.position)
                and mention.words[0].upos == "NOUN"
                and chance.random() < 0.15
            ):
                pairs.append(reading.mention(reading.starts[at - 1], reading.ends[at]))
    sizes = (
        (found, min(len(found), _USES_OF_A_WORD + len(found) // 100)) for found in uses.values()
    )
    return [use for found, size in sizes for use in chance.sample(found, size)] + pairs


def distilled(
    seen: np.ndarray, norms: np.ndarray, labels: np.ndarray, text: tuple
) -> tuple[Teacher, Student]:
    teacher = Teacher(seen, norms, labels)
    taught = np.concatenate([teacher.predict(seen, norms), teacher.predict(*text)])
    rows = np.vstack([seen, text[0]])
    # CompLex has no word as common as "of" or "the", and the teacher's guesses for those drift
    # upwards. So its labels are capped, from Zipf 5.5 on, on the premise that commoner is easier.
    cap = np.interp(rows[:, WORD_FEATURES.index("zipf")], [5.49, 5.5, 7.7], [1, 0.3, 0.03])
    return teacher, Student(rows, np.minimum(taught, cap))


def figures(gold: Sequence[float], predicted: Sequence[float]) -> dict[str, float]:
    error = np.abs(np.subtract(gold, predicted)).mean()
    return {
        "rows": len(gold),
        "pearson": round(float(pearsonr(gold, predicted)[0]), 4),
        "mae": round(float(error), 4),
    }


def test_figures() -> dict[str, dict[str, float]]:
    """Through the public interface."""
    tables = {kind: complex_rows(f"{kind}_test") for kind in ("single", "multi")}
    return {
        kind: figures(t["complexity"], arduo.Client().score(t)["complexity"])
        for kind, t in tables.items()
    }


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--folds", type=int, help="cross-validate by target, and build nothing")
    folds = options.parse_args().folds

    table = complex_rows(*TRAINING)
    found = evidence.mentions(table["sentence"].tolist(), table["token"].tolist())
    table = table[[mention is not None for mention in found]]
    seen, norms = inputs([mention for mention in found if mention])
    labels = table["complexity"].to_numpy()
    web = [s.text for d in treebank(data("ud", "en_ewt-ud-train.conllu.gz")) for s in d.sentences]
    text = inputs(running_words([*dict.fromkeys([*web, *table["sentence"]])]))

    if folds:
        predicted = np.zeros((2, len(labels)))
        for train, test in GroupKFold(folds).split(seen, groups=table["token"].str.lower()):
            teacher, student = distilled(seen[train], norms[train], labels[train], text)
            predicted[:, test] = (
                teacher.predict(seen[test], norms[test]),
                student.predict(seen[test]),
            )
        single = ~table["token"].str.contains(" ").to_numpy()
        for name, scores in zip(("teacher", "student"), predicted, strict=True):
            print(name, *(figures(labels[rows], scores[rows]) for rows in (single, ~single)))
        return

    files = {GRAPH_FILE: distilled(seen, norms, labels, text)[1].graph()}
    settings = evidence.settings("word", [LABEL], WORD_FEATURES, ["target", "sentence"])
    sources = ("complex", "lexicon", "glasgow", "cefrj", "tubelex", "ewt", "wordnet")
    about = {
        "description": "How hard a word or phrase is in its sentence",
        "data": [CREDITS[s] for s in sources],
    }
    bundle("complexity", "predictor", settings, files, about)
    metrics = {
        "method": "CompLex's test splits of single words and of two-word phrases",
        **test_figures(),
    }
    bundle("complexity", "predictor", settings, files, about | {"metrics": metrics})
    print(metrics)


if __name__ == "__main__":
    main()

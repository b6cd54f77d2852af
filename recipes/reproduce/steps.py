"""Each step gives one table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import arduo
from recipes.reproduce import corpora
from recipes.reproduce.corpora import Corpus

Step = Callable[[Path], pd.DataFrame]
"""It may write its charts to the path."""

TWO = ("svr", "gradient-boosting")
SIX = ("random-forest", "adaboost", "decision-tree", "knn", "sgd", "passive-aggressive")
COMBINATIONS = {
    "features": "lexical",
    "bert-word": "word:bert",
    "bert-word-features": "word:bert lexical",
    "bert-word-sentence-features": "word:bert sentence:bert lexical",
    "xlmr-word-sentence-features": "word:xlmr sentence:xlmr lexical",
    "both-word-sentence-features": "word:bert sentence:bert word:xlmr sentence:xlmr lexical",
    "tuned-bert-word-sentence": "word:tuned-bert sentence:tuned-bert",
    "tuned-bert-word-sentence-features": "word:tuned-bert sentence:tuned-bert lexical",
    "tuned-xlmr-word-sentence-features": "word:tuned-xlmr sentence:tuned-xlmr lexical",
    "tuned-both-word-sentence-features": "word:tuned-bert sentence:tuned-bert word:tuned-xlmr "
    "sentence:tuned-xlmr lexical",
}
BEST = "tuned-bert-word-sentence-features"
GRIDS = {
    "words-features": (["features"], TWO + SIX),
    "words-auto": (["bert-word-sentence-features"], ("auto",)),
    "words-pretrained": ([c for c in COMBINATIONS if "word" in c and "tuned" not in c], TWO),
    "words-tuned": ([c for c in COMBINATIONS if "tuned" in c], TWO),
    "words-best": ([BEST], (*SIX, "auto")),
}
"""The combinations and regressors of each step. They share its trees and vectors."""
CONDITIONS = {
    "pretrained": "pretrained",
    "pc": "tuned on PC",
    "et": "tuned on ET",
    "pc-10": "on PC's bin 10",
    "et-10": "on ET's bin 10",
}


@dataclass(frozen=True)
class Scale:
    albert: str = "albert/albert-base-v2"
    bert: str = "google-bert/bert-base-uncased"
    xlmr: str = "FacebookAI/xlm-roberta-base"
    epochs: int = 3
    small_epochs: int = 5
    """For a bin or the UCL data, which would otherwise get just a few steps."""
    small_batch: int = 8
    bert_epochs: int = 2
    xlmr_epochs: int = 1
    folds: int = 5
    bins: tuple[int, ...] = (10, 15, 20, 25, 30, 35)
    sentences: int | None = None
    trees: int = 18_079
    """As many as the study had."""


class Study:
    def __init__(self, scale: Scale) -> None:
        self._scale = scale
        loaders = {"pc": corpora.perceived, "et": corpora.geco, "ucl": corpora.ucl}
        loaders |= {split: partial(corpora.complex_words, split) for split in ("train", "test")}
        self._corpora = {name: load().first(scale.sentences) for name, load in loaders.items()}

    def steps(self) -> dict[str, Step]:
        found: dict[str, Step] = {}
        for name in ("pc", "et", "ucl"):
            found[f"correlate-{name}"] = partial(self._correlate, name)
            found[f"svm-{name}"] = partial(self._svm, name)
            found[f"default-{name}"] = partial(self._default, name)
        found["words-default"] = self._default_words
        found["words-bundled"] = partial(self._stored, "complexity")
        found |= {f"albert-{name}": partial(self._albert, name) for name in ("pc", "ucl", "et")}
        for name in (f"{own}-{centre}" for own in ("pc", "et") for centre in self._scale.bins):
            found[f"albert-{name}"] = partial(self._albert, name)
        found |= {f"probe-{name}": partial(self._probe, name) for name in (*CONDITIONS, "bundled")}
        found["probe-weak"] = self._weak_probes
        found |= {name: partial(self._words, *grid) for name, grid in GRIDS.items()}
        return found | {"words-fp32": self._best_in_fp32, "words-head": self._head}

    def _corpus(self, name: str) -> Corpus:
        whole, _, centre = name.partition("-")
        return self._corpora[whole].in_bin(int(centre)) if centre else self._corpora[whole]

    def _evaluate(self, name: str, **options: object) -> pd.DataFrame:
        corpus = self._corpus(name)
        return arduo.evaluate(corpus.rows, folds=self._scale.folds, **corpus.options, **options)

    def _bins(self, name: str) -> tuple[int, ...]:
        return () if name == "ucl" else self._scale.bins

    def _correlate(self, name: str, charts: Path) -> pd.DataFrame:
        corpus, options = self._corpus(name), {"bins": self._bins(name), "output": charts}
        rows = arduo.correlate(corpus.rows, features="profile", **corpus.options, **options)
        return rows[["label", "bin", "feature", "n", "rho"]]

    def _svm(self, name: str, charts: Path) -> pd.DataFrame:
        grid = {"features": [["length"], ["profile"]], "regressor": "linear-svm"}
        return self._evaluate(name, **grid, bins=self._bins(name), output=charts)

    def _default(self, name: str, _: Path) -> pd.DataFrame:
        return self._evaluate(name, bins=self._bins(name))

    def _tuning(self, corpus: str) -> dict[str, object]:
        scale = self._scale
        if corpus in ("pc", "et"):
            return {"encoder": scale.albert, "epochs": scale.epochs}
        small = {"epochs": scale.small_epochs, "batch_size": scale.small_batch}
        return {"encoder": scale.albert, **small}

    def _albert(self, name: str, _: Path) -> pd.DataFrame:
        return self._evaluate(name, bins=(), finetune=True, **self._tuning(name))

    def _tuned(self, name: str, corpus: str, **tuning: object) -> str:
        if name not in set(arduo.models()["name"]):
            own = self._corpus(corpus)
            arduo.finetune(own.rows, name=name, **tuning, **own.options)
        return name

    def _encoder(self, condition: str) -> str:
        if condition == "pretrained":
            return self._scale.albert
        return self._tuned(f"albert-{condition}", condition, **self._tuning(condition))

    def _probe(self, condition: str, charts: Path) -> pd.DataFrame:
        encoders = [] if condition == "bundled" else [self._encoder(condition)]
        return _probed(encoders, self._scale.trees, output=charts).drop(columns="encoder")

    def _weak_probes(self, _: Path) -> pd.DataFrame:
        """Held back by a heavy penalty, as a perceptron is by a short training."""
        conditions, trees = {self._encoder(c): c for c in CONDITIONS}, self._scale.trees // 6
        rows = _probed(list(conditions), trees, alpha=100.0 * trees)
        return rows.assign(encoder=rows["encoder"].map(conditions))

    def _word_encoder(self, name: str) -> str:
        family = name.removeprefix("tuned-")
        encoder, epochs = getattr(self._scale, family), getattr(self._scale, f"{family}_epochs")
        return (
            encoder
            if family == name
            else self._tuned(name, "train", encoder=encoder, epochs=epochs)
        )

    def _block(self, block: str) -> str:
        kind, _, name = block.partition(":")
        return f"{kind}:{self._word_encoder(name)}" if name else kind

    def _on_words(self, precision: str = "int8", **method: object) -> pd.DataFrame:
        train, test = self._corpora["train"], self._corpora["test"]
        return arduo.evaluate(
            train.rows, test=test.rows, precision=precision, **train.options, **method
        )

    def _words(
        self, combinations: Sequence[str], regressors: Sequence[str], _: Path
    ) -> pd.DataFrame:
        names = {"+".join(map(self._block, COMBINATIONS[c].split())): c for c in combinations}
        rows = self._on_words(features=[[blocks] for blocks in names], regressor=regressors)
        rows = rows[rows["regressor"].isin(regressors)]
        return rows.assign(model=rows["features"].map(names) + " " + rows["regressor"])

    def _default_words(self, _: Path) -> pd.DataFrame:
        return self._on_words()

    def _best_in_fp32(self, _: Path) -> pd.DataFrame:
        blocks = list(map(self._block, COMBINATIONS[BEST].split()))
        return self._on_words("fp32", features=blocks, regressor="svr")

    def _stored(self, model: str, _: Path) -> pd.DataFrame:
        test = self._corpora["test"]
        return arduo.evaluate(test.rows, model=model, **test.options)

    def _head(self, charts: Path) -> pd.DataFrame:
        return self._stored(self._word_encoder("tuned-bert"), charts)


def _probed(encoders: Sequence[str], trees: int, **options: object) -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "trees.conllu")).write_text(corpora.treebanks(trees), "utf-8")
        return arduo.probe(path, encoders, layers=-1, precision="int8", **options)

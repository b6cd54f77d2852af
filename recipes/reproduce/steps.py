"""Each step gives one table. The quick ones come first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

import arduo
from recipes.reproduce import corpora
from recipes.reproduce.corpora import Corpus

Step = Callable[[Path], pd.DataFrame]
"""It may write its charts to the path."""

EIGHT = (
    "adaboost decision-tree gradient-boosting sgd knn svr passive-aggressive random-forest".split()
)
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
CONDITIONS = ("pretrained", "pc", "et", "pc-10", "et-10")


@dataclass(frozen=True)
class Scale:
    albert: str = "albert/albert-base-v2"
    bert: str = "google-bert/bert-base-uncased"
    xlmr: str = "FacebookAI/xlm-roberta-base"
    epochs: int = 3
    word_epochs: int = 2
    folds: int = 5
    bins: tuple[int, ...] = (10, 15, 20, 25, 30, 35)
    sentences: int | None = None
    treebanks: str = "en_*"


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
        found["words-default"] = partial(self._words, "", "auto")
        found["words-bundled"] = self._bundled
        words = [(c, r) for r in ("svr", "gradient-boosting") for c in COMBINATIONS]
        words += [(c, r) for c in ("features", BEST) for r in EIGHT]
        words.append(("bert-word-sentence-features", "auto"))
        found |= {f"words-{c}-{r}": partial(self._words, c, r) for c, r in words if c == "features"}
        found |= {f"albert-{name}": partial(self._albert, name) for name in ("pc", "ucl", "et")}
        for name in (f"{own}-{centre}" for own in ("pc", "et") for centre in self._scale.bins):
            found[f"albert-{name}"] = partial(self._albert, name)
        found |= {f"probe-{name}": partial(self._probe, name) for name in CONDITIONS}
        return found | {f"words-{c}-{r}": partial(self._words, c, r) for c, r in words}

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
        return self._evaluate(name, bins=())

    def _albert(self, name: str, _: Path) -> pd.DataFrame:
        tuning = {"encoder": self._scale.albert, "epochs": self._scale.epochs}
        return self._evaluate(name, bins=(), finetune=True, **tuning)

    def _tuned(self, name: str, corpus: str, encoder: str, epochs: int) -> str:
        if name not in set(arduo.models()["name"]):
            own = self._corpus(corpus)
            arduo.finetune(own.rows, name=name, encoder=encoder, epochs=epochs, **own.options)
        return name

    def _probe(self, condition: str, charts: Path) -> pd.DataFrame:
        encoder, epochs = self._scale.albert, self._scale.epochs
        if condition != "pretrained":
            encoder = self._tuned(f"albert-{condition}", condition, encoder, epochs)
        treebanks = corpora.treebanks(self._scale.treebanks)
        rows = arduo.probe(treebanks, encoder, layers=-1, precision="int8", output=charts)
        return rows.drop(columns="encoder")

    def _block(self, block: str) -> str:
        kind, _, name = block.partition(":")
        encoder = name and getattr(self._scale, name.removeprefix("tuned-"))
        if name.startswith("tuned-"):
            encoder = self._tuned(name, "train", encoder, self._scale.word_epochs)
        return f"{kind}:{encoder}" if name else kind

    def _words(self, combination: str, regressor: str, _: Path) -> pd.DataFrame:
        train, test = self._corpora["train"], self._corpora["test"]
        blocks = list(map(self._block, COMBINATIONS.get(combination, "").split()))
        method = {"features": blocks, "regressor": regressor, "precision": "int8"}
        return arduo.evaluate(train.rows, test=test.rows, **train.options, **method)

    def _bundled(self, _: Path) -> pd.DataFrame:
        test = self._corpora["test"]
        return arduo.evaluate(test.rows, model="complexity", **test.options)

"""What the word teacher knows of a word out of context, and the shipped model cannot look up:
large encoders' vectors, published norms, and more counts of its frequency.
"""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers
import wordfreq
from sklearn.linear_model import Ridge

from arduo_api.limits import batched
from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.senses import sense_counts
from arduo_services.lexicon.syllables import syllables
from recipes.data import data

ENCODERS = {
    "sentence-transformers/all-mpnet-base-v2": (3, 6, 9, 12),
    "FacebookAI/roberta-large": (0, 3, 6),
}
"""Each with the layers to add up."""
TOKENISERS = ("google-bert/bert-base-uncased", "FacebookAI/roberta-large", "albert/albert-base-v2")
"""Their subwords are numbered by frequency, each in another corpus."""

_CACHE = Path("build", "word-vectors")
_LISTED = 100_000
_GENRES = ("education", "science", "gaming", "news", "nonprofits", "people", "entertainment")


@cache
def listed_words() -> list[str]:
    words = wordfreq.iter_wordlist("en")
    return [word for word in words if word.isalpha() and word.isascii()][:_LISTED]


@cache
def norms() -> pd.DataFrame:
    """By word in lower case: complexity, age of acquisition, familiarity, concreteness and level."""

    def column(file: str, key: str | int, value: str | int, **options: object) -> pd.Series:
        table = pd.read_csv(data("norms", file), keep_default_na=False, **options)
        levels = {f"{a}{b}": 2 * n + b for n, a in enumerate("ABC") for b in (1, 2)}
        words = table[key].str.lower().str.split(r" \(|/").str[0]
        return pd.to_numeric(table[value].replace(levels), errors="coerce").groupby(words).mean()

    lists = ("cefrj-vocabulary-profile-1.5.csv", "octanove-vocabulary-profile-c1c2-1.0.csv")
    basic, advanced = (column(file, "headword", "CEFR") for file in lists)
    rated = column("word_complexity_lexicon.tsv", 0, 1, sep="\t", header=None, quoting=3)
    glasgow = {
        n: column("glasgow_norms.csv", "Word", n) for n in ("AOA", "Familiarity", "Concreteness")
    }
    return pd.DataFrame({"complexity": rated, **glasgow, "level": basic.combine_first(advanced)})


class Knowledge:
    """Arrays with a row for each of `words`, which are in lower case."""

    def __init__(self, words: Sequence[str], withheld: Collection[str]) -> None:
        """The norms of `withheld` words are not read."""
        self.rows = {word: row for row, word in enumerate(words)}
        self.vectors = [standard(type_vectors(name, words)) for name in ENCODERS]
        self.counts = _counts(words)
        rated = norms().drop(list(withheld)).reindex(words).to_numpy(np.float32)
        inputs = np.hstack([3 * standard(self.counts), *self.vectors])
        guessed = [
            Ridge(10).fit(inputs[known], values[known]).predict(inputs)
            for values, known in zip(rated.T, np.isfinite(rated.T), strict=True)
        ]
        self.norms = np.column_stack([rated, *guessed])
        """As rated, or NaN; then as guessed from the rest."""


def standard(values: np.ndarray) -> np.ndarray:
    """z-scores, scaled so that a row's length is about 1."""
    values = values.astype(np.float32)
    scores = (values - np.nanmean(values, axis=0)) / (np.nanstd(values, axis=0) + 1e-6)
    return np.nan_to_num(scores).clip(-5, 5) / np.float32(values.shape[1] ** 0.5)


def type_vectors(name: str, words: Sequence[str]) -> np.ndarray:
    """Each word read alone. Vectors are kept in `_CACHE`, so a second run makes only new ones."""
    path = _CACHE / f"{name.rpartition('/')[2]}.npz"
    known = dict(zip(*np.load(path).values(), strict=True)) if path.exists() else {}
    if missing := [word for word in words if word not in known]:
        transformers.logging.set_verbosity_error()  # about the layers that are left out
        layers = ENCODERS[name]
        options = {"num_hidden_layers": max(layers), "dtype": torch.bfloat16}
        model = transformers.AutoModel.from_pretrained(name, **options).eval()
        ids = transformers.AutoTokenizer.from_pretrained(name)([f" {w}" for w in missing])[
            "input_ids"
        ]
        pairs = sorted(zip(missing, ids, strict=True), key=lambda pair: len(pair[1]))
        for length, alike in groupby(pairs, lambda pair: len(pair[1])):
            for batch in batched(alike, 1024 // length, lambda _: 1):
                own, rows = zip(*batch, strict=True)
                with torch.inference_mode():
                    hidden = model(torch.tensor(rows), output_hidden_states=True).hidden_states
                means = (hidden[layer][:, 1:-1].float().mean(dim=1) for layer in layers)
                summed = sum(mean / mean.abs().mean(dim=1, keepdim=True) for mean in means)
                known |= dict(zip(own, summed.half().numpy(), strict=True))
        _CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(path, words=list(known), vectors=np.stack(list(known.values())))
    return np.stack([known[word] for word in words])


def _counts(words: Sequence[str]) -> np.ndarray:
    path = data("norms", "tubelex-en-nfkc-lower.tsv.xz")
    subtitles = pd.read_csv(path, sep="\t", quoting=3, keep_default_na=False, index_col="word")
    logs = np.log1p(subtitles.reindex(words).fillna(0))
    columns = [
        logs["count"],
        logs["channels"],
        *(logs[f"count:{g}"] - logs["count"] for g in _GENRES),
    ]
    for name in TOKENISERS:
        tokeniser = transformers.AutoTokenizer.from_pretrained(name)
        for spelled in (words, [word.title() for word in words])[: 1 + ("roberta" in name)]:
            ids = tokeniser([f" {word}" for word in spelled], add_special_tokens=False)["input_ids"]
            columns += [list(map(len, ids)), [np.log(np.add(own, 500)).sum() for own in ids]]
    plain = [
        (zipf(w), _family_zipf(w), len(w), syllables(w), *np.log1p(list(sense_counts(w))))
        for w in words
    ]
    return np.column_stack([*columns, plain]).astype(np.float32)


def _family_zipf(word: str) -> float:
    """Of the commonest word that is spelled like a relative."""
    stems = (word[:length] for length in range(max(4, len(word) - 5), len(word) + 1))
    endings = ("", "s", "e", "y", "ed", "ing", "al", "ion")
    frequencies = wordfreq.get_frequency_dict("en")
    family = (stem + ending for stem in (word, *stems) for ending in endings)
    return zipf(max(family, key=lambda relative: frequencies.get(relative, 0)))

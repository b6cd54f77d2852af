"""What public sources and our labels say of English words, in lower case and out of context."""

import json
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import transformers
import wordfreq

from arduo_services.lexicon.senses import sense_counts
from recipes.data import data
from recipes.wordnet import FOLDER as WORDNET

_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
_LANGUAGES = ("de", "fr", "es", "it", "nl", "pl")
_GENRES = ("education", "science", "gaming", "news", "nonprofits", "people", "entertainment")
_TOKENISERS = ("FacebookAI/roberta-large", "google-bert/bert-base-cased")
"""Their subwords are numbered by frequency, each in another corpus, and keep their capitals."""


def common_words(count: int | None) -> list[str]:
    """The first of wordfreq's list, or all of it."""
    words = wordfreq.iter_wordlist("en")
    return [word for word in words if word.isalpha() and word.isascii()][:count]


def letter_case(written: str) -> str:
    if written.islower():
        return "lower"
    return "upper" if written[1:].removesuffix("s").isupper() else "title"


@cache
def wordnet_cases() -> dict[str, set[str]]:
    """Each lemma's `letter_case`s, and "instance" if a person or place bears it."""
    found = defaultdict(set)
    for part in _PARTS_OF_SPEECH:
        for line in (WORDNET / f"data.{part}").read_text().splitlines():
            if line.startswith(" "):
                continue
            fields = line.partition("|")[0].split()
            for entry in fields[4 : 4 + 2 * int(fields[3], 16) : 2]:
                written = entry.partition("(")[0]
                if written.isalpha():
                    found[written.lower()].add(letter_case(written))
                    if "@i" in fields and written.istitle():
                        found[written.lower()].add("instance")
    return dict(found)


def irregular_forms() -> dict[str, str]:
    """Each with its lemma, from WordNet."""
    found = {}
    for part in _PARTS_OF_SPEECH:
        for line in (WORDNET / f"{part}.exc").read_text().splitlines():
            form, lemma, *_ = line.split()
            if form.isalpha():
                found[form] = lemma
    return found


def open_prose() -> list[dict[str, str]]:
    """Documents, each with its `source` and `text`."""
    with lzma.open(data("prose", "open-prose.jsonl.xz"), "rt") as lines:
        return [json.loads(line) for line in lines]


@cache
def prose_cases() -> dict[str, Counter[str]]:
    """How often each word has each `letter_case` in the open prose, after a word in lower case."""
    text = "\n".join(document["text"] for document in open_prose())
    uses = Counter(re.findall(r"\b[a-z]+,? (?=\(?([A-Za-z]+)\b)", text))
    found = defaultdict(Counter)
    for written, count in uses.items():
        found[written.lower()][letter_case(written)] += count
    return dict(found)


@cache
def norms() -> pd.DataFrame:
    """People's ratings: complexity, age of acquisition, familiarity, concreteness and level."""

    def column(file: str, key: str | int, value: str | int, **options: object) -> pd.Series:
        table = pd.read_csv(data("norms", file), keep_default_na=False, **options)
        levels = {"A1": 1, "A2": 2, "B1": 3, "B2": 4, "C1": 5, "C2": 6}
        words = table[key].str.lower().str.split(r" \(|/").str[0]
        return pd.to_numeric(table[value].replace(levels), errors="coerce").groupby(words).mean()

    basic = column("cefrj-vocabulary-profile-1.5.csv", "headword", "CEFR")
    advanced = column("octanove-vocabulary-profile-c1c2-1.0.csv", "headword", "CEFR")
    columns = {
        "complexity": column("word_complexity_lexicon.tsv", 0, 1, sep="\t", header=None, quoting=3),
        "level": basic.combine_first(advanced),
    }
    for name in ("AOA", "Familiarity", "Concreteness"):
        columns[name] = column("glasgow_norms.csv", "Word", name)
    return pd.DataFrame(columns)


@cache
def difficulties() -> pd.Series:
    """Model-labelled, from 0 to 100. labels/README.md has the rubric."""
    path = Path(__file__).with_name("labels") / "word_difficulty.tsv"
    return pd.read_csv(path, sep="\t", keep_default_na=False, index_col="word")["difficulty"]


def zipfs(words: Sequence[str], language: str = "en") -> np.ndarray:
    """1, which is below all of wordfreq's list, for a word that is not on it."""
    frequencies = wordfreq.get_frequency_dict(language)
    return np.log10([frequencies.get(word, 1e-8) for word in words]) + 9


def counts(words: Sequence[str]) -> pd.DataFrame:
    """A row for each word: its frequency by many measures, its length and its senses."""
    own = zipfs(words)
    columns = {"zipf": own, "family_zipf": _family_zipfs(words)}
    columns["length"] = np.array([len(word) for word in words])
    for language in _LANGUAGES:
        columns[f"zipf_{language}"] = zipfs(words, language) - own

    path = data("norms", "tubelex-en-nfkc-lower.tsv.xz")
    subtitles = pd.read_csv(path, sep="\t", quoting=3, keep_default_na=False, index_col="word")
    spoken = np.log1p(subtitles.reindex(words).fillna(0))
    columns["spoken"] = spoken["count"].to_numpy()
    columns["channels"] = spoken["channels"].to_numpy()
    for genre in _GENRES:
        columns[genre] = (spoken[f"count:{genre}"] - spoken["count"]).to_numpy()

    for number, name in enumerate(_TOKENISERS):
        lower = _subword_costs(name, words)
        columns[f"subwords_{number}"] = lower
        columns[f"title_{number}"] = _subword_costs(name, [w.title() for w in words]) - lower
        columns[f"upper_{number}"] = _subword_costs(name, [w.upper() for w in words]) - lower

    senses = np.log1p([list(sense_counts(word)) for word in words])
    columns |= {f"wordnet_{number}": column for number, column in enumerate(senses.T)}
    return pd.DataFrame(columns, index=words, dtype=np.float32)


def _subword_costs(tokeniser: str, words: Sequence[str]) -> np.ndarray:
    """About the negative log probability of each word's subwords."""
    backend = transformers.AutoTokenizer.from_pretrained(tokeniser).backend_tokenizer
    encoded = backend.encode_batch_fast([f" {word}" for word in words], add_special_tokens=False)
    costs = np.log(np.arange(backend.get_vocab_size()) + 500).tolist()
    return np.array([sum(costs[subword] for subword in word.ids) for word in encoded])


def _family_zipfs(words: Sequence[str]) -> np.ndarray:
    """Of the commonest word that is spelled like a relative."""
    frequencies = wordfreq.get_frequency_dict("en")
    endings = ("", "s", "e", "y", "ed", "ing", "al", "ion")
    commonest = []
    for word in words:
        stems = [word, *(word[:length] for length in range(max(4, len(word) - 5), len(word)))]
        family = [stem + ending for stem in stems for ending in endings]
        commonest.append(max(family, key=lambda relative: frequencies.get(relative, 0)))
    return zipfs(commonest)

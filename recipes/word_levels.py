"""Rebuilds the table of word levels and names.

Rated words keep their model-made rating. The rest of wordfreq's list is sorted into words, names
and abbreviations, and a teacher that is fitted to the ratings gives those words their levels.
"""

import gzip
import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict

from arduo_services.lexicon.affixes import american_spellings, uninflected
from arduo_services.lexicon.levels import (
    RAREST_ABBREVIATION,
    TABLE,
    Lexicon,
    unlisted_level,
)
from recipes.data import data
from recipes.word_kinds import (
    MEDICAL_ENDINGS,
    kind_chances,
    known_kinds,
    likeliest_kinds,
    word_endings,
)
from recipes.word_sources import common_words, counts, irregular_forms, wordnet_cases, zipfs
from recipes.word_vectors import word_vectors

MORE_WORDS = Path(__file__).with_name("more_words.tsv")
"""Model-made ratings that fill gaps in the corpus of levels, or correct it."""

VERB_LEVELS = Path(__file__).with_name("verb_levels.tsv")
"""Model-made ratings of words that are harder as verbs than in their commonest meaning."""

_LISTED = 110_000
_PRODUCTIVE = re.compile(r"^(?:un|non)|(?:ly|ness|less)$")
_OPAQUE = 2.8
_RATING_NOISE = 0.55
_DOUBTFUL = 0.3
"""A name with such a chance of being a word has a level too, for where it has no capital."""
_RARE = 3.0
"""The Zipf frequency below which rated words are like those that the teacher must guess."""


def read_levels(path: Path) -> dict[str, float]:
    return pd.read_csv(path, sep="\t", keep_default_na=False, index_col="word")["level"].to_dict()


def ratings() -> dict[str, float]:
    """The model-made levels, without the small differences between the forms of one word."""
    rated = read_levels(data("levels", "words.tsv")) | read_levels(MORE_WORDS)
    for word in rated:
        for lemma in uninflected(word):
            if lemma in rated and 0 < rated[word] - rated[lemma] < _RATING_NOISE:
                rated[word] = rated[lemma]
    for word in rated:
        for other in american_spellings(word):
            # Ratings that are far apart belong to different words, such as "bell" and "bel".
            if other in rated and abs(rated[word] - rated[other]) < 1:
                rated[word] = rated[other] = min(rated[word], rated[other])
    return rated


def transparent_levels(rated: dict[str, float]) -> dict[str, float]:
    """Rare words such as "flatness" were rated by their rarity. They go halfway to their base.

    A common one ("readily") or one that was rated far above its base ("listless") is left alone,
    since it tends to have a meaning of its own.
    """
    lexicon = Lexicon(rated)
    words = [word for word in rated if _PRODUCTIVE.search(word)]
    found = {}
    for word, zipf in zip(words, zipfs(words), strict=True):
        derived = lexicon.derived_level(word)
        if derived and zipf < _RARE and derived < rated[word] < derived + _OPAQUE:
            found[word] = (rated[word] + derived) / 2
    return found


def irregular_levels(rated: dict[str, float]) -> dict[str, float]:
    """For irregular forms, so that they do not depend on a parser's lemma."""
    forms = {form: lemma for form, lemma in irregular_forms().items() if form not in rated}
    regular = Lexicon(rated)
    return {
        form: rated[lemma]
        for form, lemma in forms.items()
        if lemma in rated and regular.listed_level(form) is None
    }


def candidates(lexicon: Lexicon) -> list[str]:
    """Those of wordfreq's words that need an entry if they lack one: no inflections."""
    lemmas = [word for word, cases in wordnet_cases().items() if "lower" in cases]
    found = common_words(_LISTED) + [w for w, z in zip(lemmas, zipfs(lemmas), strict=True) if z > 1]
    return [word for word in dict.fromkeys(found) if lexicon.listed_level(word) is None]


def taught_levels(
    known: pd.DataFrame, vectors: np.ndarray, rated: dict[str, float], lexicon: Lexicon
) -> pd.Series:
    """The teacher's level for each row of `known`. For a rated word, it is cross-validated."""
    words = known.index
    is_rated = words.isin(rated)
    levels = np.array([rated[word] for word in words[is_rated]])
    folds = KFold(5, shuffle=True, random_state=0)

    def held_out(model: object, inputs: np.ndarray) -> np.ndarray:
        found = model.fit(inputs[is_rated], levels).predict(inputs)
        found[is_rated] = cross_val_predict(model, inputs[is_rated], levels, cv=folds)
        return found

    relatives = [(lexicon.derived_level(word), lexicon.compound_level(word)) for word in words]
    line = held_out(Ridge(300), np.hstack([5 * (known - known.mean()) / known.std(), vectors]))
    inputs = np.column_stack([known, np.array(relatives, float), line])
    trees = HistGradientBoostingRegressor(max_iter=150, learning_rate=0.07, random_state=0)
    # The trees cannot go on past the rarest rated words, and the line can.
    beyond = (line - np.quantile(line[is_rated], 0.98)).clip(0)
    return pd.Series((held_out(trees, inputs) + beyond / 2).clip(1, 9), index=words)


def guessed_level(word: str, taught: float, lexicon: Lexicon) -> float:
    """Halfway down to that of its base, if it seems to have one. "Lessor" only seems to."""
    colloquial, derived = lexicon.colloquial_level(word), lexicon.derived_level(word)
    if colloquial is not None and word not in wordnet_cases():
        return min(taught, colloquial)
    return taught if derived is None else min(taught, (taught + derived) / 2)


def report(taught: pd.Series, zipf: pd.Series, rated: dict[str, float]) -> None:
    gold = pd.Series(rated)
    for name, own in (("rated words", gold), ("rare ones", gold[zipf[gold.index] < _RARE])):
        guessed = taught[own.index]
        print(
            f"{len(own):,} {name}, held out: Pearson {own.corr(guessed):.3f}, "
            f"MAE {(own - guessed).abs().mean():.2f}; frequency alone {-own.corr(zipf):.3f}"
        )


def write_table(levels: dict[str, float], names: set[str], endings: set[str]) -> None:
    by_level = defaultdict(list)
    for word, level in sorted(levels.items()):
        by_level[f"{level:.1f}"].append(word)
    table = {
        "levels": {level: " ".join(words) for level, words in sorted(by_level.items())},
        "names": " ".join(sorted(names)),
        "word_endings": " ".join(sorted(endings)),
        "verb_levels": read_levels(VERB_LEVELS),
    }
    TABLE.write_bytes(gzip.compress(json.dumps(table).encode(), mtime=0))
    print(f"{len(levels):,} levels, {len(names):,} names and {len(endings):,} endings in {TABLE}")


def main() -> None:
    rated = ratings()
    levels = rated | transparent_levels(rated) | irregular_levels(rated)
    lexicon = Lexicon(dict(levels))
    unrated = candidates(lexicon)
    known = counts([*rated, *unrated])
    vectors = word_vectors(list(known.index))

    settled = known_kinds(known, rated, lexicon)
    chances = kind_chances(known, vectors, settled, lexicon)
    kinds = likeliest_kinds(known, settled, chances, rated)
    taught = taught_levels(known, vectors, rated, lexicon)
    report(taught, known["zipf"], rated)

    names = {word for word in unrated if kinds[word] == "name"}
    abbreviations = {word for word in unrated if kinds[word] == "abbreviation"}
    endings = word_endings(kinds.index[kinds == "word"], names)
    for word, zipf in known["zipf"][unrated].items():
        if word in abbreviations:
            levels[word] = float(np.clip(8.2 - 1.3 * zipf, 1.5, RAREST_ABBREVIATION))
        elif kinds[word] == "word" or (word not in settled and chances["word"][word] > _DOUBTFUL):
            levels[word] = guessed_level(word, taught[word], lexicon)

    for word, cases in wordnet_cases().items():
        if "lower" in cases and word not in names and lexicon.listed_level(word) is None:
            levels.setdefault(word, guessed_level(word, unlisted_level(word), lexicon))
        if "instance" in cases:
            names.add(word)
    # An inflection of a word that has only now got its level follows that.
    words = levels.keys() - abbreviations
    for word in words.intersection(unrated) - wordnet_cases().keys():
        if not words.isdisjoint(uninflected(word)):
            del levels[word]
    # Words that are names too, such as "mason".
    usually_capital = known[["title_0", "title_1"]].max(axis=1) < 0
    usually_capital &= ~known.index.str.endswith(MEDICAL_ENDINGS)
    names.update(known.index[usually_capital & (chances["name"] > 0.3)])
    names.update(known.index[usually_capital & ~known.index.isin(rated)])
    write_table(levels, names - abbreviations, endings)


if __name__ == "__main__":
    main()

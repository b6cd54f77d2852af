"""Rebuilds the table of word levels and names.

Rated words keep their model-made rating. The rest of wordfreq's list is sorted into words, names
and abbreviations, and a teacher that is fitted to the ratings gives those words their levels.
"""

import gzip
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict

from arduo_services.lexicon.affixes import american_spellings
from arduo_services.lexicon.levels import (
    DERIVATION_STEP,
    RAREST_ABBREVIATION,
    TABLE,
    Lexicon,
    unlisted_level,
)
from recipes.data import data
from recipes.word_kinds import kind_chances, known_kinds, word_endings
from recipes.word_sources import common_words, counts, irregular_forms, wordnet_cases, zipfs
from recipes.word_vectors import MPNET, word_vectors

MORE_WORDS = Path(__file__).with_name("more_words.tsv")
"""Model-made ratings that fill gaps in the corpus of levels, or correct it."""

_LISTED = 110_000
_RARE = 3.0
"""The Zipf frequency below which rated words are like those that the teacher must guess."""


def ratings() -> dict[str, float]:
    """The model-made levels. Two spellings of a word share the lower of their ratings."""
    rated = {}
    for path in (data("levels", "words.tsv"), MORE_WORDS):
        table = pd.read_csv(path, sep="\t", keep_default_na=False, index_col="word")
        rated |= table["level"].to_dict()
    for word in rated:
        for other in american_spellings(word):
            # Ratings that are far apart belong to different words, such as "poet" and "pet".
            if len(other) > 4 and other in rated and abs(rated[word] - rated[other]) < 1:
                rated[word] = rated[other] = min(rated[word], rated[other])
    return rated


def irregular_levels(rated: dict[str, float]) -> dict[str, float]:
    """For irregular forms, so that they do not depend on a parser's lemma."""
    forms = {form: lemma for form, lemma in irregular_forms().items() if form not in rated}
    regular = Lexicon(rated, set(), set())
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
    }
    TABLE.write_bytes(gzip.compress(json.dumps(table).encode(), mtime=0))
    print(f"{len(levels):,} levels, {len(names):,} names and {len(endings):,} endings in {TABLE}")


def main() -> None:
    rated = ratings()
    levels = rated | irregular_levels(rated)
    lexicon = Lexicon(dict(levels), set(), set())
    unrated = candidates(lexicon)
    known = counts([*rated, *unrated])
    vectors = word_vectors(MPNET, list(known.index))

    settled = known_kinds(known, rated, lexicon)
    chances = kind_chances(known, vectors, settled, lexicon)
    kinds = settled.combine_first(chances.idxmax(axis=1))
    taught = taught_levels(known, vectors, rated, lexicon)
    report(taught, known["zipf"], rated)

    names = set()
    for word, zipf in known["zipf"][unrated].items():
        if kinds[word] == "name":
            names.add(word)
        elif kinds[word] == "abbreviation":
            levels[word] = float(np.clip(8.2 - 1.3 * zipf, 1.5, RAREST_ABBREVIATION))
        else:
            derived = lexicon.derived_level(word) or np.inf
            levels[word] = min(taught[word], derived + 2 * DERIVATION_STEP)
    endings = word_endings(kinds.index[kinds == "word"], names)

    for word, cases in wordnet_cases().items():
        if "lower" in cases and word not in names and lexicon.listed_level(word) is None:
            levels.setdefault(word, lexicon.derived_level(word) or unlisted_level(word))
        if "instance" in cases:
            names.add(word)
    names.update(chances.index[chances["name"] > 0.5])
    write_table(levels, names, endings)


if __name__ == "__main__":
    main()

"""Tells ordinary words from names and abbreviations in wordfreq's list, which has no capitals."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import RidgeClassifier, SGDClassifier
from sklearn.model_selection import KFold, cross_val_predict

from arduo_services.lexicon.levels import Lexicon
from recipes.word_sources import prose_cases, wordnet_cases

KINDS = ("abbreviation", "name", "word")
_KIND_OF_CASE = {"upper": "abbreviation", "title": "name", "lower": "word"}

_ALL_RATED_ABOVE = 2.3
"""WordNet's lemmas above this Zipf frequency were all rated, but for names and abbreviations."""
_COMMON = 3.0
MEDICAL_ENDINGS = tuple(
    """
    mab nib olol pril sartan statin azole cillin mycin micin cycline oxacin avir ovir ivir dipine
    azepam azolam oxetine triptan gliptin flozin glutide xaban gatran parin profen caine semide
    thiazide isone olone asone terol lukast tidine dronate setron platin taxel rubicin apine idone
    formin grel codone adol pentin
    gioma inoma stoma ytoma denoma ectomy opathy plasia aemia uria coccus
""".split()
)
"""Of diseases, and of drugs by their International Nonproprietary Names. Few are in any list."""


def known_kinds(counts: pd.DataFrame, rated: Collection[str], lexicon: Lexicon) -> pd.Series:
    """The kind of each word for which the ratings, the prose or WordNet settle it."""
    found = {}
    for word, zipf in counts["zipf"].items():
        in_wordnet = wordnet_cases().get(word, set()) - {"instance"}
        in_prose = prose_cases().get(word, Counter())
        often_lower = in_prose["lower"] >= max(2, in_prose.total() / 3) and len(word) > 3
        rare_lemma = in_wordnet == {"lower"} and zipf < _ALL_RATED_ABOVE and len(word) > 5
        if word in rated or often_lower or rare_lemma:
            found[word] = "word"
        elif in_prose.total() >= 2 and not in_prose["lower"]:
            found[word] = _KIND_OF_CASE[in_prose.most_common(1)[0][0]]
        elif in_wordnet in ({"title"}, {"upper"}) and lexicon.listed_level(word) is None:
            found[word] = _KIND_OF_CASE[next(iter(in_wordnet))]
    return pd.Series(found)


def kind_chances(
    counts: pd.DataFrame, vectors: np.ndarray, known: pd.Series, lexicon: Lexicon
) -> pd.DataFrame:
    """A column for each of `KINDS`. A known word's chances come from models that never saw it."""
    words = counts.index
    is_known = words.isin(known.index)
    kinds = known[words[is_known]].to_numpy(str)
    folds = KFold(3, shuffle=True, random_state=0)

    def held_out(
        model: object, inputs: np.ndarray, method: str = "decision_function"
    ) -> np.ndarray:
        found = getattr(model.fit(inputs[is_known], kinds), method)(inputs)
        found[is_known] = cross_val_predict(model, inputs[is_known], kinds, cv=folds, method=method)
        return found

    letters = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), n_features=2**19)
    linear = SGDClassifier("log_loss", alpha=3e-6, max_iter=8, tol=None, random_state=0)
    evidence = [
        # WordNet gave many of the labels, so its counts would give them away.
        counts.drop(columns=counts.filter(like="wordnet").columns),
        held_out(linear, letters.transform(words)),
        held_out(RidgeClassifier(1000), vectors),
        [[lexicon.derived_level(word) is not None] for word in words],
    ]
    # Few names are known, though most of the words that are left are names.
    trees = HistGradientBoostingClassifier(max_iter=80, class_weight="balanced", random_state=0)
    chances = held_out(trees, np.hstack(evidence), "predict_proba")
    return pd.DataFrame(chances, index=words, columns=KINDS)


def likeliest_kinds(
    counts: pd.DataFrame, known: pd.Series, chances: pd.DataFrame, rated: Collection[str]
) -> pd.Series:
    """The known kind, unless the word is common and all else speaks against that.

    The prose has names in lower case, as in e-mail addresses, and words with capitals.
    """
    believed = [
        word in rated or counts["zipf"][word] < _COMMON or chances[kind][word] > 0.05
        for word, kind in known.items()
    ]
    kinds = known[believed].combine_first(chances.idxmax(axis=1))
    is_medical = kinds.index.str.endswith(MEDICAL_ENDINGS) & (kinds.index.str.len() > 7)
    kinds[is_medical & ~kinds.index.isin(known.index)] = "word"
    return kinds


def word_endings(words: Iterable[str], names: Iterable[str]) -> set[str]:
    """The shortest endings that many of `words` have, and hardly any of `names`."""

    def endings(own: Iterable[str]) -> Counter[str]:
        return Counter(word[-n:] for word in own for n in range(3, 8) if len(word) >= n + 2)

    of_names = endings(names)
    found = {
        ending for ending, count in endings(words).items() if count >= 12 * (1 + of_names[ending])
    }
    found |= {ending[-7:] for ending in MEDICAL_ENDINGS}
    return {e for e in found if not any(e[-n:] in found for n in range(3, len(e)))}

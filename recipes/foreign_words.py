"""Derives the table of common words that speak for another language, from wordfreq's lists."""

import math

import wordfreq

from arduo_services.lexicon.english import STRONGEST, TABLE
from recipes.word_levels import irregular_levels, ratings

_LANGUAGES = "ca cs da de es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi".split()
"""Those in the Latin alphabet. Any other script speaks for itself."""
_COMMONEST = 400
_BASIC = 2.5
_OF_A_BASIC_WORD = 0.2
_UNLISTED = """
    mae yn yr ar ac ei eu wedi bod gyda roedd rwy dw ddim hefyd oedd ond sydd gan wrth yw ydy chi
    agus tá bhí níl ann aig tha
    ya wa kwa katika kama lakini
    waa ayaa iyo oo
    eta dira dago
    nie het vir
    ki te ko kei
    sunt quod quae enim
"""
"""Model-written, for languages that wordfreq lacks: Welsh, Gaelic, Swahili, Somali, Basque,
Afrikaans, Maori and Latin."""
_IN_NAMES = "de la da del della di du le van von el al ha".split()
"""English text has these in names, such as "Juan de la Cruz", so they count for half."""


def main() -> None:
    english = wordfreq.get_frequency_dict("en")
    elsewhere: dict[str, float] = {}
    for language in _LANGUAGES:
        frequencies = wordfreq.get_frequency_dict(language, "small")
        for word in wordfreq.top_n_list(language, _COMMONEST, "small"):
            if word.isalpha():
                elsewhere[word] = max(elsewhere.get(word, 0), frequencies[word])
    ratios = {word: own / english.get(word, 1e-8) for word, own in elsewhere.items()}
    # Each language is one among many, so a word must be a few times commoner there to tell.
    weights = {word: min(math.log10(ratio / 3), STRONGEST) for word, ratio in ratios.items()}
    weights |= dict.fromkeys(_UNLISTED.split(), STRONGEST)
    # "Die" and "met" are commoner in German and Dutch, but English sentences have them too.
    rated = ratings()
    for word, level in (rated | irregular_levels(rated)).items():
        if word in weights and level < _BASIC:
            weights[word] = min(weights[word], _OF_A_BASIC_WORD)
    weights |= {word: weights[word] / 2 for word in _IN_NAMES}
    kept = {word: weight for word, weight in sorted(weights.items()) if weight > -1}
    lines = [f"{word}\t{weight:.1f}\n" for word, weight in kept.items()]
    TABLE.write_text("".join(lines), encoding="utf-8")
    print(f"{len(kept):,} words in {TABLE}")


if __name__ == "__main__":
    main()

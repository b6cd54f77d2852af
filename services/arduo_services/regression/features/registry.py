"""Every feature that a predictor can read, by block. It feeds `--features`, `Info` and the manual."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arduo_api.v1 import profile_pb2
from arduo_services.regression.features import (
    boundaries,
    dependencies,
    familiarity,
    genres,
    grammar,
    levels,
    lexical,
    surface,
    surprisal,
    vocabulary,
)
from arduo_services.regression.features.feature import Feature


class FeatureBlock(NamedTuple):
    """Features that `--features` names together."""

    meaning: str
    of_words: bool
    """Its features have a value for each word row, and not for each text."""
    features: Sequence[Feature | surprisal.SurprisalFeature]


BLOCKS = {
    "surface": FeatureBlock("Totals over a text's written words", False, surface.FEATURES),
    "vocabulary": FeatureBlock("The levels of an English text's words", False, vocabulary.FEATURES),
    "grammar": FeatureBlock("An English text's constructions and shape", False, grammar.FEATURES),
    "genres": FeatureBlock("The genre of an English text", False, genres.FEATURES),
    "lexical": FeatureBlock(
        "A target's 23 features from the study of complex words", True, lexical.FEATURES
    ),
    "familiarity": FeatureBlock("How familiar a target is", True, familiarity.FEATURES),
    "levels": FeatureBlock("A target's level, and whether it is a name", True, levels.FEATURES),
    "boundaries": FeatureBlock("The punctuation around a target", True, boundaries.FEATURES),
    "dependencies": FeatureBlock("A target's place in its tree", True, dependencies.FEATURES),
    "surprisal": FeatureBlock("How predictable a target is to `--lm`", True, surprisal.OF_WORDS),
    "text-surprisal": FeatureBlock(
        "What `surprisal` stands for when the examples are texts", False, surprisal.OF_TEXTS
    ),
}
PROFILE_BLOCKS = {
    "profile": profile_pb2.FEATURE_GROUP_PROFILING_UD,
    "readability": profile_pb2.FEATURE_GROUP_READABILITY,
}
"""The syntax service computes these for texts, and its `Info` declares their features."""

FEATURES = {
    feature.name: (block, feature) for block in BLOCKS.values() for feature in block.features
}


def needs_language_model(names: Iterable[str]) -> bool:
    own = (FEATURES[name][1] for name in names if name in FEATURES)
    return any(isinstance(feature, surprisal.SurprisalFeature) for feature in own)


def declaration(name: str, declared: Sequence[profile_pb2.Feature]) -> profile_pb2.Feature | None:
    """That of a profile's column: its own, or its family's."""
    for feature in declared:
        if feature.name == name or (is_family(feature) and name.startswith(feature.name[:-1])):
            return feature
    return None


def is_family(feature: profile_pb2.Feature) -> bool:
    """Its columns are shares, one for each label, and a label with no column has the share 0."""
    return feature.name.endswith("*")


def messages() -> list[profile_pb2.Feature]:
    return [
        profile_pb2.Feature(name=own.name, meaning=own.meaning, needs=own.needs, block=name)
        for name, block in BLOCKS.items()
        for own in block.features
    ]

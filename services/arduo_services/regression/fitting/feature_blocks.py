"""The blocks of inputs that a user may combine, and the matrix that some of them make."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_services.lexicon.frequency import has_frequencies
from arduo_services.regression.features.feature import ENGLISH, FREQUENCY, TAGS
from arduo_services.regression.features.graph_inputs import GraphInputs
from arduo_services.regression.features.registry import (
    BLOCKS,
    FEATURES,
    PROFILE_BLOCKS,
    declaration,
    is_family,
    needs_language_model,
)
from arduo_services.regression.features.source import FeatureSource, Matrix, Vector
from arduo_services.regression.features.upstream import EncoderRef, Upstream
from arduo_services.regression.fitting.layout import Indices, Layout
from arduo_services.regression.inputs.dataset import Dataset

TABLES = ("length", *PROFILE_BLOCKS, *BLOCKS)
VECTORS = {"word": "target", "sentence": "sentence", "cls": "cls"}
_OF_WORDS_ONLY = ("word", *(name for name, block in BLOCKS.items() if block.of_words))
_OF_TEXTS_ONLY = tuple(name for name, block in BLOCKS.items() if not block.of_words)
_OF_WORDS = ("length", "familiarity", "levels", "lexical", "word", "sentence")
_OF_TEXTS = ("length", "profile", "readability", "surface", "sentence")
_SUGGESTED = 6
_NEAREST_TO_COLUMN = {
    "length_lag1": "lex_characters_before",
    "zipf_lag1": "lex_zipf_before",
    "surprisal_lag1": "surprisal_before",
    "surprisal_lag2": "surprisal_two_before",
    "position_in_sentence": "lex_position",
    "form_zipf": "zipf",
    "ends_sentence": "is_last_word",
    "before_punctuation": "marks_after",
}
"""For columns of the table of words that are no features."""
_BIN_WIDTHS = {"word": 2, "sentence": 5, "document": 50}


class BlockChoice(NamedTuple):
    """One entry of `--features`."""

    kind: str
    """A block, or the name of one feature."""
    encoder: str = ""
    tuned: bool = False

    def __str__(self) -> str:
        name = f"tuned-{self.kind}" if self.tuned else self.kind
        return f"{name}:{self.encoder}" if self.encoder else name

    @property
    def is_one_feature(self) -> bool:
        return self.kind not in TABLES and self.kind not in VECTORS


class Design(NamedTuple):
    """Some examples' inputs, side by side, and where they came from."""

    inputs: GraphInputs
    matrix: Matrix
    layout: Layout


def default_blocks(data: Dataset) -> Sequence[str]:
    return (*(_OF_WORDS if data.level == "word" else _OF_TEXTS), *surprisal_block(data))


def surprisal_block(data: Dataset) -> Sequence[str]:
    """It joins a default set if a language model was named."""
    return ("surprisal",) if data.source.language_model else ()


def blocks_of(
    names: Sequence[str], level: str, encoders: Sequence[str] = (), fine_tune: bool = False
) -> tuple[BlockChoice, ...]:
    """A vector that names no encoder is one block for each of `encoders`. With no level, all apply."""
    found = []
    for name in names:
        spelled, _, encoder = name.strip().partition(":")
        kind = spelled.lower().removeprefix("tuned-")
        tuned = kind != spelled.lower()
        if kind not in VECTORS and (kind not in TABLES or encoder or tuned):
            kind, encoder, tuned = name.strip(), "", False
        if kind == "surprisal" and level not in ("", "word"):
            kind = "text-surprisal"
        if level and not _applies(kind, level):
            cause = (
                f"the features {kind!r} do not apply to the {level} level, which the examples have"
            )
            raise ArduoError(Reason.BAD_REQUEST, cause)
        if kind not in VECTORS or encoder:
            found.append(BlockChoice(kind, encoder, tuned))
        else:
            found += [BlockChoice(kind, each, tuned or fine_tune) for each in encoders or [""]]
    return tuple(dict.fromkeys(found))


def _applies(kind: str, level: str) -> bool:
    if level == "word":
        return kind not in _OF_TEXTS_ONLY
    if kind in FEATURES:
        return not FEATURES[kind][0].of_words
    return kind not in _OF_WORDS_ONLY


def check_blocks(names: Sequence[str], upstream: Upstream, call: Call) -> None:
    """Refuses, before any text is read, a name that is no block's and no feature's."""
    for block in blocks_of(names, ""):
        if not block.is_one_feature or block.kind in FEATURES:
            continue
        if nearest := _NEAREST_TO_COLUMN.get(block.kind):
            cause = f"{block.kind!r} is a column of `profile`; the nearest feature is {nearest}"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        declared = upstream.profile_features(call)
        if declaration(block.kind, declared):
            continue
        known = ", ".join([*TABLES, *VECTORS])
        cause = f"{quoted(block.kind)} is none of the features {known}, nor one feature's name"
        features = [*FEATURES, *(feature.name for feature in declared)]
        similar = [name for name in features if block.kind.lower() in name.lower()]
        if similar := similar or get_close_matches(block.kind, features, cutoff=0.7):
            cause += f"; similar ones are {', '.join(similar[:_SUGGESTED])}"
        raise ArduoError(Reason.BAD_REQUEST, cause)


def feature_names(data: Dataset, blocks: Sequence[BlockChoice]) -> dict[str, str]:
    """The block of each feature. Those that the language or the trees lack go into a note."""
    language = data.source.language
    has = {TAGS: data.tagged, ENGLISH: language == "en", FREQUENCY: has_frequencies(language)}
    found: dict[str, str] = {}
    lacking = []
    for kind in (kind for kind in TABLES if BlockChoice(kind) in blocks):
        if kind == "profile" and not data.tagged:
            lacking.append("the profile")
            continue
        for name, needs in _needs(data, kind).items():
            if all(has.get(need) for need in needs):
                found.setdefault(name, kind)
            else:
                lacking.append(name)
    why = repr(language) + ("" if data.tagged else " with no parser")
    for name in (block.kind for block in blocks if block.is_one_feature):
        if name in FEATURES:
            available = all(has.get(need) for need in FEATURES[name][1].needs)
        else:
            available = name in data.source.profile.names
        if not available:
            cause = f"these examples, in {why}, do not have the feature {quoted(name)}"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        found.setdefault(name, "named")
    if lacking:
        _add_to_note(data.notes, f"left out what {why} lacks: ", lacking)
    return found


def _add_to_note(notes: list[str], opening: str, names: Sequence[str]) -> None:
    """One note, the last, lists the names for all the sets of features."""
    for note in [note for note in notes if note.startswith(opening)]:
        notes.remove(note)
        names = [*note.removeprefix(opening).split(", "), *names]
    notes.append(opening + ", ".join(dict.fromkeys(names)))


def _needs(data: Dataset, kind: str) -> Mapping[str, Sequence[str]]:
    """The features of a block, and what each needs."""
    if kind == "length":
        return {data.length_feature: ()}
    if kind in BLOCKS:
        return {feature.name: feature.needs for feature in BLOCKS[kind].features}
    declared = data.source.upstream.profile_features(data.source.call)
    own = [feature for feature in declared if feature.group == PROFILE_BLOCKS[kind]]
    found = {}
    for name in profile_features(data.source.profile.names, data.level):
        if feature := declaration(name, own):
            found[name] = feature.needs
    # The profile has no column for a feature whose needs the language does not meet.
    return found | {feature.name: feature.needs for feature in own if feature.needs}


def share_features(source: FeatureSource, names: Sequence[str]) -> list[bool]:
    """Whether each is one label's share among a family of the profile's columns."""
    if all(name in FEATURES for name in names):
        return [False] * len(names)
    families = list(filter(is_family, source.upstream.profile_features(source.call)))
    return [declaration(name, families) is not None for name in names]


def profile_features(names: Sequence[str], level: str) -> list[str]:
    """Less those that a single sentence lacks, or has twice under different names."""
    idle = ("n_sentences", "tokens_per_sent", "avg_max_links_len", "ttr_lemma_", "ttr_form_")
    return [name for name in names if level == "document" or not name.startswith(idle)]


def design(
    data: Dataset,
    blocks: Sequence[BlockChoice],
    encoders: Mapping[tuple[str, bool], EncoderRef],
    rows: Indices,
    of_rows: FeatureSource,
) -> Design:
    """`encoders` has the one that each block's `encoder` and `tuned` stand for.

    What does not depend on the fold comes from the whole dataset's features, and so is made once.
    """
    features = feature_names(data, blocks)
    vectors = {Vector(VECTORS[b.kind], encoders[b[1:]]): b for b in blocks if b.kind in VECTORS}
    if not (features or vectors):
        raise ArduoError(Reason.BAD_REQUEST, f"no feature is left; {data.notes[-1]}")
    language_model = data.source.language_model if needs_language_model(features) else None
    inputs = GraphInputs(list(features), list(vectors), language_model=language_model)
    level, parts = data.level, {}
    if features:
        parts["features"] = data.whole(data.source.features(level, inputs.features))[rows]
    shares = zip(features.values(), share_features(data.source, inputs.features), strict=True)
    kinds = [f"{kind}-shares" if is_share else kind for kind, is_share in shares]
    for name, (vector, block) in zip(inputs.names, vectors.items(), strict=True):
        if block.tuned:
            parts[name] = data.whole(of_rows.vectors(level, vector), rows)
        else:
            parts[name] = data.whole(data.source.vectors(level, vector))[rows]
        kinds += [name] * parts[name].shape[1]
    layout = Layout(np.array(kinds), len(features), _BIN_WIDTHS[level])
    return Design(inputs, np.hstack(list(parts.values())), layout)

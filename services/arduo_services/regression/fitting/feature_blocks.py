"""The blocks of inputs that a user may combine, and the matrix that some of them make."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_services.lexicon.frequency import languages
from arduo_services.regression.features.familiarity import WORD_FEATURES
from arduo_services.regression.features.lexical import LEXICAL_FEATURES
from arduo_services.regression.features.source import EncoderRef, FeatureSource, Matrix
from arduo_services.regression.features.surface import SURFACE_FEATURES
from arduo_services.regression.fitting.layout import Indices, Layout
from arduo_services.regression.inputs.dataset import Dataset
from arduo_services.regression.scoring.predictor import GraphInputs, Vector

TABLES = ("length", "profile", "readability", "surface", "lexical", "familiarity")
VECTORS = {"word": "target", "sentence": "sentence", "cls": "cls"}
_OF_WORDS_ONLY = ("lexical", "familiarity", "word")
_OF_TEXTS_ONLY = ("surface",)
_OF_WORDS = ("length", "familiarity", "lexical", "word", "sentence")
_OF_TEXTS = ("length", "profile", "readability", "surface", "sentence")
_READABILITY = {
    "read_nonprojective_arcs": "tags",
    "read_zipf_content_mean": "tags frequency",
    **dict.fromkeys(("read_zipf_mean", "read_zipf_min"), "frequency"),
    **dict.fromkeys(("read_uncommon_share", "read_rare_share"), "frequency"),
    **dict.fromkeys(("read_syllables_per_word", "read_polysyllable_share"), "English"),
    **dict.fromkeys(("read_flesch_reading_ease", "read_flesch_kincaid_grade"), "English"),
}
_OWN = {"surface": SURFACE_FEATURES, "lexical": LEXICAL_FEATURES, "familiarity": WORD_FEATURES}
_BIN_WIDTHS = {"word": 2, "sentence": 5, "document": 50}


class FeatureBlock(NamedTuple):
    kind: str
    encoder: str = ""
    tuned: bool = False

    def __str__(self) -> str:
        return "tuned-" * self.tuned + self.kind + (f":{self.encoder}" if self.encoder else "")


class Design(NamedTuple):
    """Some examples' inputs, side by side, and where they came from."""

    inputs: GraphInputs
    matrix: Matrix
    layout: Layout


def default_blocks(level: str) -> Sequence[str]:
    return _OF_WORDS if level == "word" else _OF_TEXTS


def blocks_of(
    names: Sequence[str], level: str, encoders: Sequence[str] = (), fine_tune: bool = False
) -> tuple[FeatureBlock, ...]:
    """A vector that names no encoder is one block for each of `encoders`. With no level, all apply."""
    found = []
    for name in names:
        spelled, _, encoder = name.strip().partition(":")
        kind = spelled.lower().removeprefix("tuned-")
        tuned = kind != spelled.lower()
        if kind not in VECTORS and (kind not in TABLES or encoder or tuned):
            known = ", ".join([*TABLES, *VECTORS])
            raise ArduoError(Reason.BAD_REQUEST, f"{quoted(name)} is none of the features {known}")
        if level and kind in (_OF_TEXTS_ONLY if level == "word" else _OF_WORDS_ONLY):
            cause = (
                f"the features {kind!r} do not apply to the {level} level, which the examples have"
            )
            raise ArduoError(Reason.BAD_REQUEST, cause)
        if kind in TABLES or encoder:
            found.append(FeatureBlock(kind, encoder, tuned))
        else:
            found += [FeatureBlock(kind, each, tuned or fine_tune) for each in encoders or [""]]
    return tuple(dict.fromkeys(found))


def feature_names(data: Dataset, blocks: Sequence[FeatureBlock]) -> dict[str, str]:
    """The block of each feature. Those that the language or the trees lack go into a note."""
    language = data.evidence.language
    has = {"tags": data.tagged, "English": language == "en", "frequency": language in languages()}
    found: dict[str, str] = {}
    lacking = []
    for kind in (kind for kind in TABLES if FeatureBlock(kind) in blocks):
        if kind == "profile" and not data.tagged:
            lacking.append("the profile")
            continue
        for name, needs in _needs(data, kind).items():
            if all(has[need] for need in needs.split()):
                found.setdefault(name, kind)
            else:
                lacking.append(name)
    why = repr(language) + ("" if data.tagged else " with no parser")
    note = f"left out what {why} lacks: {', '.join(lacking)}"
    if lacking and note not in data.notes:
        data.notes.append(note)
    return found


def _needs(data: Dataset, kind: str) -> Mapping[str, str]:
    if kind == "length":
        return {data.length_feature: ""}
    if kind in _OWN:
        return _OWN[kind]
    names = data.evidence.profile_names(data.level)
    if kind == "readability":
        return {name: "" for name in names if name.startswith("read_")} | _READABILITY
    return {
        name: "" for name in profile_features(names, data.level) if not name.startswith("read_")
    }


def profile_features(names: Sequence[str], level: str) -> list[str]:
    """Less those that a single sentence lacks, or has twice under different names."""
    idle = ("n_sentences", "tokens_per_sent", "avg_max_links_len", "ttr_lemma_", "ttr_form_")
    return [name for name in names if level == "document" or not name.startswith(idle)]


def design(
    data: Dataset,
    blocks: Sequence[FeatureBlock],
    encoders: Mapping[tuple[str, bool], EncoderRef],
    rows: Indices,
    of_rows: FeatureSource,
) -> Design:
    """`encoders` has the one that each block's `encoder` and `tuned` stand for.

    What does not depend on the fold comes from the whole dataset's evidence, and so is made once.
    """
    features = feature_names(data, blocks)
    vectors = {Vector(VECTORS[b.kind], encoders[b[1:]]): b for b in blocks if b.kind in VECTORS}
    if not (features or vectors):
        raise ArduoError(Reason.BAD_REQUEST, f"no feature is left; {data.notes[-1]}")
    inputs, level, parts = GraphInputs(list(features), list(vectors)), data.level, {}
    if features:
        parts["features"] = data.whole(data.evidence.features(level, inputs.features))[rows]
    kinds = [kind + "-shares" * ("_dist_" in name) for name, kind in features.items()]
    for name, (vector, block) in zip(inputs.names, vectors.items(), strict=True):
        if block.tuned:
            parts[name] = data.whole(of_rows.vectors(level, *vector), rows)
        else:
            parts[name] = data.whole(data.evidence.vectors(level, *vector))[rows]
        kinds += [name] * parts[name].shape[1]
    layout = Layout(np.array(kinds), len(features), _BIN_WIDTHS[level])
    return Design(inputs, np.hstack(list(parts.values())), layout)

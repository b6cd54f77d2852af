"""What a predictor's graph reads, and how its manifest names that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arduo_api.errors import ArduoError, Reason
from arduo_services.regression.features.source import (
    BY_FIRST_LEXICON,
    LAST_LAYER,
    FeatureSource,
    Vector,
)
from arduo_services.regression.features.upstream import EncoderRef, LanguageModelRef, Rows
from arduo_services.regression.features.word_rows import word_keys
from arduo_services.runtime.models import StoredModel

ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class GraphInputs:
    """A graph reads "features", if there are any, and each vector under its name in `names`."""

    features: Sequence[str] = ()
    vectors: Sequence[Vector] = ()
    words: bool = False
    """It reads "words" too: `word_keys`."""
    language_model: LanguageModelRef | None = None
    """For its features of surprisal, if it has any."""

    def __or__(self, other: "GraphInputs") -> "GraphInputs":
        features = dict.fromkeys([*self.features, *other.features])
        vectors = dict.fromkeys([*self.vectors, *other.vectors])
        own, others = self.language_model, other.language_model
        if own and others and own._replace(name=others.name) != others:
            cause = (
                f"the base model reads the surprisal of {others.name!r}; use the same --lm options"
            )
            raise ArduoError(Reason.BAD_REQUEST, cause)
        return GraphInputs(list(features), list(vectors), self.words or other.words, own or others)

    @property
    def encoders(self) -> list[EncoderRef]:
        return list(dict.fromkeys(vector.encoder for vector in self.vectors))

    @property
    def names(self) -> list[str]:
        """The first encoder's target is "target", the second's "target.1", and at layer 0 "target.1@0"."""
        names = []
        for of, encoder, layer in self.vectors:
            place = self.encoders.index(encoder)
            name = f"{of}.{place}" if place else of
            names.append(name if layer == LAST_LAYER else f"{name}@{layer}")
        return names

    @classmethod
    def of(cls, stored: StoredModel) -> "GraphInputs":
        encoders = [EncoderRef(**encoder) for encoder in stored.encoders]
        vectors = []
        for name in stored.settings["vectors"]:
            rest, _, layer = name.partition("@")
            of, _, place = rest.partition(".")
            vectors.append(Vector(of, encoders[int(place or 0)], int(layer or LAST_LAYER)))
        settings = stored.settings
        named = settings.get("language_model")
        language_model = LanguageModelRef(**named) if named else None
        features = settings["features"]
        if stored.has_first_lexicon:
            features = [name + BY_FIRST_LEXICON for name in features]
        return cls(features, vectors, settings.get("words", False), language_model)

    def gathered(self, level: str, source: FeatureSource) -> Iterator[dict[str, Rows]]:
        """By the graph's names, for some rows at a time: a vector for each word takes much memory."""
        whole = {}
        if self.features:
            whole["features"] = source.features(level, self.features, self.language_model)
        if self.words:
            whole["words"] = Rows(word_keys(source.batch), {})
        for first in range(0, source.count(level), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            found = {name: own.within(rows) for name, own in whole.items()}
            for name, vector in zip(self.names, self.vectors, strict=True):
                found[name] = source.vectors(level, vector, rows)
            yield found

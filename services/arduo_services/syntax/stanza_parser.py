"""Stanza behind the `Parser` protocol. Stanza's types go no further than this module and its loader."""

import hashlib
import math
import re
import threading
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import stanza
from stanza.models.common.vocab import VOCAB_PREFIX

from arduo_api.v1.common_pb2 import Model, ModelRef
from arduo_api.v1.tree_pb2 import LabelSet, Sentence, Tag
from arduo_services.runtime.models import STANZA_PREFIX
from arduo_services.syntax.backend import Token, untagged, within_limit
from arduo_services.syntax.blocks import Block
from arduo_services.syntax.stanza_loading import (
    ANNOTATORS,
    DEFAULT_FOLDER,
    load_pipeline,
    stanza_language,
)

_SPACE = re.compile(r"\s")
_MOST_XPOS = 1000


class StanzaParser:
    """Uses a GPU when torch finds one. Connects to nothing unless `download` is set."""

    def __init__(self, language: str, folder: Path | None, download: bool) -> None:
        folder = folder or DEFAULT_FOLDER
        language = stanza_language(language, folder)
        self._pipeline = load_pipeline(language, folder, download)
        self.language = language
        self.device = str(self._pipeline.device).partition(":")[0]
        self._lock = threading.Lock()  # the lemmatiser changes a cache that has no lock
        self._folder = folder
        self._weights = _weights(self._pipeline.config)
        self._fingerprint = _fingerprint(self._weights)

    def model(self) -> Model:
        return Model(
            ref=ModelRef(name=STANZA_PREFIX + self.language, fingerprint=self._fingerprint),
            kind="parser",
            description=f"Stanza {stanza.__version__}",
        )

    def files(self) -> dict[str, Path]:
        """Stanza's folder may also hold other languages, and models for other tasks."""
        paths = [self._folder / "resources.json", *self._weights]
        return {path.relative_to(self._folder).as_posix(): path for path in paths}

    def source(self) -> Path:
        return self._folder.resolve()

    def labels(self) -> LabelSet:
        tagger, parser = (self._pipeline.processors[name] for name in ("pos", "depparse"))
        # Stanza chooses each feature apart, so any combination may come.
        feats = {name: _known(part) for name, part in tagger.vocab["feats"]._id2unit.items()}
        bundles = [f"{name}={value}" for name, known in feats.items() for value in known]
        bundles += [
            f"Number={number}|Person={person}|VerbForm=Fin"
            for number, person in product(*(["", *feats.get(n, ())] for n in ("Number", "Person")))
            if "Fin" in feats.get("VerbForm", ())
        ]
        tags = [Tag(upos=upos) for upos in tagger.get_known_upos()]
        tags += [Tag(xpos=xpos) for xpos in _known_xpos(tagger.vocab["xpos"])]
        tags += [Tag(upos=upos, feats=bundle) for upos in ("VERB", "AUX") for bundle in bundles]
        return LabelSet(tags=tags, deprels=sorted({"root", "dep", *parser.get_known_relations()}))

    def parse(self, blocks: Sequence[Block], split: bool) -> list[list[Sentence]]:
        texts = [stanza.Document([], text=_SPACE.sub(" ", block.text)) for block in blocks]
        with self._lock:
            documents = self._pipeline.process(texts, processors="tokenize")
            parsed = [
                list(_sentences(*pair, split)) for pair in zip(blocks, documents, strict=True)
            ]
            sentences = [sentence for found in parsed for sentence in found]
            words = [
                [{"id": number, "text": form} for number, form in enumerate(sentence.forms, 1)]
                for sentence in sentences
            ]
            if words:
                annotated = self._pipeline.process(stanza.Document(words), processors=ANNOTATORS)
                for sentence, source in zip(sentences, annotated.sentences, strict=True):
                    _copy_annotation(source.words, sentence)
        return parsed


def _sentences(block: Block, document: Any, split: bool) -> Iterator[Sentence]:
    def token(source: Any) -> Token:
        start, end = source.start_char, source.end_char
        words = [word.text for word in source.words if word.text]
        # Taken from the text, since Stanza respells a very long token.
        return Token(
            start, end, words if len(words) > 1 else [" ".join(block.text[start:end].split())]
        )

    found = [list(map(token, sentence.tokens)) for sentence in document.sentences]
    # Stanza takes control characters for white space, and finds nothing in a block of them.
    found = found or [[Token(0, len(block.text), [" ".join(block.text.split())])]]
    if not split:
        found = [[token for tokens in found for token in tokens]]
    for tokens in found:
        parts = list(within_limit(tokens))
        for part in parts:
            yield untagged(block, part, len(parts) > 1)


def _copy_annotation(words: Sequence[Any], sentence: Sentence) -> None:
    for word in words:
        sentence.lemmas.append(word.lemma or word.text)
        sentence.upos.append(word.upos or "X")
        sentence.xpos.append(word.xpos or "_")
        sentence.feats.append(word.feats or "_")
        sentence.heads.append(word.head)
        valid = word.deprel and word.deprel != "root" and word.deprel not in VOCAB_PREFIX
        sentence.deprels.append("root" if word.head == 0 else word.deprel if valid else "dep")


def _known(units: Sequence[str]) -> list[str]:
    return sorted(set(units) - set(VOCAB_PREFIX))


def _known_xpos(vocabulary: Any) -> list[str]:
    """Stanza may put a tag together from parts. With too many combinations, none is listed."""
    units = vocabulary._id2unit
    if not isinstance(units, dict):
        return _known(units)
    parts = [["", *_known(part)] for part in units.values()]
    if vocabulary.keyed or math.prod(map(len, parts)) > _MOST_XPOS:
        return []
    return sorted(
        {(vocabulary.sep or "").join(filter(None, tag)) for tag in product(*parts)} - {""}
    )


def _weights(config: dict[str, Any]) -> list[Path]:
    """The files that a pipeline has loaded, in an order that is the same in any folder."""
    named = {Path(str(value)) for key, value in config.items() if key.endswith("_path") and value}
    return sorted(filter(Path.is_file, named), key=lambda path: path.parts[-2:])


def _fingerprint(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]
